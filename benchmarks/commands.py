"""Time vcreport's commands as whole processes, in a temporary project."""

import re
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.default_project import load_default_project
from benchmarks.groups import CaseGroup, run_groups
from benchmarks.preview import run_server, time_chapter_reload
from benchmarks.tables import (
    Row,
    format_result,
    format_status,
)
from benchmarks.timing import aggregate_runs, require_condition, run_command
from benchmarks.workspace import VCREPORT_COMMAND, Workspace

HEAVY_LIBRARIES = {"matplotlib", "weasyprint"}
# Scaling both the trials and the sample sizes by 10 scales the simulations' work by 100.
# Grid sizes are not scaled, because they do not affect the running time.
SCALED_SETTINGS = (
    "hoeffding.sample_sizes",
    "uniform.trials",
    "uniform.sample_size",
    "uniform.sample_sizes",
    "growth.sizes",
    "symmetrization.sample_size",
    "no_free_lunch.sample_sizes",
)


def measure_startup(run_count: int) -> Iterator[Row]:
    """Time the commands that do no work, and check that they import none of HEAVY_LIBRARIES."""
    commands = {
        "`--help`": (*VCREPORT_COMMAND, "--help"),
        "`--version`": (*VCREPORT_COMMAND, "--version"),
        "`import vcreport`": (sys.executable, "-c", "import vcreport"),
    }
    for case, (python, *arguments) in commands.items():
        trace = run_command([python, "-X", "importtime", *arguments]).output
        packages = set(re.findall(r"(?m)^import time:.*\| +(\w+)", trace))
        require_condition("vcreport" in packages, "the import trace does not contain vcreport")
        heavy_imports = ", ".join(sorted(packages & HEAVY_LIBRARIES))
        runs = [run_command([python, *arguments]) for _ in range(run_count)]
        yield case, *format_result(aggregate_runs(runs).seconds, "s", maximum=0.15)
        status = format_status(not heavy_imports)
        yield f"{case} loads matplotlib or WeasyPrint", heavy_imports or "no", "no", status


def measure_cold_builds(temp_directory: Path, run_count: int) -> Iterator[Row]:
    """Time builds with an empty cache, at the default and at scaled settings."""
    cases = [
        ("cold default build, three editions", [], 600),
        ("the same at ten times the sample sizes, trials and points", _get_scaled_overrides(), 500),
    ]
    for case_index, (case, overrides, max_megabytes) in enumerate(cases):
        workspaces = [
            Workspace(temp_directory / f"cold-{case_index}-{run_index}")
            for run_index in range(run_count)
        ]
        runs = [workspace.run_vcreport("build", *overrides) for workspace in workspaces]
        measurement = aggregate_runs(runs)
        yield case, *format_result(measurement.seconds, "s")
        yield "its peak memory", *format_result(measurement.megabytes, "MB", maximum=max_megabytes)


def _get_scaled_overrides() -> list[str]:
    """Return --set arguments that multiply each of SCALED_SETTINGS by 10."""
    config = load_default_project().config
    overrides = []
    for key in SCALED_SETTINGS:
        table, name = key.split(".")
        default = config[table][name]
        scaled = [10 * size for size in default] if isinstance(default, list) else 10 * default
        overrides.append(f"--set={key}={scaled}")
    return overrides


def measure_preview(workspace: Workspace, run_count: int) -> Iterator[Row]:
    """Time `serve` from saving a chapter to receiving the updated page."""
    for case, arguments in [("one HTML page", ["--lang", "en"]), ("three editions", [])]:
        with run_server(workspace, *arguments) as fetch:
            durations = [
                time_chapter_reload(workspace, fetch, "/handout.en.html", bytes.decode)
                for _ in range(run_count)
            ]
        cells = format_result(median(durations), "s", maximum=0.3)
        yield f"`serve`, {case}: save to new page", *cells


def measure_comparisons(workspace: Workspace, run_count: int) -> Iterator[Row]:
    """Time `diff` and `check` on a build that is committed to git."""
    workspace.run_vcreport("build")
    git = ["git", "-c", "user.name=benchmark", "-c", "user.email=benchmark@example.invalid"]
    for arguments in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Build"]):
        run_command([*git, *arguments], workspace.directory)
    overrides = ["--set=seed=1", "--set=hoeffding.gamma=0.2"]
    workspace.run_vcreport("build", "-o", "../changed", "--format", "md", *overrides)
    shutil.copytree(workspace.directory / "output", workspace.directory.parent / "identical")

    cases = [
        ("`diff` of two equal directories", ["diff", "output", "../identical"], 0),
        ("`diff` of two directories, seed and γ changed", ["diff", "output", "../changed"], 1),
        ("`diff HEAD`, nothing changed", ["diff", "HEAD"], 0),
        ("`diff HEAD --no-cache`", ["diff", "HEAD", "--no-cache"], 0),
        ("`check`", ["check"], 0),
        ("`check --no-cache`", ["check", "--no-cache"], 0),
    ]
    for case, arguments, expected_status in cases:
        runs = [
            workspace.run_vcreport(*arguments, expected_status=expected_status)
            for _ in range(run_count)
        ]
        yield case, *format_result(aggregate_runs(runs).seconds, "s")


def main() -> None:
    groups: dict[str, CaseGroup] = {
        "start": lambda _, count: measure_startup(count),
        "serve": lambda directory, count: measure_preview(Workspace(directory / "serve"), count),
        "build": measure_cold_builds,
        "compare": lambda directory, count: measure_comparisons(
            Workspace(directory / "compare"), count
        ),
    }
    run_groups(__doc__, groups, default_run_count=5)


if __name__ == "__main__":
    main()
