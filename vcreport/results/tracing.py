"""Proxies for JSON data that record each read.

The recorded key paths give the reader's dependencies, and the values that it may display.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeVar, cast

from vcreport.results.model import Json, StoredEstimate

# The dict keys and list indexes that lead to a value.
KeyPath = Sequence[str | int | None]
# As the last key of a path, this denotes a dict's keys or a list's length.
SIZE_KEY = None
# As the first key of a path, this denotes a literal in a chapter's source rather than data.
LITERAL_KEY = "typed"
T = TypeVar("T")


class Tracer:
    """Records in `log`, in order, the key path of each dict, list and scalar that is read."""

    def __init__(self) -> None:
        self.log: list[KeyPath] = []

    def trace_value(self, value: Json, key_path: KeyPath = ()) -> Any:
        """Record a read of `value` at `key_path`, and return a proxy that records further reads."""
        self.record_read(key_path, value)
        if isinstance(value, StoredEstimate):
            return TracedEstimate(value, key_path, self)
        if isinstance(value, dict):
            return TracedDict(value, key_path, self)
        if isinstance(value, list):
            return TracedList(value, key_path, self)
        return self.wrap_scalar(value, key_path)

    def record_read(self, key_path: KeyPath, value: Json = None) -> None:
        self.log.append(key_path)

    def wrap_scalar(self, value: Json, key_path: KeyPath) -> Any:
        """Return the scalar `value` unchanged. A subclass can wrap it to track its provenance."""
        return value

    def get_key_paths(self) -> list[KeyPath]:
        """Return the recorded key paths without duplicates, in the order of their first read."""
        return list(dict.fromkeys(map(tuple, self.log)))


class TracedDict(Mapping[str, Any], dict[str, Any]):  # type: ignore[misc, metaclass]
    """A dict that records reads.

    It is a dict for `isinstance`, but inherits Mapping's methods, which all go through
    `__getitem__`, `__iter__` and `__len__`.
    """

    def __init__(self, data: dict[str, Json], key_path: KeyPath, tracer: Tracer) -> None:
        dict.update(cast(dict[str, Json], self), data)
        self._data = data
        self._key_path = key_path
        self._tracer = tracer

    def __getitem__(self, key: object) -> Any:
        """Look up `str(key)`, since a numeric key of the demo is stored as a string."""
        name = str(key)
        if name not in self._data:
            self._tracer.record_read((*self._key_path, name))
        return self._tracer.trace_value(self._data[name], (*self._key_path, name))

    def __contains__(self, key: object) -> bool:
        """Record the existence of `key` as a dependency, although its value is not read."""
        name = str(key)
        if type(self._data.get(name, {})) is not dict:
            # Record only its existence. Recording the value would export it to a student edition.
            self._tracer.record_read((*self._key_path, name, SIZE_KEY))
            return True
        if len(self._key_path) > 1 and name in self._data:
            self._tracer.record_read((*self._key_path, name))
        return Mapping.__contains__(cast(Mapping[str, Any], self), key)

    def __iter__(self) -> Iterator[str]:
        self._tracer.record_read((*self._key_path, SIZE_KEY))
        return iter(self._data)

    def __len__(self) -> int:
        self._tracer.record_read((*self._key_path, SIZE_KEY))
        return len(self._data)

    def __reversed__(self) -> Iterator[str]:
        return reversed(list(self))

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __repr__(self) -> str:
        return repr(self.copy())

    def copy(self) -> dict[str, Any]:
        return dict(self.items())

    def values(self) -> list[Any]:
        return [self[key] for key in self]

    def items(self) -> list[tuple[str, Any]]:
        return [(key, self[key]) for key in self]


class TracedEstimate(TracedDict):
    """A traced estimate, whose fields are also attributes, as in `Estimate`."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in self._data:
            raise AttributeError(name)
        return self[name]


class TracedList(list[Any]):
    """A list that records reads.

    C code reads a list without calling these methods, so fetching a list depends on all its items.
    """

    def __init__(self, items: list[Json], key_path: KeyPath, tracer: Tracer) -> None:
        super().__init__(items)
        self._key_path = key_path
        self._tracer = tracer

    def __getitem__(self, index: Any) -> Any:
        resolved_index = range(list.__len__(self))[index]
        if isinstance(resolved_index, range):
            return [self[item_index] for item_index in resolved_index]
        return self._tracer.trace_value(
            list.__getitem__(self, resolved_index), (*self._key_path, resolved_index)
        )

    def __iter__(self) -> Iterator[Any]:
        return iter([self[index] for index in range(len(self))])

    def __reversed__(self) -> Iterator[Any]:
        return (self[index] for index in reversed(range(len(self))))

    def __len__(self) -> int:
        self._tracer.record_read((*self._key_path, SIZE_KEY))
        return list.__len__(self)


def get_key_path(value: Any) -> KeyPath | None:
    """Return the key path of a traced dict or list, or None for any other value."""
    return value._key_path if isinstance(value, TracedDict | TracedList) else None


def find_common_prefix(sequences: Sequence[Sequence[T]]) -> list[T]:
    """Return the longest common prefix of `sequences`."""
    prefix = []
    for first_item, *other_items in zip(*sequences, strict=False):
        if any(item != first_item for item in other_items):
            break
        prefix.append(first_item)
    return prefix


def get_observed_state(data: Json, key_path: KeyPath) -> Json:
    """Return a comparable description of what a read of `key_path` observes in `data`.

    Reading a dict observes only that it is a dict, and none of its items.
    """
    for key in key_path:
        if key is SIZE_KEY:
            return ["keys", list(data)] if isinstance(data, dict) else ["size"]
        try:
            data = data[key]
        except (LookupError, TypeError):
            return ["absent"]
    if isinstance(data, StoredEstimate):
        return ["estimate"]
    return ["table"] if isinstance(data, dict) else ["value", repr(data)]
