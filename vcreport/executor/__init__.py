"""Schedule typed tasks, from the cache or on a process pool."""
