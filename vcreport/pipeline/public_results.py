"""Select the settings and results that a build publishes.

A student's directory contains only what visible text printed, and what a lab on a visible page
needs. The lecturer's own build contains each demo that it reads in full, unless a sheet reads it.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from vcreport.pipeline.chapters import Selection
from vcreport.pipeline.context import BuildContext
from vcreport.pipeline.parsed_chapter import iter_all_chapters
from vcreport.project.options import PRIVATE_VALUE, SOLUTIONS_NAME
from vcreport.project.toml_files import Tables, parse_override
from vcreport.results.model import Json, Results
from vcreport.results.printed_values import select_printed_paths
from vcreport.results.selection import select_results, select_settings
from vcreport.results.tracing import KeyPath

# The keys of [handout] that every page shows, as its text or its layout.
_VISIBLE_HANDOUT_KEYS = (
    *("title", "course", "author", "date", "header", "footer"),
    *("logo", "paper", "citations", "fonts", "languages"),
)


class PublicResults(NamedTuple):
    config: Json
    results: Results
    # The demos that are reduced to the values that pages show.
    partial_demos: Collection[str]
    # The --set options, with private values replaced.
    overrides: tuple[str, ...]


def filter_public_results(
    context: BuildContext,
    selections: Sequence[Selection],
    lab_paths: Sequence[KeyPath],
    demos_read: Collection[str],
    sheet_demos: Collection[str],
) -> PublicResults:
    """`demos_read` are read by the notes and slides, and `sheet_demos` by the sheets."""
    project, results = context.project, _drop_unread_variables(context, selections)
    sheets = [spec for spec in project.documents if spec.kind == "sheet"]
    complete_demos: set[str] = set()
    if not context.options.is_for_students:
        complete_demos.update(demos_read)
        if sheets:
            # A demo that no page reads may contain the answers of next week's sheet.
            complete_demos.difference_update(sheet_demos, [SOLUTIONS_NAME])
        else:
            complete_demos.update(project.user_modules)

    # A plain copy, so that looking up a value never runs a demo.
    data = {"config": project.config, "demos": {**results.values}, "claims": {**results.claims}}
    key_paths = [path for path in lab_paths if not _is_in_complete_demo(path, complete_demos)]
    for chapter in iter_all_chapters(*(selection.chapters for selection in selections)):
        key_paths += (("claims", claim_id, "holds") for claim_id in chapter.visible_claims)
        for text, sources in chapter.printed_values:
            if not all(_is_in_complete_demo(path, complete_demos) for path in sources):
                key_paths += select_printed_paths(data, text, sources)
    visible = select_results(Results(data["demos"], data["claims"], results.metadata), key_paths)

    key_paths += (("config", "handout", key) for key in _VISIBLE_HANDOUT_KEYS)
    if not context.options.is_for_students:
        has_pinned_seed = any(sheet.seed == project.config["seed"] for sheet in sheets)
        tables = {"handout", "seed", *complete_demos}
        for demo in complete_demos.intersection(results.metadata):
            tables.update(path[0] for path in results.metadata[demo].setting_paths if path)
        # A setting may select text that does not print it, and `diff` must name it.
        public_demos = set(project.demos).difference(project.user_modules if sheets else ())
        for chapter in iter_all_chapters(*(selection.chapters for selection in selections)):
            tables.update(public_demos.intersection(chapter.setting_tables))
        tables.difference_update(sheet_demos, ["seed"] if has_pinned_seed else [])
        key_paths += (("config", table) for table in tables)
    config = select_settings(project.config, key_paths)
    if context.options.is_for_students:
        published_names = {name for spec, _ in selections for name in spec.chapters}
        names = project.config["handout"]["chapters"]
        config["handout"]["chapters"] = [name for name in names if name in published_names]

    overrides = [
        _redact_override(context, override, config) for override in context.options.overrides
    ]
    return PublicResults(
        config,
        _merge_results(visible, results, complete_demos),
        set(project.demos) - complete_demos,
        tuple(overrides),
    )


def _drop_unread_variables(context: BuildContext, selections: Sequence[Selection]) -> Results:
    """Keep of the cells' variables, which may be scratch values, those that chapters read."""
    results = context.results
    chapters = iter_all_chapters(*(selection.chapters for selection in selections))
    names_read = {name for chapter in chapters for name in chapter.cell_values}
    values = {**results.values}
    for demo in context.project.cell_programs.keys() & values:
        items = values[demo].items()
        values[demo] = {name: value for name, value in items if (demo, name) in names_read}
    return Results(values, {**results.claims}, results.metadata)


def _is_in_complete_demo(path: KeyPath, complete_demos: Collection[str]) -> bool:
    return path[0] == "demos" and len(path) > 1 and path[1] in complete_demos


def _merge_results(visible: Results, complete: Results, complete_demos: Collection[str]) -> Results:
    """Take `complete_demos` from `complete`, and the other demos from `visible`."""
    merged = Results({}, {}, complete.metadata)
    for demo, metadata in complete.metadata.items():
        source = complete if demo in complete_demos else visible
        if demo in source.values:
            merged.values[demo] = source.values[demo]
        for claim_id in metadata.claim_ids:
            if claim_id in source.claims:
                merged.claims[claim_id] = source.claims[claim_id]
    return merged


def _redact_override(context: BuildContext, override: str, public_config: Json) -> str:
    """Return `override`, or only its key if it sets anything that is not published."""
    has_sheets = any(spec.kind == "sheet" for spec in context.project.documents)
    for path in _iter_leaf_paths(parse_override(override)):
        if path[0] == "documents":
            is_public = not context.options.is_for_students and path[2:] != ("seed",)
        elif context.options.is_for_students or has_sheets:
            value = _look_up(public_config, path)
            is_public = value is not None and value == _look_up(context.project.config, path)
        else:
            is_public = path[0] in context.project.config
        if not is_public:
            return f"{override.partition('=')[0]}={PRIVATE_VALUE}"
    return override


def _iter_leaf_paths(tables: Tables) -> Iterator[tuple[str, ...]]:
    for key, value in tables.items():
        if isinstance(value, dict) and value:
            yield from ((key, *path) for path in _iter_leaf_paths(value))
        else:
            yield (key,)


def _look_up(config: Json, path: Iterable[str]) -> Json:
    for key in path:
        config = config.get(key) if isinstance(config, dict) else None
    return config
