"""Lay out a PDF fragment, or a document's page margins, without fetching external resources."""

import gc
import logging
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache, partial
from html import escape
from typing import Any

import weasyprint
from weasyprint import css as cascade
from weasyprint import draw, images, layout, pdf, stacking, svg
from weasyprint.css.counters import CounterStyle
from weasyprint.formatting_structure.boxes import MarginBox
from weasyprint.urls import URLFetcher, URLFetcherResponse

from vcreport.document.emoji import replace_emoji_with_names
from vcreport.errors import BuildError
from vcreport.writers.pdf.fragment import (
    Bookmark,
    PagePosition,
    PageStrings,
    PdfFragment,
    get_margins_name,
)
from vcreport.writers.pdf.libraries import patch_attribute
from vcreport.writers.pdf.weasyprint_backend import (
    fast_styles,
    floats,
    fonts,
    justify,
    reading_order,
    svg_colour,
    svg_text,
    text_measurement,
)
from vcreport.writers.pdf.weasyprint_backend.tags import POINTS_PER_PIXEL, TagTree

_BEHAVIOUR_PATCHES = [
    (layout.inline, "split_inline_box", justify.break_line),
    (layout.inline, "trailing_whitespace_size", justify.measure_trailing_space),
    (layout.inline, "text_align", justify.align_line),
    (layout.inline, "split_text_box", text_measurement.split_text),
    (layout.page, "remake_page", floats.make_page),
    (stacking, "_dispatch_children", reading_order.dispatch_children),
    (draw, "draw_block_level", reading_order.draw_blocks),
    (draw, "draw_inline_level", reading_order.draw_inline),
    (pdf, "build_fonts_dictionary", fonts.embed_external_fonts),
    (pdf.stream.Stream, "add_font", fonts.add_font),
    (images.SVGImage, "draw", svg_colour.draw_image),
    (svg, "TAGS", svg.TAGS | dict.fromkeys(("text", "tspan"), svg_text.paint_text)),
]
# These patches only improve performance; they do not change the output.
_PERFORMANCE_PATCHES = [
    (cascade, "ComputedStyle", fast_styles.ComputedStyle),
    (cascade, "AnonymousStyle", fast_styles.AnonymousStyle),
    (cascade, "StyleFor", fast_styles.StyleFor),
    (layout.inline, "resolve_percentages", fast_styles.resolve_lengths),
    (svg, "parse_declarations", lru_cache(svg.parse_declarations)),
    (svg, "parse_url", lru_cache(svg.parse_url)),
    *((module, "size", fast_styles.parse_svg_length) for module in (svg, svg.utils)),
    (layout.inline, "strut", text_measurement.get_strut),
    (layout.inline, "can_break_text", text_measurement.can_break_text),
    (layout.preferred, "can_break_text", text_measurement.can_break_text),
]
# If the last page is filled less than this (about four lines), other line heights are tried.
_MIN_LAST_PAGE_FILL = 0.105
_LEADINGS = ("tight", "loose", "looser")


@contextmanager
def _collect_garbage_on_exit() -> Iterator[None]:
    """Collect the objects that were created within the `with` block when it ends.

    Builds run with the garbage collector disabled, but a layout is large and is unused once it
    has been painted.
    """
    # Move all existing objects to the oldest generation, so that the collection skips them.
    gc.freeze()
    gc.unfreeze()
    yield
    gc.collect(0)


@_collect_garbage_on_exit()
def typeset_fragment(html: str, css: str, assets: dict[str, bytes], first_page: int) -> PdfFragment:
    """Lay out and paint `html` as a tagged PDF fragment with empty margins.

    `first_page` affects only CSS page selectors: whether it is 1, and whether it is odd.
    """
    with (
        _open_engine(css, assets) as engine,
        patch_attribute(layout, "make_margin_boxes", lambda *_: ()),
        patch_attribute(layout.page, "PageType", partial(_create_renumbered_page_type, first_page)),
    ):
        document = engine.lay_out_html(html)
        for leading in _LEADINGS:
            if _measure_last_page_fill(document) < _MIN_LAST_PAGE_FILL:
                document = max(
                    document, engine.lay_out_html(html, leading), key=_measure_last_page_fill
                )
        links = {}
        for page in document.pages:
            for *link, box in page.links:
                links[box] = link
        with patch_attribute(pdf, "add_tags", partial(_add_tags_and_margins, links)):
            return engine.paint_document(document, tagged=True)


@_collect_garbage_on_exit()
def typeset_margins(
    root_attributes: dict[str, str], pages: list[PageStrings], css: str
) -> PdfFragment:
    """Render a PDF with only the running headers and page numbers of `pages`."""
    blank_pages = "".join(map(_write_blank_page, pages))
    with _open_engine(css, {}) as engine:
        document = engine.lay_out_html(
            f"<!DOCTYPE html><html{_format_attributes(root_attributes)}><body>{blank_pages}"
        )
        for page in document.pages:
            box = page._page_box
            box.children = [child for child in box.children if isinstance(child, MarginBox)]
            box.background = box.canvas_background = None
        return engine.paint_document(document, tagged=False)


def _write_blank_page(page: PageStrings) -> str:
    """Return the HTML of an empty page with the CSS page name and named strings of `page`."""
    later_strings = (
        _write_string_set_box([]) + _write_string_set_box(page.strings_below_top)
        if page.strings_below_top
        else ""
    )
    style = f"height: 1px; break-before: page; page: {page.name or 'auto'}"
    return _write_string_set_box(page.strings_at_top, style, later_strings)


def _write_string_set_box(
    strings: list[tuple[str, str]], style: str = "", content: str = ""
) -> str:
    """Return an invisible element that assigns the (name, text) pairs in `strings` by CSS."""
    data_attributes = {f"data-{index}": text for index, (_, text) in enumerate(strings)}
    assignments = ", ".join(f"{name} attr(data-{index})" for index, (name, _) in enumerate(strings))
    style = f"display: block; string-set: {assignments or 'none'}; {style}"
    return (
        f"<blank-box{_format_attributes({**data_attributes, 'style': style})}>{content}</blank-box>"
    )


def _format_attributes(values: dict[str, str]) -> str:
    return "".join(f' {name}="{escape(value)}"' for name, value in values.items())


_OriginalPageType = layout.page.PageType


def _create_renumbered_page_type(
    first_page: int, side: str, blank: bool, name: str, index: int, groups: Any
) -> Any:
    """Replace `PageType`, numbering the pages from `first_page`."""
    page_number = first_page + index
    return _OriginalPageType(
        "right" if page_number % 2 else "left", blank, name, page_number - 1, groups
    )


def _measure_last_page_fill(document: Any) -> float:
    """Return the filled fraction of the last page, or 1 for a single page, which may be short."""
    return floats.measure_page_fill(document.pages[-1]._page_box) if len(document.pages) > 1 else 1


def _add_tags_and_margins(
    links: dict[Any, Any], pdf_file: Any, document: Any, _version: str, streams: list[Any]
) -> None:
    """Replace `add_tags`: write the structure tree, and make each page draw its margins form."""
    TagTree(pdf_file, links).write_tags(document.pages, streams, document.metadata.lang)
    for page_index, (page, stream) in enumerate(zip(document.pages, streams, strict=True)):
        # WeasyPrint leaves the y axis flipped.
        stream.transform(d=-1, f=page.height * POINTS_PER_PIXEL)
        stream.stream.append(
            f"/Artifact <</Type /Pagination>> BDC {get_margins_name(page_index)} Do EMC"
        )


class _Stylesheet:
    """Hold a parsed stylesheet with its fonts, for reuse by all fragments in this process."""

    def __init__(self, css: str) -> None:
        self.fonts = fonts.create_font_configuration()
        self.counters = CounterStyle()
        self.measurement_cache = text_measurement.MeasurementCache()
        self.parsed_css = weasyprint.CSS(
            string=css,
            font_config=self.fonts,
            counter_style=self.counters,
            url_fetcher=_AssetFetcher({}),
        )
        self.two_sided = False
        for _, selectors, _ in self.parsed_css.page_rules:
            if any(page_selector.side for *_, page_selector in selectors):
                self.two_sided = True


_get_cached_stylesheet = lru_cache(maxsize=2)(_Stylesheet)


class _AssetFetcher(URLFetcher):  # type: ignore[misc]
    """Resolve `asset:` and `data:` URLs, and reject all others."""

    def __init__(self, assets: dict[str, bytes]) -> None:
        super().__init__(allowed_protocols={"data"})
        self._content_by_url = assets

    def fetch(self, url: str, headers: Any = None) -> Any:
        if url not in self._content_by_url:
            return super().fetch(url, headers)
        media_type = url.removeprefix("asset:").rpartition("/")[0]
        return URLFetcherResponse(url, self._content_by_url[url], {"Content-Type": media_type})


class _LayoutEngine:
    """Lay out and paint HTML with one stylesheet and one set of assets."""

    def __init__(self, stylesheet: _Stylesheet, assets: dict[str, bytes]) -> None:
        self._stylesheet = stylesheet
        self._url_fetcher = _AssetFetcher(assets)
        self._image_cache: dict[str, Any] = {}

    def lay_out_html(self, html: str, leading: str = "") -> Any:
        """Return the WeasyPrint document for `html`. `leading` selects a print.css line height."""
        source = weasyprint.HTML(
            string=replace_emoji_with_names(html), url_fetcher=self._url_fetcher
        )
        self._root_attributes = dict(source.etree_element.attrib)
        if leading:
            source.etree_element.set("data-leading", leading)
        return source.render(
            self._stylesheet.fonts,
            CounterStyle(self._stylesheet.counters),
            stylesheets=[self._stylesheet.parsed_css],
            cache=self._image_cache,
        )

    def paint_document(self, document: Any, *, tagged: bool) -> PdfFragment:
        """Write `document` as a PDF fragment, with the anchors, bookmarks and glyphs to merge."""
        anchors: dict[str, PagePosition] = {}
        bookmarks = []
        for page_index, page in enumerate(document.pages):
            for name, (x, y, *_) in page.anchors.items():
                anchors.setdefault(name, _to_pdf_position(page_index, page, x, y))
            for level, label, point, state in page.bookmarks:
                position = _to_pdf_position(page_index, page, *point)
                bookmarks.append(Bookmark(level, label.strip(), position, state == "closed"))
            # These can refer to other fragments, so WeasyPrint must not write them.
            page.links, page.anchors, page.bookmarks = [], {}, []
        pdf_bytes = document.write_pdf(pdf_tags=tagged)

        handout_fonts = [
            font for font in document.fonts.values() if isinstance(font, fonts.HandoutFont)
        ]
        return PdfFragment(
            pdf=pdf_bytes,
            pages=[_collect_named_strings(page._page_box) for page in document.pages],
            root_attributes=self._root_attributes,
            metadata=_get_document_info(document.metadata),
            anchors=anchors,
            bookmarks=bookmarks,
            glyphs={font.family: list(font.to_unicode.items()) for font in handout_fonts},
            is_two_sided=self._stylesheet.two_sided,
        )


def _to_pdf_position(page_index: int, page: Any, x: float, y: float) -> PagePosition:
    return PagePosition(page_index, x * POINTS_PER_PIXEL, (page.height - y) * POINTS_PER_PIXEL)


def _collect_named_strings(page_box: Any) -> PageStrings:
    """Return the page's CSS name and the named strings that are set at its top and below."""
    top_boxes = [page_box]
    while top_boxes[-1].children:
        top_boxes.append(top_boxes[-1].children[0])
    page = PageStrings(page_box.page_type.name, [], [])
    for box in page_box.descendants():
        if box.string_set and box.string_set != "none":
            strings = page.strings_at_top if box in top_boxes else page.strings_below_top
            strings.extend(box.string_set)
    return page


def _get_document_info(metadata: Any) -> dict[str, str]:
    entries = {
        "Title": metadata.title,
        "Author": ", ".join(metadata.authors),
        "Subject": metadata.description,
        "Keywords": ", ".join(metadata.keywords),
        "Creator": metadata.generator,
        "Producer": f"WeasyPrint {weasyprint.VERSION}",
    }
    return {name: text for name, text in entries.items() if text}


@contextmanager
def _open_engine(css: str, assets: dict[str, bytes]) -> Iterator[_LayoutEngine]:
    """Patch WeasyPrint within the `with` block, and yield an engine for `css` and `assets`."""
    with ExitStack() as stack:
        stack.enter_context(_raise_logged_errors())
        for patch in _BEHAVIOUR_PATCHES + _PERFORMANCE_PATCHES:
            stack.enter_context(patch_attribute(*patch))
        if "@font-face" in css.lower():
            # WeasyPrint copies such fonts to temporary files, removed only on garbage collection.
            temporary_directory = stack.enter_context(
                tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
            )
            stack.enter_context(patch_attribute(tempfile, "tempdir", temporary_directory))
            stylesheet = _Stylesheet(css)
        else:
            stylesheet = _get_cached_stylesheet(css)
        for module in (layout.inline, layout.preferred):
            stack.enter_context(
                patch_attribute(
                    module, "split_first_line", stylesheet.measurement_cache.split_first_line
                )
            )
        yield _LayoutEngine(stylesheet, assets)


@contextmanager
def _raise_logged_errors() -> Iterator[None]:
    """Raise BuildError if WeasyPrint logs an error within the `with` block.

    WeasyPrint only logs an image that it cannot load, and continues without it.
    """
    messages: list[str] = []

    class ErrorCollector(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            messages.append(record.getMessage())

    handler = ErrorCollector(logging.ERROR)
    logger = logging.getLogger("weasyprint")
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
    if messages:
        raise BuildError(f"the PDF would be incomplete: {messages[0][:300]}")
