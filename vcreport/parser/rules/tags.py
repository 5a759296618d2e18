"""Parse the few HTML tags that supply what Markdown lacks. Any other tag remains text."""

import re

from markdown_it.common.html_re import close_tag, open_tag
from markdown_it.rules_inline import StateInline

from vcreport.document.names import make_anchor
from vcreport.document.patterns import compile_lazily
from vcreport.parser.rules.kinds import SOLUTION_KEYWORD
from vcreport.parser.rules.state import emit_container, emit_error, emit_token, find_closer
from vcreport.templating.sentinels import unmask_text

_TAG = compile_lazily(
    r"""<(/?)(br|sub|sup|b|i|strong|em|img|embed|div|center)"""
    r"""((?:\s+[\w-]+\s*=\s*(?:"[^"]*"|'[^']*'|[^\s"'<>]+)|\s+hidden){0,20})\s*/?>""",
    re.IGNORECASE,
)
_STYLE_BY_TAG = {"b": "strong", "i": "em"}
_HIDING_TAG = compile_lazily(
    rf"<(?:div|span|p|section|details)\s[^<>]{{0,200}}?"
    rf"(?:\bhidden\b|display:\s*none|{SOLUTION_KEYWORD})[^<>]{{0,200}}>",
    re.IGNORECASE,
)
_ANY_TAG = compile_lazily(rf"{open_tag}|{close_tag}|<[?!](?=[a-zA-Z\[])")
_TAG_NAME = compile_lazily(r"</?([?!]?[\w-]*)")
_ANCHOR_TAG = compile_lazily(r"<(a|span)\s[^<>]{1,2000}>")
# The content of these elements is only for a browser that cannot show them.
_MEDIA = compile_lazily(
    r"<(iframe|video|audio)\b[^<>]{0,2000}>(?:.{0,2000}?</\1>)?", re.IGNORECASE | re.DOTALL
)
_VIDEO_SHORTCODE = compile_lazily(r"\{\{< *video +(\S+)[^<>]*>\}\}")


def html_tag(state: StateInline, silent: bool) -> bool:
    if hiding_tag := _HIDING_TAG.match(state.src, state.pos, state.posMax):
        message = "this would be visible to students; write ::: solution, or <!-- a comment -->"
        return emit_error(state, silent, message, hiding_tag.end())
    match = _TAG.match(state.src, state.pos, state.posMax)
    if match is None:
        return _emit_unknown_tag(state, silent)
    name = match[2].lower()
    if name == "br":
        return emit_token(state, silent, "hardbreak", match.end())
    if name in ("img", "embed"):
        html_attributes = parse_html_attributes(match[0])
        return emit_token(state, silent, "image_tag", match.end(), html_attributes=html_attributes)
    if name in ("div", "center"):
        is_centred = name == "center" or "center" in match[3]
        return emit_token(
            state, silent, "wrapper", match.end(), is_opening=not match[1], is_centred=is_centred
        )
    closer = f"</{match[2]}>"
    end = None if match[1] else find_closer(state, match.end(), match[0], closer)
    if end is None:
        return _emit_unknown_tag(state, silent)
    return emit_container(
        state, silent, _STYLE_BY_TAG.get(name, name), (match.end(), end), end + len(closer)
    )


def _emit_unknown_tag(state: StateInline, silent: bool) -> bool:
    """Emit the < of a tag as text, with a warning."""
    name = _TAG_NAME.match(state.src, state.pos)
    if name is None or not _ANY_TAG.match(state.src, state.pos, state.posMax):
        return False
    warning, hint = f"<{name[1]}> is printed as text", "write Markdown instead, or \\< for the sign"
    return emit_token(
        state, silent, "character", state.pos + 1, text="<", warning=warning, hint=hint
    )


def html_anchor(state: StateInline, silent: bool) -> bool:
    """Parse <a> as a link or a label, and <span> as a label or as Pandoc's wrapper of a formula."""
    match = _ANCHOR_TAG.match(state.src, state.pos, state.posMax)
    if match is None or _HIDING_TAG.match(match[0]):
        return False
    closer = f"</{match[1]}>"
    end = find_closer(state, match.end(), f"<{match[1]} ", closer)
    attributes = parse_html_attributes(match[0])
    name, address = attributes.get("id") or attributes.get("name"), attributes.get("href")
    is_formula = attributes.get("class", "").startswith("math ")
    if end is None or not (name or address or is_formula):
        return False
    if address and not state.md.validateLink(state.md.normalizeLink(address)):
        return False
    if name:
        emit_token(state, silent, "anchor", state.pos, name=make_anchor(name))
    content_range, tag_end = (match.end(), end), end + len(closer)
    if not address:
        return emit_container(state, silent, "span", content_range, tag_end)
    state.linkLevel += 1
    emit_container(
        state, silent, "address", content_range, tag_end, address=state.md.normalizeLink(address)
    )
    state.linkLevel -= 1
    return True


def embedded_media(state: StateInline, silent: bool) -> bool:
    """Parse a frame, a video or a sound as a link, which also works offline and on paper."""
    if match := _VIDEO_SHORTCODE.match(state.src, state.pos, state.posMax):
        attributes = {"src": match[1].strip("\"'")}
    elif match := _MEDIA.match(state.src, state.pos, state.posMax):
        attributes = parse_html_attributes(match[0])
    else:
        return False
    address = state.md.normalizeLink(re.sub(r"\A//", "https://", attributes.get("src", "").strip()))
    if not address or not state.md.validateLink(address):
        return False
    # YouTube's embedded player does not run as a page of its own.
    address = re.sub(
        r"youtube(?:-nocookie)?\.com/embed/(?!videoseries)([\w-]+)(\?)?",
        lambda url: f"youtube.com/watch?v={url[1]}{'&' if url[2] else ''}",
        address,
    )
    title = attributes.get("title", "")
    return emit_token(state, silent, "media", match.end(), address=address, title=title)


def parse_html_attributes(tag_text: str) -> dict[str, str]:
    """Return the attributes of the tags in `tag_text`."""
    from html.parser import HTMLParser

    attributes: dict[str, str] = {}

    class AttributeCollector(HTMLParser):
        def handle_starttag(self, html_tag: str, attrs: list[tuple[str, str | None]]) -> None:
            attributes.update((key, unmask_text(value or "")) for key, value in attrs)

    AttributeCollector().feed(tag_text)
    return attributes
