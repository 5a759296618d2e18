"""Pair the nodes of two lists that correspond: first equal nodes, then similar ones."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import pairwise

from msgspec.structs import replace

from vcreport.diff.text import split_words
from vcreport.diff.tree import DiffNode, walk_nodes
from vcreport.output.record_schema import Element

# Beyond these limits, matching would take seconds, so the whole range is reported as replaced.
_MAX_KEY_PAIRS = 4_000_000
_MAX_BLOCK_PAIRS = 40_000
_MAX_BLOCKS_TO_JOIN = 30
# Blocks with a lower similarity are treated as unrelated.
_MIN_PAIR_SIMILARITY = 0.4
# Two paragraphs are joined only if the result is at least this similar to a paragraph.
_MIN_JOIN_SIMILARITY = 0.8

FeatureCounts = Counter[Hashable]


def can_pair_by_position(old: list[DiffNode], new: list[DiffNode]) -> bool:
    """Return whether kinds, fields and branches alone identify each block, as in a loop."""
    old_signatures = list(map(_get_block_signature, old))
    new_signatures = list(map(_get_block_signature, new))
    return old_signatures == new_signatures and len(set(old_signatures)) == len(old_signatures)


def _get_block_signature(block: DiffNode) -> Hashable:
    return block.kind, block.branches, *block.element.fields.items()


def align_nodes(
    old: list[DiffNode],
    new: list[DiffNode],
    old_keys: Sequence[Hashable],
    new_keys: Sequence[Hashable],
) -> Iterator[tuple[list[DiffNode], list[DiffNode], bool]]:
    """Yield (old nodes, new nodes, is_match) for the runs with equal keys and the gaps between."""
    min_length = min(len(old_keys), len(new_keys))
    prefix_length = 0
    while prefix_length < min_length and old_keys[prefix_length] == new_keys[prefix_length]:
        prefix_length += 1
    suffix_length = 0
    while (
        prefix_length + suffix_length < min_length
        and old_keys[-1 - suffix_length] == new_keys[-1 - suffix_length]
    ):
        suffix_length += 1
    old_suffix_start = len(old_keys) - suffix_length
    new_suffix_start = len(new_keys) - suffix_length
    old_middle = old_keys[prefix_length:old_suffix_start]
    new_middle = new_keys[prefix_length:new_suffix_start]

    # Each match is (old start, new start, length).
    matches = [(0, 0, prefix_length)]
    if 0 < len(old_middle) * len(new_middle) <= _MAX_KEY_PAIRS:
        matcher = SequenceMatcher(None, old_middle, new_middle)
        for old_start, new_start, length in matcher.get_matching_blocks():
            if length:
                matches.append((prefix_length + old_start, prefix_length + new_start, length))
    matches.append((old_suffix_start, new_suffix_start, suffix_length))

    old_end = new_end = 0
    for old_start, new_start, length in matches:
        if (old_end, new_end) != (old_start, new_start):
            yield old[old_end:old_start], new[new_end:new_start], False
        old_end, new_end = old_start + length, new_start + length
        yield old[old_start:old_end], new[new_start:new_end], True


def pair_similar_nodes(
    old: list[DiffNode],
    new: list[DiffNode],
    count_old_features: Callable[[DiffNode], FeatureCounts],
    count_new_features: Callable[[DiffNode], FeatureCounts],
) -> list[tuple[DiffNode, DiffNode]]:
    """Return the in-order pairs of nodes of equal kind that maximise the total similarity.

    Text nodes are never paired.
    """
    old = [node for node in old if node.kind != "Text"]
    new = [node for node in new if node.kind != "Text"]
    if len(old) <= 1 and [node.kind for node in old] == [node.kind for node in new]:
        return list(zip(old, new, strict=True))
    if len(old) * len(new) > _MAX_BLOCK_PAIRS:
        return [
            (old_node, new_node)
            for old_node, new_node in zip(old, new, strict=False)
            if old_node.kind == new_node.kind
        ]
    old_features = list(map(count_old_features, old))
    new_features = list(map(count_new_features, new))
    # Dynamic programming: row[j] is the best (score, index pairs) for old[: i + 1] and new[:j].
    row: list[tuple[float, tuple[tuple[int, int], ...]]] = [(0, ())] * (len(new) + 1)
    for i, old_node in enumerate(old):
        previous_row = row[:]
        for j, new_node in enumerate(new):
            row[j + 1] = max(previous_row[j + 1], row[j])
            if old_node.kind != new_node.kind:
                continue
            similarity = _compute_similarity(old_features[i], new_features[j])
            if similarity >= _MIN_PAIR_SIMILARITY:
                score, index_pairs = previous_row[j]
                row[j + 1] = max(row[j + 1], (score + similarity, (*index_pairs, (i, j))))
    _, best_index_pairs = row[-1]
    return [(old[i], new[j]) for i, j in best_index_pairs]


def count_features(node: DiffNode) -> FeatureCounts:
    """Count the literal words in `node`, the expressions of its values, and its branches."""
    features: FeatureCounts = Counter(node.branches)
    for descendant in walk_nodes(node):
        if descendant.kind == "Text":
            features.update(word for word, _ in split_words(descendant.text))
        else:
            features[descendant.kind, descendant.get_field("of"), descendant.get_field("name")] += 1
    return features


def _compute_similarity(first: FeatureCounts, second: FeatureCounts) -> float:
    """Return the Dice coefficient of two multisets."""
    return 2 * (first & second).total() / (first.total() + second.total())


def join_split_paragraphs(blocks: list[DiffNode], other_blocks: list[DiffNode]) -> list[DiffNode]:
    """Join adjacent paragraphs in `blocks` that are one paragraph in `other_blocks`.

    A Break element marks the boundary, so that only the paragraph break is reported as an edit.
    """
    if not 1 <= len(other_blocks) < len(blocks) <= _MAX_BLOCKS_TO_JOIN:
        return blocks
    candidates = [count_features(block) for block in other_blocks if block.kind == "Paragraph"]
    for index, (first, second) in enumerate(pairwise(blocks)):
        if not (first.kind == second.kind == "Paragraph" and first.branches == second.branches):
            continue
        first_features, second_features = count_features(first), count_features(second)
        for candidate in candidates:
            similarity = _compute_similarity(first_features + second_features, candidate)
            if (
                similarity >= _MIN_JOIN_SIMILARITY
                and similarity > _compute_similarity(first_features, candidate)
                and similarity > _compute_similarity(second_features, candidate)
            ):
                joined = [*blocks[:index], _join_paragraphs(first, second), *blocks[index + 2 :]]
                return join_split_paragraphs(joined, other_blocks)
    return blocks


def _join_paragraphs(first: DiffNode, second: DiffNode) -> DiffNode:
    separator: list[str | Element] = [" ", Element("Break", {}, []), " "]
    inlines = [*first.element.children, *separator, *second.element.children]
    return replace(first, element=Element("Paragraph", first.element.fields, inlines))
