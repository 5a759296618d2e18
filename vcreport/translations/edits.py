"""Find the blocks that were edited in one language only, like gettext's fuzzy entries."""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from vcreport.document.patterns import compile_lazily
from vcreport.project.options import LANGUAGES
from vcreport.translations.alignment import (
    Signature,
    align_blocks,
    compute_similarity,
    find_preceding_counterpart,
    group_blocks,
)
from vcreport.translations.source_blocks import TextBlock, normalize_text

_WORD = compile_lazily(r"[A-Za-z0-9]+|\w")
# The minimum similarity of a block's versions if it was both moved and edited.
_MIN_MOVED_SIMILARITY = 0.5
# The same for a printed block and its source, which has expressions instead of values.
_MIN_SOURCE_SIMILARITY = 0.2
_MAX_MOVED_CANDIDATES = 10_000

# The texts of corresponding blocks: the Chinese ones, and the English ones.
TextGroup = tuple[list[str], list[str]]
# The blocks of the Chinese version, and those of the English version.
Versions = tuple[Sequence[TextBlock], Sequence[TextBlock]]


@dataclass(frozen=True)
class OutdatedBlock:
    """A block that was edited in `language` only. The field names are keys in diff's JSON view.

    `old` is empty for an added block, and `new` for a removed one. If `counterpart` is empty, the
    translation is missing after `counterpart_line`. A line is 0 if it is unknown.
    """

    chapter: str
    language: str
    old: str
    new: str
    file: str
    line: int
    counterpart: str
    counterpart_file: str
    counterpart_line: int


def group_texts(versions: Versions) -> list[TextGroup]:
    """Align the two `versions`, and return the texts of each group of corresponding blocks."""
    zh, en = versions
    groups = group_blocks(*([block.create_signature() for block in side] for side in versions))
    return [([zh[i].text for i in left], [en[j].text for j in right]) for left, right in groups]


def find_outdated_blocks(
    chapter: str, files: tuple[str, str], baseline: Sequence[TextGroup], versions: Versions
) -> list[OutdatedBlock]:
    """Return the blocks of `versions` that changed since `baseline` in one language only."""
    histories = [_History(baseline, side, blocks) for side, blocks in enumerate(versions)]
    pairs = align_blocks(*(history.create_signatures() for history in histories))
    outdated = []
    for side, history in enumerate(histories):
        other = histories[1 - side]
        side_pairs = sorted((pair[side], pair[1 - side]) for pair in pairs)
        counterpart_by_index = dict(side_pairs)
        for group, old_text, index in history.iter_changes():
            if group in other.changed_groups or (group is None and index in counterpart_by_index):
                continue
            counterparts = [] if group is None else other.indexes_by_group[group]
            if index is None and not counterparts:
                continue
            if counterparts or index is None:
                counterpart = other.blocks[counterparts[0]]
            else:
                preceding = find_preceding_counterpart(side_pairs, index)
                counterpart = TextBlock(
                    "", 0 if preceding is None else other.blocks[preceding].line
                )
            block = TextBlock("") if index is None else history.blocks[index]
            outdated.append(
                OutdatedBlock(
                    chapter,
                    LANGUAGES[side],
                    old_text,
                    block.text,
                    files[side],
                    block.line,
                    counterpart.text,
                    files[1 - side],
                    counterpart.line,
                )
            )
    return sorted(outdated, key=lambda block: (block.language, block.counterpart_line))


def find_source_line(
    position: int, source_blocks: Sequence[TextBlock], printed_blocks: Sequence[TextBlock]
) -> int:
    """Return the line that printed the block at the one-based `position`, or 0 if it is unknown."""
    if not position or not source_blocks:
        return 0
    printed_words = _create_word_signature(printed_blocks[position - 1].text).features
    expected_position = position * len(source_blocks) / len(printed_blocks)
    similarity, _, line = max(
        (
            compute_similarity(printed_words, _create_word_signature(block.text).features),
            -abs(source_position - expected_position),
            block.line,
        )
        for source_position, block in enumerate(source_blocks, 1)
    )
    return line if similarity >= _MIN_SOURCE_SIMILARITY else 0


class _History:
    """The correspondence between one language's baseline texts and its current `blocks`."""

    def __init__(
        self, baseline: Sequence[TextGroup], side: int, blocks: Sequence[TextBlock]
    ) -> None:
        self.blocks = blocks
        self._old = [(group, text) for group, texts in enumerate(baseline) for text in texts[side]]
        old_keys = [normalize_text(text) for _, text in self._old]
        new_keys = [normalize_text(block.text) for block in blocks]
        self._unchanged, self._resplit = _match_unchanged(old_keys, new_keys)
        self._edited = self._match_edited()

        self.indexes_by_group: defaultdict[int, list[int]] = defaultdict(list)
        self._group_by_index = {}
        for old_index, index in sorted((*self._unchanged.items(), *self._edited.items())):
            self._group_by_index[index] = self._old[old_index][0]
            self.indexes_by_group[self._old[old_index][0]].append(index)
        self.changed_groups = {group for group, _, _ in self.iter_changes() if group is not None}

    def iter_changes(self) -> Iterator[tuple[int | None, str, int | None]]:
        """Yield the group, old text and new index of each edited, removed and added block."""
        for old_index, (group, text) in enumerate(self._old):
            if old_index not in self._unchanged:
                yield group, text, self._edited.get(old_index)
        for index in range(len(self.blocks)):
            if index not in self._group_by_index and index not in self._resplit:
                yield None, "", index

    def create_signatures(self) -> list[Signature]:
        """Return signatures under which an added block can only be paired with an added one."""
        signatures = []
        for index, block in enumerate(self.blocks):
            if index in self._group_by_index or index in self._resplit:
                name = f"group {self._group_by_index.get(index)}"
                signatures.append(Signature(name, frozenset([name]), 0))
            else:
                signatures.append(block.create_signature())
        return signatures

    def _match_edited(self) -> dict[int, int]:
        """Pair the changed blocks by their words, and by their position among unchanged ones."""
        old = [_create_word_signature(text) for _, text in self._old]
        new = [_create_word_signature(block.text) for block in self.blocks]
        matched_indexes = {*self._unchanged.values(), *self._resplit}
        for index in self._resplit:
            new[index] = Signature("resplit", frozenset(), 0)
        for old_index, index in self._unchanged.items():
            old[old_index] = new[index] = Signature(str(index), frozenset([str(index)]), 0)
        removed = [i for i in range(len(old)) if i not in self._unchanged]
        added = [j for j in range(len(new)) if j not in matched_indexes]

        edited: dict[int, int] = {}
        if len(removed) * len(added) <= _MAX_MOVED_CANDIDATES:
            candidates = [
                (-compute_similarity(old[i].features, new[j].features), i, j)
                for i in removed
                for j in added
            ]
            for negated_similarity, i, j in sorted(candidates):
                is_similar = -negated_similarity >= _MIN_MOVED_SIMILARITY
                if is_similar and i not in edited and j not in matched_indexes:
                    edited[i] = j
                    matched_indexes.add(j)
                    old[i] = new[j] = Signature(str(j), frozenset([str(j)]), 0)
        return {i: j for i, j in align_blocks(old, new) if i not in self._unchanged}


def _create_word_signature(text: str) -> Signature:
    return Signature("", frozenset(_WORD.findall(text)), len(text))


def _match_unchanged(old_keys: list[str], new_keys: list[str]) -> tuple[dict[int, int], set[int]]:
    """Return the new index of each unchanged block, and the indexes of blocks split or joined."""
    matches: dict[int, int] = {}
    resplit: set[int] = set()
    unmatched_old: list[int] = []
    unmatched_new: defaultdict[str, deque[int]] = defaultdict(deque)
    for tag, *bounds in SequenceMatcher(None, old_keys, new_keys).get_opcodes():
        old_range, new_range = range(*bounds[:2]), range(*bounds[2:])
        old_text = "".join(old_keys[i] for i in old_range).replace(" ", "")
        new_text = "".join(new_keys[j] for j in new_range).replace(" ", "")
        if tag == "equal":
            matches.update(zip(old_range, new_range, strict=True))
        elif len(old_range) != len(new_range) and old_text == new_text and new_range:
            matches.update(dict.fromkeys(old_range, new_range[0]))
            resplit.update(new_range[1:])
        else:
            unmatched_old += old_range
            for index in new_range:
                unmatched_new[new_keys[index]].append(index)
    for old_index in unmatched_old:
        if moved_indexes := unmatched_new[old_keys[old_index]]:
            matches[old_index] = moved_indexes.popleft()
    return matches, resplit
