"""Render a web page as a cached shell with slots, so that editing a chapter runs no template."""

import html
from collections.abc import Sequence
from functools import partial
from typing import Any

from markupsafe import Markup
from msgspec import Struct
from msgspec.structs import replace

from vcreport.cache.memo import get_or_compute
from vcreport.cache.store import Cache
from vcreport.executor.task import (
    Task,
    Traced,
    Workflow,
    request_results,
)
from vcreport.writers.base import WRITE_CHAPTERS_IN_PROCESS
from vcreport.writers.fonts import (
    ANY_FONT,
    FONTS_PLACEHOLDER,
    build_font_face_rules,
    collect_required_characters,
)
from vcreport.writers.html.chapters import WrittenChapter
from vcreport.writers.templates import TemplateRenderer

# Surrounds the index of a slot. No text of a user can contain it.
_SLOT_DELIMITER = "\x04"


class _PageShell(Struct):
    html: bytes
    # By font, the characters that the shell needs.
    characters: dict[str, str]
    used_paths: list[str]


def render_page(
    renderer: TemplateRenderer,
    template: str,
    languages: Sequence[str],
    chapters: Sequence[WrittenChapter],
    variables: dict[str, Any],
    cache: Cache,
) -> Workflow[bytes]:
    """Render `template` around `chapters`, and embed the subsets of the fonts that it needs."""
    slot_contents: list[str] = []

    def create_slot(content: str) -> str:
        slot_contents.append(content)
        index = len(slot_contents) - 1
        return Markup(f"{_SLOT_DELIMITER}{index}{_SLOT_DELIMITER}") if content else ""

    placeholders = []
    for chapter in chapters:
        rows = [replace(row, sides=list(map(create_slot, row.sides))) for row in chapter.rows]
        placeholders.append(replace(chapter, rows=rows, characters={}))
    variables = {**variables, "chapters": placeholders}
    task = Task(
        partial(_render_shell, renderer, template, languages, variables, cache),
        Traced[_PageShell],
        key=(renderer.fingerprint, template, languages, variables),
        get_state=partial(renderer.get_source_state, cache),
    )
    (result,) = yield from request_results(WRITE_CHAPTERS_IN_PROCESS, [task])
    shell = result.value
    renderer.used_paths.update(shell.used_paths)

    required = collect_required_characters(
        [shell.characters, *(chapter.characters for chapter in chapters)]
    )
    characters = {family: "".join(sorted(required[family])) for family in required}
    font_css = get_or_compute(cache, partial(_create_font_css, characters), bytes)
    chunks = shell.html.replace(FONTS_PLACEHOLDER.encode(), font_css, 1).split(
        _SLOT_DELIMITER.encode()
    )
    chunks[1::2] = [slot_contents[int(index)].encode() for index in chunks[1::2]]
    return b"".join(chunks)


def _render_shell(
    renderer: TemplateRenderer,
    template: str,
    languages: Sequence[str],
    variables: dict[str, Any],
    cache: Cache,
) -> Traced[_PageShell]:
    renderer = replace(renderer, used_paths=set())
    shell_html = renderer.render_template(template, languages, **variables)
    text = html.unescape(shell_html)
    characters = dict.fromkeys((ANY_FONT, "vc-hei"), "".join(sorted(set(text))))
    if _SLOT_DELIMITER in shell_html:
        # A chapter knows the font of each character. The lab scripts after it may use any font.
        scripts = text.rpartition(_SLOT_DELIMITER)[2]
        characters |= dict.fromkeys(("vc-bold", "vc-mono"), "".join(sorted(set(scripts))))
    shell = _PageShell(shell_html.encode(), characters, sorted(renderer.used_paths))
    return renderer.attach_used_sources(shell, template, cache)


def _create_font_css(characters: dict[str, str]) -> bytes:
    character_sets = {family: set(text) for family, text in characters.items()}
    return build_font_face_rules(character_sets, mathml=True).encode()
