"""Find all errors in the chapters after a build has failed at the first.

This repeats the stages' own checks on whatever could be parsed, and produces no output.
"""

import re
from collections.abc import Iterable, Sequence
from functools import partial

from msgspec.structs import replace

from vcreport.bibliography.tree import BIBLIOGRAPHY_CHAPTER_NAME
from vcreport.document.names import make_anchor, make_slug
from vcreport.document.outline import Outline
from vcreport.document.patterns import compile_lazily
from vcreport.document.serialization import EncodedTree
from vcreport.errors import InputError, VcreportError, capture_error, combine_errors
from vcreport.pipeline.chapter_sources import find_chapter_file, read_chapter_text
from vcreport.pipeline.chapters import parse_chapters
from vcreport.pipeline.context import BuildContext
from vcreport.pipeline.figures import require_figure
from vcreport.pipeline.images import prepare_images
from vcreport.pipeline.linked_files import load_attachments, read_data_tables
from vcreport.pipeline.listings import read_listing
from vcreport.pipeline.numbering import collect_citations
from vcreport.pipeline.parsed_chapter import ChapterError, ParsedChapter
from vcreport.pipeline.references import find_referents
from vcreport.pipeline.required_demos import DemoRequired, run_with_required_demos
from vcreport.pipeline.sheets import create_variant_context
from vcreport.project.documents import HANDOUT_NAME, DocumentSpec, collect_languages
from vcreport.project.secret import get_secret
from vcreport.project.variants import list_variants
from vcreport.transforms.numbering import Numbering, find_duplicate_names

# Each syntax that can name a target, or else a heading.
_POSSIBLE_TARGET = compile_lazily(
    r"""(?:(?<!\()#|\\label\{|(?:label|name): *`?|\(|id=["'])(\w[\w:.-]*)|^#+ (?=(.+))""",
    re.MULTILINE,
)


def collect_all_errors(
    context: BuildContext, specs: Sequence[DocumentSpec], first_error: VcreportError
) -> VcreportError:
    """Return `first_error` combined with the errors in the chapters of `specs`, in their order."""
    checker = _ErrorFinder(context)
    editions = [edition for spec in specs for edition in spec.select_editions(context.options)]
    handout_spec = context.project.documents[0]
    for language in collect_languages(editions):
        handout = checker.check_document(handout_spec, language, None)
        for spec in specs:
            languages = collect_languages(spec.select_editions(context.options))
            if spec.name != HANDOUT_NAME and language in languages:
                checker.check_document(spec, language, handout)

    errors = _split_errors([first_error])
    # The error of a sheet is the same, but also names its variant.
    known_errors = [(error.file, error.line, error.message) for error in errors]
    for error in _split_errors(checker.errors):
        if not any(
            (file, line) == (error.file, error.line) and message.startswith(error.message)
            for file, line, message in known_errors
        ):
            errors.append(error)
    positions = {file: index for index, file in enumerate(checker.chapter_files)}
    errors.sort(
        key=lambda error: (
            (positions[error.file], error.line or 0) if error.file in positions else (-1, 0)
        )
    )
    return combine_errors(errors)


def _split_errors(errors: Iterable[VcreportError]) -> list[VcreportError]:
    """Return one exception for each diagnostic of `errors`."""
    return [
        (InputError if isinstance(error, InputError) else type(error))(*diagnostic[:3])
        for error in errors
        for diagnostic in error.diagnostics
    ]


class _ErrorFinder:
    def __init__(self, context: BuildContext) -> None:
        self.errors: list[VcreportError] = []
        self.chapter_files: dict[str, None] = {}
        self._context = context
        # By chapter, language and variant. None stands for a chapter without a usable tree.
        self._outlines: dict[tuple[str, str, str], Outline | None] = {}
        # The names that the invalid parts of chapters may define.
        self._possible_names: set[str] = set()
        self._has_unreadable_chapter = False

    def check_document(
        self, spec: DocumentSpec, language: str, handout: Numbering | None
    ) -> Numbering | None:
        """Add the errors of a document, and return its numbering. A sheet has its first variant."""
        context = self._context
        metadata = context.results.metadata
        pending_demos = {demo for demo in context.project.demos if demo not in metadata}
        with capture_error(self.errors):
            if spec.kind == "sheet":
                secret = get_secret(context.project)
                variant = list_variants(spec, context.sources, secret, context.diagnostics)[0]
                context = create_variant_context(context, variant)
                pending_demos.update(demo for demo in metadata if metadata[demo].depends_on_variant)
            parse = partial(self._parse_document, spec=spec, language=language)
            outlines = run_with_required_demos(context, pending_demos, parse)
            for outline in outlines:
                self._check_files(context, outline)
            numbering = self._number_targets(outlines, language, handout)
            if not self._has_unreadable_chapter:
                self._check_references(outlines, language, numbering)
            return numbering
        self._has_unreadable_chapter = True
        return None

    def _parse_document(
        self, context: BuildContext, spec: DocumentSpec, language: str
    ) -> list[Outline]:
        table = spec.name if spec.name == HANDOUT_NAME else f"documents.{spec.name}"
        outlines = []
        for name in spec.chapters:
            key = name, language, context.variant.name if context.variant else ""
            if key not in self._outlines:
                self._outlines[key] = self._parse_chapter(context, name, language, table)
            outlines.append(self._outlines[key])
        return list(filter(None, outlines))

    def _parse_chapter(
        self, context: BuildContext, name: str, language: str, table: str
    ) -> Outline | None:
        """Return the outline of the valid parts of a chapter, if it has any."""
        try:
            path = find_chapter_file(context.sources, name, language, f"{table}.chapters")
            source = read_chapter_text(context.sources, context.executor, path)
        except InputError as error:
            self.errors.append(error)
            self._has_unreadable_chapter = True
            return None
        self.chapter_files[path] = None
        outline = None
        try:
            return parse_chapters(context, [name], [language])[language][0].outline
        except DemoRequired as signal:
            if not signal.has_failed:
                raise
        except VcreportError as error:
            self.errors.append(error)
            # The error may be that of another chapter, whose exercise this one includes.
            if isinstance(error, ChapterError) and error.file == path:
                outline = error.outline
        self._possible_names.update((make_anchor(name), make_slug(name)))
        for target_name, title in _POSSIBLE_TARGET.findall(source):
            self._possible_names.add(make_anchor(target_name) or make_slug(title))
        return outline

    def _check_files(self, context: BuildContext, outline: Outline) -> None:
        # The name of a cell's figure has a dot, and the path of its image is below the chapter's.
        for name, line in outline.figures.items():
            with capture_error(self.errors):
                if "." not in name:
                    require_figure(context.project, name, outline.file, line)
        for path, line in outline.images.items():
            with capture_error(self.errors):
                if path.rpartition("/")[0] not in context.sources:
                    prepare_images(context.sources, context.executor, {path: (outline.file, line)})
        for path, line in outline.links.items():
            with capture_error(self.errors):
                load_attachments(context, [replace(outline, links={path: line})])
        for listing in outline.listings:
            with capture_error(self.errors):
                read_listing(context, listing, outline.file)
        for path, line in outline.data_files.items():
            with capture_error(self.errors):
                read_data_tables(context, replace(outline, data_files={path: line}))

    def _number_targets(
        self, outlines: list[Outline], language: str, handout: Numbering | None
    ) -> Numbering:
        """Return the numbering of `outlines`, without each name's duplicate definitions."""
        self.errors += find_duplicate_names(outlines)
        names: set[str] = set()
        unique_outlines = []
        for outline in outlines:
            targets = {target.name: target for target in outline.targets}
            new_targets = [targets[name] for name in targets if name not in names]
            unique_outlines.append(replace(outline, targets=new_targets))
            names.update(targets)
        return Numbering(unique_outlines, self._context.labels[language]["page"], handout)

    def _check_references(
        self, outlines: list[Outline], language: str, numbering: Numbering
    ) -> None:
        # The list of cited works is a chapter that the build adds.
        self._possible_names.add(BIBLIOGRAPHY_CHAPTER_NAME)
        for outline in outlines:
            checked = replace(
                outline,
                references=self._drop_possible_names(outline.references),
                citations=self._drop_possible_names(outline.citations | outline.solution_citations),
                solution_citations={},
            )
            with capture_error(self.errors):
                chapter = ParsedChapter(checked, EncodedTree(b""))
                citations = collect_citations(self._context, [chapter], language)
                # A chapter outside the handout is searched for the name, and may read a demo.
                run_with_required_demos(
                    self._context,
                    set(self._context.project.demos).difference(self._context.results.metadata),
                    partial(
                        find_referents, numbering=numbering, outline=checked, citations=citations
                    ),
                )

    def _drop_possible_names(self, lines_by_name: dict[str, int]) -> dict[str, int]:
        return {
            name: line
            for name, line in lines_by_name.items()
            if self._possible_names.isdisjoint((make_anchor(name), make_slug(name)))
        }
