"""Write a document as one PDF for each edition. WeasyPrint is imported only on a cache miss."""

from functools import partial
from operator import attrgetter
from typing import TYPE_CHECKING

from msgspec.structs import replace

from vcreport.cache.code_version import get_text_engine_versions
from vcreport.cache.memo import get_or_compute
from vcreport.cache.store import Cache
from vcreport.document.serialization import decode_tree
from vcreport.executor.task import Stage, Task, Workflow, request_results
from vcreport.project.options import get_edition_languages
from vcreport.writers.assets import add_asset
from vcreport.writers.base import WRITE_CHAPTERS, DocumentWriter
from vcreport.writers.html.chapters import WrittenChapter, write_chapter
from vcreport.writers.html.edition import ChapterInputs, Medium, write_chapters
from vcreport.writers.images import get_media_type
from vcreport.writers.pdf.fragment import PageStrings, PdfFragment
from vcreport.writers.pdf.pagination import FragmentSource, Paginator, PdfInput
from vcreport.writers.resolved_document import ResolvedDocument

if TYPE_CHECKING:
    from vcreport.writers.pdf.writer import PdfWriter

PDF_MODULES = ("vcreport.writers.pdf.weasyprint_backend.typeset", "vcreport.writers.pdf.merge")
_TYPESET = Stage("Typesetting PDF", preload_modules=PDF_MODULES)
_MERGE = Stage("Joining the chapters")
_STYLESHEETS_BY_KIND = {"notes": (), "sheet": ("sheet.css",), "slides": ("slides.css",)}


class PdfDocumentWriter(DocumentWriter):
    suffix = "pdf"

    def write_edition(self, document: ResolvedDocument, edition: str) -> Workflow[bytes]:
        renderer, kind = document.renderer, document.spec.kind
        stylesheets = (
            "base.css",
            "math.css",
            "print.css",
            *_STYLESHEETS_BY_KIND[kind],
            "custom.css",
        )
        css = "\n".join(map(renderer.load_stylesheet, stylesheets))
        title_assets: dict[str, bytes] = {}
        logo_url = ""
        if logo := renderer.logo:
            logo_url = add_asset(title_assets, get_media_type(logo.for_print), logo.for_print)

        medium = _SLIDES if kind == "slides" else _PAPER
        chapters = yield from write_chapters(document, edition, medium, self.cache)
        for chapter in chapters:
            self.diagnostics.add_all(chapter.diagnostics)
        render_html = partial(
            renderer.render_template,
            "slides.html" if kind == "slides" else "print.html",
            get_edition_languages(edition),
            edition=edition,
            logo=logo_url,
            document=document.get_template_data(edition),
        )
        pdf_input = PdfInput(render_html, css, chapters, title_assets, is_book=kind == "notes")
        return (yield from typeset_pdf(pdf_input, self.cache))


def typeset_pdf(document: PdfInput, cache: Cache) -> Workflow[bytes]:
    """Lay out the fragments of `document` until its page numbers are stable, and merge them."""
    text_engine = get_text_engine_versions()
    paginator = Paginator(document)
    layouts: dict[tuple[str, str, int], PdfFragment] = {}
    fragments: list[PdfFragment] = []
    while True:
        sources = paginator.plan_fragments(fragments)
        new_sources = [source for source in sources if source.key not in layouts]
        tasks = [
            Task(
                partial(_typeset_fragment, source),
                PdfFragment,
                key=(text_engine, source.key),
                cost=len(source.html),
            )
            for source in new_sources
        ]
        new_layouts = yield from request_results(_TYPESET, tasks)
        layouts |= zip((source.key for source in new_sources), new_layouts, strict=True)
        fragments = [layouts[source.key] for source in sources]
        if not new_sources:
            break
    call = partial(_merge_with_margins, fragments, document.css, cache)
    task = Task(call, bytes, key=(text_engine, document.css, fragments))
    return (yield from request_results(_MERGE, [task]))[0]


def _typeset_fragment(source: FragmentSource) -> PdfFragment:
    from vcreport.writers.pdf.weasyprint_backend.typeset import typeset_fragment

    return typeset_fragment(*source)


def _merge_with_margins(fragments: list[PdfFragment], css: str, cache: Cache) -> bytes:
    from vcreport.writers.pdf.merge import merge_fragments

    pages = [page for fragment in fragments for page in fragment.pages]
    call = partial(_typeset_margins, fragments[0].root_attributes, pages, css)
    margins = get_or_compute(cache, call, PdfFragment, get_text_engine_versions())
    return merge_fragments(fragments, margins, cache)


def _typeset_margins(
    root_attributes: dict[str, str], pages: list[PageStrings], css: str
) -> PdfFragment:
    from vcreport.writers.pdf.weasyprint_backend.typeset import typeset_margins

    return typeset_margins(root_attributes, pages, css)


def _write_paper_chapter(inputs: ChapterInputs, cache: Cache) -> WrittenChapter:
    from vcreport.writers.pdf.writer import PdfWriter

    return _write_chapter_with(PdfWriter, inputs)


def _write_slides_chapter(inputs: ChapterInputs, cache: Cache) -> WrittenChapter:
    from vcreport.writers.pdf.slides import SlideWriter

    return _write_chapter_with(SlideWriter, inputs)


def _write_chapter_with(writer_type: "type[PdfWriter]", inputs: ChapterInputs) -> WrittenChapter:
    from vcreport.writers.formulas.pdf import PdfMathContext

    math_context = PdfMathContext()
    writers = [writer_type(decode_tree(tree), context, math_context) for tree, context in inputs]
    chapter = write_chapter(writers)
    return replace(chapter, assets=math_context.assets, diagnostics=list(math_context.diagnostics))


_PAPER = Medium(
    WRITE_CHAPTERS,
    "pdf",
    lambda figure: [figure.inline_svg],
    attrgetter("for_print"),
    _write_paper_chapter,
)
_SLIDES = _PAPER._replace(
    select_figure_svgs=lambda figure: [figure.slide_svg or figure.inline_svg],
    write_chapter=_write_slides_chapter,
)
