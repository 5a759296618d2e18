"""Read and write report/translations.lock, the state in which translations were last accepted.

Each line is a self-contained JSON entry, so the union of two versions of the file is valid.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import msgspec
from msgspec import Struct

from vcreport.cache.fingerprints import compute_checksum
from vcreport.errors import InputError
from vcreport.project.source_file import SourceFile
from vcreport.project.sources import MAX_FILE_BYTES, TRANSLATIONS_FILE, decode_text
from vcreport.translations.edits import TextGroup, Versions
from vcreport.translations.source_blocks import normalize_text

_HEADER = "# Written by `vcreport translations --accept`. Commit this file."
# Git reports a conflict if two branches insert at the same line. So chapters are distributed by
# hash over sections whose header lines always exist.
_SECTION_COUNT = 64
_IGNORED_PREFIXES = ("#", "<<<<<<<", "|||||||", "=======", ">>>>>>>")


class Entry(Struct, omit_defaults=True, forbid_unknown_fields=True):
    """A group of corresponding blocks, or the id of a deliberate difference."""

    chapter: str
    zh: list[str] = []
    en: list[str] = []
    difference: str = ""


EntriesByChapter = dict[str, list[Entry]]


def read_entries(file: SourceFile | None) -> EntriesByChapter:
    """Return the entries in `file` by chapter. Both sides of a merge conflict count."""
    entries = defaultdict(list)
    text = decode_text(file.read_bytes(MAX_FILE_BYTES), TRANSLATIONS_FILE) if file else ""
    decoder = msgspec.json.Decoder(Entry)
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip() and not line.startswith(_IGNORED_PREFIXES):
            try:
                entry = decoder.decode(line)
            except msgspec.DecodeError as error:
                message = (
                    f"this line is not an accepted translation ({error}); restore the file, or "
                    "delete it and run `vcreport translations --accept`"
                )
                raise InputError(message, TRANSLATIONS_FILE, number) from None
            entries[entry.chapter].append(entry)
    return dict(entries)


def encode_entries(entries: EntriesByChapter) -> bytes:
    """Serialize `entries`, with a blank line after each so that git merges adjacent changes."""
    sections = [[f"# {index}".encode()] for index in range(_SECTION_COUNT)]
    for chapter in sorted(entries):
        section = sections[int(compute_checksum(chapter.encode()), 16) % _SECTION_COUNT]
        section += (msgspec.json.encode(entry) + b"\n" for entry in entries[chapter])
    return b"\n".join([_HEADER.encode(), *map(b"\n".join, sections), b""])


def create_entries(
    chapter: str, groups: Iterable[TextGroup], difference_ids: Iterable[str]
) -> list[Entry]:
    entries = [Entry(chapter, zh, en) for zh, en in groups]
    return entries + [Entry(chapter, difference=id) for id in sorted(difference_ids)]


def select_baseline(entries: Sequence[Entry], versions: Versions) -> list[TextGroup]:
    """Return the groups in `entries`, without the superseded ones that a union merge leaves.

    A group is superseded if it has a block that groups identical to `versions` account for.
    """
    groups = [(entry.zh, entry.en) for entry in entries if not entry.difference]
    available = Counter(_list_keys([[block.text for block in side] for side in versions]))
    present_keys = set(available)
    intact_indexes = set()
    group_keys = [Counter(_list_keys(group)) for group in groups]
    for index, keys in enumerate(group_keys):
        if all(available[key] >= count for key, count in keys.items()):
            available.subtract(keys)
            intact_indexes.add(index)
    return [
        group
        for index, (group, keys) in enumerate(zip(groups, group_keys, strict=True))
        if index in intact_indexes or all(available[key] for key in present_keys.intersection(keys))
    ]


def _list_keys(sides: Iterable[list[str]]) -> list[tuple[int, str]]:
    return [(side, normalize_text(text)) for side, texts in enumerate(sides) for text in texts]
