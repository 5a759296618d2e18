"""Build problem sheets. Each variant is one task, which runs the pipeline with its own context.

So the workers share the variants, and adding a student builds only that student's sheet.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import replace

from vcreport.cache.code_version import get_text_engine_versions
from vcreport.cache.fingerprints import compute_fingerprint
from vcreport.diagnostics import Diagnostic, DiagnosticCollector
from vcreport.errors import InputError
from vcreport.executor.task import Stage, Task, Traced, attach_dependencies
from vcreport.output.artifacts import Artifact
from vcreport.pipeline.answers import create_links_file, list_answers
from vcreport.pipeline.chapters import Selection, parse_chapters
from vcreport.pipeline.context import BuildContext
from vcreport.pipeline.documents import resolve_documents
from vcreport.pipeline.numbering import NumberingByLanguage
from vcreport.pipeline.parsed_chapter import ChaptersByLanguage, iter_all_chapters
from vcreport.pipeline.required_demos import require_demos_read, run_with_required_demos
from vcreport.pipeline.sheet_exercises import list_private_exercises, list_sheet_files
from vcreport.pipeline.used_files import iter_chapter_files
from vcreport.pipeline.writing import write_documents, write_with_notebooks
from vcreport.project.documents import DocumentSpec, collect_languages
from vcreport.project.secret import get_secret
from vcreport.project.sources import SETTINGS_FILE, TRANSLATIONS_FILE, get_chapter_name
from vcreport.project.variants import (
    Variant,
    create_default_variant,
    get_roster_path,
    list_variants,
)
from vcreport.results.model import Json
from vcreport.runtime.dependencies import get_dependency_state
from vcreport.writers.target_index import TargetIndex

T = TypeVar("T")

_BUILD_SHEETS = Stage("Building the sheets", stops_at_first_error=True)
# A web server shows this instead of listing the secret addresses of the students' sheets.
_EMPTY_PAGE = b'<!DOCTYPE html><title></title><meta http-equiv="refresh" content="0; url=..">\n'


class SheetOutput(Struct):
    """The output of any number of variants. `keys` and `answers` are never published."""

    artifacts: list[Artifact] = []
    keys: list[Artifact] = []
    answers: list[dict[str, str]] = []
    # For each variant, the name of its sheet and its title.
    titles: list[tuple[str, Json]] = []
    # The fingerprint, file and line of each solution that was included from another chapter.
    included_solutions: list[tuple[str, str, int]] = []
    exercise_names: list[str] = []
    demos: list[str] = []
    used_paths: list[str] = []
    diagnostics: list[Diagnostic] = []

    def add_output(self, other: "SheetOutput") -> None:
        for name in self.__struct_fields__:
            getattr(self, name).extend(getattr(other, name))


class _SheetJob(Struct, frozen=True):
    """What all variants of a sheet share."""

    context: BuildContext
    spec: DocumentSpec
    numbering: NumberingByLanguage
    target_index: TargetIndex
    with_key: bool


def build_sheets(
    context: BuildContext,
    specs: Sequence[DocumentSpec],
    numbering: NumberingByLanguage,
    target_index: TargetIndex,
    with_keys: bool,
) -> SheetOutput:
    """Build each variant of `specs`."""
    # This executor can be sent to a worker.
    portable_context = replace(context, executor=context.executor.create_nested_executor())
    get_state = partial(get_dependency_state, context.project)
    secret = get_secret(context.project)
    variants = {
        spec.name: list_variants(spec, context.sources, secret, context.diagnostics)
        for spec in specs
    }
    tasks = []
    for spec in specs:
        # No variant depends on which others there are.
        shared_spec = replace(spec, variants="", columns=[], publish_date="")
        job = _SheetJob(portable_context, shared_spec, numbering, target_index, with_keys)
        job_key = _compute_job_key(context, job)
        for variant in variants[spec.name]:
            call = partial(_build_traced_variant, job, variant)
            tasks.append(Task(call, Traced[SheetOutput], (job_key, variant), get_state))

    output = SheetOutput()
    for result in context.executor.run_tasks(_BUILD_SHEETS, tasks):
        output.add_output(result.value)
    context.diagnostics.add_all(output.diagnostics)
    context.used_paths.update(output.used_paths)
    for name, students in variants.items():
        if not students[0].is_private:
            continue
        output.artifacts.append(Artifact(f"{name}/index.htm", "attachment", _EMPTY_PAGE))
        if with_keys:
            output.keys.append(create_links_file(name, students, output.artifacts))
    return output


def _compute_job_key(context: BuildContext, job: _SheetJob) -> str:
    """Fingerprint all inputs except the rosters and the text of the handout's other chapters."""
    project, sources, options = context.project, context.sources, context.options
    handout_names = project.config["handout"]["chapters"]
    ignored = {
        path for path in sources.list_chapter_files() if get_chapter_name(path) in handout_names
    }
    ignored -= list_sheet_files(context, job.spec.chapters)
    ignored.add(TRANSLATIONS_FILE)
    ignored |= {SETTINGS_FILE, *(get_roster_path(spec, sources) for spec in project.documents)}
    return compute_fingerprint(
        job.spec,
        job.with_key,
        [list_private_exercises(context, name) for name in job.spec.chapters],
        bool(options.publish_date),
        job.target_index,
        [
            (handout.targets.summarize_targets(), handout.citations)
            for handout in job.numbering.values()
        ],
        sources.compute_fingerprint(context.executor.cache, lambda path: path not in ignored),
        # For the demos that do not vary, and so do not run again.
        sorted(context.executor.file_dependencies),
        repr({name: table for name, table in project.tables.items() if name != "documents"}),
        sorted(
            name for spec in project.documents if spec.kind == "sheet" for name in spec.chapters
        ),
        options._replace(overrides=(), only=(), publish_date=""),
        get_text_engine_versions() if "pdf" in options.formats else [],
    )


def inspect_sheet(
    context: BuildContext, spec: DocumentSpec, languages: Sequence[str]
) -> SheetOutput:
    """Return the demos and included solutions of a sheet that is not built in `languages`."""

    def parse_sheet(context: BuildContext) -> SheetOutput:
        chapters = parse_chapters(context, spec.chapters, languages)
        return _describe_chapters(context, chapters)

    return run_for_default_variant(context, spec, parse_sheet)


def run_for_default_variant(
    context: BuildContext, spec: DocumentSpec, function: Callable[[BuildContext], T]
) -> T:
    """Call `function` with the context that the sheet `spec` would have without variants."""
    variant = create_default_variant(spec, get_secret(context.project))
    return _run_for_variant(create_variant_context(context, variant), function)


def create_variant_context(context: BuildContext, variant: Variant) -> BuildContext:
    return replace(
        context,
        executor=context.executor.create_nested_executor(),
        project=replace(context.project, variant=variant.name, variant_seed=variant.seed),
        variant=variant,
        diagnostics=DiagnosticCollector(),
        used_paths=set(),
    )


def _run_for_variant(context: BuildContext, function: Callable[[BuildContext], T]) -> T:
    """Call `function`, and run each demo that it reads unless all variants share its results."""
    metadata = context.results.metadata
    pending_demos = [
        demo
        for demo in context.project.demos
        if demo not in metadata or metadata[demo].depends_on_variant
    ]
    return run_with_required_demos(context, pending_demos, function)


def _describe_chapters(context: BuildContext, chapters: ChaptersByLanguage) -> SheetOutput:
    output = SheetOutput(demos=sorted(require_demos_read(context, iter_all_chapters(chapters))))
    for chapter in iter_all_chapters(chapters):
        # A solution may print a setting of a demo, and none of its values.
        output.demos += [name for name in chapter.setting_tables if name in context.project.demos]
        targets = chapter.outline.targets
        output.exercise_names += (target.name for target in targets if target.kind == "exercise")
        for solution, line in chapter.included_solutions.items():
            output.included_solutions.append((solution, chapter.outline.file, line))
    return output


def _build_traced_variant(job: _SheetJob, variant: Variant) -> Traced[SheetOutput]:
    context = create_variant_context(job.context, variant)
    try:
        output = _run_for_variant(context, partial(_build_variant, job=job))
    except InputError as error:
        suffix = f" (in the variant {variant.name!r} of {job.spec.name})" if variant.stem else ""
        raise InputError(error.message + suffix, error.file, error.line) from None
    files = sorted(context.executor.file_dependencies)
    return attach_dependencies(
        output, [((kind, path), state) for kind, path, state in files], files
    )


def _build_variant(context: BuildContext, job: _SheetJob) -> SheetOutput:
    spec = job.spec
    languages = collect_languages(spec.select_editions(context.options))
    chapters = parse_chapters(context, spec.chapters, languages)
    output = _describe_chapters(context, chapters)
    sheet = resolve_documents(context, [Selection(spec, chapters)], job.numbering, job.target_index)
    output.artifacts = sheet.attachments + write_with_notebooks(
        context, sheet.documents, [Selection(spec, chapters)], job.numbering
    )
    output.titles = [(spec.name, sheet.documents[0].title)]
    if job.with_key:
        key_context = replace(context, is_key=True)
        selection = Selection(spec, parse_chapters(key_context, spec.chapters, languages))
        key = resolve_documents(key_context, [selection], job.numbering)
        output.keys = key.attachments + write_documents(key_context, key.documents)
        output.answers = list_answers(key.documents[0], sheet.documents[0])
    output.used_paths = sorted(
        {*context.used_paths, *iter_chapter_files(iter_all_chapters(chapters))}
    )
    output.diagnostics = list(context.diagnostics)
    return output
