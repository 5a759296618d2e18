"""Warn about a roster that git would commit."""

import os
from collections.abc import Sequence
from pathlib import Path

from vcreport.diagnostics import Diagnostic


def find_committable_rosters(project_directory: Path, rosters: Sequence[str]) -> list[Diagnostic]:
    """Return a warning for each of `rosters` that git tracks or does not ignore."""
    if not rosters:
        return []
    directory = project_directory.resolve()
    if not any((parent / ".git").exists() for parent in (directory, *directory.parents)):
        return []
    import subprocess

    # A git hook sets variables that are valid only in the hook's initial directory.
    environment = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GIT_") or name.startswith("GIT_CONFIG")
    }
    command = ["git", "--literal-pathspecs", "ls-files", "-t", "--cached", "--others"]
    warnings = []
    for roster in rosters:
        try:
            listing = subprocess.run(
                [*command, "--exclude-standard", "--", roster],
                cwd=directory,
                env=environment,
                capture_output=True,
                check=False,
            ).stdout
        except OSError:
            # Without git, nothing can be committed from here.
            return []
        if listing.startswith(b"?"):
            message = (
                "git does not ignore this roster, so `git add` would commit the students' names"
            )
            warnings.append(Diagnostic(message, roster, hint="run `vcreport init .` to ignore it"))
        elif listing:
            message = (
                "git tracks this roster, so whoever reads the repository sees the students' names"
            )
            hint = (
                "unless that is intended, run `git rm --cached` on it, and then `vcreport init .`"
            )
            warnings.append(Diagnostic(message, roster, hint=hint))
    return warnings
