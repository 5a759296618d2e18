"""Fingerprint Python by definition, and find the definitions that a demo can run."""
