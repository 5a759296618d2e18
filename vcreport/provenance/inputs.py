"""Compute the fingerprints of the code and data behind each demo and figure."""

import posixpath
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path, PurePosixPath

from vcreport.cache.code_version import PACKAGE_DIRECTORY
from vcreport.cache.file_state import FILE, LISTING, FileDependency
from vcreport.cache.fingerprints import compute_checksum, compute_fingerprint
from vcreport.cache.memo import get_or_compute
from vcreport.cache.store import Cache
from vcreport.errors import BuildError
from vcreport.output.manifest_schema import InputsEntry, Provenance
from vcreport.project.model import DATA_DIRECTORY
from vcreport.provenance.call_graph import CallGraph
from vcreport.provenance.computation import Computation
from vcreport.provenance.definitions import FINGERPRINT_LENGTH, ModuleIndex, index_source

# A file outside the project is recorded under this prefix, since its directory varies by machine.
_EXTERNAL_PREFIX = "(outside the project)/"
# Libraries read time zones, fonts and their configuration there.
_SYSTEM_DIRECTORIES = ("/etc/", "/usr/", "/System/", "/Library/")
_CHECKSUM_LENGTH = 64


def compute_provenance(
    computations: Mapping[str, Computation],
    project_directory: Path,
    cache: Cache,
    *,
    has_sheets: bool,
) -> Provenance:
    """Fingerprint the inputs of `computations`.

    With `has_sheets`, a shared helper may contain answers, and a data file may be named after a
    student. So only the user's definitions that can run, and the names in their text, are listed.
    """
    sources = {}
    for computation in computations.values():
        for kind, path, state in computation.files:
            if kind == FILE and path.endswith(".py") and len(state) == _CHECKSUM_LENGTH:
                sources[_get_stored_path(path)] = _read_version(project_directory, path, state)
    sources |= {
        computation.file: computation.source.encode()
        for computation in computations.values()
        if computation.source is not None
    }

    def load_index(file: str) -> ModuleIndex:
        source = (
            sources[file] if file in sources else (PACKAGE_DIRECTORY.parent / file).read_bytes()
        )
        return get_or_compute(
            cache, partial(index_source, source, not file.endswith(".py")), ModuleIndex
        )

    graph = CallGraph(sources.keys(), load_index)
    provenance = Provenance({}, {}, {})
    for key, computation in computations.items():
        paths = (_get_stored_path(dependency.path) for dependency in computation.files)
        entry_points = [
            *((computation.file, name) for name in computation.entry_names),
            *computation.implicit_entry_points,
            *graph.list_loaded_entry_points(sources.keys() & paths),
        ]
        code = graph.find_definitions(entry_points)
        for file, names in code.items():
            for name, definition in graph.get_index(file).definitions.items():
                if name in names or not (has_sheets and file in sources):
                    provenance.code.setdefault(file, {})[name] = definition.fingerprint
        data = _compute_data_fingerprints(computation.files)
        if has_sheets:
            source_text = b"".join(sources.get(file, b"") for file in code)
            data = _combine_unnamed_files(data, source_text, f"(other data of {key})")
        provenance.data.update(data)
        provenance.inputs[key] = InputsEntry(code, sorted(data), list(computation.settings))
    return Provenance(
        {file: dict(sorted(names.items())) for file, names in sorted(provenance.code.items())},
        dict(sorted(provenance.data.items())),
        provenance.inputs,
    )


def _read_version(project_directory: Path, path: str, checksum: str) -> bytes:
    """Read the file that a demo loaded, and raise BuildError if it has changed since."""
    with suppress(OSError):
        content = (project_directory / path).read_bytes()
        if compute_checksum(content) == checksum:
            return content
    raise BuildError("this file changed during the build; build again", path)


def _get_stored_path(path: str) -> str:
    if Path(path).is_absolute():
        return _EXTERNAL_PREFIX + posixpath.basename(path)
    return posixpath.normpath(path.replace("\\", "/"))


def _compute_data_fingerprints(dependencies: Iterable[FileDependency]) -> dict[str, str]:
    """Fingerprint the files that were read, and what was listed or tested in report/data/."""
    states: dict[str, list[str]] = {}
    for kind, path, state in dependencies:
        name = _get_stored_path(path)
        is_hidden = any(part[0] == "." and part != ".." for part in PurePosixPath(path).parts)
        if is_hidden or path.endswith(".py") or path.startswith(_SYSTEM_DIRECTORIES):
            continue
        is_in_data_directory = f"{name}/".startswith(f"{DATA_DIRECTORY}/")
        if kind == LISTING and is_in_data_directory:
            visible_names = [entry for entry in state.split("/") if not entry.startswith(".")]
            states[f"{name}/"] = visible_names
        elif kind == FILE and len(state) == _CHECKSUM_LENGTH:
            states.setdefault(name, []).append(state)
        elif is_in_data_directory and state != "directory" and not state.startswith("link"):
            # The file is missing, or only its size was read.
            states.setdefault(name, []).append(state)
    fingerprints = {}
    for name, values in states.items():
        # A file's checksum determines its size.
        checksums = [value for value in values if len(value) == _CHECKSUM_LENGTH]
        fingerprints[name] = compute_fingerprint(sorted(set(checksums or values)))
    return {name: value[:FINGERPRINT_LENGTH] for name, value in fingerprints.items()}


def _combine_unnamed_files(data: dict[str, str], source_text: bytes, name: str) -> dict[str, str]:
    """Replace the files whose names are not in `source_text` by one entry `name`."""
    named = {
        path: fingerprint
        for path, fingerprint in data.items()
        if PurePosixPath(path).name.encode(errors="replace") in source_text
    }
    if len(named) < len(data):
        others = sorted(data.items() - named.items())
        named[name] = compute_fingerprint(others)[:FINGERPRINT_LENGTH]
    return named
