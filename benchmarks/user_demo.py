"""Time a project that contains one small user demo."""

import re
import secrets
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.preview import FetchFunction, run_server
from benchmarks.tables import COLUMNS, Row, format_result, print_environment, print_table
from benchmarks.timing import aggregate_runs, create_argument_parser, require_condition
from benchmarks.workspace import Workspace

_RELOAD_TIMEOUT_SECONDS = 60


def measure_user_demo(workspace: Workspace, run_count: int) -> Iterator[Row]:
    """Time a rebuild with no change, and `serve` after each edit of the demo."""
    (workspace.directory / "report/report.toml").unlink()
    workspace.run_vcreport("init", ".", "--demo", "coins")
    workspace.run_vcreport("build")
    seconds = aggregate_runs([workspace.run_vcreport("build") for _ in range(run_count)]).seconds
    yield "unchanged build, with one demo", *format_result(seconds, "s", maximum=0.15)

    for case, arguments in [("one HTML page", ["--lang", "en"]), ("three editions", [])]:
        with run_server(workspace, *arguments) as fetch:
            durations = [_time_demo_reload(workspace, fetch) for _ in range(run_count)]
        for edit, seconds in [("first edit", durations[0]), ("each edit", median(durations))]:
            yield f"`serve`, {case}: {edit} of the demo", *format_result(seconds, "s", maximum=1)


def _time_demo_reload(workspace: Workspace, fetch: FetchFunction) -> float:
    """Edit the demo, and return the seconds until the page has the updated table and figure."""
    fetch("/handout.en.html")
    time.sleep(1)
    demo_path = workspace.directory / "report/demos/coins.py"
    bias = f"0.4{secrets.randbelow(10**8)}1"
    start_time = time.perf_counter()
    source = re.sub(r"float = [\d.]+", f"float = {bias}", demo_path.read_text("utf-8"))
    demo_path.write_text(source, "utf-8")
    while bias.encode() not in fetch("/handout.en.html"):
        require_condition(
            time.perf_counter() < start_time + _RELOAD_TIMEOUT_SECONDS,
            f"serve did not show the edit within {_RELOAD_TIMEOUT_SECONDS} seconds",
        )
        time.sleep(0.02)
    return time.perf_counter() - start_time


def main() -> None:
    run_count = create_argument_parser(__doc__, default_run_count=5).parse_args().run_count
    with tempfile.TemporaryDirectory() as temp_directory:
        print_table(COLUMNS, measure_user_demo(Workspace(Path(temp_directory)), run_count))
    print_environment(run_count)


if __name__ == "__main__":
    main()
