"""Parse inline text: formulas, code, line breaks, dashes, quotes and URLs."""

import re

from markdown_it import rules_inline
from markdown_it.rules_inline import StateInline

from vcreport.document.names import make_anchor
from vcreport.document.patterns import compile_lazily
from vcreport.parser.rules.attributes import ATTRIBUTES, Attributes, parse_attributes
from vcreport.parser.rules.span_scanner import is_ambiguous_currency
from vcreport.parser.rules.state import (
    emit_container,
    emit_token,
    find_closer,
    find_span_at,
    get_parser_env,
    is_lone_currency_sign,
)

_PLAIN_TEXT = compile_lazily(r"(?:(?!https?://|:[a-z]+:`|''|--|==|%%)[^\n!$&*<@\[\\\]^_`{~])+")
# In LaTeX, ~ is a non-breaking space (a tie), but in x~N and 1~2 it is a literal tilde.
_TIE = r"~(?=\\)|(?<=[a-zA-Z]\.)~(?=[^\s~])|(?<=[a-zA-Z]{2})~(?=[\d$(\[@])"
_SMART_PUNCTUATION = compile_lazily(
    rf"(?<![-!<])(?:---|(?<!\s)--|--(?![a-zA-Z]))(?![->])|''|{_TIE}"
)
_REPLACEMENTS = {"---": "—", "--": "–", "''": "”", "~": "\xa0", "``": "“", "`": "‘"}
_HIGHLIGHT = compile_lazily(r"(?<![0-9a-zA-Z=)\]<])==(?![\s=>])")
# The Sphinx-style lines that set the width and name of the image above them.
_IMAGE_LABEL = compile_lazily(r"(?:\s+:width:`(\w+)`)?\s+:label:`([^`\s]+)`")
_URL = compile_lazily(
    r"https?://(?:[!#$%&*+-;=?-Z_a-z~\ue000-\ue07f]|\([\w.,%-]*\))+(?<![.,;:!?*_~])"
)
_SUB_OR_SUPERSCRIPT = compile_lazily(r"(?<![~^])([~^])([-+−]?[0-9a-zA-Z]{1,12}[-+]?)\1(?![~^])")
_CLOSERS = {"$": "$", "$$": "$$", "\\(": "\\)", "\\[": "\\]"}


def plain_text(state: StateInline, silent: bool) -> bool:
    """Consume text up to the next character at which another rule could start."""
    match = _PLAIN_TEXT.match(state.src, state.pos, state.posMax)
    if match:
        state.pending += "" if silent else match[0]
        state.pos = match.end()
    return bool(match)


def newline(state: StateInline, silent: bool) -> bool:
    if state.src[state.pos] != "\n":
        return False
    token_type = "hardbreak" if state.src.endswith("  ", 0, state.pos) else "softbreak"
    end = state.pos + 1
    while end < state.posMax and state.src[end] in " \t":
        end += 1
    return emit_token(state, silent, token_type, end)


def verbatim_span(state: StateInline, silent: bool) -> bool:
    """Emit the token for the span that starts here, with `body` offsets relative to its start."""
    if state.src[state.pos] not in "$`\\":
        return False
    span = find_span_at(state, state.pos)
    if span is None or span.end > state.posMax:
        return False
    opener = state.src[span.start : span.end]
    body = tuple(offset - span.start for offset in span.body)
    match span.kind:
        case "unclosed":
            closer = _get_closer(opener)
            hint = "; write \\$ for a dollar sign" if opener == "$" else ""
            message = f"this {opener} is not closed by {closer}, or closes nothing{hint}"
            return emit_token(state, silent, "error", state.posMax, message=message, closer=closer)
        case "currency":
            is_ambiguous = not get_parser_env(state).is_in_alt_text and is_ambiguous_currency(
                state.src, span.start
            )
            is_lone = is_lone_currency_sign(state)
            return emit_token(
                state, silent, "currency", span.end, is_ambiguous=is_ambiguous, is_lone=is_lone
            )
        case "quote":
            return emit_token(state, silent, "character", span.end, text=_REPLACEMENTS[opener])
        case "code":
            return emit_token(state, silent, "code", span.end, body=body)
    is_display = span.kind == "display"
    return emit_token(
        state, silent, "formula", span.end, body=body, display=is_display, name=span.name
    )


def _get_closer(opener: str) -> str:
    return _CLOSERS.get(opener) or (opener.replace("begin", "end") if "{" in opener else "}")


def image(state: StateInline, silent: bool) -> bool:
    """Parse an image as CommonMark does, with the spans of alternative text in its brackets."""
    if not state.src.startswith("![", state.pos):
        return False
    # The enclosing text is scanned first, by its own rules.
    find_span_at(state, state.pos)
    parser_env = get_parser_env(state)
    was_in_alt_text, parser_env.is_in_alt_text = parser_env.is_in_alt_text, True
    is_parsed = rules_inline.image(state, silent)
    parser_env.is_in_alt_text = was_in_alt_text
    return is_parsed


def backticks(state: StateInline, silent: bool) -> bool:
    """Emit as text a whole run of backticks that `verbatim_span` did not consume."""
    match = re.compile("`+").match(state.src, state.pos, state.posMax)
    return match is not None and emit_token(state, silent, "character", match.end(), text=match[0])


def smart_punctuation(state: StateInline, silent: bool) -> bool:
    """Convert TeX dashes, closing quotes and ties. An option such as --help keeps its hyphens."""
    match = _SMART_PUNCTUATION.match(state.src, state.pos, state.posMax)
    if match is None:
        return False
    return emit_token(state, silent, "character", match.end(), text=_REPLACEMENTS[match[0]])


def sub_or_superscript(state: StateInline, silent: bool) -> bool:
    """Parse Pandoc's H~2~O and 2^10^."""
    match = _SUB_OR_SUPERSCRIPT.match(state.src, state.pos, state.posMax)
    if match is None:
        return False
    return emit_container(
        state, silent, "sub" if match[1] == "~" else "sup", match.span(2), match.end()
    )


def highlight(state: StateInline, silent: bool) -> bool:
    """Parse Typora's ==text==. In a == b and a==b, the signs are a comparison instead."""
    if not _HIGHLIGHT.match(state.src, state.pos, state.posMax):
        return False
    end = find_closer(state, state.pos + 2, "\0", "==")
    if end is None or state.src[end - 1].isspace():
        return False
    return emit_container(state, silent, "mark", (state.pos + 2, end), end + 2)


def bare_url(state: StateInline, silent: bool) -> bool:
    match = _URL.match(state.src, state.pos, state.posMax)
    if match is None or state.linkLevel or silent:
        return False
    return emit_token(state, silent, "url", match.end(), body=(0, len(match[0])))


def trailing_attributes(state: StateInline, silent: bool) -> bool:
    """Attach the attributes that follow an image or a link to its token."""
    if silent or not state.tokens or state.tokens[-1].type not in ("image", "link_close"):
        return False
    if label := _IMAGE_LABEL.match(state.src, state.pos, state.posMax):
        state.tokens[-1].meta["attributes"] = Attributes(
            make_anchor(label[2]), [], {"width": label[1] or ""}
        )
        state.pos = label.end()
        return True
    match = ATTRIBUTES.match(state.src, state.pos, state.posMax)
    if match is None:
        return False
    attributes = parse_attributes(match[0])
    if state.tokens[-1].type == "link_close" and attributes.describe_unsupported((), ()):
        return False
    state.tokens[-1].meta["attributes"] = attributes
    state.pos = match.end()
    return True
