"""Cache results inside a task, so that an edit that reruns the task recomputes few of them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from typing import Any, Generic, TypeVar

from msgspec.msgpack import decode, encode

from vcreport.cache.store import Cache

T = TypeVar("T")
# A memo keeps this many times the results that one run used. That leaves space for a chapter's
# other language and its solutions.
_RETENTION_FACTOR = 4


def get_or_compute(cache: Cache, call: partial[T], result_type: type[T], *key: Any) -> T:
    """Return the result of `call`, which must depend only on its arguments and on `key`."""
    cache_key = cache.create_key(call.func.__module__, call.func.__qualname__, call.args, key)
    entry = cache.get(cache_key)
    if entry is None:
        entry = [encode(call())]
        cache.put(cache_key, entry)
    return decode(entry[0], type=result_type)


class Memo(Generic[T]):
    """Many small results. They share a cache entry, as a file for each would cost more time."""

    def __init__(self, earlier: dict[str, T] | None = None) -> None:
        self.stored_results = earlier or {}
        self.used_results: dict[str, T] = {}

    def get_or_compute(self, inputs: Any, compute: Callable[[], T]) -> T:
        """Return `compute()`, which must depend only on the memo's key and the plain `inputs`."""
        key = repr(inputs)
        if key not in self.used_results:
            self.used_results[key] = (
                self.stored_results[key] if key in self.stored_results else compute()
            )
        return self.used_results[key]


@contextmanager
def open_memo(cache: Cache, memo_type: type[dict[str, T]], *key: Any) -> Iterator[Memo[T]]:
    """Load the memo with this `key`, and store it after the block if it gained a result."""
    cache_key = cache.create_key("memo", key)
    entry = cache.get(cache_key)
    memo = Memo(decode(entry[0], type=memo_type) if entry else None)
    yield memo
    if not memo.used_results.keys() <= memo.stored_results.keys():
        newest_first = (memo.used_results | memo.stored_results).items()
        retained = dict(islice(newest_first, _RETENTION_FACTOR * len(memo.used_results)))
        cache.put(cache_key, [encode(retained)])
