"""Test the cache's size limit."""

import os

from vcreport.cache import store
from vcreport.cache.store import Cache


def has_entry(cache, name):
    return cache.get(cache.create_key(name)) is not None


def test_eviction_deletes_oldest_entries_and_keeps_other_files(tmp_path, monkeypatch):
    monkeypatch.setattr(store, "MAX_BYTES", 2500)
    (tmp_path / "thesis.tex").write_bytes(b"x" * 9000)
    cache = Cache(tmp_path)
    for age in range(4):
        key = cache.create_key(age)
        cache.put(key, [b"x" * 1000])
        os.utime(tmp_path / f"{key}.vcreport", (100 - age, 100 - age))
    cache.evict_entries()
    assert [has_entry(cache, age) for age in range(4)] == [True, True, False, False]
    assert (tmp_path / "thesis.tex").exists()


def test_large_entries_evict_only_large_entries(tmp_path, monkeypatch):
    monkeypatch.setattr(store, "MAX_BYTES", 3000)
    monkeypatch.setattr(store, "_LARGE_ENTRY_BYTES", 1000)
    cache = Cache(tmp_path)
    cache.put(cache.create_key("small"), [b"a"])
    for index in range(3):
        cache.put(cache.create_key(index), [bytes(2000)])
    cache.evict_entries()
    assert has_entry(cache, "small")
    assert sum(has_entry(cache, index) for index in range(3)) == 1


def test_many_small_writes_stay_within_size_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(store, "MAX_BYTES", 20_000)
    cache = Cache(tmp_path)
    total_sizes = []
    for index in range(200):
        cache.put(cache.create_key(index), [bytes(300)])
        cache.evict_entries()
        total_sizes.append(sum(path.stat().st_size for path in tmp_path.iterdir()))
    assert 15_000 < max(total_sizes) <= 20_000
    assert has_entry(cache, 199)
