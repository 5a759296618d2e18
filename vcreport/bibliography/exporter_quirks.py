"""Undo the escaping and markup that Zotero, Google Scholar and Crossref add to exported fields."""

import html
import re
from html.entities import html5

from vcreport.document.patterns import compile_lazily

# Zotero and Google Scholar store a title as plain text, so they escape the formulas in it.
_SCHOLAR_ESCAPES = {"$\\backslash$": "{\\textbackslash}", "$\\{$": "{", "$\\}$": "}"}
_ESCAPED_FORMULA = compile_lazily(r"\\\$(?!\s)(.+?)(?<!\s)\\\$(?!\d)")
_FORMULA = compile_lazily(r"(?<!\\)\$(.+?)(?<!\\)\$")
_MATH_ESCAPES = {"\\_": "_", "\\^{}": "^", "{\\textasciicircum}": "^", "{\\textbackslash}": "\\"}
_BARE_MATH_ESCAPE = compile_lazily(r"\\textasciicircum(?![A-Za-z])(?:\{\})? ?")
_HTML_ENTITY = compile_lazily(r"(?:\\?&|\{\\&\})(?:amp;)?\\?(#\d+|#[xX][\da-fA-F]+|[A-Za-z]+\d*);")
_ANGLE_BRACKET_ESCAPES = {"{\\textless}": "<", "{\\textgreater}": ">"}

_COMMANDS_BY_TAG = {"i": "emph", "em": "emph", "sub": "textsubscript", "sup": "textsuperscript"}
_HTML_ELEMENT = compile_lazily(r"<(i|em|sub|sup|b|scp|span)(?: [^>]*)?>(.*?)</\1>", re.IGNORECASE)

# Zotero writes data that has no BibTeX field into the note, as lines of "Name: value".
_EXTRACTED_NOTE_FIELDS = ("doi", "publisher", "arxiv")
_DISCARDED_NOTE_FIELDS = {
    *("\\_eprint", "_eprint", "isbn", "issn", "oclc", "pmid", "pmcid", "google-books-id", "mag id"),
    *("number", "issue", "volume", "pages", "num pages", "section", "type", "version number"),
    *("place", "event-place", "backup publisher", "conference name", "citation key", "zscc"),
    *("series title", "book title", "publication title", "page version id", "original-date"),
}


def restore_latex(latex: str) -> str:
    """Restore the LaTeX of a field that an exporter escaped as text or marked up as HTML."""
    latex = _replace_all(latex, _SCHOLAR_ESCAPES | _ANGLE_BRACKET_ESCAPES)
    latex = _FORMULA.sub(lambda match: _unescape_formula(match[0]), latex)
    latex = _ESCAPED_FORMULA.sub(lambda match: f"${_unescape_zotero_formula(match[1])}$", latex)
    while match := _HTML_ELEMENT.search(latex):
        command = _COMMANDS_BY_TAG.get(match[1].lower(), "text")
        latex = latex.replace(match[0], f"\\{command}{{{match[2]}}}")
    return _HTML_ENTITY.sub(_decode_entity, latex)


def split_note_fields(note: str) -> dict[str, str]:
    """Extract the "Name: value" lines of `note` as fields. The other lines remain as "note"."""
    fields = {}
    note_lines = []
    for line in note.split("\n"):
        label, colon, value = line.partition(":")
        name = label.strip().lower()
        if colon and name in _EXTRACTED_NOTE_FIELDS:
            fields[name] = value
        elif not (colon and name in _DISCARDED_NOTE_FIELDS) and not name.startswith("tex."):
            note_lines.append(line)
    return {**fields, "note": " ".join(note_lines)}


def _decode_entity(match: re.Match[str]) -> str:
    """Return the LaTeX of an HTML character reference. Other text, such as "R&D;", is kept."""
    if not match[1].startswith("#") and f"{match[1]};" not in html5:
        return match[0]
    text = html.unescape(f"&{match[1]};")
    if text == "\\":
        return "{\\textbackslash}"
    return f"\\{text}" if text in tuple("#$%&_{}") else text


def _unescape_formula(latex: str) -> str:
    return _BARE_MATH_ESCAPE.sub("^", _replace_all(latex, _MATH_ESCAPES))


def _unescape_zotero_formula(latex: str) -> str:
    delimiter_escapes = {"\\{": "{", "\\}": "}", "{\\textbar}": "|"}
    return _replace_all(latex, delimiter_escapes | _MATH_ESCAPES)


def _replace_all(text: str, replacements: dict[str, str]) -> str:
    for old, new in replacements.items():
        text = text.replace(old, new)
    return text
