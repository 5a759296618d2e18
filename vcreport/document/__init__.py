"""Define the document tree, its visitors, and the outline that summarizes a chapter."""
