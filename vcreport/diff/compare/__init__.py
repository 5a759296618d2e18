"""Find the changes between two build snapshots, and the cause of each change."""
