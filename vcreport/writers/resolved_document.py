"""The input of every writer: one document or variant, numbered and resolved."""

from collections.abc import Iterator, Mapping
from decimal import Decimal
from urllib.parse import quote

from msgspec import Struct

from vcreport.document.outline import Outline
from vcreport.document.serialization import EncodedTree
from vcreport.document.visitor import extract_plain_text
from vcreport.project.documents import DocumentSpec
from vcreport.project.options import get_edition_languages
from vcreport.project.variants import Variant
from vcreport.results.model import Json
from vcreport.writers.images import PreparedImage
from vcreport.writers.rendered_figure import RenderedFigure
from vcreport.writers.target_index import TargetIndex
from vcreport.writers.templates import TemplateRenderer


class ResolvedChapter(Struct, frozen=True):
    outline: Outline
    # The heading of the part that it opens, if any.
    part_heading: str
    tree: EncodedTree
    # By claim id, the text that the claim chose.
    claim_sentences: dict[str, str]
    # The URL fragments that its references lead to.
    referenced_fragments: list[str]


class ResolvedDocument(Struct, frozen=True):
    spec: DocumentSpec
    # One text, or one for each language.
    title: Json
    renderer: TemplateRenderer
    # By language.
    chapters: Mapping[str, list[ResolvedChapter]]
    # By name and language.
    figures: Mapping[tuple[str, str], RenderedFigure]
    # By path in the project.
    images: Mapping[str, PreparedImage]
    target_index: TargetIndex
    variant: Variant | None = None
    is_key: bool = False
    # Whether index.html lists other documents, and so is worth a link.
    has_home_link: bool = False
    # The paths of a chapter's notebook and its resources, by the chapter's name and language.
    downloads: Mapping[tuple[str, str], list[str]] = {}

    @property
    def named_variant(self) -> Variant | None:
        """None also for a sheet without variants, whose files have no subdirectory."""
        return self.variant if self.variant and self.variant.stem else None

    @property
    def stem(self) -> str:
        """Its files are STEM.EDITION.FORMAT."""
        return f"{self.spec.name}/{self._file_stem}" if self.named_variant else self.spec.name

    @property
    def student_token(self) -> str:
        """The unguessable name of a student's sheet. It is empty for all else, also for its key."""
        return self.variant.token if self.variant and not self.is_key else ""

    @property
    def _file_stem(self) -> str:
        variant = self.named_variant
        return self.student_token or (variant.stem if variant else self.spec.name)

    @property
    def root_url(self) -> str:
        """The output directory, relative to this document's files."""
        return "../" if self.named_variant else ""

    def iter_chapters(self, edition: str) -> Iterator[ResolvedChapter]:
        for language in get_edition_languages(edition):
            yield from self.chapters[language]

    def list_fragments(self, language: str) -> list[str]:
        """Return the URL fragment of each target in this document."""
        outlines = (chapter.outline for chapter in self.chapters[language])
        return [f"#{target.name}" for outline in outlines for target in outline.targets]

    def get_external_urls(self, language: str, edition: str, suffix: str) -> dict[str, str]:
        """Return the URL of each referenced target in another document, or "" if unpublished."""
        fragments = set()
        for chapter in self.chapters[language]:
            fragments.update(chapter.referenced_fragments)
        urls = {}
        for fragment in fragments.difference(self.list_fragments(language)):
            url = self.target_index.get_url(fragment, language, edition, suffix)
            urls[fragment] = self.root_url + url if url else ""
        return urls

    def get_title_anchor(self, language: str) -> str:
        """Return the first chapter's anchor, if a sheet or slides have the same title as it."""
        if self.spec.kind == "notes" or not self.chapters[language]:
            return ""
        heading = self.chapters[language][0].outline.targets[0]
        title = self.renderer.get_front_matter(language)["title"]
        return heading.name if extract_plain_text(heading.title) == title else ""

    def get_template_data(self, edition: str) -> Json:
        """Return the template variable `document`. Users copy templates, so its keys are public."""
        variant = self.named_variant
        language = get_edition_languages(edition)[0]
        total_points = Decimal()
        for chapter in self.chapters[language]:
            total_points += sum(map(Decimal, chapter.outline.points))
        return {
            "kind": self.spec.kind,
            "file": quote(self._file_stem),
            "home": f"{self.root_url}index.html" if self.has_home_link else "",
            "variant": variant.name if variant else "",
            "is_students": bool(variant and variant.is_private),
            "is_key": self.is_key,
            "titled_by": self.get_title_anchor(language),
            "points": f"{total_points.normalize():f}" if total_points else "",
        }
