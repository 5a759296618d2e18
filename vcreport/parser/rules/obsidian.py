"""Parse Obsidian's `[[note#heading|text]]`, `![[image]]` and `%%comment%%`."""

import re

from markdown_it.rules_inline import StateInline

from vcreport.document.patterns import compile_lazily
from vcreport.parser.rules.state import emit_container, emit_error, emit_token
from vcreport.templating.sentinels import unmask_text

# Excludes a nested list, which has a comma or starts with a number, and the plain link [[1]](…).
_WIKI_LINK = compile_lazily(
    r"\[\[(?=[^\W\d]|#|\d+[-_. ][^\W\d])([^\[\]|#,$\n]{0,200})(?:#([^\[\]|\n]{1,200}))?"
    r"(?:\\?\|([^\[\]\n]{1,200}))?\]\](?![(\[])"
)
_EMBED = compile_lazily(r"!\[\[([^\[\]|\n]{1,200})(?:\|(?:(\d+)(?:x\d+)?|([^\[\]\n]{1,200})))?\]\]")
_IMAGE_EXTENSION = compile_lazily(r"\.(?:png|jpe?g|gif|webp|svg|bmp|tiff?)\Z", re.IGNORECASE)


def wiki_link(state: StateInline, silent: bool) -> bool:
    match = _WIKI_LINK.match(state.src, state.pos, state.posMax)
    if match is None or state.linkLevel:
        return False
    name = unmask_text(match[2] or match[1]).rpartition("/")[2]
    if match[3]:
        return emit_container(state, silent, "reference", match.span(3), match.end(), name=name)
    return emit_token(state, silent, "references", match.end(), names=[name])


def embedded_image(state: StateInline, silent: bool) -> bool:
    match = _EMBED.match(state.src, state.pos, state.posMax)
    if match is None or state.src.startswith("(", match.end()):
        return False
    source, width, alt = (unmask_text(group or "") for group in match.groups())
    if not _IMAGE_EXTENSION.search(source):
        message = "only an image can be embedded; paste the text here, or link to it with [[…]]"
        return emit_error(state, silent, message, match.end())
    html_attributes = {"src": source, "width": width, "alt": alt}
    return emit_token(state, silent, "image_tag", match.end(), html_attributes=html_attributes)


def percent_comment(state: StateInline, silent: bool) -> bool:
    if not state.src.startswith("%%", state.pos) or state.src[state.pos - 1 : state.pos].isdigit():
        return False
    end = state.src.find("%%", state.pos + 2, state.posMax)
    if end < 0 or not state.src[state.pos : end].strip("%"):
        message = "this looks like a comment, but would be printed; write <!-- a comment -->"
        return emit_error(state, silent, message, state.posMax)
    return emit_token(state, silent, "character", end + 2, text="")
