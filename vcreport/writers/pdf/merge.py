"""Merge PDF fragments and margins into one file, with one tag tree, outline and font set."""

import io
from collections import defaultdict
from contextlib import ExitStack
from html import escape

from pikepdf import (
    Array,
    Dictionary,
    Name,
    Object,
    ObjectStreamMode,
    OutlineItem,
    Pdf,
    Stream,
    StreamDecodeLevel,
)

from vcreport.cache.store import Cache
from vcreport.writers.pdf.embedded_fonts import embed_font
from vcreport.writers.pdf.fragment import (
    PagePosition,
    PdfFragment,
    get_destination_name,
    get_margins_name,
)

_XMP_TEMPLATE = """<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/">
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description rdf:about="" xmlns:dc="http://purl.org/dc/elements/1.1/"
 xmlns:pdfuaid="http://www.aiim.org/pdfua/ns/id/">
<pdfuaid:part>1</pdfuaid:part>
<dc:title><rdf:Alt><rdf:li xml:lang="x-default">{title}</rdf:li></rdf:Alt></dc:title>
{creator}</rdf:Description></rdf:RDF></x:xmpmeta>
<?xpacket end="r"?>"""
_XMP_CREATOR_TEMPLATE = "<dc:creator><rdf:Seq><rdf:li>{}</rdf:li></rdf:Seq></dc:creator>"


def merge_fragments(fragments: list[PdfFragment], margins: PdfFragment, cache: Cache) -> bytes:
    """Concatenate `fragments`, overlay each page with its page of `margins`, and return the PDF."""
    # Keep the sources open: a copied stream is read only when the result is saved.
    with ExitStack() as exit_stack:
        pdf = exit_stack.enter_context(Pdf.new())
        *sources, margins_pdf = (
            exit_stack.enter_context(
                Pdf.open(io.BytesIO(fragment.pdf), inherit_page_attributes=False)
            )
            for fragment in [*fragments, margins]
        )
        page_groups = [_append_pages(pdf, source) for source in sources]
        fragment_pages = list(zip(fragments, page_groups, strict=True))

        fonts = _embed_fonts(pdf, [*fragments, margins], cache)
        margin_forms = iter(_create_margin_forms(pdf, margins_pdf, margins, fonts))
        for fragment, pages in fragment_pages:
            # All pages of a fragment share one resource dictionary.
            resources = pages[0].Resources
            _add_font_resources(resources, fragment, fonts)
            for page_index in range(len(pages)):
                resources.XObject[get_margins_name(page_index)] = next(margin_forms)
        _merge_tag_trees(pdf, sources, page_groups)
        _add_destinations(pdf, fragment_pages)
        _add_outline(pdf, fragment_pages)
        _set_metadata(pdf, fragments[0])

        output = io.BytesIO()
        pdf.save(
            output,
            min_version="1.7",
            deterministic_id=True,
            fix_metadata_version=False,
            object_stream_mode=ObjectStreamMode.generate,
            stream_decode_level=StreamDecodeLevel.none,
        )
    return output.getvalue()


def _append_pages(pdf: Pdf, source: Pdf) -> list[Object]:
    """Append the pages of `source` to `pdf`, and return the new page objects."""
    for page in source.pages:
        pdf.pages.append(page)
    return [page.obj for page in pdf.pages[-len(source.pages) :]]


def _embed_fonts(pdf: Pdf, fragments: list[PdfFragment], cache: Cache) -> dict[str, Object]:
    """Embed one subset of each family that `fragments` use, and return the fonts by family."""
    used_glyphs = defaultdict[str, set[tuple[int, str]]](set)
    for fragment in fragments:
        for family, glyphs in fragment.glyphs.items():
            used_glyphs[family].update((glyph, text) for glyph, text in glyphs)
    return {
        family: embed_font(pdf, family, used_glyphs[family], cache)
        for family in sorted(used_glyphs)
    }


def _add_font_resources(resources: Object, fragment: PdfFragment, fonts: dict[str, Object]) -> None:
    for family in fragment.glyphs:
        resources.Font[f"/{family}"] = fonts[family]


def _create_margin_forms(
    pdf: Pdf, margins_pdf: Pdf, margins: PdfFragment, fonts: dict[str, Object]
) -> list[Object]:
    """Convert each page of `margins_pdf` to a form XObject that a page of `pdf` can draw."""
    resources = pdf.copy_foreign(margins_pdf.pages[0].obj.Resources)
    _add_font_resources(resources, margins, fonts)
    return [
        Stream(
            pdf,
            page.obj.Contents.read_raw_bytes(),
            Filter=Name.FlateDecode,
            Type=Name.XObject,
            Subtype=Name.Form,
            BBox=Array(list(page.mediabox)),
            Resources=resources,
        )
        for page in margins_pdf.pages
    ]


def _merge_tag_trees(pdf: Pdf, sources: list[Pdf], page_groups: list[list[Object]]) -> None:
    """Merge the structure trees of `sources` under one Document element.

    Each fragment numbers its parent tree keys from 0, so the keys of later ones are offset.
    """
    tree = pdf.make_indirect(Dictionary(Type=Name.StructTreeRoot))
    document_tag = pdf.make_indirect(Dictionary(S=Name.Document, P=tree, K=[]))
    parents: list[Object] = []
    notes: list[Object] = []
    for source, pages in zip(sources, page_groups, strict=True):
        tags = pdf.copy_foreign(source.Root.Tags)
        tags.Root.P = document_tag
        document_tag.K.append(tags.Root)
        for page in pages:
            page.StructParents += len(parents)
            for annotation in page.get(Name.Annots, ()):
                annotation.StructParent += len(parents)
        parents.extend(tags.Parents)
        notes.extend(tags.Notes)
    notes_by_id = {f"note-{number:06}": note for number, note in enumerate(notes, 1)}
    for note_id, note in notes_by_id.items():
        note.ID = note_id
    tree.K = document_tag
    tree.ParentTreeNextKey = len(parents)
    tree.ParentTree = pdf.make_indirect(Dictionary(Nums=_flatten_entries(dict(enumerate(parents)))))
    tree.IDTree = pdf.make_indirect(Dictionary(Names=_flatten_entries(notes_by_id)))
    pdf.Root.StructTreeRoot = tree
    pdf.Root.MarkInfo = Dictionary(Marked=True)


def _flatten_entries(entries: dict[int, Object] | dict[str, Object]) -> Array:
    """Return `entries` as the sorted key-value array of a name tree or number tree leaf."""
    items: list[object] = []
    for key, value in sorted(entries.items()):
        items += [key, value]
    return Array(items)


def _create_destination(pages: list[Object], position: PagePosition) -> Array:
    return Array([pages[position.page], Name.XYZ, round(position.x), round(position.y), 0])


def _add_destinations(pdf: Pdf, fragment_pages: list[tuple[PdfFragment, list[Object]]]) -> None:
    destinations: dict[str, Object] = {}
    # In reverse, so that the first fragment that defines an anchor takes precedence.
    for fragment, pages in reversed(fragment_pages):
        for anchor, position in fragment.anchors.items():
            destinations[get_destination_name(anchor)] = _create_destination(pages, position)
    pdf.Root.Names = Dictionary(
        Dests=pdf.make_indirect(Dictionary(Names=_flatten_entries(destinations)))
    )


def _add_outline(pdf: Pdf, fragment_pages: list[tuple[PdfFragment, list[Object]]]) -> None:
    with pdf.open_outline() as outline:
        open_levels = [(0, outline.root)]
        for fragment, pages in fragment_pages:
            for level, label, position, is_closed in fragment.bookmarks:
                item = OutlineItem(label, _create_destination(pages, position))
                item.is_closed = is_closed
                open_levels = [entry for entry in open_levels if entry[0] < level]
                open_levels[-1][1].append(item)
                open_levels.append((level, item.children))


def _set_metadata(pdf: Pdf, first_fragment: PdfFragment) -> None:
    """Set the document information, XMP metadata and language from `first_fragment`."""
    for name, text in first_fragment.metadata.items():
        pdf.docinfo[f"/{name}"] = text
    title, author = (escape(first_fragment.metadata.get(name, "")) for name in ("Title", "Author"))
    metadata = _XMP_TEMPLATE.format(
        title=title, creator=_XMP_CREATOR_TEMPLATE.format(author) if author else ""
    )
    pdf.Root.Metadata = Stream(pdf, metadata.encode(), Type=Name.Metadata, Subtype=Name.XML)
    pdf.Root.Lang = first_fragment.root_attributes["lang"]
    pdf.Root.ViewerPreferences = Dictionary(DisplayDocTitle=True)
