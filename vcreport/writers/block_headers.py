"""Build the header of a block, such as "Lemma 3.1 (Sauer).", for every output format."""

from collections.abc import Mapping
from typing import Any

from vcreport.document.nodes import Box, Heading, Node, Text

CAPTIONED_KINDS = ("figure", "table")


def build_box_header(box: Box, labels: Mapping[str, Any]) -> list[Node]:
    """Return the inline nodes of a box's header: its label, number, title, grade and points.

    The title of a figure or table is omitted, because it follows the header as the caption.
    """
    attributes = box.attributes
    if "callout" in attributes:
        label = labels["callouts"][attributes["callout"]]
    else:
        label = labels["kinds"][box.kind]
    header: list[Node] = [Text(f"{label} {box.number}".rstrip())]
    qualifiers = [box.title] if box.title and box.kind not in CAPTIONED_KINDS else []
    if "grade" in attributes:
        qualifiers.append([Text(labels["grades"][attributes["grade"]])])
    if "points" in attributes:
        pattern = labels["point" if attributes["points"] == "1" else "points"]
        qualifiers.append([Text(pattern.format(number=attributes["points"]))])
    if qualifiers:
        prefix, _, suffix = labels["block_title"].format(title="\0").partition("\0")
        separated: list[Node] = []
        for qualifier in qualifiers:
            separated += [Text(labels["semicolon"]), *qualifier]
        header += [Text(prefix), *separated[1:], Text(suffix)]
    return [*header, Text(labels["block_stop"])]


def get_heading_inlines(heading: Heading, labels: Mapping[str, Any]) -> list[Node]:
    """Return the inline nodes of `heading`, followed by the "optional" label if it applies."""
    return [*heading.children, Text(labels["optional"])] if heading.optional else heading.children
