"""Build the project in memory, with the options of the snapshot that it is compared with."""

from dataclasses import replace
from pathlib import Path

from vcreport.build import load_or_build
from vcreport.diff.json_values import format_json, iter_changed_keys
from vcreport.diff.model import SEED_KEY
from vcreport.diff.snapshots.keys import SheetKeys
from vcreport.diff.snapshots.snapshot import BuildSnapshot, create_snapshot
from vcreport.diff.snapshots.source_tree import create_project_tree
from vcreport.diff.text import escape_control_characters
from vcreport.errors import InputError
from vcreport.output.keys import ANSWERS
from vcreport.output.manifest import MANIFEST
from vcreport.project.options import PRIVATE_VALUE, Options, normalize_options
from vcreport.project.sources import Sources, read_sources
from vcreport.results.model import Json

FRESH_BUILD_NAME = "the project now"


def build_snapshot(
    project_directory: Path, baseline: BuildSnapshot, *, jobs: int | None, use_cache: bool
) -> BuildSnapshot:
    """Build the project with the options of `baseline`, skipping the formats that it lacks."""
    sources = read_sources(project_directory)
    options, private_keys = drop_private_overrides(_derive_options(baseline))
    try:
        output = load_or_build(sources, options, jobs, use_cache, None, bool(baseline.keys))
    except InputError as error:
        if error.file != "--set":
            raise
        reason = escape_control_characters(error.message)
        message = f"it was built with a --set that is no longer valid: {reason}"
        raise InputError(message, baseline.name) from None
    snapshot = create_snapshot(FRESH_BUILD_NAME, "", output.files, output.files.__getitem__)
    keys = SheetKeys(output.keys[ANSWERS], ANSWERS, output.keys) if baseline.keys else None
    snapshot = replace(snapshot, source_tree=create_project_tree(sources), keys=keys)
    if private_keys:
        snapshot.notes.append(
            f"{baseline.name} was built with --set {', '.join(private_keys)}, whose value is "
            "private and was not recorded. The project was built without it."
        )
    if options.overrides:
        config = snapshot.results["config"]
        snapshot.notes.append(_describe_overrides(sources, options, baseline.name, config))
    return snapshot


def drop_private_overrides(options: Options) -> tuple[Options, list[str]]:
    """Return stored `options` without the overrides that have no value, and the keys of those."""
    suffix = f"={PRIVATE_VALUE}"
    public = tuple(override for override in options.overrides if not override.endswith(suffix))
    keys = [item.removesuffix(suffix) for item in options.overrides if item not in public]
    return options._replace(overrides=public), keys


def _derive_options(baseline: BuildSnapshot) -> Options:
    """Return the validated options of `baseline`, without the formats whose files are missing."""
    stored_options = baseline.manifest.options
    try:
        valid_options = normalize_options(
            stored_options.editions or None, stored_options.formats, stored_options.figure_formats
        )
    except InputError as error:
        raise InputError(error.message, f"{baseline.location}/{MANIFEST}") from None
    has_format = {
        "md": True,
        "ipynb": True,
        "html": bool(baseline.get_existing_entries("page")),
        "pdf": bool(baseline.get_existing_entries("pdf")),
    }
    figure_entries = baseline.get_existing_entries("figure").values()
    has_pdf_figures = any(entry.format == "pdf" for entry in figure_entries)
    if baseline.has_manifest:
        has_solutions = stored_options.solutions
    else:
        # A directory for students does not publish the seed.
        has_solutions = SEED_KEY in baseline.results["config"]
    return stored_options._replace(
        editions=valid_options.editions,
        formats=tuple(format for format in valid_options.formats if has_format[format]),
        figure_formats=tuple(
            format for format in valid_options.figure_formats if format != "pdf" or has_pdf_figures
        ),
        solutions=has_solutions,
    )


def _describe_overrides(
    sources: Sources, options: Options, baseline_name: str, overridden_config: Json
) -> str:
    """Return a note that lists the reapplied --set overrides and the project values they replace.

    An override hides any later edit of its key, which would otherwise go unreported.
    """
    from vcreport.cache.store import Cache
    from vcreport.executor.executor import Executor
    from vcreport.pipeline.settings import load_project

    flags = " ".join(f"--set {override}" for override in options.overrides)
    note = f"The project was built with {flags}, as {baseline_name} was."
    try:
        project_config = load_project(sources, Options(), Executor(Cache(None))).config
    except InputError as error:
        return f"{note} Without that it does not build: {error}"
    overridden_prefixes = tuple(f"{item.partition('=')[0].strip()}." for item in options.overrides)
    hidden_settings = ", ".join(
        f"{key} = {format_json(project_value)}"
        for key, project_value, override in iter_changed_keys(project_config, overridden_config)
        if override is not None and f"{key}.".startswith(overridden_prefixes)
    )
    return f"{note} That overrides the project’s {hidden_settings}." if hidden_settings else note
