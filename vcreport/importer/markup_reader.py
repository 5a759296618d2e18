"""Read Word and reStructuredText files, and convert their styles and directives to boxes."""

import io
import re
import zipfile
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from vcreport.errors import InputError
from vcreport.importer.document import (
    KIND_BY_KEYWORD,
    SOLUTION_NAME,
    ImportedDocument,
    create_box,
    create_reference,
)
from vcreport.importer.images import read_image_file
from vcreport.importer.latex_source import read_source_text
from vcreport.importer.locations import Origin, SourceText
from vcreport.importer.pandoc import Node, create_node, create_unconverted, extract_text, run_pandoc
from vcreport.project.source_file import SourceFile
from vcreport.project.sources import MAX_FILE_BYTES

_CALLOUTS = ("note", "tip", "hint", "important", "attention", "warning", "danger", "caution")
_TITLED_CALLOUTS = ("admonition", "topic", "sidebar", "dropdown", "toggle")
_WRAPPER_DIRECTIVES = ("", "container", "compound", "epigraph", "highlights", "pull-quote")
_HIDDEN_RUN = re.compile(
    rb'<w:rPr>(?=(?:<w:[^<>]*/>|\s)*?<w:vanish(?: w:val="(?:1|true|on)")? ?/>)'
)
_HIDDEN_STYLE = (
    b'<w:style w:type="character" w:styleId="HiddenSolution"><w:name w:val="Solution"/></w:style>'
)
_REFERENCE_ROLES = ("ref", "numref", "eq", "doc", "prf:ref")


def read_word(path: Path) -> ImportedDocument:
    """Read a .docx file. Pandoc accepts its tracked changes and omits its comments."""
    content = SourceFile.from_path(path, str(path)).read_bytes(MAX_FILE_BYTES)
    tree = run_pandoc(_style_hidden_text(content, path), "docx+styles", str(path), path.parent)
    title = tree["meta"].get("title", {}).get("c", [])
    return ImportedDocument(path, _normalize(tree["blocks"]), title, partial(_read_media, path))


def read_restructured_text(path: Path) -> ImportedDocument:
    text = read_source_text(path)
    tree = run_pandoc(text.encode(), "rst", str(path), path.parent)
    bibliography_paths = sorted(path.parent.glob("*.bib")) if ":cite" in text else []
    source = SourceText(text, [Origin(path, line) for line in range(1, text.count("\n") + 2)])
    source.add_offsets(tree["blocks"])
    return ImportedDocument(
        path,
        _normalize(tree["blocks"]),
        tree["meta"].get("title", {}).get("c", []),
        partial(read_image_file, [path.parent]),
        bibliographies=[(str(file), read_source_text(file)) for file in bibliography_paths],
        source=source,
    )


def _style_hidden_text(content: bytes, path: Path) -> bytes:
    """Return the archive with a solution style on hidden text, which Pandoc reads as visible."""
    output = io.BytesIO()
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive, zipfile.ZipFile(output, "w") as copy:
            if sum(member.file_size for member in archive.infolist()) > 10 * MAX_FILE_BYTES:
                raise InputError("this file is over 500 MB when it is decompressed", str(path))
            for name in archive.namelist():
                part = archive.read(name)
                if name == "word/styles.xml":
                    part = part.replace(b"</w:styles>", _HIDDEN_STYLE + b"</w:styles>")
                elif name.endswith(".xml"):
                    part = _HIDDEN_RUN.sub(b'<w:rPr><w:rStyle w:val="HiddenSolution"/>', part)
                copy.writestr(name, part)
    except zipfile.BadZipFile:
        message = "this is not a Word file; save it as .docx, without a password"
        raise InputError(message, str(path)) from None
    return output.getvalue()


def _read_media(path: Path, address: str) -> tuple[Path, bytes] | None:
    with zipfile.ZipFile(path) as archive, suppress(KeyError):
        member = next(
            (name for name in archive.namelist() if name.endswith(f"/{address}")), address
        )
        if archive.getinfo(member).file_size <= MAX_FILE_BYTES:
            return Path(f"{path.stem}-{Path(address).name}"), archive.read(member)
    return None


def _normalize(value: Any) -> Any:
    if isinstance(value, list):
        items: list[Any] = []
        for item in map(_normalize, value):
            if items and _continues_styled_box(items[-1], item):
                items[-1]["c"][2] += item["c"][2]
            else:
                items.append(item)
        return items
    if not isinstance(value, dict) or "c" not in value:
        return value
    node = value | {"c": _normalize(value["c"])}
    return node | _convert_node(node)


def _convert_node(node: Node) -> Node:
    match node["t"], node["c"]:
        case "Div", [[_, _, [["custom-style", style]]], blocks]:
            if kind := _get_kind(style):
                return create_box(kind, [], blocks) | {"style": style}
        case "Span", [[_, _, [["custom-style", style]]], inlines] if _get_kind(style) == "solution":
            return create_box("solution", [], [create_node("Para", inlines)])
        case "Div", [[label, [directive, *classes], _], blocks]:
            return _convert_directive(directive, classes, label, blocks) or node
        case "Span", [[_, _, [["label", label]]], [{"t": "Math", "c": [math_type, latex]}]]:
            return create_node("Math", [math_type, f"{latex} \\label{{{label}}}"])
        case "Code", [[_, ["interpreted-text"], [["role", role]]], text]:
            return _convert_role(role, text)
        case "RawBlock" | "RawInline", [raw_format, text]:
            return create_unconverted(text, f"raw {raw_format} is not converted")
    return node


def _continues_styled_box(previous: Any, item: Any) -> bool:
    """Return whether both are Word paragraphs of one solution or proof, each styled separately."""
    if not (isinstance(item, dict) and isinstance(previous, dict) and "style" in item):
        return False
    return previous.get("style") == item["style"] and item["c"][0] in ("solution", "proof")


def _get_kind(name: str) -> str:
    if SOLUTION_NAME.search(name):
        return "solution"
    return KIND_BY_KEYWORD.get(name.lower().rpartition(":")[2], "")


def _convert_directive(
    directive: str, classes: list[str], label: str, blocks: list[Node]
) -> Node | None:
    """Return the node for a directive, or None if it only groups `blocks`."""
    is_solution = any(map(SOLUTION_NAME.search, (directive, *classes)))
    kind = "solution" if is_solution else _get_kind(directive)
    if directive in ("contents", "index"):
        return create_node("Div", [[label, [], []], []])
    if directive in _CALLOUTS:
        return create_box(kind if is_solution else directive, [], blocks[1:], label)
    if not kind and directive not in _TITLED_CALLOUTS:
        if directive in ("title", *_WRAPPER_DIRECTIVES):
            return None
        opening = f".. {directive}::"
        unconverted_marker = create_unconverted(
            opening, f"{opening} is unknown; its content is kept"
        )
        return create_node(
            "Div", [[label, [], []], [create_node("Para", [unconverted_marker]), *blocks]]
        )
    # Pandoc returns a directive's argument as its first paragraph.
    first_text = extract_text(blocks[:1])
    has_title = len(blocks) > 1 and len(first_text) < 60 and not re.search("[.:?。：]$", first_text)
    title = blocks[0]["c"] if has_title and blocks[0]["t"] == "Para" else []
    if not kind:
        kind = "solution" if SOLUTION_NAME.search(first_text[:60]) else "remark"
    return create_box(kind, title, blocks[bool(title) :], label)


def _convert_role(role: str, text: str) -> Node:
    if role not in _REFERENCE_ROLES:
        return create_unconverted(f":{role}:`{text}`", f"the role :{role}: is not converted")
    match = re.fullmatch(r"(.*\S)\s*<([^<>]+)>", text, re.DOTALL)
    reference = create_reference(match[2] if match else text, "eqref" if role == "eq" else "ref")
    if match and "%s" not in text:
        reference["c"][1] = [create_node("Str", match[1])]
    return reference
