"""Parse references.bib into works, and format their citations and bibliography entries."""
