"""Measure the time and memory of processes, and the time of calls. Requires Linux or macOS."""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

Command = Sequence[str | Path]

# A child process inherits its parent's peak memory, so a minimal interpreter spawns and times the
# command. It prints the wall time, the peak resident set size and the exit status.
_LAUNCHER_SCRIPT = """
import os, sys, time
start_time = time.perf_counter()
pid = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ,
                      file_actions=[(os.POSIX_SPAWN_DUP2, 2, 1)])
_, status, usage = os.wait4(pid, 0)
print(time.perf_counter() - start_time, usage.ru_maxrss, os.waitstatus_to_exitcode(status))
"""
_RSS_UNITS_PER_MB = 2**20 if sys.platform == "darwin" else 2**10


@dataclass(frozen=True)
class Measurement:
    """Wall time, and the peak resident memory of the largest process that was waited for."""

    seconds: float
    megabytes: float
    output: str = ""


def run_command(
    command: Command,
    working_directory: Path | None = None,
    environment: Mapping[str, str] | None = None,
    expected_status: int = 0,
) -> Measurement:
    """Run and measure `command`. Abort the benchmark unless it exits with `expected_status`."""
    # The output goes to a file, because a daemon that outlives the command would keep a pipe open.
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as log_file:
        fields = subprocess.run(
            [sys.executable, "-I", "-S", "-c", _LAUNCHER_SCRIPT, *command],
            cwd=working_directory,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=log_file,
        ).stdout.split()
        log_file.seek(0)
        output = log_file.read()
    command_line = " ".join(map(str, command))
    require_condition(
        bool(fields) and int(fields[2]) == expected_status,
        f"{command_line} did not exit with status {expected_status}:\n{output[-4000:]}",
    )
    seconds, max_rss, _ = fields
    return Measurement(float(seconds), int(max_rss) / _RSS_UNITS_PER_MB, output)


def aggregate_runs(runs: Sequence[Measurement]) -> Measurement:
    """Return the median time and the maximum peak memory of `runs`."""
    return Measurement(median(run.seconds for run in runs), max(run.megabytes for run in runs))


def time_calls(run_count: int, *calls: Callable[[], object]) -> list[float]:
    """Return the median seconds of each call.

    The calls are interleaved, so that a temporary slowdown of the machine affects all of them.
    """
    durations: list[list[float]] = [[] for _ in calls]
    for _ in range(run_count):
        for call, call_durations in zip(calls, durations, strict=True):
            start_time = time.perf_counter()
            call()
            call_durations.append(time.perf_counter() - start_time)
    return [median(call_durations) for call_durations in durations]


def require_condition(condition: bool, message: str) -> None:
    """Abort with `message` if `condition` is false. A timing is valid only if the work was done."""
    if not condition:
        raise SystemExit(f"benchmark failed: {message}")


def create_argument_parser(
    description: str | None, default_run_count: int
) -> argparse.ArgumentParser:
    """Return a parser with the --runs option, which is stored as `run_count`."""

    def parse_run_count(text: str) -> int:
        if not text.isdecimal() or int(text) < 1:
            raise argparse.ArgumentTypeError("must be an integer of at least 1")
        return int(text)

    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "--runs",
        dest="run_count",
        type=parse_run_count,
        default=default_run_count,
        metavar="N",
        help=f"number of runs of each case (default: {default_run_count})",
    )
    return parser
