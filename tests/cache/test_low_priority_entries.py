"""Test the eviction order of low-priority cache entries."""

from vcreport.cache import store as cache_store


def test_full_cache_evicts_low_priority_entries_first(tmp_path, monkeypatch):
    cache = cache_store.Cache(tmp_path)
    older_key, low_priority_key = "a" * 64, "b" * 64
    cache.put(older_key, [bytes(1000)])
    cache.with_low_priority().put(low_priority_key, [bytes(1000)])
    monkeypatch.setattr(cache_store, "MAX_BYTES", 1500)
    cache.evict_entries()
    assert cache.get(older_key) and cache.get(low_priority_key) is None
