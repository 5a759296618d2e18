"""Divide a PDF into fragments, so that an edit lays out only its own chapter."""

from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import NamedTuple

from vcreport.writers.html.chapters import WrittenChapter
from vcreport.writers.pdf.fragment import PdfFragment

# Up to this many pages, chapters follow on under the title, with no table of contents.
MAX_PAGES_WITHOUT_CONTENTS = 6
# Stand-ins for a chapter's first page. Only its side matters, so it can move without a new layout.
_LEFT_PAGE, _RIGHT_PAGE = 2, 3
# These CSS functions read a reference's target, so all chapters must be laid out together.
_CROSS_PAGE_FUNCTIONS = ("target-counter", "target-text")


class PdfInput(NamedTuple):
    # Takes the keyword arguments `title` (whether to show it), `contents` (pairs of a chapter and
    # its page) and `chapters`, and returns the HTML of one fragment.
    render_html: Callable[..., str]
    css: str
    chapters: Sequence[WrittenChapter]
    # The pictures that the title refers to.
    title_assets: dict[str, bytes]
    # False puts the chapters one after another under the title, however long they are.
    is_book: bool = True


class FragmentSource(NamedTuple):
    """A fragment before its layout."""

    html: str
    css: str
    assets: dict[str, bytes]
    first_page: int

    @property
    def key(self) -> tuple[str, str, int]:
        """Identifies the layout. An asset's URL in `html` is already a checksum of it."""
        return self.html, self.css, self.first_page


class Paginator:
    """Page numbers depend on the fragments' lengths, so planning repeats until they are stable."""

    def __init__(self, document: PdfInput) -> None:
        self._document = document
        self._is_book = document.is_book and len(document.chapters) > 1
        has_cross_page_css = any(name in document.css for name in _CROSS_PAGE_FUNCTIONS)
        self._is_single_fragment = self._is_book and has_cross_page_css
        chapters = document.chapters if self._is_book else ()
        self._chapter_sources = [
            self._create_source([chapter], _RIGHT_PAGE) for chapter in chapters
        ]

    def plan_fragments(self, previous_fragments: Sequence[PdfFragment]) -> list[FragmentSource]:
        """Return the document's fragments, given the layout of those of the previous call."""
        chapters = self._document.chapters
        if self._is_single_fragment:
            contents = [(chapter, 0) for chapter in chapters]
            return [self._create_source(chapters, 1, has_title=True, contents=contents)]
        if self._is_book and not previous_fragments:
            return self._chapter_sources
        page_counts = [len(fragment.pages) for fragment in previous_fragments]
        if len(page_counts) == len(self._chapter_sources):
            # Only the chapters are laid out so far. Assume one page for the title and contents.
            self._is_book &= sum(page_counts) > MAX_PAGES_WITHOUT_CONTENTS
            page_counts.insert(0, 1)
        if not self._is_book:
            return [self._create_source(chapters, 1, has_title=True)]

        first_pages = [page_count + 1 for page_count in accumulate(page_counts[:-1])]
        contents = list(zip(chapters, first_pages, strict=True))
        sources = [self._create_source([], 1, has_title=True, contents=contents)]
        is_two_sided = any(fragment.is_two_sided for fragment in previous_fragments)
        for source, first_page in zip(self._chapter_sources, first_pages, strict=True):
            starts_on_left = is_two_sided and first_page % 2 == 0
            sources.append(source._replace(first_page=_LEFT_PAGE) if starts_on_left else source)
        return sources

    def _create_source(
        self,
        chapters: Sequence[WrittenChapter],
        first_page: int,
        *,
        has_title: bool = False,
        contents: Sequence[tuple[WrittenChapter, int]] = (),
    ) -> FragmentSource:
        html = self._document.render_html(title=has_title, contents=contents, chapters=chapters)
        assets = dict(self._document.title_assets) if has_title else {}
        for chapter in chapters:
            assets |= chapter.assets
        for chapter, _ in contents:
            # A chapter's title may contain a formula.
            assets |= {url: content for url, content in chapter.assets.items() if url in html}
        return FragmentSource(html, self._document.css, assets, first_page)
