"""Implement `vcreport serve`: rebuild on every save, and show the result in the browser."""

import os
import sys
import threading
import traceback
from contextlib import suppress
from pathlib import Path

from watchfiles import watch

from vcreport.build import StrPath, build_in_memory
from vcreport.cache.code_version import CodeVersion
from vcreport.cache.file_state import Watchlist
from vcreport.cli.server import Preview, PreviewServer, bind_server
from vcreport.diagnostics import Diagnostic
from vcreport.errors import InputError, VcreportError
from vcreport.pipeline.demos import preload_demo_modules
from vcreport.project.options import NameList, Options, normalize_options
from vcreport.project.sources import (
    SETTINGS_FILE,
    SOURCE_DIRECTORIES,
    Sources,
    get_project_directory,
    read_sources,
)


def serve_project(
    project: StrPath | None,
    port: int | None,
    *,
    languages: NameList | None,
    formats: NameList | None,
    overrides: NameList,
    solutions: bool,
    only: NameList | None,
    cache: bool,
) -> None:
    """Serve and rebuild `project` until Ctrl-C. Builds stay in memory; output/ is not modified."""
    directory = get_project_directory(project)
    options = normalize_options(languages, formats or "html", None, overrides, solutions, only)
    code_fingerprint = CodeVersion().fingerprint
    watched_directories = [
        directory / name for name in SOURCE_DIRECTORIES if (directory / name).is_dir()
    ]
    with bind_server(port) as server, suppress(KeyboardInterrupt):
        builder = _PreviewBuilder(server, directory, options, cache)
        builder.build_and_publish(jobs=None)
        builder.prepare_for_edits()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        print(f"Serving http://127.0.0.1:{server.server_port}/ (Ctrl-C stops)", flush=True)
        # The timeout detects changes with no event: a new templates/, or a save during a build.
        for _ in watch(
            *watched_directories or [directory],
            recursive=bool(watched_directories),
            step=15,
            rust_timeout=1000,
            yield_on_timeout=True,
        ):
            if builder.is_stale():
                # Use one job: forking is unsafe while the server's threads are running.
                builder.build_and_publish(jobs=1)
            elif CodeVersion().fingerprint != code_fingerprint:
                # vcreport itself was edited, so restart the process to load the new code.
                restart_argv = [*sys.orig_argv, "--port", str(server.server_port)]
                os.execv(sys.executable, restart_argv)


class _PreviewBuilder:
    """Runs builds for the server, and prints their warnings and errors to the terminal too."""

    def __init__(
        self, server: PreviewServer, directory: Path, options: Options, cache: bool
    ) -> None:
        self._server = server
        self._directory = directory
        self._options = options
        self._cache = cache
        self._last_sources: Sources | str = ""
        self._watchlist = Watchlist()

    def is_stale(self) -> bool:
        """Return whether any input has changed since the last build."""
        return self._watchlist.poll_changes() or self._read_sources_or_error() != self._last_sources

    def prepare_for_edits(self) -> None:
        if isinstance(self._last_sources, Sources):
            preload_demo_modules(self._last_sources)

    def build_and_publish(self, jobs: int | None) -> None:
        """Build and publish a preview. On an error, publish the previous files with the message."""
        previous = self._server.preview
        try:
            with self._server.track_build():
                preview = self._build_preview(jobs)
        except Exception as error:
            is_expected = isinstance(error, VcreportError | OSError)
            message = str(error) if is_expected else traceback.format_exc()
            preview = Preview(previous.files, previous.warnings, message)
            _print_to_stderr(f"vcreport: {message}")
        for warning in preview.warnings:
            if warning not in previous.warnings:
                _print_to_stderr(f"Warning: {warning}")
        self._server.publish_preview(preview)

    def _build_preview(self, jobs: int | None) -> Preview:
        sources = self._last_sources = self._read_sources_or_error()
        if isinstance(sources, str):
            raise InputError(sources)
        warnings: list[str] = []
        files = build_in_memory(
            sources,
            self._options,
            jobs=jobs,
            cache=self._cache,
            progress=self._report_progress,
            watchlist=self._watchlist,
            on_warning=warnings.append,
        )
        if sources.directory is None:
            missing_project = Diagnostic(
                f"there is no {SETTINGS_FILE} in {self._directory.resolve()}, "
                "so this is the built-in handout",
                hint="create a project with `vcreport init .`, or pass one: `vcreport serve DIR`",
            )
            warnings.append(str(missing_project))
        return Preview(files, warnings)

    def _report_progress(self, step: str) -> None:
        self._server.current_step = step
        if progress := self._server.get_progress_text():
            _print_to_stderr(progress)

    def _read_sources_or_error(self) -> Sources | str:
        """Return the project's sources, or the error message if they cannot be read."""
        try:
            return read_sources(self._directory)
        except (VcreportError, OSError) as error:
            return str(error)


def _print_to_stderr(message: str) -> None:
    print(message, file=sys.stderr, flush=True)
