"""Compare two builds. `import vcreport` loads this module, so its imports are deferred."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from vcreport.diff.result import Diff


def diff(
    old: str | os.PathLike[str],
    new: str | os.PathLike[str] | None = None,
    *,
    project: str | os.PathLike[str] | None = None,
    ignore_noise: bool = False,
    jobs: int | None = None,
    cache: bool = True,
) -> "Diff":
    """Compare the builds `old` and `new`, as `vcreport diff` does.

    Each is an output directory, a results.json or a git revision of `project`. If `new` is None,
    the project is built in memory with the options that `old` was built with. Two keys
    directories are compared by their answers.
    """
    from vcreport.diff.compare.builds import compare_builds
    from vcreport.diff.compare.translation_check import find_outdated_translations
    from vcreport.diff.result import Diff
    from vcreport.diff.snapshots.fresh_build import build_snapshot
    from vcreport.diff.snapshots.loader import attach_project_state, load_snapshot
    from vcreport.output.keys import is_keys_directory
    from vcreport.project.sources import get_project_directory

    if new is not None and all(is_keys_directory(Path(path)) for path in (old, new)):
        from vcreport.diff.compare.answers import compare_keys
        from vcreport.diff.snapshots.keys import load_keys

        answers = compare_keys(load_keys(Path(old)), load_keys(Path(new)))
        return Diff(os.fspath(old), os.fspath(new), answers=answers)

    project_directory = get_project_directory(project)
    old_snapshot = load_snapshot(os.fspath(old), project_directory)
    if new is None:
        old_snapshot = attach_project_state(old_snapshot, project_directory)
        new_snapshot = build_snapshot(project_directory, old_snapshot, jobs=jobs, use_cache=cache)
    else:
        new_snapshot = load_snapshot(os.fspath(new), project_directory)
    changes = Diff.from_changes(compare_builds(old_snapshot, new_snapshot))
    changes.translations.extend(
        find_outdated_translations(changes.merged_documents, project_directory)
    )
    return changes.exclude_noise() if ignore_noise else changes
