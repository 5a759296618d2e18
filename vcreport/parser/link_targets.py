"""Resolve the targets of the links and images in a chapter."""

import posixpath
import re
from urllib.parse import unquote, urlsplit

from vcreport.document.names import make_anchor
from vcreport.document.nodes import DataFile, Drawing, Image, Link, Node, Reference
from vcreport.document.patterns import compile_lazily
from vcreport.errors import InputError

_CHAPTER_PATH = compile_lazily(r"report/(?:zh|en)/([^/]+)\.q?md")
_CSS_LENGTH = compile_lazily(r"(\d{1,4}(?:\.\d+)?)(%|px|cm|mm|in|pt|em|)")


def is_external_address(address: str) -> bool:
    """Return whether `address` is a URL or an absolute path, which a build never follows."""
    return bool(re.match(r"[a-zA-Z][\w+.-]*:|/", address))


def resolve_project_path(address: str, file: str) -> str:
    """Resolve `address`, relative to the chapter or stylesheet `file`, to a project path."""
    return posixpath.normpath(posixpath.join(posixpath.dirname(file), address.replace("\\", "/")))


def create_link(address: str, title: str, file: str) -> Link | Reference:
    """Return a `Reference` if `address` is an anchor or a chapter, and otherwise a `Link`."""
    if is_external_address(address) or not address:
        return Link(address, title)
    url = urlsplit(address)
    path, fragment = resolve_project_path(unquote(url.path), file), unquote(url.fragment)
    if not url.path:
        return Reference(make_anchor(fragment)) if fragment else Link(address, title)
    if chapter_match := _CHAPTER_PATH.fullmatch(path):
        return Reference(make_anchor(fragment or chapter_match[1]))
    return Link(address, title, path)


def create_image_node(address: str, width: str, title: str, file: str) -> Node:
    """Return the node for an image address: a computed figure, a data table or an image file."""
    length = _CSS_LENGTH.fullmatch(width)
    if width and length is None:
        raise InputError(f"invalid width {width!r}; write a length such as 50%, 8cm or 300px")
    if length:
        width = length[1] + (length[2] or "px")
    if address.startswith("figure:"):
        return Drawing(unquote(address.removeprefix("figure:")), width, title)
    if is_external_address(address):
        raise InputError(
            f"an image must be a file under report/, relative to the chapter, not {address[:80]}; "
            "save it in report/images/, and write ../images/ and its name"
        )
    path = resolve_project_path(unquote(address), file)
    is_table = path.lower().endswith((".csv", ".tsv", ".xlsx", ".xls"))
    return DataFile(path) if is_table else Image(path, width, title)
