"""Attach provenance to the values that a template stores in a variable, an argument or a list.

A list or dict may contain an answer next to public values, so it reports only the items read.
"""

from collections.abc import Callable, Iterator
from typing import Any

from vcreport.results.tracing import KeyPath


class TracedValue:
    """A value with its sources. `_on_item_read` receives the key and value of each item read."""

    _sources: list[KeyPath]
    _on_item_read: Callable[[object, Any], Any]


class _Sequence(TracedValue):
    def __getitem__(self, index: Any) -> Any:
        item = super().__getitem__(index)  # type: ignore[misc]
        if isinstance(index, slice):
            return attach_sources(item, [], self._on_item_read)
        return self._on_item_read(index, item)

    def __iter__(self) -> Iterator[Any]:
        items = super().__iter__()  # type: ignore[misc]
        return (self._on_item_read(index, item) for index, item in enumerate(items))

    def __contains__(self, item: object) -> bool:
        return item in [*self]


class _List(_Sequence, list[Any]):
    def __reversed__(self) -> Iterator[Any]:
        return (self[index] for index in reversed(range(len(self))))


class _Tuple(_Sequence, tuple[Any, ...]):
    pass


class _Dict(TracedValue, dict[Any, Any]):
    def __getitem__(self, key: Any) -> Any:
        return self._on_item_read(key, super().__getitem__(key))

    def get(self, key: Any, default: Any = None) -> Any:
        return self[key] if key in self else default  # noqa: SIM401

    def values(self) -> Any:
        return attach_sources(list(super().values()), [], self._on_item_read)


_TRACED_TYPES: dict[type, type] = {
    base: type(base.__name__, (base, TracedValue), {}) for base in (int, float, str)
}
_TRACED_TYPES |= {list: _List, tuple: _Tuple, dict: _Dict}


def attach_sources(
    value: Any, sources: list[KeyPath], on_item_read: Callable[[object, Any], Any]
) -> Any:
    """Return a copy of `value` that records `sources`, or `value` if its type cannot be traced."""
    traced_type = type(value) if isinstance(value, TracedValue) else _TRACED_TYPES.get(type(value))
    if traced_type is None:
        return value
    traced = traced_type(value)
    traced._sources = sources
    traced._on_item_read = getattr(value, "_on_item_read", on_item_read)
    return traced
