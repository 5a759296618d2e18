"""Classify block kinds, and derive the anchors and slugs that identify a chapter's targets."""

import re
from collections.abc import Mapping
from typing import Any

from vcreport.document.patterns import compile_lazily

UNNUMBERED_KINDS = ("proof", "remark", "prediction", "observation", "solution")
# Each of these has a separate counter. Statements, including user-defined kinds, share one.
SEPARATELY_COUNTED_KINDS = ("exercise", "figure", "table", "lab", "algorithm")
# Kinds that have a label in labels/page.toml but cannot be opened with :::.
_NON_BLOCK_KINDS = ("section", "equation", "note")
_NUMBER_PREFIX = compile_lazily(r"\A(?:chapter|第)?[\d一二三四五六七八九十]+[章节]?")


def list_block_kinds(page_labels: Mapping[str, Any]) -> list[str]:
    """Return the kinds in `page_labels` that a ::: block can have."""
    return [kind for kind in page_labels["kinds"] if kind not in _NON_BLOCK_KINDS]


def is_statement(kind: str) -> bool:
    """Return whether `kind` uses the counter shared by theorems, lemmas and similar blocks."""
    return kind not in (*UNNUMBERED_KINDS, *SEPARATELY_COUNTED_KINDS)


def make_anchor(name: str) -> str:
    """Convert a chapter's file name, or a name chosen by the author, to an HTML id."""
    return re.sub(r"[^\w-]", "-", name)


def make_slug(title: str) -> str:
    """Reduce a heading to the characters that its GitHub, Pandoc and Jupyter ids have in common."""
    alphanumerics = re.sub(r"[\W_]", "", title.lower())
    return _NUMBER_PREFIX.sub("", alphanumerics) or alphanumerics
