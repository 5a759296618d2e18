"""Write a document as one self-contained web page for each edition."""

from operator import attrgetter

from vcreport.cache.memo import open_memo
from vcreport.cache.store import Cache
from vcreport.document.serialization import decode_tree
from vcreport.executor.task import Workflow
from vcreport.project.options import get_edition_languages
from vcreport.writers.base import WRITE_CHAPTERS, DocumentWriter
from vcreport.writers.html.chapters import WrittenChapter, write_chapter
from vcreport.writers.html.edition import ChapterInputs, Medium, write_chapters
from vcreport.writers.html.labs import get_lab_variables
from vcreport.writers.html.page_shell import render_page
from vcreport.writers.html.screen import RenderedFormula, ScreenWriter
from vcreport.writers.rendered_figure import RenderedFigure
from vcreport.writers.resolved_document import ResolvedDocument


class HtmlDocumentWriter(DocumentWriter):
    suffix = "html"

    def write_edition(self, document: ResolvedDocument, edition: str) -> Workflow[bytes]:
        chapters = yield from write_chapters(document, edition, _SCREEN, self.cache)
        variables = {
            "edition": edition,
            "document": document.get_template_data(edition),
            **get_lab_variables(document, edition),
        }
        languages = get_edition_languages(edition)
        return (
            yield from render_page(
                document.renderer, "handout.html", languages, chapters, variables, self.cache
            )
        )


def _select_screen_svgs(figure: RenderedFigure) -> list[bytes]:
    return [figure.inline_svg, figure.narrow_svg] if figure.narrow_svg else [figure.inline_svg]


def _write_screen_chapter(inputs: ChapterInputs, cache: Cache) -> WrittenChapter:
    chapters = [(decode_tree(tree), context) for tree, context in inputs]
    with open_memo(cache, dict[str, RenderedFormula], "screen", chapters[0][0].name) as memo:
        return write_chapter([ScreenWriter(tree, context, memo) for tree, context in chapters])


_SCREEN = Medium(
    # A few chapters take less time than starting the workers.
    WRITE_CHAPTERS._replace(min_parallel_tasks=13),
    "html",
    _select_screen_svgs,
    attrgetter("for_screen"),
    _write_screen_chapter,
)
