"""Parse blocks between ::: fences, and their Quarto and GitHub equivalents."""

import re

from markdown_it.rules_block import StateBlock
from msgspec import Struct
from msgspec.structs import replace

from vcreport.document.patterns import compile_lazily
from vcreport.errors import InputError
from vcreport.parser.rules.attributes import (
    ATTRIBUTES,
    Attributes,
    parse_attributes,
    parse_option_lines,
    split_attributes,
)
from vcreport.parser.rules.kinds import (
    WRAPPER,
    extract_keyword,
    get_callout_label,
    resolve_block_kind,
)
from vcreport.parser.rules.span_scanner import scan_spans
from vcreport.parser.rules.state import (
    WHITESPACE,
    create_error,
    get_line,
    get_line_offset,
    get_parser_env,
    join_lines,
    parse_lines,
    push_container,
    push_inline,
    report_error,
)
from vcreport.templating.sentinels import unmask_text

STORED_ATTRIBUTE_KEYS = ("points", "grade", "space", "slides", "from")
_ATTRIBUTE_KEYS = (*STORED_ATTRIBUTE_KEYS, "name", "title")

_OPENING_FENCE = compile_lazily(
    rf":{{3,}}[{WHITESPACE}]*(?P<kind>[^\s:{{]+|\{{[\w:]+\}})?\s*(?P<braces>{ATTRIBUTES.pattern})?\s*"
)
_CALLOUT = compile_lazily(r"\[!(\w+)\][-+]?\s*")
_CODE_FENCE = compile_lazily(r"`{3,}(?!.*`)|~{3,}")
_MISTYPED_FENCE = compile_lazily(r"\A::|:::|：：")
_BRACKETED_TITLE = compile_lazily(r"\([^()]+\)|\[[^\[\]@^]+\]|（[^（）]+）")
_STEP_MARKER = compile_lazily(r"(?:[-+*]|\d+[.):])\s+")
_UNNUMBERED_STEP = compile_lazily(r"[*_]*(?:Input|Output|Require|Ensure|输入|输出)s?[*_]*[:：]")
_MAX_STEP_LINES = 20


class BlockHeader(Struct):
    """The parsed first line of a block. `title_offset` is an offset in the rendered text."""

    line: int
    keyword: str
    title: str
    title_offset: int
    attributes: Attributes
    # The Markdown for an image that the header names.
    image: str = ""


def box(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Parse a block from `::: kind {#name} title` to the matching `:::`."""
    text = get_line(state, start)
    match = _OPENING_FENCE.match(text)
    if match is None or silent:
        return bool(match)
    if _is_closing_fence(text):
        raise _create_unopened_error(state, start)
    title = text[match.end() :].removesuffix(":::").rstrip()
    if match["braces"]:
        attributes = parse_attributes(match["braces"])
    else:
        title, attributes = split_attributes(title)
    raw_keyword = match["kind"] or ""
    keyword = extract_keyword(unmask_text(raw_keyword), attributes)
    closing_line = _find_closing_line(state, start, end)
    body_start = state.skipEmptyLines(
        parse_option_lines(state, start + 1, closing_line, attributes)
    )
    title_offset = get_line_offset(state, start) + match.end()
    # Quarto uses a block's first heading as its title.
    first_text = get_line(state, body_start)
    heading = first_text.lstrip("#")
    has_heading = first_text.startswith("#") and heading.startswith(" ")
    can_use_heading = keyword != match["kind"] and keyword not in (
        "column",
        "panel-tabset",
        "content-visible",
        "content-hidden",
    )
    if has_heading and can_use_heading and not title:
        title = heading
        title_offset = get_line_offset(state, body_start) + len(first_text) - len(heading)
        body_start += 1
    header = BlockHeader(start, keyword, title, title_offset, attributes)
    if raw_keyword.startswith("{"):
        header = apply_directive_argument(header)
    push_box(state, header, body_start, closing_line)
    state.line = closing_line + 1
    return True


def apply_directive_argument(header: BlockHeader) -> BlockHeader:
    """Interpret the title as a MyST argument: the file of a figure or image, or an exercise."""
    values = header.attributes.values
    if header.keyword in ("figure", "image"):
        alt, width = (values.pop(key, "").replace('"', "'") for key in ("alt", "width"))
        image = f'![](<{header.title}>){{alt="{alt}" width="{width}"}}'
        # An image is numbered only if it has a name. Otherwise, its block is a mere wrapper.
        keyword = "figure" if header.keyword == "figure" or header.attributes.name else "center"
        return replace(header, keyword=keyword, title="", image=image)
    if header.keyword == "solution" and re.fullmatch(r"[a-z][\w:.-]*", header.title):
        return replace(header, title=f"[](#{header.title})")
    return header


def push_box(state: StateBlock, header: BlockHeader, body_start: int, body_end: int) -> None:
    """Push the tokens for a block whose body is the lines from `body_start` up to `body_end`."""
    if (is_visible := _is_visible_in_html(header)) is not None:
        header = replace(header, keyword="column", attributes=Attributes())
        body_start = body_start if is_visible else body_end
    meta = _resolve_header(state, header)
    body_start = min(state.skipEmptyLines(body_start), body_end)
    is_wrapper = meta["kind"] == WRAPPER
    with push_container(state, WRAPPER if is_wrapper else "box", header.line, **meta):
        if not is_wrapper:
            push_inline(state, header.title, header.title_offset)
        if header.image:
            with push_container(state, "paragraph", header.line):
                push_inline(state, header.image, header.title_offset)
        lines = [line for line in range(body_start, body_end) if get_line(state, line)]
        indent = max(0, min((state.sCount[line] for line in lines), default=0))
        is_algorithm = meta["kind"] == "algorithm"
        if is_algorithm and lines and not _CODE_FENCE.match(get_line(state, body_start)):
            _push_steps(state, lines)
        else:
            state.line = body_start
            parse_lines(state, body_start, body_end, indent)
            if any(line >= state.line for line in lines):
                message = "this line is outside the blockquote that contains its block"
                raise create_error(state, state.line, message)


def _is_visible_in_html(header: BlockHeader) -> bool | None:
    """Evaluate Quarto's condition on the format, if `header` has one. Every format follows HTML."""
    values = header.attributes.values
    if header.keyword not in ("content-visible", "content-hidden") or header.attributes.classes:
        return None
    if list(values) not in (["when-format"], ["unless-format"]):
        return None
    is_html = next(iter(values.values())).startswith("html")
    return (is_html == ("when-format" in values)) == (header.keyword == "content-visible")


def _resolve_header(state: StateBlock, header: BlockHeader) -> dict[str, object]:
    """Validate `header`, normalize its title in place, and return the metadata for its token."""
    attributes = header.attributes
    values = attributes.values
    title = header.title.rstrip() or values.get("name") or values.get("title") or ""
    try:
        kind = resolve_block_kind(
            header.keyword, title, attributes, get_parser_env(state).block_kinds
        )
    except InputError as error:
        report_error(state, header.line, error.message)
        return {"kind": "remark", "attributes": Attributes(attributes.name), "callout": ""}
    if message := attributes.describe_unsupported(("solution",), _ATTRIBUTE_KEYS):
        report_error(state, header.line, message)
    if kind == "solution" and title.strip(" .:：").lower() in ("solution", "解答"):
        title = ""
    # The writers add brackets around a title.
    if _BRACKETED_TITLE.fullmatch(title) and kind not in ("figure", "table"):
        title = title[1:-1]
        header.title_offset += 1
    header.title = title
    return {"kind": kind, "attributes": attributes, "callout": get_callout_label(header.keyword)}


def _create_unopened_error(state: StateBlock, line: int) -> InputError:
    """Return the error for an unmatched closing fence, at a mistyped opening if there is one."""
    for earlier_line in range(line - 1, -1, -1):
        text = get_line(state, earlier_line)
        if text.startswith(":::"):
            break
        if _MISTYPED_FENCE.search(text):
            message = "a block is opened by ASCII ::: on a line of its own"
            return create_error(state, earlier_line, message)
    return create_error(state, line, "this ::: closes no block")


def _is_closing_fence(text: str) -> bool:
    return not text.strip(":" + WHITESPACE)


def _find_closing_line(state: StateBlock, start: int, end: int) -> int:
    """Return the line of the `:::` that closes the block at `start`, skipping fenced code."""
    depth = 0
    code_fence = ""
    code_start = start
    for line in range(start, end):
        text = get_line(state, line)
        if code_fence:
            if text.startswith(code_fence) and not text.strip(code_fence[0]):
                code_fence = ""
        elif match := _CODE_FENCE.match(text):
            code_fence = match[0]
            code_start = line
        elif text.startswith(":::"):
            depth += -1 if _is_closing_fence(text) else 1
            if depth == 0:
                return line
    if code_fence:
        raise create_error(state, code_start, f"this code is not closed by a line of {code_fence}")
    raise create_error(state, start, "this block, or one within it, is not closed by a line of :::")


def _push_steps(state: StateBlock, lines: list[int]) -> None:
    """Push a step for each line of an algorithm, with a depth that follows its indentation."""
    indent_stack: list[int] = []
    stop = lines[0]
    with push_container(state, "steps", lines[0]):
        for line in lines:
            if line < stop:
                continue
            stop = _find_step_end(state, line, lines[-1] + 1)
            text = join_lines(state, line, stop)
            indent = state.sCount[line]
            indent_stack = [outer for outer in indent_stack if outer < indent]
            depth = len(indent_stack)
            indent_stack.append(indent)
            marker = _STEP_MARKER.match(text)
            column = marker.end() if marker else 0
            is_numbered = not _UNNUMBERED_STEP.match(text, column)
            with push_container(state, "step", line, depth=depth, is_numbered=is_numbered):
                push_inline(state, text[column:], get_line_offset(state, line) + column)


def _find_step_end(state: StateBlock, line: int, end: int) -> int:
    """Return the line after a step, which includes its multiline formulas and displays below it."""
    for stop in range(line + 1, min(end, line + _MAX_STEP_LINES) + 1):
        spans = scan_spans(join_lines(state, line, stop))
        is_complete = all(span.kind != "unclosed" for span in spans)
        has_display_below = stop < end and get_line(state, stop).startswith(("$$", "\\["))
        if is_complete and not has_display_below:
            return stop
    return line + 1


def callout(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Convert a blockquote that starts with a marker such as `[!NOTE]` to a block."""
    text = get_line(state, start)
    match = _CALLOUT.match(text)
    if not match or not state.tokens or state.tokens[-1].type != "blockquote_open":
        return False
    title, attributes = split_attributes(text[match.end() :])
    title_offset = get_line_offset(state, start) + match.end()
    header = BlockHeader(start, match[1], title, title_offset, attributes)
    meta = _resolve_header(state, header)
    if meta["kind"] == WRAPPER:
        raise create_error(state, start, f"[!{match[1]}] is not a block kind; write [!NOTE]")
    state.tokens[-1].meta.update(meta)
    push_inline(state, header.title, header.title_offset)
    state.line = start + 1
    return True
