"""Load a snapshot from the file system: an output directory or a standalone results.json."""

from pathlib import Path

from vcreport.diff.snapshots.schema import parse_results, read_limited_bytes
from vcreport.diff.snapshots.snapshot import BuildSnapshot, create_snapshot
from vcreport.errors import InputError
from vcreport.output.manifest import is_valid_output_path


def load_directory_snapshot(directory: Path) -> BuildSnapshot:
    """Load the build in `directory`, rejecting symlinks inside it."""

    def read_regular_file(name: str) -> bytes:
        path = directory / name
        components = (path, *path.parents[: name.count("/")])
        if not path.is_file() or any(component.is_symlink() for component in components):
            raise InputError("the path is a symlink or is not a regular file", str(path))
        return read_limited_bytes(path)

    names: list[str] = []
    for pattern in ("*", "*/*", "record/*/*"):
        names += (path.relative_to(directory).as_posix() for path in directory.glob(pattern))
    output_names = filter(is_valid_output_path, names)
    return create_snapshot(str(directory), str(directory), output_names, read_regular_file)


def load_results_snapshot(path: str) -> BuildSnapshot:
    """Load the results.json at `path` as a snapshot without files."""
    return BuildSnapshot(path, parse_results(read_limited_bytes(Path(path)), path))
