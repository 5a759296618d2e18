"""Render the changes between two builds as text, Markdown, HTML or JSON."""
