"""The content-addressed store, and the fingerprints that key it."""
