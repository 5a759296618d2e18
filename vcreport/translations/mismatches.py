"""Find where two versions of a chapter differ in content that does not depend on the language."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from msgspec import Struct

from vcreport.cache.fingerprints import compute_fingerprint
from vcreport.diagnostics import Diagnostic
from vcreport.translations.alignment import IndexGroup, find_preceding_counterpart, group_blocks
from vcreport.translations.invariants import BlockSummary, Invariant
from vcreport.translations.numerals import find_number_words

_HINT = "correct one version, or run `vcreport translations --accept` if this is deliberate"
_MAX_DESCRIPTION_LENGTH = 120

# The blocks of the Chinese version, and those of the English version.
_Versions = tuple[Sequence[BlockSummary], Sequence[BlockSummary]]
# The items that only the Chinese side of a group has, and those that only the English side has.
_Surplus = tuple[list[Invariant], list[Invariant]]


class Mismatch(Struct, frozen=True):
    """A difference. Each tuple is (Chinese, English). An empty description is a missing item."""

    files: tuple[str, str]
    lines: tuple[int, int]
    descriptions: tuple[str, str]

    def create_diagnostic(self) -> Diagnostic:
        side = 1 if self.descriptions[1] else 0
        description, other_description = map(
            _truncate_text, (self.descriptions[side], self.descriptions[1 - side])
        )
        counterpart = f"{self.files[1 - side]}:{self.lines[1 - side]}"
        contrast = f"has {other_description}" if other_description else "does not"
        message = f"the translations differ: this has {description}, but {counterpart} {contrast}"
        return Diagnostic(message, self.files[side], self.lines[side], _HINT)


def list_mismatch_ids(mismatches: Sequence[Mismatch]) -> list[str]:
    """Return identifiers that survive edits of the prose and changes of computed values.

    Equal descriptions are counted, so that accepting one mismatch does not accept a second.
    """
    counts: Counter[tuple[str, str]] = Counter()
    ids = []
    for mismatch in mismatches:
        counts[mismatch.descriptions] += 1
        ids.append(compute_fingerprint(mismatch.descriptions, counts[mismatch.descriptions])[:12])
    return ids


def find_mismatches(files: tuple[str, str], versions: _Versions) -> list[Mismatch]:
    """Compare the `versions` in `files`, and return the mismatches in the English order."""
    groups = group_blocks(*([block.create_signature() for block in side] for side in versions))
    chapter_keys = [{key for block in side for key in block.mentions} for side in versions]
    surpluses = [_find_surplus(versions, group, chapter_keys) for group in groups]
    _discard_moved_items(surpluses)
    pairs = [(zh[-1], en[-1]) for zh, en in groups if zh and en]
    pairs_by_side = sorted(pairs), sorted((en, zh) for zh, en in pairs)

    mismatches: dict[Mismatch, None] = {}
    for group, surplus in zip(groups, surpluses, strict=True):
        block_lines = []
        for side, blocks in enumerate(versions):
            if group[side]:
                block_lines.append(blocks[group[side][0]].line)
            else:
                index = find_preceding_counterpart(pairs_by_side[1 - side], group[1 - side][0])
                block_lines.append(1 if index is None else blocks[index].line)
        for zh, en in _pair_items(surplus, has_counterpart=all(group)):
            lines = zh.line if zh else block_lines[0], en.line if en else block_lines[1]
            descriptions = zh.description if zh else "", en.description if en else ""
            if descriptions[0] == descriptions[1]:
                descriptions = f"{descriptions[0]} printed differently", descriptions[1]
            mismatches[Mismatch(files, lines, descriptions)] = None
    ordered = [*mismatches, *_iter_reordered_blocks(files, versions)]
    return sorted(ordered, key=lambda mismatch: mismatch.lines[::-1])


def _find_surplus(versions: _Versions, group: IndexGroup, chapter_keys: list[set[str]]) -> _Surplus:
    """Return the items that only one side of `group` has.

    An optional item counts if another replaces it, or if the other version never mentions it.
    """
    zh, en = ([blocks[i] for i in indexes] for blocks, indexes in zip(versions, group, strict=True))
    surplus = _list_missing_items(zh, en), _list_missing_items(en, zh)
    replaced = _list_excess_items(zh, en), _list_excess_items(en, zh)
    result: _Surplus = [], []
    for side, items in enumerate(surplus):
        candidates = [*surplus[1 - side], *replaced[1 - side]]
        for item in items:
            replacement = next((i for i in candidates if i.category == item.category), None)
            if item.is_optional and replacement and not surplus[1 - side]:
                result[1 - side].append(replacement)
            if not item.is_optional or replacement or item.key not in chapter_keys[1 - side]:
                result[side].append(item)
    return result


def _list_excess_items(
    blocks: Sequence[BlockSummary], counterparts: Sequence[BlockSummary]
) -> list[Invariant]:
    """Return the optional items that occur more often in `blocks` than in `counterparts`."""
    items = [item for block in blocks for item in block.invariants if item.is_optional]
    counts = Counter(item.key for item in items)
    counts.subtract(item.key for block in counterparts for item in block.invariants)
    return [item for item in items if counts[item.key] > 0]


def _list_missing_items(
    blocks: Sequence[BlockSummary], counterparts: Sequence[BlockSummary]
) -> list[Invariant]:
    """Return the invariants of `blocks` that `counterparts` neither contain nor express."""
    items = {item.key: item for block in reversed(blocks) for item in reversed(block.invariants)}
    for counterpart in counterparts:
        for item in counterpart.invariants:
            items.pop(item.key, None)
    known_keys = {key for counterpart in counterparts for key in counterpart.mentions}
    if any(item.category == "number" for item in items.values()):
        known_keys.update(*(find_number_words(block.prose) for block in counterparts))
    missing = (item for item in items.values() if item.key not in known_keys)
    return sorted(missing, key=lambda item: item.line)


def _discard_moved_items(surpluses: list[_Surplus]) -> None:
    """Remove each item that the other version has in another block, unless one replaces it."""
    one_sided: list[tuple[int, list[Invariant], Invariant]] = []
    for surplus in surpluses:
        for side, items in enumerate(surplus):
            other_categories = {item.category for item in surplus[1 - side]}
            one_sided += ((side, items, i) for i in items if i.category not in other_categories)
    counts = Counter((side, item.key) for side, _, item in one_sided)
    for side, items, item in one_sided:
        if counts[1 - side, item.key]:
            counts[1 - side, item.key] -= 1
            items.remove(item)


def _pair_items(
    surplus: _Surplus, has_counterpart: bool
) -> Iterator[tuple[Invariant | None, Invariant | None]]:
    """Pair the items of each category. A missing numbered block stands for all of its content."""
    categories = list(dict.fromkeys(item.category for side in surplus for item in side))
    if not has_counterpart and "block" in categories:
        categories = ["block"]
    for category in categories:
        zh, en = ([item for item in side if item.category == category] for side in surplus)
        yield from zip_longest(zh, en)


def _iter_reordered_blocks(files: tuple[str, str], versions: _Versions) -> Iterator[Mismatch]:
    """Yield the first named block of each kind whose position, and so its number, differs."""
    zh, en = (
        {i.key: i for block in side for i in block.invariants if i.category == "block"}
        for side in versions
    )
    zh_keys = [key for key in zh if key in en and "#" in key]
    en_keys = [key for key in en if key in zh and "#" in key]
    for counter in dict.fromkeys(zh[key].counter for key in zh_keys):
        sequences = ([k for k in keys if zh[k].counter == counter] for keys in (zh_keys, en_keys))
        for zh_key, en_key in zip(*sequences, strict=True):
            if zh_key != en_key:
                lines = zh[zh_key].line, en[en_key].line
                yield Mismatch(files, lines, (f"{zh_key} first", f"{en_key} first"))
                break


def _truncate_text(text: str) -> str:
    return text if len(text) <= _MAX_DESCRIPTION_LENGTH else f"{text[:_MAX_DESCRIPTION_LENGTH]}…"
