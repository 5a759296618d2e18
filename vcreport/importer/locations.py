"""Find the source line of a node, which Pandoc's readers for these formats do not record."""

import re
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from vcreport.importer.pandoc import Node, iter_nodes

_WORD = re.compile(r"\w+")
# How far ahead a text is searched. A match beyond this is more likely another occurrence.
_SEARCH_LENGTH = 3000


class Origin(NamedTuple):
    path: Path
    line: int

    def __str__(self) -> str:
        return f"{self.path}:{self.line}"


class SourceText(NamedTuple):
    """A text, and the origin of each of its lines."""

    text: str
    origins: list[Origin]

    def select_lines(self, start: int, stop: int) -> "SourceText":
        return SourceText("\n".join(self.text.split("\n")[start:stop]), self.origins[start:stop])

    def add_offsets(self, blocks: list[Node]) -> None:
        """Store under "offset" in each node the end of the last unique pair of words before it."""
        offsets_by_pair: dict[tuple[str, str], int | None] = {}
        for first, second in pairwise(_WORD.finditer(self.text)):
            pair = first[0], second[0]
            offsets_by_pair[pair] = None if pair in offsets_by_pair else second.end()
        offset = 0
        previous_word = ""
        for node in iter_nodes(blocks):
            node["offset"] = offset
            if node["t"] == "Str":
                for word in _WORD.findall(node["c"]):
                    offset = offsets_by_pair.get((previous_word, word)) or offset
                    previous_word = word
            elif node["t"] not in ("Space", "SoftBreak"):
                previous_word = ""

    def find_origin(self, excerpt: str, offset: int) -> Origin:
        """Return the origin of the first `excerpt` after `offset`, or else that of `offset`.

        Macros are expanded in `excerpt`, so ever shorter prefixes of it are tried.
        """
        characters = "".join(excerpt.split())
        for length in (200, 40, 20, 10, 5):
            pattern = re.compile(r"[\s%]*".join(map(re.escape, characters[:length])))
            if match := pattern.search(self.text, offset, offset + _SEARCH_LENGTH):
                offset = match.start()
                break
        return self.origins[self.text.count("\n", 0, offset)]
