"""Write a fragment's structure tree and link annotations, as PDF/UA-1 requires.

WeasyPrint's tree has a tag for each box, so it is large and splits a paragraph at a page
break. It also annotates each element inside a link, and preserves skipped heading levels.
"""

from typing import Any

from msgspec import Struct
from pydyf import Array, Dictionary, String
from weasyprint.layout.absolute import AbsolutePlaceholder

from vcreport.writers.pdf.fragment import get_destination_name

POINTS_PER_PIXEL = 0.75
_ROLES = {
    "a": "Link",
    "blockquote": "BlockQuote",
    "code": "Code",
    "div": "Div",
    "figcaption": "Caption",
    "figure": "Div",
    "img": "Figure",
    "li": "LI",
    "ol": "L",
    "p": "P",
    "pre": "P",
    "section": "Sect",
    "table": "Table",
    "tbody": "TBody",
    "td": "TD",
    "th": "TH",
    "thead": "THead",
    "tr": "TR",
    "ul": "L",
    "{http://www.w3.org/2000/svg}svg": "Figure",
}
_HEADING_TAGS = ("h1", "h2", "h3", "h4", "h5", "h6")


class _Tag(Struct):
    """Hold a structure element: its role, PDF dictionary, first page and language."""

    role: str
    entries: Any
    page_index: int
    language: str


class TagTree:
    """Build the structure tree of one fragment from its laid-out boxes."""

    def __init__(self, pdf: Any, links: dict[Any, tuple[str, str, Any]]) -> None:
        """Start an empty tree. `links` maps each link box to its kind, target and rectangle."""
        self._pdf = pdf
        self._links = links
        self._pages = [pdf.objects[number] for number in pdf.pages["Kids"][::3]]
        self._tags: dict[Any, _Tag] = {}
        self._open_headings: list[str] = []
        self._note_tags: list[bytes] = []
        self._annotation_tags: list[bytes] = []

    def write_tags(self, pages: list[Any], streams: list[Any], language: str) -> None:
        """Tag `pages` and store the tree in the catalog under /Tags, for merging.

        Pages get the first keys of the parent tree, and annotations the following keys.
        """
        entries = self._add_dictionary({"S": "/Part", "K": Array()})
        root = _Tag("Part", entries, -1, language)
        parents = []
        for self._page_index, (page, stream) in enumerate(zip(pages, streams, strict=True)):
            self._page_height = page.height
            self._marked_content = stream._tags
            self._tags_by_mcid: dict[int, bytes] = {}
            self._visit_box(page._page_box, root, None)
            parents.append(
                self._add_array([reference for _, reference in sorted(self._tags_by_mcid.items())])
            )
        self._pdf.catalog["Tags"] = self._add_dictionary(
            {
                "Root": entries.reference,
                "Parents": Array(parents + self._annotation_tags),
                "Notes": Array(self._note_tags),
            }
        ).reference

    def _visit_box(self, box: Any, tag: _Tag, parent_element: Any) -> None:
        """Tag `box` and its descendants.

        `parent_element` is the parent box's element, which its line and text boxes share.
        """
        if isinstance(box, AbsolutePlaceholder):
            box = box._box
        element = box.element
        if box.element_tag == "li::marker":
            tag = self._get_list_item_part(self._tags[element], "Lbl")
        elif element is not None and element is not parent_element:
            tag = self._get_or_create_tag(box, tag)
            if element.tag == "a" and box in self._links:
                self._add_link_annotation(box, tag)
        if box in self._marked_content:
            if tag.role == "LI":
                tag = self._get_list_item_part(tag, "LBody")
            self._attach_marked_content(self._marked_content[box]["mcid"], tag)
        for child in box.children:
            self._visit_box(child, tag, element)

    def _get_or_create_tag(self, box: Any, parent: _Tag) -> _Tag:
        """Return the tag of the box's element, or its parent's tag if it needs none."""
        element = box.element
        if element in self._tags:
            return self._tags[element]
        if parent.role == "LI":
            parent = self._get_list_item_part(parent, "LBody")
        language = element.get("lang", parent.language)
        role = self._assign_role(box)
        if role is None and language == parent.language:
            return parent
        tag = self._tags[element] = self._create_tag(role or "Span", parent, language)
        self._add_attributes(box, tag)
        return tag

    def _assign_role(self, box: Any) -> str | None:
        """Return the structure type of `box`, renumbering headings so that no level is skipped."""
        element = box.element
        if element.tag in _HEADING_TAGS:
            self._open_headings = [name for name in self._open_headings if name < element.tag]
            self._open_headings.append(element.tag)
            return f"H{len(self._open_headings)}"
        if box.footnote:
            return "Note"
        if element.tag == "img" and "formula" in element.get("class", "").split():
            return "Formula"
        return _ROLES.get(element.tag)

    def _add_attributes(self, box: Any, tag: _Tag) -> None:
        """Add the alternative text, bounding box or scope that the tag's role requires."""
        if tag.role in ("Figure", "Formula"):
            tag.entries["Alt"] = String(box.element.get("alt") or box.element.get("aria-label", ""))
            x, y = box.content_box_x(), box.content_box_y()
            bounding_box = self._to_pdf_rectangle(x, y, x + box.width, y + box.height)
            tag.entries["A"] = Dictionary({"O": "/Layout", "BBox": bounding_box})
        elif tag.role == "TH":
            scope = "/Row" if box.element.get("scope") == "row" else "/Column"
            tag.entries["A"] = Dictionary({"O": "/Table", "Scope": scope})
        elif tag.role == "Note":
            self._note_tags.append(tag.entries.reference)

    def _get_list_item_part(self, item: _Tag, role: str) -> _Tag:
        """Return the Lbl or LBody child of a list item's tag, creating it on first use."""
        key = (item.entries.number, role)
        if key not in self._tags:
            self._tags[key] = self._create_tag(role, item, item.language)
        return self._tags[key]

    def _create_tag(self, role: str, parent: _Tag, language: str) -> _Tag:
        page = self._pages[self._page_index].reference
        entries = self._add_dictionary({"S": f"/{role}", "P": parent.entries.reference, "Pg": page})
        entries["K"] = Array()
        if language != parent.language:
            entries["Lang"] = String(language)
        parent.entries["K"].append(entries.reference)
        return _Tag(role, entries, self._page_index, language)

    def _attach_marked_content(self, mcid: int, tag: _Tag) -> None:
        self._tags_by_mcid[mcid] = tag.entries.reference
        if tag.page_index == self._page_index:
            tag.entries["K"].append(mcid)
        else:
            page = self._pages[self._page_index].reference
            tag.entries["K"].append(Dictionary({"Type": "/MCR", "Pg": page, "MCID": mcid}))

    def _add_link_annotation(self, box: Any, tag: _Tag) -> None:
        kind, target, bounding_box = self._links[box]
        page = self._pages[self._page_index]
        annotation = self._add_dictionary(
            {
                "Type": "/Annot",
                "Subtype": "/Link",
                "Rect": self._to_pdf_rectangle(*bounding_box),
                "Border": Array([0, 0, 0]),
                "Contents": String(" ".join("".join(box.element.itertext()).split()) or target),
                "StructParent": len(self._pages) + len(self._annotation_tags),
            }
        )
        if kind == "internal":
            annotation["Dest"] = String(get_destination_name(target))
        else:
            annotation["A"] = Dictionary({"S": "/URI", "URI": String(target)})
        page.setdefault("Annots", Array()).append(annotation.reference)
        self._annotation_tags.append(tag.entries.reference)
        tag.entries["K"].append(
            Dictionary({"Type": "/OBJR", "Obj": annotation.reference, "Pg": page.reference})
        )

    def _to_pdf_rectangle(self, left: float, top: float, right: float, bottom: float) -> Any:
        """Convert a rectangle from CSS pixels, y downwards, to PDF points, y upwards."""
        corners = left, self._page_height - bottom, right, self._page_height - top
        return Array([round(length * POINTS_PER_PIXEL, 2) for length in corners])

    def _add_dictionary(self, entries: dict[str, Any]) -> Any:
        dictionary = Dictionary(entries)
        self._pdf.add_object(dictionary)
        return dictionary

    def _add_array(self, items: list[bytes]) -> bytes:
        array = Array(items)
        self._pdf.add_object(array)
        return bytes(array.reference)
