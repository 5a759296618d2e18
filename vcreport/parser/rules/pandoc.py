"""Parse what Pandoc writes for LaTeX's references, labels, styled spans and figures."""

import re

from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline

from vcreport.document.names import make_anchor
from vcreport.document.patterns import compile_lazily
from vcreport.parser.rules.attributes import ATTRIBUTES, Attributes, parse_attributes
from vcreport.parser.rules.kinds import SOLUTION_KEYWORD
from vcreport.parser.rules.state import (
    create_error,
    emit_container,
    emit_token,
    find_closer,
    get_line,
    get_line_offset,
    join_lines,
    push_container,
    push_inline,
)
from vcreport.parser.rules.tags import parse_html_attributes
from vcreport.templating.sentinels import unmask_text

_REFERENCE = compile_lazily(
    r"\[(?:\\.|[^\[\]\\]){0,300}\]\(#[^()]{0,300}\)"
    r'\{reference-type="[\w+]+"\s+reference="([^"]+)"\}'
    r'|<a\s[^<>]{0,400}?data-reference="([^"]+)"[^<>]{0,100}>[^<>]{0,300}</a>'
)
_STYLE_BY_CLASS = {"underline": "u", "ul": "u", "mark": "mark"}
# Such a span is meant to be hidden, or means more than a style.
_NON_STYLE = compile_lazily(
    rf"{SOLUTION_KEYWORD}|hid(?:den|e)|visible|none|spoiler|private|comment|delet|\.(?:notes|term)\b"
)
_FIGURE_START = compile_lazily(r"<figure[\s>]")
_FIGURE_TAG = compile_lazily(
    r"<(/?)figure\b[^<>]*>|<figcaption\b[^<>]*>(.*?)</figcaption>", re.DOTALL
)
_PARAGRAPH_TAG = compile_lazily(r"</?p>")
_MAX_FIGURE_LINES = 500


def pandoc_reference(state: StateInline, silent: bool) -> bool:
    r"""Parse a converted \ref. Its text is the number that Pandoc computed, so it is dropped."""
    match = _REFERENCE.match(state.src, state.pos, state.posMax)
    if match is None:
        return False
    names = [name.strip() for name in unmask_text(match[1] or match[2]).split(",")]
    return emit_token(state, silent, "references", match.end(), names=names)


def bracketed_span(state: StateInline, silent: bool) -> bool:
    """Parse `[text]{.class}`, and the label `[]{#name}`."""
    if state.src[state.pos] != "[" or state.src.find("]{", state.pos, state.posMax) < 0:
        return False
    end = find_closer(state, state.pos + 1, "[", "]")
    match = ATTRIBUTES.match(state.src, end + 1, state.posMax) if end else None
    if end is None or match is None:
        return False
    attributes = parse_attributes(match[0])
    attributes.values.pop("label", None)
    extras = [f".{name}" for name in attributes.classes if name not in _STYLE_BY_CLASS]
    extras += [f"{key}={value}" for key, value in attributes.values.items()]
    if any(map(_NON_STYLE.search, extras)):
        return False
    if attributes.name:
        emit_token(state, silent, "anchor", state.pos, name=attributes.name)
    if extras:
        warning = f"the attribute {extras[0]} is ignored, and its text is printed plain"
        hint = "write *emphasis*, **bold** or ==a highlight=="
        emit_token(state, silent, "character", state.pos, text="", warning=warning, hint=hint)
    styles = (_STYLE_BY_CLASS[name] for name in attributes.classes if name in _STYLE_BY_CLASS)
    return emit_container(state, silent, next(styles, "span"), (state.pos + 1, end), match.end())


def html_figure(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Parse the lines from `<figure>` to `</figure>` as a figure block."""
    if not _FIGURE_START.match(get_line(state, start)):
        return False
    depth = 0
    for line in range(start, min(end, start + _MAX_FIGURE_LINES)):
        text = get_line(state, line)
        depth += text.count("<figure") - text.count("</figure>")
        if depth <= 0:
            break
    if silent:
        return True
    if depth or not text.endswith("</figure>"):
        raise create_error(state, start, "this <figure> is not closed by </figure> at a line's end")
    text = _PARAGRAPH_TAG.sub(lambda tag: " " * len(tag[0]), join_lines(state, start, line + 1))
    _push_figures(state, start, text)
    state.line = line + 1
    return True


def _push_figures(state: StateBlock, line: int, text: str) -> None:
    """Push the tokens for the nested figures in `text`, which starts on `line`."""
    offset = get_line_offset(state, line)
    # For each open figure, the index of its title's token.
    title_indices: list[int] = []
    position = 0
    for tag in _FIGURE_TAG.finditer(text):
        if text[position : tag.start()].strip():
            with push_container(state, "paragraph", line):
                push_inline(state, text[position : tag.start()], offset + position)
        position = tag.end()
        if tag[2] is not None and title_indices:
            push_inline(state, tag[2], offset + tag.start(2))
            state.tokens[title_indices[-1]] = state.tokens.pop()
        elif not tag[1]:
            attributes = Attributes(make_anchor(parse_html_attributes(tag[0]).get("id", "")))
            meta = {"kind": "figure", "attributes": attributes, "callout": ""}
            state.push("box_open", "", 1).meta = {"offset": offset + tag.start(), **meta}
            title_indices.append(len(state.tokens))
            push_inline(state, "", offset + tag.start())
        elif title_indices:
            state.push("box_close", "", -1)
            title_indices.pop()
    if title_indices:
        raise create_error(state, line, "this <figure> is not closed by </figure>")
