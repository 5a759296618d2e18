"""Render changes as text, Markdown, HTML or JSON. Each view escapes the text of both builds."""

import json
import re
from collections.abc import Iterable
from dataclasses import fields
from itertools import groupby

from vcreport.diff.model import Changes
from vcreport.diff.report.lines import Line
from vcreport.diff.report.sections import build_sections
from vcreport.diff.report.summary import format_headline
from vcreport.diff.text import escape_control_characters
from vcreport.errors import InputError

JSON_VIEW_FORMAT = 1
_ANSI_CODES = {
    "name": "1",
    "old": "31",
    "new": "32",
    "removed": "31",
    "added": "32",
    "old-code": "31",
    "new-code": "32",
    "faint": "2",
    "alarm": "1;33",
    "title": "1;4",
}
_WORD_DIFF_TEMPLATES = {"removed": "[-{}-]", "added": "{{+{}+}}"}
# Use HTML tags, since ** and ~~ do not work next to Chinese punctuation or inside a word.
_MARKDOWN_TAGS = {"name": "b", "alarm": "b", "removed": "del", "added": "ins"}
_MARKDOWN_SYNTAX = re.compile(r"[\\`*\[\]$|~#]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)|(?<=www)\.", re.I)
_HTML_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "@": "@&#8288;"})


def render_view(changes: Changes, format: str, *, show_all: bool, use_colour: bool) -> str:
    """Render `changes` in `format`. `use_colour` applies only to the text view."""
    match format:
        case "text":
            return _render_text(changes, show_all, use_colour)
        case "markdown":
            return _render_markdown(changes, show_all)
        case "html":
            from vcreport.diff.report.html_view import render_html_view

            return render_html_view(changes, show_all)
        case "json":
            return _render_json(changes)
    raise InputError(f"--format: unknown format {format!r}; choose from text, markdown, html, json")


def _render_text(changes: Changes, show_all: bool, use_colour: bool) -> str:
    def format_span(style: str, text: str) -> str:
        text = _WORD_DIFF_TEMPLATES.get(style, "{}").format(escape_control_characters(text))
        if use_colour and style in _ANSI_CODES:
            return f"\x1b[{_ANSI_CODES[style]}m{text}\x1b[0m"
        return text

    output_lines = [format_span("name", format_headline(changes))]
    for title, lines in build_sections(changes, show_all).items():
        output_lines += ["", format_span("title", title)]
        for line in lines:
            content = "".join(format_span(style, text) for style, text in line.spans)
            output_lines.append("  " * (1 + line.depth) + content)
    return "\n".join(output_lines) + "\n"


def _render_markdown(changes: Changes, show_all: bool) -> str:
    output_lines = [f"### {_escape_markdown(format_headline(changes))}"]
    for title, lines in build_sections(changes, show_all).items():
        output_lines += ["", f"#### {_escape_markdown(title)}", ""]
        for is_code, group in groupby(lines, _is_source_line):
            run = list(group)
            output_lines += _format_code_block(run) if is_code else map(_format_markdown_item, run)
    return "\n".join(output_lines) + "\n"


def _is_source_line(line: Line) -> bool:
    return any(style.endswith("code") for style, _ in line.spans)


def _format_code_block(lines: Iterable[Line]) -> list[str]:
    """Return a fenced block in a list item. No line can close it, as each has a line number."""
    texts = (escape_control_characters(text) for line in lines for _, text in line.spans)
    return [f"  {text}" for text in ("```diff", *texts, "```")]


def _escape_markdown(text: str) -> str:
    text = _MARKDOWN_SYNTAX.sub(r"\\\g<0>", escape_control_characters(text))
    return text.translate(_HTML_ENTITIES)


def _format_markdown_item(line: Line) -> str:
    content = ""
    for style, text in line.spans:
        tag = _MARKDOWN_TAGS.get(style)
        content += f"<{tag}>{_escape_markdown(text)}</{tag}>" if tag else _escape_markdown(text)
    content = content.lstrip().replace("</del><ins>", "</del> <ins>")
    # Escape a leading list marker, which would start a nested list.
    return "  " * line.depth + "- " + re.sub(r"^(\d*)([-+.)])", r"\1\\\2", content)


def _render_json(changes: Changes) -> str:
    public_fields = {
        field.name: getattr(changes, field.name) for field in fields(changes) if field.repr
    }
    data = {"format": JSON_VIEW_FORMAT, "differs": changes.differs, **public_fields}
    text = json.dumps(data, indent=2, ensure_ascii=False, default=vars)
    return "\n".join(map(escape_control_characters, text.split("\n"))) + "\n"
