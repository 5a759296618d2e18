"""Build a project: from the cache if nothing changed, and otherwise by running the pipeline."""

import datetime
import decimal
import gc
import json
import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from vcreport.cache.code_version import get_text_engine_versions
from vcreport.cache.file_state import FileDependency, Watchlist, are_unchanged
from vcreport.cache.store import Cache, get_cache_directory
from vcreport.diagnostics import Diagnostic
from vcreport.errors import InputError
from vcreport.executor.options import Progress, get_default_job_count
from vcreport.output.artifacts import BuildOutput
from vcreport.output.directory import BuildResult, write_directory
from vcreport.output.keys import (
    hide_from_git,
    list_keys_locations,
    register_output,
    reject_keys_in_output,
    validate_keys_directory,
)
from vcreport.output.manifest import MANIFEST, reject_wider_build
from vcreport.project.options import SECRET_VARIABLE, NameList, Options, normalize_options
from vcreport.project.roster_tracking import find_committable_rosters
from vcreport.project.sources import (
    Sources,
    get_project_directory,
    read_sources,
    reject_path_in_sources,
)

if TYPE_CHECKING:
    from vcreport.output.keys_update import KeysUpdate

StrPath = str | os.PathLike[str]

_BUILD_LOCK = threading.Lock()
_DECIMAL_CONTEXT = decimal.Context(prec=28, rounding=decimal.ROUND_HALF_EVEN)


def build(
    project: StrPath | None = None,
    output: StrPath | None = None,
    *,
    languages: NameList | None = None,
    formats: NameList | None = None,
    figures: NameList | None = None,
    overrides: NameList = (),
    solutions: bool = True,
    only: NameList | None = None,
    keys: StrPath | None = None,
    jobs: int | None = None,
    cache: bool = True,
    force: bool = False,
    progress: Progress | None = None,
) -> BuildResult:
    """Build `project` as `vcreport build` does. `output` defaults to output/ in the project."""
    project_directory = get_project_directory(project)
    output_directory = Path(output) if output is not None else project_directory / "output"
    options = normalize_options(languages, formats, figures, overrides, solutions, only)
    builder = _Builder(project_directory, jobs, cache, progress)
    return builder.write_output(
        output_directory, options, None if keys is None else Path(keys), force
    )


def publish(
    project: StrPath | None,
    output: StrPath,
    *,
    date: datetime.date | str | None = None,
    languages: NameList | None = None,
    formats: NameList | None = None,
    jobs: int | None = None,
    cache: bool = True,
    force: bool = False,
    progress: Progress | None = None,
) -> BuildResult:
    """Write the students' site as of `date` (default: today), as `vcreport publish` does."""
    try:
        day = datetime.date.fromisoformat(str(datetime.date.today() if date is None else date))
    except ValueError:
        raise InputError(f"--date: found {str(date)!r}; write a date as 2027-03-08") from None
    options = normalize_options(languages, formats, solutions=False)
    builder = _Builder(get_project_directory(project), jobs, cache, progress)
    return builder.write_output(Path(output), options._replace(publish_date=str(day)), None, force)


def find_stale_keys(
    project_directory: Path, output_directory: Path, options: Options, jobs: int | None, cache: bool
) -> list[Path]:
    """Return the keys directories that building `output_directory` with `options` would change."""
    builder = _Builder(project_directory, jobs, cache, None)
    _, updates = builder.plan_output(output_directory, options, None)
    return [directory for directory, update in updates.items() if update.is_stale]


class _Builder(NamedTuple):
    """Builds an output directory together with the keys of its sheets."""

    project_directory: Path
    jobs: int | None
    use_cache: bool
    progress: Progress | None

    def write_output(
        self, output_directory: Path, options: Options, keys_directory: Path | None, force: bool
    ) -> BuildResult:
        reject_path_in_sources(output_directory, self.project_directory)
        if keys_directory is not None:
            reject_path_in_sources(keys_directory, self.project_directory)
            validate_keys_directory(keys_directory, output_directory)
        reject_keys_in_output(output_directory)
        if not force:
            is_default = output_directory.resolve() == (self.project_directory / "output").resolve()
            reject_wider_build(output_directory, options, is_default_directory=is_default)
        build_output, updates = self.plan_output(output_directory, options, keys_directory)
        if not force:
            for directory, update in updates.items():
                update.reject_conflicts(directory)

        diagnostics = list(build_output.diagnostics)
        diagnostics += find_committable_rosters(self.project_directory, build_output.rosters)
        if keys_directory is not None and not build_output.built_sheets:
            message = '--keys: this build has no document of kind = "sheet", so there is no key'
            diagnostics.append(Diagnostic(message))
        result = write_directory(output_directory, build_output.files, force=force)
        # The requested directory is the last, so it is the one in the result.
        for directory, update in updates.items():
            result = result._replace(keys=write_directory(directory, update.files, force=force))
            if build_output.built_sheets:
                diagnostics += self._register_keys(
                    directory, update, output_directory, directory == keys_directory
                )
        return result._replace(notices=list(map(str, diagnostics)), diagnostics=diagnostics)

    def _register_keys(
        self, directory: Path, update: "KeysUpdate", output_directory: Path, is_requested: bool
    ) -> Iterator[Diagnostic]:
        """Remember the keys in `directory`, and warn of each other output that they left behind."""
        register_output(self.project_directory, directory, output_directory, is_first=is_requested)
        hide_from_git(directory, self.project_directory)
        for keys, outputs in list_keys_locations(self.project_directory):
            if update.has_changed_answers and keys.resolve() == directory.resolve():
                for other in outputs:
                    if other != output_directory.resolve() and (other / MANIFEST).is_file():
                        message = f"its sheets are older than the keys in {directory}"
                        yield Diagnostic(message, str(other), hint="build or publish it again")

    def plan_output(
        self, output_directory: Path, options: Options, keys_directory: Path | None
    ) -> "tuple[BuildOutput, dict[Path, KeysUpdate]]":
        """Build in memory, with the update of each keys directory that must follow the sheets.

        Those of `output_directory` always follow. Those of another directory keep their own
        formats, and follow unless --set makes one of the two builds a different one.
        """
        sources = read_sources(self.project_directory)
        paired_directories, other_directories = [], []
        for location in list_keys_locations(self.project_directory):
            if keys_directory is not None and location.keys.resolve() == keys_directory.resolve():
                continue
            if location.outputs[0] == output_directory.resolve():
                paired_directories.append(location.keys)
            elif not options.overrides:
                other_directories.append(location.keys)
        if keys_directory is not None:
            paired_directories.append(keys_directory)
        build = partial(
            load_or_build,
            sources,
            jobs=self.jobs,
            use_cache=self.use_cache,
            progress=self.progress,
        )
        build_output = build(options, with_keys=bool(paired_directories))
        if not paired_directories and not other_directories:
            return build_output, {}

        from vcreport.output.keys_update import plan_keys_update, read_keys_manifest

        updates = {}
        for directory in other_directories if build_output.built_sheets else ():
            manifest = read_keys_manifest(directory)
            if not manifest.has_overrides:
                sheets = tuple(sorted(build_output.built_sheets))
                key_options = Options(manifest.editions, manifest.formats, only=sheets)
                key_output = build(key_options, with_keys=True)
                updates[directory] = plan_keys_update(directory, key_output, key_options)
        for directory in paired_directories:
            updates[directory] = plan_keys_update(
                directory, build_output, options, restore_edits=directory == keys_directory
            )
        return build_output, updates


def build_in_memory(
    sources: Sources,
    options: Options,
    *,
    jobs: int | None = None,
    cache: bool = True,
    progress: Progress | None = None,
    watchlist: Watchlist | None = None,
    on_warning: Callable[[str], None] | None = None,
) -> dict[str, bytes]:
    """Return the content of every output file by path, and call `on_warning` with each warning."""
    build_output = load_or_build(sources, options, jobs, cache, progress, with_keys=False)
    if watchlist:
        watchlist.watch_files(sources.directory or Path(), build_output.external_dependencies)
    if on_warning:
        for diagnostic in build_output.diagnostics:
            if diagnostic.severity != "info":
                on_warning(str(diagnostic))
    return build_output.files


def load_or_build(
    sources: Sources,
    options: Options,
    jobs: int | None,
    use_cache: bool,
    progress: Progress | None,
    with_keys: bool,
) -> BuildOutput:
    if jobs is None:
        # On other systems workers are spawned, and would run a calling script again.
        jobs = get_default_job_count() if sys.platform == "linux" else 1
    if not isinstance(jobs, int) or jobs < 1:
        raise InputError(f"--jobs: found {jobs!r}; must be a whole number, at least 1")
    cache = Cache(get_cache_directory() if use_cache else None)
    text_engine = get_text_engine_versions() if "pdf" in options.formats else []
    key = cache.create_key(
        "build",
        sources.compute_fingerprint(cache),
        options,
        text_engine,
        with_keys,
        os.environ.get(SECRET_VARIABLE),
    )
    if entry := cache.get(key):
        build_output = _decode_output(entry)
        if are_unchanged(sources.directory or Path(), build_output.external_dependencies):
            return build_output

    # Imported here, so that an unchanged build and --help do not wait for them.
    from vcreport.executor.executor import Executor
    from vcreport.pipeline.stages import run_pipeline

    executor = Executor(cache, jobs, progress)
    with _isolate_global_state():
        try:
            build_output = run_pipeline(sources, options, executor, with_keys=with_keys)
            if executor.ran_current_code:
                cache.put(key, _encode_output(build_output))
        finally:
            cache.evict_entries()
    return build_output


def _encode_output(build_output: BuildOutput) -> list[bytes]:
    """Serialize for the cache. Importing msgspec would slow down an unchanged build."""
    files, keys, *fields = build_output
    header = json.dumps([list(files), list(keys), *fields])
    return [header.encode(), *files.values(), *keys.values()]


def _decode_output(entry: list[bytes]) -> BuildOutput:
    file_names, key_names, diagnostics, dependencies, *names = json.loads(entry[0])
    contents = iter(entry[1:])
    return BuildOutput(
        {name: next(contents) for name in file_names},
        {name: next(contents) for name in key_names},
        [Diagnostic(*fields) for fields in diagnostics],
        [FileDependency(*fields) for fields in dependencies],
        *names,
    )


@contextmanager
def _isolate_global_state() -> Iterator[None]:
    """Keep the caller's threads and decimal context out of a build: libraries have global state."""
    with _BUILD_LOCK, decimal.localcontext(_DECIMAL_CONTEXT):
        # Imports and layout keep nearly all that they allocate, so collecting only costs time.
        was_gc_enabled = gc.isenabled()
        gc.disable()
        try:
            yield
        finally:
            if was_gc_enabled:
                gc.enable()
