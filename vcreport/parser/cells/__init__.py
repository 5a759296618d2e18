"""Read the code cells of a chapter or a notebook, and convert their outputs."""
