"""The pipeline: project → demos → results → trees and figures → artifacts."""

from functools import partial

from msgspec.structs import replace

from vcreport.cache.file_state import FILE, FileDependency
from vcreport.demos import DEMOS_BY_CHAPTER
from vcreport.errors import InputError
from vcreport.executor.executor import Executor
from vcreport.fonts import use_project_fonts
from vcreport.output.artifacts import BuildOutput
from vcreport.pipeline.answers import create_key_files
from vcreport.pipeline.chapters import parse_chapters, require_chapters, select_chapters
from vcreport.pipeline.context import BuildContext
from vcreport.pipeline.demos import run_demos
from vcreport.pipeline.documents import resolve_documents
from vcreport.pipeline.home_page import create_home_page
from vcreport.pipeline.manifest import create_output_files
from vcreport.pipeline.numbering import number_handout
from vcreport.pipeline.parsed_chapter import iter_all_chapters
from vcreport.pipeline.provenance import record_provenance
from vcreport.pipeline.public_results import filter_public_results
from vcreport.pipeline.required_demos import require_demos_read, run_with_required_demos
from vcreport.pipeline.result_files import create_result_artifacts
from vcreport.pipeline.settings import load_project, read_labels
from vcreport.pipeline.sheet_solutions import reject_published_solutions
from vcreport.pipeline.sheets import build_sheets
from vcreport.pipeline.title import clear_foreign_title, fill_missing_title
from vcreport.pipeline.translations import warn_about_translations
from vcreport.pipeline.used_files import list_visible_sources, warn_about_unused_files
from vcreport.pipeline.writing import create_picture_artifacts, trace_labs, write_with_notebooks
from vcreport.project.documents import DocumentSpec, collect_languages, select_documents
from vcreport.project.model import Project
from vcreport.project.options import Options
from vcreport.project.sources import Sources
from vcreport.project.variants import get_roster_path
from vcreport.results.model import Results


def run_pipeline(
    sources: Sources, options: Options, executor: Executor, *, with_keys: bool = False
) -> BuildOutput:
    project = load_project(sources, options, executor)
    project = clear_foreign_title(project, sources)
    specs = select_documents(project.documents, options)
    with use_project_fonts(executor.fonts), executor.remember_errors():
        labels = read_labels(sources, executor)
        context = BuildContext(sources, options, executor, project, labels, Results({}, {}, {}))
        try:
            results = run_demos(project, executor, _list_expected_demos(project))
            context = replace(context, results=results)
            pending_demos = set(project.demos).difference(results.values)
            build = partial(_build_documents, specs=specs, with_keys=with_keys)
            return run_with_required_demos(context, pending_demos, build)
        except InputError as error:
            from vcreport.pipeline.error_report import collect_all_errors

            raise collect_all_errors(context, specs, error) from error.__cause__


def _list_expected_demos(project: Project) -> set[str]:
    """Return the demos to run together at the start. Any other runs when something reads it."""
    demos = set(project.user_modules)
    for name in project.documents[0].chapters:
        demos.update(DEMOS_BY_CHAPTER.get(name, ()))
    return demos


def _build_documents(
    context: BuildContext, specs: list[DocumentSpec], with_keys: bool
) -> BuildOutput:
    project, options = context.project, context.options
    sheet_specs = [spec for spec in specs if spec.kind == "sheet"]
    editions = [edition for spec in specs for edition in spec.select_editions(options)]
    languages = collect_languages(editions)

    require_chapters(context)
    handout_chapters = parse_chapters(context, project.documents[0].chapters, languages)
    numbering = number_handout(context, handout_chapters)
    selections = select_chapters(context, handout_chapters, specs)
    published = [selection.chapters for selection in selections]
    demos_read = require_demos_read(context, iter_all_chapters(*published))
    title_sources = published if options.publish_date else [handout_chapters]
    context = replace(context, project=fill_missing_title(project, title_sources))
    resolved = resolve_documents(context, selections, numbering)
    labs = trace_labs(context, resolved.documents)
    demos_read.update(str(path[1]) for path in labs.key_paths if path[0] == "demos" and path[1:])

    artifacts = write_with_notebooks(context, resolved.documents, selections, numbering)
    sheets = build_sheets(context, sheet_specs, numbering, resolved.target_index, with_keys)
    reject_published_solutions(context, selections, sheet_specs, sheets)

    sheet_names = [spec.name for spec in project.documents if spec.kind == "sheet"]
    # A sheet that is not built now may read any demo.
    sheet_demos = sheets.demos if len(sheet_specs) == len(sheet_names) else project.demos
    public = filter_public_results(context, selections, labs.key_paths, demos_read, sheet_demos)
    artifacts += create_result_artifacts(context, resolved.documents, public)
    artifacts += create_picture_artifacts(context, resolved, public)
    artifacts += resolved.attachments + sheets.artifacts
    artifacts = list({artifact.name: artifact for artifact in artifacts}.values())
    titles = [(document.spec.name, document.title) for document in resolved.documents]
    artifacts.append(create_home_page(context, titles + sheets.titles, artifacts))
    visible_sources = list_visible_sources(context, resolved, labs.used_paths)
    provenance = record_provenance(context, public, resolved.figures, sheet_demos)
    files = create_output_files(context, artifacts, languages, public, visible_sources, provenance)

    warn_about_translations(context, specs, handout_chapters)
    # A file that only an unbuilt document uses cannot be told from an unused one.
    if len(specs) == len(project.documents):
        warn_about_unused_files(context, handout_chapters, selections)
    return BuildOutput(
        files,
        create_key_files(sheets.keys, sheets.answers) if with_keys else {},
        list(context.diagnostics),
        _list_external_dependencies(context),
        sheet_names,
        [spec.name for spec in sheet_specs],
        sorted({get_roster_path(spec, context.sources) for spec in project.documents} - {""}),
    )


def _list_external_dependencies(context: BuildContext) -> list[FileDependency]:
    """Return what the demos read that the fingerprint of the sources does not cover."""
    cache = context.executor.cache
    covered = {
        FileDependency(FILE, path, file.get_checksum(cache))
        for path, file in context.sources.user_files.items()
    }
    return sorted(context.executor.file_dependencies - covered)
