"""Extract the changes of a merged chapter as passages: one per sentence, with some context."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

from vcreport.diff.model import Passage
from vcreport.diff.text import abbreviate_masked_values, split_words
from vcreport.diff.tree import (
    CONTAINER_KINDS,
    FORMULA_KINDS,
    TEXT_BLOCK_KINDS,
    Change,
    DiffNode,
    MergedItem,
    format_box_name,
    format_nodes,
    iter_changes,
)
from vcreport.results.tracing import find_common_prefix

# Context is measured in bytes, since a Chinese character conveys as much as several letters.
_MAX_CONTEXT_BYTES = 45
_SENTENCE_ENDS = (". ", "? ", "! ", "。", "？", "！")
_OPENING_MARKUP = {"Cell": "| ", "Note": "^[", "Image": "![", "Drawing": "!["}


@dataclass
class _Segment:
    """Part of a line: the old and new text of `change`, or context if `change` is None."""

    old: str
    new: str
    change: Change | None = None

    @classmethod
    def from_context(cls, text: str) -> "_Segment":
        return cls(text, text)


def extract_passages(
    chapter: DiffNode, box_labels: Mapping[str, str], *, derived_wording: bool = False
) -> list[tuple[Passage, Change]]:
    """Return the edited passages of `chapter`, each with its first change.

    With `derived_wording`, return the wording that changed values selected instead of the edits.
    A removal and an addition of the same text are combined into one move.
    """
    passages = list(_PassageExtractor(box_labels, derived_wording).iter_passages(chapter, ""))
    removals = [passage for passage, _ in passages if not passage.added]
    for removal in removals:
        for index, (addition, change) in enumerate(passages):
            is_same_text = not addition.removed and addition.added == removal.removed
            if is_same_text and len(split_words(addition.added)) > 2:
                passages[index] = _create_move(removal, addition), change
                passages = [pair for pair in passages if pair[0] is not removal]
                break
    return passages


def _create_move(removal: Passage, addition: Passage) -> Passage:
    description = "moved"
    if removal.place != addition.place:
        description += f" from {removal.place or 'the text'} to {addition.place or 'the text'}"
    return replace(addition, removed=removal.removed, place=description)


class _PassageExtractor:
    def __init__(self, box_labels: Mapping[str, str], derived_wording: bool) -> None:
        self._box_labels = box_labels
        self._derived_wording = derived_wording

    def _should_report(self, change: Change) -> bool:
        if self._derived_wording:
            return bool(change.cause and change.cause.changes_wording)
        return not change.cause

    def iter_passages(self, block: MergedItem, box_name: str) -> Iterator[tuple[Passage, Change]]:
        """Yield the passages in `block`. `box_name` names the enclosing box, if there is one."""
        if not any(map(self._should_report, iter_changes(block))):
            return
        if isinstance(block, Change) or block.kind not in CONTAINER_KINDS or block.kind == "Row":
            yield from _group_into_passages(list(self._iter_segments(block)), box_name)
            return
        if block.kind == "Box" and (block.get_field("number") or not box_name):
            box_name = format_box_name(block, self._box_labels)
        for change in filter(self._should_report, block.field_changes):
            removed, added = format_nodes(change.old), format_nodes(change.new)
            yield Passage("", removed, added, "", box_name), change
        for child in block.merged_children or ():
            yield from self.iter_passages(child, box_name)

    def _iter_segments(self, item: MergedItem) -> Iterator[_Segment]:
        if isinstance(item, Change):
            if not self._should_report(item):
                yield _Segment.from_context(format_nodes(item.new))
            elif [node.kind in FORMULA_KINDS for node in (*item.old, *item.new)] == [True, True]:
                yield from _split_common_affixes(item)
            else:
                yield _Segment(format_nodes(item.old), format_nodes(item.new), item)
            return
        if item.merged_children is None:
            yield _Segment.from_context(format_nodes([item]))
            return
        opening = _OPENING_MARKUP.get(item.kind, "")
        yield _Segment.from_context(opening)
        for child in item.merged_children:
            yield from self._iter_segments(child)
        for change in filter(self._should_report, item.field_changes):
            yield _Segment.from_context(" (")
            yield from _split_common_affixes(change, separator=" ")
            yield _Segment.from_context(")")
        closing = "]" if opening.endswith("[") else ""
        space = " " if item.kind in TEXT_BLOCK_KINDS else item.trailing_space
        yield _Segment.from_context(closing + space)


def _split_common_affixes(change: Change, separator: str = "") -> Iterator[_Segment]:
    """Yield the common prefix of the two texts of `change`, their difference, and their suffix.

    The texts are split at `separator` if it is specified, and otherwise between symbols.
    """

    def tokenize_nodes(nodes: list[DiffNode]) -> list[str]:
        text = format_nodes(nodes)
        if separator:
            return [word + separator for word in text.split(separator)]
        return _split_spaced_words(text)

    old_tokens, new_tokens = tokenize_nodes(change.old), tokenize_nodes(change.new)
    start = len(find_common_prefix([old_tokens, new_tokens]))
    suffix_length = len(find_common_prefix([old_tokens[start:][::-1], new_tokens[start:][::-1]]))
    old_end, new_end = len(old_tokens) - suffix_length, len(new_tokens) - suffix_length
    old_text = "".join(old_tokens[start:old_end]).removesuffix(separator)
    new_text = "".join(new_tokens[start:new_end]).removesuffix(separator)
    if not old_text and not new_text:
        # Only the tag of a display formula changed.
        old_text = f"\\tag{{{change.old[0].get_field('tag')}}}"
        new_text = f"\\tag{{{change.new[0].get_field('tag')}}}"
    yield _Segment.from_context("".join(new_tokens[:start]))
    yield _Segment(old_text, new_text, change)
    yield _Segment.from_context("".join(new_tokens[new_end:]))


def _group_into_passages(
    segments: list[_Segment], box_name: str
) -> Iterator[tuple[Passage, Change]]:
    """Yield one passage for the changed segments of each sentence, with its first change."""
    pending = [(index, segment.change) for index, segment in enumerate(segments) if segment.change]
    while pending:
        start, first_change = pending.pop(0)
        end = start + 1
        while pending:
            next_index, _ = pending[0]
            if _contains_sentence_end(_join_new_text(segments[end:next_index])):
                break
            del pending[0]
            end = next_index + 1
        yield _create_passage(segments, start, end, box_name), first_change


def _create_passage(segments: list[_Segment], start: int, end: int, box_name: str) -> Passage:
    """Create the passage for `segments[start:end]`, with the other segments as context."""
    segments = [
        _Segment(abbreviate_masked_values(segment.old), abbreviate_masked_values(segment.new))
        for segment in segments
    ]
    text_before = _join_new_text(segments[:start])
    text_after = _join_new_text(segments[end:])
    removed = "".join(segment.old for segment in segments[start:end])
    added = _join_new_text(segments[start:end])
    space = " " if (added or removed).endswith(" ") or text_after.startswith(" ") else ""
    if removed.strip() != added.strip():
        removed, added = removed.strip(), added.strip()
    elif removed.rstrip() == added.rstrip():
        # Only the trailing space was added or removed.
        space = ""
    removed, added = (text.rstrip("\n").replace("\n", "⏎") for text in (removed, added))
    context_before = "".join(reversed(_truncate_context(_split_spaced_words(text_before)[::-1])))
    context_after = "".join(_truncate_context(_split_spaced_words(text_after))).rstrip()
    if context_after:
        context_after = space + context_after
    return Passage(context_before, removed, added, context_after, box_name)


def _join_new_text(segments: Iterable[_Segment]) -> str:
    return "".join(segment.new for segment in segments)


def _split_spaced_words(text: str) -> list[str]:
    """Split `text` into words, each with at most one trailing space. A newline becomes "⏎"."""
    return [word + space[:1].replace("\n", "⏎") for word, space in split_words(text)]


def _truncate_context(words: list[str]) -> list[str]:
    """Return the leading `words` that fit in _MAX_CONTEXT_BYTES, and "…" if any are omitted."""
    byte_count = 0
    for index, word in enumerate(words):
        byte_count += len(word.encode(errors="replace"))
        if byte_count > _MAX_CONTEXT_BYTES:
            return [*words[:index], "…"]
    return words


def _contains_sentence_end(text: str) -> bool:
    return any(sentence_end in text for sentence_end in _SENTENCE_ENDS)
