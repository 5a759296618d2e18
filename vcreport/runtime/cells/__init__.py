"""Run a chapter's cells, as one more job of the demo runtime."""
