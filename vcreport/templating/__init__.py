"""Render a chapter's Jinja template to Markdown, with a source map of its values and claims."""
