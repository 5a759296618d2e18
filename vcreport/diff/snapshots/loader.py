"""Load the snapshot that an argument of `vcreport diff` names."""

import os
from dataclasses import replace
from pathlib import Path

from vcreport.diff.snapshots.directory import load_directory_snapshot, load_results_snapshot
from vcreport.diff.snapshots.keys import find_keys
from vcreport.diff.snapshots.snapshot import BuildSnapshot
from vcreport.output.manifest import MANIFEST


def load_snapshot(name: str, project_directory: Path) -> BuildSnapshot:
    """Load the output directory, results.json or git revision `name`.

    An existing path takes precedence over a revision with the same name.
    """
    if os.path.isdir(name):  # noqa: PTH112
        return load_directory_snapshot(Path(name))
    if os.path.exists(name):  # noqa: PTH110
        return load_results_snapshot(name)
    from vcreport.diff.snapshots.git_revision import load_revision_snapshot

    return load_revision_snapshot(name, project_directory)


def attach_project_state(snapshot: BuildSnapshot, project_directory: Path) -> BuildSnapshot:
    """Add the keys and sources that the project has for `snapshot`, which it is compared with."""
    from vcreport.diff.snapshots.git_revision import create_revision_tree

    if not snapshot.files:
        return snapshot
    if snapshot.source_tree is None:
        tree = create_revision_tree("HEAD", project_directory)._replace(is_guess=True)
        keys = find_keys(project_directory, Path(snapshot.location))
        return replace(snapshot, source_tree=tree, keys=keys if snapshot.has_sheets else None)
    # Keys are not committed. Those on disk may stand in while output/ equals the revision's.
    manifest_path = project_directory / "output" / MANIFEST
    keys = find_keys(project_directory, manifest_path.parent) if snapshot.has_sheets else None
    if (
        keys
        and manifest_path.is_file()
        and manifest_path.read_bytes() == snapshot.files.get(MANIFEST)
    ):
        return replace(snapshot, keys=keys._replace(is_guess=True))
    return snapshot
