"""Resolve the effective settings from report.toml, --set and the demos' declarations."""

import json
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from vcreport.demos import get_general_settings_model
from vcreport.errors import InputError
from vcreport.executor.executor import Executor
from vcreport.executor.task import JsonText, Stage, Task
from vcreport.fonts import require_glyphs
from vcreport.pipeline.chapter_sources import has_cell_syntax
from vcreport.pipeline.fonts import load_project_fonts
from vcreport.project.documents import list_documents
from vcreport.project.labels import LABELS_DIRECTORY, Labels, load_labels
from vcreport.project.model import FigureSpec, Project, find_project
from vcreport.project.options import Options
from vcreport.project.secret import require_secret
from vcreport.project.sources import SETTINGS_FILE, Sources
from vcreport.results.model import Json
from vcreport.runtime.tasks import create_describe_task

_READ_SETTINGS = Stage("Reading the settings", min_parallel_tasks=None)
_PRINTED_KEYS = ("title", "course", "author", "date", "header", "footer", "variants")


class _GeneralTables(Struct):
    config: JsonText
    documents: JsonText


def load_project(sources: Sources, options: Options, executor: Executor) -> Project:
    """Validate every table before any demo runs, and give `executor` the project's fonts."""
    project = find_project(sources, options.overrides)
    # The text of the settings may need these fonts.
    executor.set_fonts(load_project_fonts(sources, project, executor))

    key = [repr(project.get_general_tables())]
    task = Task(partial(_validate_general_tables, project), _GeneralTables, key)
    tables = executor.run_task(_READ_SETTINGS, task)
    config = tables.config.load()
    documents = list_documents(config["handout"], tables.documents.load())
    project = replace(project, config=config, documents=documents)
    require_secret(project)
    if project.user_modules or project.user_classes:
        readable = (file for file in sources.user_files.values() if not file.error_message)
        checksums = {file.name: file.get_checksum(executor.cache) for file in readable}
        project = replace(project, checksums=checksums)
    project = _add_demo_declarations(project, executor)
    if any(has_cell_syntax(sources, path) for path in sources.user_files):
        from vcreport.pipeline.cells import add_cell_programs

        return add_cell_programs(project, sources, options, executor)
    return project


def read_labels(sources: Sources, executor: Executor) -> dict[str, Labels]:
    """Return the labels by language. They are validated again only when their files change."""
    files = sources.compute_fingerprint(
        executor.cache, lambda path: path.startswith(LABELS_DIRECTORY)
    )
    # The project's demos and classes determine which labels are allowed.
    modules = [path for path in sources.user_files if path.endswith(".py")]
    task = Task(partial(_load_labels_as_json, sources), JsonText, key=(files, modules))
    labels: dict[str, Labels] = executor.run_task(_READ_SETTINGS, task).load()
    return labels


def _load_labels_as_json(sources: Sources) -> JsonText:
    return JsonText.from_value(load_labels(sources))


def _add_demo_declarations(project: Project, executor: Executor) -> Project:
    """Return `project` with each demo's settings and figures, and whether it has `verify`."""
    tasks = [create_describe_task(project, demo) for demo in project.demos]
    config = dict(project.config)
    figures: dict[str, FigureSpec] = {}
    demos_with_verifier = []
    for demo, result in zip(project.demos, executor.run_tasks(_READ_SETTINGS, tasks), strict=True):
        description = result.value
        if description.settings is not None:
            config[demo] = description.settings.load()
        if description.has_verifier:
            demos_with_verifier.append(demo)
        for name, figure in description.figures.items():
            # The project's figure replaces a built-in one of the same name.
            if name not in figures or demo in project.user_modules:
                figures[name] = figure
    return replace(
        project, config=config, figures=figures, verifiable_demos=tuple(demos_with_verifier)
    )


def _validate_general_tables(project: Project) -> _GeneralTables:
    from vcreport.project.config import validate_document_settings, validate_general_settings

    settings = validate_general_settings(project, get_general_settings_model())
    config = settings.model_dump(by_alias=True, exclude_none=True)
    documents = validate_document_settings(project).model_dump(exclude_none=True)["documents"]
    _require_table_glyphs("handout", config["handout"])
    for name, table in documents.items():
        _require_table_glyphs(f"documents.{name}", table)
    return _GeneralTables(JsonText.from_value(config), JsonText.from_value(documents))


def _require_table_glyphs(table_name: str, table: Json) -> None:
    for key in _PRINTED_KEYS:
        try:
            require_glyphs(json.dumps(table.get(key), ensure_ascii=False), SETTINGS_FILE)
        except InputError as error:
            raise InputError(f"{table_name}.{key}: {error.message}", SETTINGS_FILE) from None
