"""Convert LaTeX, Word and reStructuredText files to chapters, through Pandoc's syntax tree."""
