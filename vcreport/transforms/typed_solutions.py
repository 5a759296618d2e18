"""Handle solutions that are typed as ordinary text, such as a paragraph that starts "Solution:".

One with a clear end becomes a solution box in every build. Before solutions are stripped, a section
of solutions is removed, and any label that is left is rejected.
"""

import re
from collections.abc import Collection, Iterable, Mapping
from itertools import pairwise, takewhile

from vcreport.document import nodes
from vcreport.document.nodes import Box, Chapter, Heading, Item, ItemList, Node, Paragraph, Text
from vcreport.document.patterns import compile_lazily
from vcreport.document.solutions import is_solution
from vcreport.document.visitor import extract_plain_text
from vcreport.errors import InputError
from vcreport.transforms.solution_code import find_solution_parts, is_solution_marker
from vcreport.transforms.solution_labels import (
    Context,
    assign_contexts,
    find_label_comment,
    find_label_reference,
    flatten_inlines,
    get_keyword,
    has_answer_column,
    has_embedded_label,
    has_inner_label,
    is_blank,
    is_example,
    is_exercise,
    is_question,
    match_block_label,
    match_label,
    match_title,
    may_announce_solutions,
)

_HINT = compile_lazily(r"(?i)\W*(?:hints?\b|提示)")
_PART_MARKER = compile_lazily(r"[(（](\w{1,4})[)）]|(\w{1,2})[.)、）](?!\d)")
_MARKER_START = compile_lazily(r"\W*(?:BEGIN|START)")
_SEPARATORS = (nodes.Rule, nodes.PageBreak)
_SOLUTION_HINT = (
    "put all of it between ::: solution and :::, or a worked example in ::: example; "
    "if it is neither, reword it"
)


def convert_typed_solutions(chapter: Chapter, *, is_sheet: bool) -> None:
    """Put each typed solution of an exercise in a solution box, if its end is clear."""
    contexts = assign_contexts(chapter, is_sheet=is_sheet)
    if _split_paragraphs(chapter, contexts):
        contexts = assign_contexts(chapter, is_sheet=is_sheet)
    _convert_children(chapter, contexts, is_closed=True)


def strip_solution_sections(chapter: Chapter, *, is_sheet: bool) -> None:
    """Remove each section of solutions. Raise InputError for any other typed solution."""
    contexts = assign_contexts(chapter, is_sheet=is_sheet)
    removed: set[Node] = set()
    for index, block in enumerate(chapter.children[1:], 1):
        if match_title(block) and contexts[block] is Context.EXERCISE:
            section = _get_section(chapter.children, index)
            # An exercise in it may be the next question. Among many solutions, a paragraph such
            # as "Exercise 2." starts one of them.
            members = [node for node in section if isinstance(node, Box) or _is_singular(block)]
            if not any(is_exercise(node) or is_example(node) for node in members):
                removed.update(node for member in (block, *section) for node in member.walk())
    chapter.children = [block for block in chapter.children if block not in removed]
    next_blocks = dict(pairwise(contexts))
    for parent in (chapter, *contexts):
        for index, block in enumerate(parent.children):
            if block not in contexts or block in removed:
                continue
            context, next_block = contexts[block], next_blocks.get(block)
            if message := _describe_leak(parent, index, context, next_block, is_sheet):
                raise InputError(message, chapter.file, block.line)
            if context is not Context.PUBLIC:
                is_in_question = context is Context.EXERCISE or isinstance(parent, Item)
                for node in _iter_nodes_of_block(block, contexts):
                    if _has_answer(node, chapter.file, is_in_question):
                        message = f"students would see the answer in this text; {_SOLUTION_HINT}"
                        raise InputError(message, chapter.file, node.line or block.line)


def reject_typed_solutions_of(chapter: Chapter, exercise_names: Collection[str]) -> None:
    """Raise InputError for a label that references one of `exercise_names`, and is not a box."""
    for block in chapter.walk() if exercise_names else ():
        label = match_block_label(block) or match_title(block)
        reference = label and find_label_reference(block, label)
        if reference and reference.name in exercise_names:
            message = f"cannot tell where this solution of a sheet ends; {_SOLUTION_HINT}"
            raise InputError(message, chapter.file, block.line)


def _iter_nodes_of_block(node: Node, contexts: Mapping[Node, Context]) -> Iterable[Node]:
    """Yield `node` and its descendants, except solutions and blocks that are in `contexts`."""
    yield node
    for child in node.children:
        if child not in contexts and not is_solution(child):
            yield from _iter_nodes_of_block(child, contexts)


def _has_answer(node: Node, file: str, is_in_question: bool) -> bool:
    """Return whether `node` has a labelled answer that is not a block of its own."""
    if isinstance(node, nodes.CodeBlock):
        private_parts = set(find_solution_parts(node, file))
        parts = (part for part in node.find_all(Text) if part not in private_parts)
        code = "".join(part.text for part in parts)
        return bool(find_label_comment(code, ignores_case=is_in_question))
    if isinstance(node, nodes.Table):
        cells = node.find_all(nodes.Cell)
        return is_in_question and (has_answer_column(node) or any(map(has_inner_label, cells)))
    if isinstance(node, Paragraph | nodes.Note) and (is_in_question or is_question(node)):
        return has_inner_label(node)
    return has_embedded_label(node)


def _describe_leak(
    parent: Node, index: int, context: Context, next_block: Node | None, is_sheet: bool
) -> str:
    """Return an error message if the child at `index` may start a solution, or else ""."""
    block = parent.children[index]
    is_text = isinstance(block, Paragraph | Heading | nodes.Steps)
    lines = block.children if isinstance(block, nodes.Steps) else [block]
    texts = (extract_plain_text([line]) for line in lines if is_text)
    if any(is_solution_marker(text) and _MARKER_START.match(text) for text in texts):
        return f"this marker works only in fenced code; {_SOLUTION_HINT}"
    label = match_block_label(block) or match_title(block)
    is_title = isinstance(block, Heading) and may_announce_solutions(block, is_sheet=is_sheet)
    if context is Context.PUBLIC or not (label or is_title):
        return ""
    if isinstance(block, Heading) and block.level == 1:
        # A chapter that has solution boxes or exercises says itself what is private.
        is_marked = any(is_solution(node) or is_exercise(node) for node in parent.walk())
        if parent.children[1:] and not is_marked:
            return "students would see this chapter of solutions; put each in ::: solution"
        return ""
    if _is_answer_space(parent, index, next_block):
        return ""
    text = label[0].strip() if label else extract_plain_text([block])
    return f"{text!r} may start a solution that students would see; {_SOLUTION_HINT}"


def _is_answer_space(parent: Node, index: int, next_block: Node | None) -> bool:
    """Return whether nothing follows the label at `index`, so that students write there.

    `next_block` follows the label in document order, at any depth.
    """
    if isinstance(parent.children[index], Heading):
        section = _get_section(parent.children, index)
        # Exercise and solution boxes say themselves what is private.
        return all(
            _is_boundary(block) if isinstance(block, Box) else _is_label_only(block)
            for block in section
        )
    following = takewhile(lambda block: not _is_boundary(block), parent.children[index + 1 :])
    if not all(map(_is_label_only, [parent.children[index], *following])):
        return False
    if isinstance(parent, Item | nodes.Quote) and next_block:
        return isinstance(next_block, Item) or _is_boundary(next_block)
    return not isinstance(next_block, Heading) or next_block.level <= 2


def _split_paragraphs(chapter: Chapter, contexts: Mapping[Node, Context]) -> bool:
    """Start a paragraph at each line that starts with a label. Return whether there was one."""
    has_split = False
    for parent in (chapter, *contexts):
        blocks: list[Node] = []
        for block in parent.children:
            blocks.append(block)
            if isinstance(block, Paragraph) and contexts[block] is not Context.PUBLIC:
                blocks += _split_at_labels(block)
        has_split |= len(blocks) > len(parent.children)
        parent.children = blocks
    return has_split


def _split_at_labels(paragraph: Paragraph) -> list[Node]:
    """Truncate `paragraph` before its first labelled line, and return the rest as paragraphs."""
    parts: list[Node] = []
    inlines = paragraph.children
    for index in reversed(range(len(inlines) - 1)):
        if isinstance(inlines[index], nodes.SoftBreak | nodes.LineBreak):
            # A label has few nodes, and one in lower case is a wrapped sentence.
            label = match_label(inlines[index + 1 : index + 9])
            if label and not label[0][0].islower():
                first = inlines[index + 1]
                parts.append(
                    Paragraph(line=first.line, under=first.under, children=inlines[index + 1 :])
                )
                del inlines[index:]
                paragraph.tight = False
    return parts[::-1]


def _convert_children(parent: Node, contexts: Mapping[Node, Context], *, is_closed: bool) -> None:
    """Convert the solutions in `parent`. `is_closed` says that none continues after `parent`."""
    blocks = parent.children
    converted: list[Node] = []
    part_names: set[str] = set()
    index = 0
    while index < len(blocks):
        block = blocks[index]
        if contexts.get(block) is Context.EXERCISE:
            end = _find_solution_end(parent, index, part_names, is_closed)
            if end > index:
                converted.append(_create_solution(blocks[index:end]))
                index = end
                continue
        if is_exercise(block) or isinstance(block, Heading):
            part_names.clear()
        part_names.update(_list_part_names(block))
        if block in contexts and not isinstance(block, Paragraph):
            is_block_closed = _is_closed(parent, index, part_names, is_closed)
            _convert_children(block, contexts, is_closed=is_block_closed)
        converted.append(block)
        index += 1
    parent.children = converted


def _is_closed(parent: Node, index: int, part_names: set[str], is_parent_closed: bool) -> bool:
    """Return whether a solution in the child at `index` must end where that child does."""
    block = parent.children[index]
    if isinstance(block, Box | nodes.Quote):
        return True
    if index + 1 == len(parent.children):
        return is_parent_closed
    following = parent.children[index + 1]
    if isinstance(block, Item):
        # After an item that is only a solution, the next item may continue it.
        return not _starts_with_label(block) or _starts_with_label(following)
    return (
        _is_boundary(following)
        or _starts_with_label(following)
        or _is_new_part(following, part_names)
    )


def _find_solution_end(parent: Node, start: int, part_names: set[str], is_closed: bool) -> int:
    """Return the index after the solution at `start`, or `start` if none has a clear end there.

    `part_names` has the markers, such as "a", of the question's parts before `start`.
    """
    blocks = parent.children
    first = blocks[start]
    if isinstance(first, Heading):
        return _find_short_section_end(parent, start)
    if isinstance(first, nodes.Quote):
        is_whole = _starts_with_label(first) and not all(map(_is_label_only, first.children))
        return start + is_whole
    is_list = isinstance(first, ItemList) and all(map(_starts_with_label, first.children))
    if not (is_list or match_block_label(first)):
        return start
    end = start + 1
    while end < len(blocks) and not _is_solution_end(parent, end, part_names):
        end += 1
    is_at_end = end == len(blocks)
    while isinstance(blocks[end - 1], _SEPARATORS):
        end -= 1
    solution = blocks[start:end]
    if all(map(_is_label_only, solution)) or (is_at_end and not is_closed):
        return start
    following = blocks[end] if end < len(blocks) else None
    has_delimiter = not isinstance(parent, Chapter)
    if following and _is_new_part(following, part_names):
        # The part is a question, and not more of this solution, if it has a solution too.
        rest = takewhile(lambda node: not is_exercise(node), _iter_nodes_from(blocks, end))
        if not any(map(match_block_label, rest)):
            return start
    elif following and (label := match_block_label(following)):
        # Text between two labels of the same kind may be a second question.
        first_label = match_block_label(first)
        has_delimiter &= not first_label or get_keyword(first_label) != get_keyword(label)
    if any(_HINT.match(flatten_inlines(block.children)) for block in solution[1:]):
        return start
    body = solution[2:] if _is_label_only(first) else solution[1:]
    return end if has_delimiter or all(map(_is_continuation, body)) else start


def _iter_nodes_from(blocks: list[Node], start: int) -> Iterable[Node]:
    return (node for index in range(start, len(blocks)) for node in blocks[index].walk())


def _is_solution_end(parent: Node, index: int, part_names: set[str]) -> bool:
    blocks = parent.children
    block = blocks[index]
    if isinstance(parent, Chapter) and isinstance(block, Box) and is_example(block):
        return True
    if isinstance(block, Heading) and block.level > 2:
        # A subheading may be a step of the solution, unless it introduces an exercise.
        title = Paragraph(children=block.children)
        return any(map(is_exercise, [title, *blocks[index + 1 : index + 2]]))
    return _is_boundary(block) or bool(match_block_label(block)) or _is_new_part(block, part_names)


def _is_boundary(block: Node) -> bool:
    return is_exercise(block) or is_solution(block) or isinstance(block, Heading)


def _is_continuation(block: Node) -> bool:
    """Return whether `block` belongs to the paragraph before it, as a display or a list does."""
    if isinstance(block, Paragraph):
        return block.continues
    return isinstance(block, nodes.Display | ItemList | nodes.CodeBlock | nodes.Table | nodes.Fold)


def _is_new_part(block: Node, part_names: set[str]) -> bool:
    """Return whether `block` starts with the part that follows the last of `part_names`."""
    name = next(iter(_list_part_names(block)), "")
    if not name or name in part_names:
        return False
    previous = str(int(name) - 1) if name.isdecimal() else name[:-1] + chr(ord(name[-1]) - 1)
    return previous in part_names or (name.startswith(("i", "v")) and "i" in part_names)


def _list_part_names(block: Node) -> list[str]:
    """Return the markers of a list's items, or the one that starts a paragraph, as in "a"."""
    if isinstance(block, ItemList) and block.start is not None:
        return [str(block.start + offset) for offset in range(len(block.children))]
    texts = [flatten_inlines(block.children)] if isinstance(block, Paragraph) else []
    texts += [item.marker for item in block.children if isinstance(item, Item)]
    return [marker[1] or marker[2] for marker in map(_PART_MARKER.match, texts) if marker]


def _starts_with_label(block: Node) -> bool:
    while isinstance(block, Item | ItemList | nodes.Quote) and block.children:
        block = block.children[0]
    return bool(match_block_label(block))


def _is_label_only(block: Node) -> bool:
    """Return whether `block` is only a label, or only a blank for the student to fill in."""
    if not isinstance(block, Paragraph):
        return isinstance(block, (Heading, *_SEPARATORS))
    label = match_block_label(block)
    return is_blank(flatten_inlines(block.children)[label.end() if label else 0 :])


def _get_section(blocks: list[Node], index: int) -> list[Node]:
    """Return the blocks under the heading at `index`."""
    heading = blocks[index]
    assert isinstance(heading, Heading)
    following = (blocks[other] for other in range(index + 1, len(blocks)))
    return list(
        takewhile(
            lambda block: not isinstance(block, Heading) or block.level > heading.level, following
        )
    )


def _is_singular(heading: Node) -> bool:
    """Return whether `heading` announces one solution, and not those of many exercises."""
    return not re.search(r"(?i)s\b|key|题|参考", flatten_inlines(heading.children))


def _find_short_section_end(parent: Node, start: int) -> int:
    """Return the index after a section that solves one exercise, or else `start`."""
    heading = parent.children[start]
    title = match_title(heading)
    if not title or not isinstance(heading, Heading) or heading.name:
        return start
    is_after_exercise = is_exercise(parent.children[start - 1])
    is_attached = is_exercise(parent) or (is_after_exercise and _is_singular(heading))
    section = _get_section(parent.children, start)
    if not section or any(_is_boundary(block) or is_example(block) for block in section):
        return start
    has_exercise = is_attached or any(heading.find_all(nodes.Reference))
    return start + 1 + len(section) if has_exercise else start


def _create_solution(blocks: list[Node]) -> Box:
    """Return a solution box for `blocks`. Its header replaces a label that says nothing more."""
    first = blocks[0]
    if isinstance(first, nodes.Quote):
        blocks = first.children
        first = blocks[0]
    title = nodes.Title(line=first.line, under=first.under)
    label = match_block_label(first) or match_title(first)
    if label:
        if reference := find_label_reference(first, label):
            title.children.append(reference)
        if title.children or not any(label.group("prefix", "suffix", "part")):
            is_heading = isinstance(first, Heading)
            if is_heading or not (label["marker"] or label[0].strip().startswith(("(", "（"))):
                _remove_prefix(first, label.end())
            if is_heading or not first.children:
                blocks = blocks[1:]
    for block in blocks:
        if isinstance(block, Paragraph):
            block.tight = False
    return Box(kind="solution", line=first.line, under=first.under, children=[title, *blocks])


def _remove_prefix(parent: Node, length: int) -> None:
    """Remove the first `length` characters of the flattened children of `parent`."""
    while length > 0 and parent.children:
        child = parent.children[0]
        child_length = len(flatten_inlines([child]))
        if child_length <= length:
            del parent.children[0]
        elif isinstance(child, Text):
            child.text = child.text[length:]
        else:
            _remove_prefix(child, length)
        length -= child_length
