"""Build the document tree from markdown-it's tokens."""
