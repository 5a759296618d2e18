"""Load the source files, settings and labels of a project directory."""
