"""Load one build from a directory, a results.json, a git revision or an in-memory build."""
