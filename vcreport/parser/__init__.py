"""Parse a chapter: markdown-it rules produce tokens, and the tree builder produces nodes."""
