"""Define the styled lines of a report, and group and truncate them."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from typing import Literal, TypeVar

# The styles are also CSS classes of the HTML view.
Style = Literal[
    "plain",
    "name",
    "old",
    "new",
    "removed",
    "added",
    "faint",
    "alarm",
    "code",
    "old-code",
    "new-code",
]
Span = tuple[Style, str]
Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)


@dataclass(frozen=True)
class Line:
    """One line of a report. `depth` is its indentation level."""

    depth: int
    spans: list[Span]
    language: str = "en"


def create_line(depth: int, *parts: Span | str, language: str = "en") -> Line:
    """Create a line from spans and plain strings, omitting the empty ones."""
    spans: list[Span] = [("plain", part) if isinstance(part, str) else part for part in parts]
    return Line(depth, [(style, text) for style, text in spans if text], language)


def group_by_key(items: Iterable[Item], get_key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    """Group `items` by key, in order of first occurrence."""
    groups: dict[Key, list[Item]] = {}
    for item in items:
        groups.setdefault(get_key(item), []).append(item)
    return groups


def truncate_groups(groups: list[list[Line]], max_count: int | None, noun: str) -> Iterator[Line]:
    """Yield the lines of the first `max_count` groups, and a line that counts the omitted groups.

    A single extra group is not omitted, since the count would take a line too.
    """
    if max_count is None or len(groups) <= max_count + 1:
        max_count = len(groups)
    for group in groups[:max_count]:
        yield from group
    if omitted_groups := groups[max_count:]:
        text = f"… and {len(omitted_groups)} more {noun}s (diff --all lists them)"
        yield create_line(omitted_groups[0][0].depth, ("faint", text))
