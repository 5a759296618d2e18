"""Merge two versions of a chapter into one tree, which contains each difference with its cause."""

from collections.abc import Hashable, Iterator
from functools import partial
from itertools import groupby, zip_longest

from msgspec.json import encode
from msgspec.structs import replace

from vcreport.diff.compare.causes import AbsenceAnalyzer, BranchIndex, CauseIndex
from vcreport.diff.compare.pairing import (
    FeatureCounts,
    align_nodes,
    can_pair_by_position,
    count_features,
    join_split_paragraphs,
    pair_similar_nodes,
)
from vcreport.diff.text import split_words
from vcreport.diff.tree import (
    CONTAINER_KINDS,
    FORMULA_KINDS,
    LEAF_KINDS,
    ORIGIN_OTHER_CHANGES,
    Cause,
    Change,
    DiffNode,
    MergedItem,
    create_text_node,
    format_nodes,
    get_children,
    get_latex,
    iter_changes,
    select_primary_cause,
    walk_nodes,
)
from vcreport.results.notation import convert_superscripts_to_latex

# A word or an inline node, with the cause of its absence from the other version, if it has one.
TokenWithCause = tuple[DiffNode, Cause | None]
# Maps the id() of a node to the cause of its absence from the other version.
CausesByNodeId = dict[int, Cause | None]

# Two edits with at most this many words between them are combined.
_MAX_WORDS_BETWEEN_EDITS = 2
# The cause of a change in generated text, such as a number or a citation.
_GENERATED_TEXT_CAUSE = Cause(ORIGIN_OTHER_CHANGES)


def merge_chapter(old: DiffNode, new: DiffNode, causes: CauseIndex) -> DiffNode:
    """Return the chapter `new` with its changes from `old` in `merged_children`."""
    merger = _ChapterMerger(old, new, causes)
    merged = replace(new, merged_children=merger.merge_blocks(get_children(old), get_children(new)))
    anchor_changes = _compare_anchors(old, new, only_renamed=any(iter_changes(merged)))
    return replace(merged, field_changes=tuple(anchor_changes))


def _compare_anchors(old: DiffNode, new: DiffNode, *, only_renamed: bool) -> Iterator[Change]:
    """Yield the edits of a chapter's {#name} ids. An added block's id is no edit of its own."""
    if "anchors" not in old.element.fields or "anchors" not in new.element.fields:
        return
    old_names, new_names = old.get_field("anchors").split(), new.get_field("anchors").split()
    removed = [create_text_node(f"{{#{name}}}") for name in old_names if name not in new_names]
    added = [create_text_node(f"{{#{name}}}") for name in new_names if name not in old_names]
    pair_nodes = zip if only_renamed else zip_longest
    for old_node, new_node in pair_nodes(removed, added):
        yield Change([old_node] if old_node else [], [new_node] if new_node else [])


class _ChapterMerger:
    def __init__(self, old_chapter: DiffNode, new_chapter: DiffNode, causes: CauseIndex) -> None:
        old_index, new_index = BranchIndex(old_chapter), BranchIndex(new_chapter)
        self._causes = causes
        self._old_analyzer = AbsenceAnalyzer(old_index, new_index, causes)
        self._new_analyzer = AbsenceAnalyzer(new_index, old_index, causes)

    def merge_blocks(self, old: list[DiffNode], new: list[DiffNode]) -> list[MergedItem]:
        if can_pair_by_position(old, new):
            return list(map(self._merge_pair, old, new))
        old_keys = [(encode(block.element), block.branches) for block in old]
        new_keys = [(encode(block.element), block.branches) for block in new]
        merged: list[MergedItem] = []
        for old_run, new_run, is_match in align_nodes(old, new, old_keys, new_keys):
            if is_match:
                merged += new_run
            elif can_pair_by_position(old_run, new_run):
                merged += map(self._merge_pair, old_run, new_run)
            else:
                merged += self._merge_unmatched_blocks(old_run, new_run)
        return merged

    def _merge_unmatched_blocks(self, old: list[DiffNode], new: list[DiffNode]) -> list[MergedItem]:
        old, new = join_split_paragraphs(old, new), join_split_paragraphs(new, old)
        node_causes = {id(block): self._old_analyzer.find_cause(block) for block in old}
        node_causes |= {id(block): self._new_analyzer.find_cause(block) for block in new}
        return self._merge_unmatched_nodes(old, new, node_causes)

    def _merge_inlines(
        self, old: list[DiffNode], new: list[DiffNode], *, is_code: bool = False
    ) -> list[MergedItem]:
        """Merge two lists of inline nodes word by word, or line by line if `is_code`."""
        if list(map(_get_inline_signature, old)) == list(map(_get_inline_signature, new)):
            return list(map(self._merge_pair, old, new))
        tokenize = _tokenize_lines if is_code else _tokenize_words
        old_tokens = tokenize(old, self._old_analyzer)
        new_tokens = tokenize(new, self._new_analyzer)
        node_causes = {id(token): cause for token, cause in (*old_tokens, *new_tokens)}
        runs = align_nodes(
            [token for token, _ in old_tokens],
            [token for token, _ in new_tokens],
            [_get_token_key(token, cause) for token, cause in old_tokens],
            [_get_token_key(token, cause) for token, cause in new_tokens],
        )
        merged: list[MergedItem] = []
        for old_run, new_run, is_match in runs:
            if is_match:
                merged += self._merge_matched_tokens(old_run, new_run)
            else:
                merged += self._merge_unmatched_nodes(old_run, new_run, node_causes)
        return _combine_nearby_edits(merged)

    def _merge_matched_tokens(
        self, old: list[DiffNode], new: list[DiffNode]
    ) -> Iterator[MergedItem]:
        """Merge tokens with equal keys, reporting changed spacing only between unchanged tokens.

        Next to a changed token, a typographic rule may have changed the space, which is no edit.
        """
        pairs = list(zip(old, new, strict=True))
        is_unchanged = [old_token.element == new_token.element for old_token, new_token in pairs]
        for index, (old_token, new_token) in enumerate(pairs):
            old_space, new_space = old_token.trailing_space, new_token.trailing_space
            is_between_unchanged = is_unchanged[index : index + 2] == [True, True]
            if is_between_unchanged and bool(old_space) != bool(new_space):
                yield Change([old_token], [new_token])
            else:
                spaced_token = replace(new_token, trailing_space=new_space or old_space)
                yield self._merge_pair(old_token, spaced_token)

    def _merge_unmatched_nodes(
        self, old: list[DiffNode], new: list[DiffNode], node_causes: CausesByNodeId
    ) -> list[MergedItem]:
        """Merge nodes that have no exact match: pair similar ones, and replace the rest."""
        similar_pairs = pair_similar_nodes(
            [node for node in old if not node_causes[id(node)]],
            [node for node in new if not node_causes[id(node)]],
            partial(_count_unexplained_features, analyzer=self._old_analyzer),
            partial(_count_unexplained_features, analyzer=self._new_analyzer),
        )
        merged: list[MergedItem] = []
        old_start = new_start = 0
        for old_node, new_node in similar_pairs:
            old_index = _find_index_by_identity(old, old_node, old_start)
            new_index = _find_index_by_identity(new, new_node, new_start)
            merged += _iter_replacements(
                old[old_start:old_index], new[new_start:new_index], node_causes
            )
            merged.append(self._merge_pair(old_node, new_node))
            old_start, new_start = old_index + 1, new_index + 1
        merged += _iter_replacements(old[old_start:], new[new_start:], node_causes)
        return merged

    def _merge_pair(self, old: DiffNode, new: DiffNode) -> MergedItem:
        """Merge two corresponding nodes of the same kind."""
        if old.element == new.element:
            return new
        if new.kind == "Value":
            cause = self._causes.find_value_cause(old, new)
            return new if old.text == new.text else Change([old], [new], cause)
        if new.kind == "Citation" or old.get_field("automatic") or new.get_field("automatic"):
            if _format_content(old) == _format_content(new):
                return new
            cause = _GENERATED_TEXT_CAUSE if old.element.fields == new.element.fields else None
            return Change([old], [new], cause)
        field_changes = tuple(_compare_fields(old.element.fields, new.element.fields))
        if new.kind in FORMULA_KINDS:
            return self._compare_formulas(old, new) or replace(new, field_changes=field_changes)
        old_children, new_children = get_children(old), get_children(new)
        if new.kind == "Row" and len(old_children) == len(new_children):
            merged = list(map(self._merge_pair, old_children, new_children))
        elif new.kind == "Box" and old_children and new_children:
            title = self._merge_pair(old_children[0], new_children[0])
            merged = [title, *self.merge_blocks(old_children[1:], new_children[1:])]
        elif new.kind in CONTAINER_KINDS:
            merged = self.merge_blocks(old_children, new_children)
        else:
            is_code = new.kind == "CodeBlock"
            merged = self._merge_inlines(old_children, new_children, is_code=is_code)
        return replace(new, merged_children=merged, field_changes=field_changes)

    def _compare_formulas(self, old: DiffNode, new: DiffNode) -> Change | None:
        """Return the change of the whole formula, or None if it is typeset identically.

        The change is derived only if every difference inside the formula has a cause.
        """
        if old.get_field("tag") != new.get_field("tag"):
            return Change([old], [new])
        if _tokenize_formula(get_latex(old)) == _tokenize_formula(get_latex(new)):
            return None
        causes: list[Cause | None] = []
        for item in self._merge_inlines(get_children(old), get_children(new)):
            causes += (change.cause for change in iter_changes(item))
        changed_symbols = _get_macro_symbols(old) ^ _get_macro_symbols(new)
        if "ref{" in _format_content(new) and not any(map(str.isalpha, changed_symbols)):
            causes.append(_GENERATED_TEXT_CAUSE)
        elif changed_symbols:
            causes.append(None)
        return Change([old], [new], select_primary_cause(causes) if all(causes) else None)


def _count_unexplained_features(node: DiffNode, analyzer: AbsenceAnalyzer) -> FeatureCounts:
    """Count the features of `node`, except in parts that the other version lacks for a cause."""
    features = count_features(node)
    stack = get_children(node)
    while stack:
        descendant = stack.pop()
        if analyzer.find_cause(descendant):
            features -= count_features(replace(descendant, branches=()))
        else:
            stack += get_children(descendant)
    return features


def _get_inline_signature(node: DiffNode) -> Hashable:
    """Return a key such that nodes with equal keys differ only inside a value, formula or span."""
    return node.kind, node.branches, node.text if node.kind == "Text" else ""


def _tokenize_words(inlines: list[DiffNode], analyzer: AbsenceAnalyzer) -> list[TokenWithCause]:
    """Split the text in `inlines` into words. Whitespace is attached to the preceding token."""
    tokens: list[TokenWithCause] = []
    for node in inlines:
        cause = analyzer.find_cause(node)
        if node.kind != "Text":
            # Copy the node, since its trailing space may be set below.
            tokens.append((replace(node), cause))
            continue
        if node.text[:1].isspace():
            if not tokens:
                tokens.append((create_text_node(""), None))
            previous_token, _ = tokens[-1]
            previous_token.trailing_space = previous_token.trailing_space or node.text[0]
        tokens += ((create_text_node(word, space), cause) for word, space in split_words(node.text))
    return tokens


def _tokenize_lines(inlines: list[DiffNode], analyzer: AbsenceAnalyzer) -> list[TokenWithCause]:
    """Split the text in `inlines` into lines."""
    tokens: list[TokenWithCause] = []
    for node in inlines:
        cause = analyzer.find_cause(node)
        if node.kind != "Text":
            tokens.append((node, cause))
            continue
        *complete_lines, last_line = node.text.split("\n")
        tokens += ((create_text_node(line, "\n"), cause) for line in complete_lines)
        tokens.append((create_text_node(last_line), cause))
    return tokens


def _get_token_key(token: DiffNode, cause: Cause | None) -> Hashable:
    """Return the key by which `token` is aligned. A token with a `cause` matches no other."""
    if cause:
        return object()
    if token.kind == "Text":
        return token.text
    return ("Value", token.get_field("of")) if token.kind == "Value" else encode(token.element)


def _format_content(node: DiffNode) -> str:
    return format_nodes(get_children(node))


def _tokenize_formula(latex: str) -> list[str]:
    """Split `latex` into tokens. Spaces are kept only if it has text, where they are visible."""
    has_text = "\\text" in latex or "\\ " in latex
    return [token + space[:1] if has_text else token for token, space in split_words(latex)]


def _get_macro_symbols(formula: DiffNode) -> set[str]:
    """Return the symbols that come from macro expansion and are not in the source of `formula`."""

    def collect_symbols(latex: str) -> set[str]:
        return {symbol for symbol, _ in split_words(convert_superscripts_to_latex(latex))}

    expanded_symbols = collect_symbols(get_latex(formula))
    return expanded_symbols - collect_symbols(_format_content(formula)) - {"{", "}"}


def _compare_fields(old_fields: dict[str, str], new_fields: dict[str, str]) -> Iterator[Change]:
    for name in {**old_fields, **new_fields}:
        old_value, new_value = old_fields.get(name, ""), new_fields.get(name, "")
        if old_value == new_value or name == "latex":
            continue
        label = "" if name in ("kind", "address", "source") else f"{name}: "
        is_renumbered = name == "number" and old_value and new_value
        yield Change(
            [create_text_node(label + (old_value or "none"))],
            [create_text_node(label + (new_value or "none"))],
            _GENERATED_TEXT_CAUSE if is_renumbered else None,
        )


def _find_index_by_identity(nodes: list[DiffNode], target: DiffNode, start: int) -> int:
    return next(index for index in range(start, len(nodes)) if nodes[index] is target)


def _iter_replacements(
    old: list[DiffNode], new: list[DiffNode], node_causes: CausesByNodeId
) -> Iterator[MergedItem]:
    """Yield the changes that replace `old` with `new`, keeping edits and derived changes apart."""
    has_same_text = format_nodes(old).rstrip() == format_nodes(new).rstrip()
    if has_same_text and _collect_markup(old) == _collect_markup(new):
        yield from new
        return
    removed_runs = _group_by_cause(old, node_causes)
    added_runs = _group_by_cause(new, node_causes)
    while removed_runs and added_runs:
        old_cause, old_nodes = removed_runs.pop(0)
        new_cause, new_nodes = added_runs[0]
        if bool(old_cause) == bool(new_cause):
            del added_runs[0]
            yield Change(old_nodes, new_nodes, max(old_cause, new_cause, key=_get_cause_priority))
        else:
            yield Change(old_nodes, [], old_cause)
    for cause, nodes in removed_runs:
        yield Change(nodes, [], cause)
    for cause, nodes in added_runs:
        yield Change([], nodes, cause)


def _group_by_cause(
    nodes: list[DiffNode], node_causes: CausesByNodeId
) -> list[tuple[Cause | None, list[DiffNode]]]:
    """Split `nodes` into runs with the same `Cause.group_key`, each with its top-priority cause."""

    def get_group_key(node: DiffNode) -> Hashable:
        cause = node_causes[id(node)]
        return cause.group_key if cause else None

    runs = []
    for _, group in groupby(nodes, get_group_key):
        run = list(group)
        run_causes = [node_causes[id(node)] for node in run]
        runs.append((max(run_causes, key=_get_cause_priority), run))
    return runs


def _collect_markup(nodes: list[DiffNode]) -> list[tuple[str, dict[str, str]]]:
    """Return the kind and fields of all elements in `nodes`, except text and values."""
    return [
        (node.kind, node.element.fields)
        for node in walk_nodes(*nodes)
        if node.kind not in LEAF_KINDS
    ]


def _get_cause_priority(cause: Cause | None) -> tuple[bool, bool]:
    return (not cause.is_noise, cause.changes_wording) if cause else (True, True)


def _combine_nearby_edits(items: list[MergedItem]) -> list[MergedItem]:
    """Combine text edits that are separated only by a few words of the same sentence."""
    combined: list[MergedItem] = []
    for item in items:
        start = _find_combinable_edit(combined) if _is_text_edit(item) else None
        if start is None:
            combined.append(item)
            continue
        previous = combined[start]
        assert isinstance(previous, Change) and isinstance(item, Change)
        gap = [word for word in combined[start + 1 :] if isinstance(word, DiffNode)]
        combined[start:] = [
            Change([*previous.old, *gap, *item.old], [*previous.new, *gap, *item.new])
        ]
    return combined


def _find_combinable_edit(items: list[MergedItem]) -> int | None:
    """Return the index of the last text edit if only a few words, and no period, follow it."""
    for index in reversed(range(len(items))[-_MAX_WORDS_BETWEEN_EDITS - 1 :]):
        item = items[index]
        if _is_text_edit(item):
            return index
        if isinstance(item, Change) or item.kind != "Text" or item.text in ".。":
            return None
    return None


def _is_text_edit(item: MergedItem) -> bool:
    """Return whether `item` is an edit of text only. An edited formula is reported separately."""
    if not isinstance(item, Change) or item.cause:
        return False
    return all(node.kind == "Text" for node in (*item.old, *item.new))
