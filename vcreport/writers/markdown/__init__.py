"""Write trees as Markdown that GitHub renders."""
