"""The files of a build, the manifest and record schemas, and the staged write."""
