"""Print measurements and their targets as a Markdown table, and describe the test environment."""

import os
import platform
import re
from collections.abc import Iterable, Sequence
from importlib.metadata import version
from pathlib import Path

COLUMNS = ("case", "measured", "target", "met")
NO_TARGET = ("—", "—")
Row = Sequence[str]


def format_quantity(value: float, unit: str) -> str:
    """Format `value` with its `unit`, which is "s", "MB" or "×"."""
    if unit == "s" and value < 1e-3:
        value, unit = value * 1e6, "µs"
    elif unit == "s" and value < 0.1:
        value, unit = value * 1e3, "ms"
    number = f"{value:.0f}" if value >= 100 else f"{value:.3g}"
    return f"{number}×" if unit == "×" else f"{number} {unit}"


def format_result(
    value: float, unit: str, maximum: float | None = None, minimum: float | None = None
) -> Row:
    """Return three cells: `value`, its target (`maximum` or `minimum`), and whether that is met."""
    measured = format_quantity(value, unit)
    if maximum is not None:
        return measured, f"≤ {format_quantity(maximum, unit)}", format_status(value <= maximum)
    if minimum is not None:
        return measured, f"≥ {format_quantity(minimum, unit)}", format_status(value >= minimum)
    return measured, *NO_TARGET


def format_status(is_target_met: bool) -> str:
    return "yes" if is_target_met else "**no**"


def print_table(columns: Row, rows: Iterable[Row]) -> None:
    """Print a Markdown table, flushing each row as soon as it is measured."""
    print(f"| {' | '.join(columns)} |\n|---|{'--:|' * (len(columns) - 1)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
    print()


def print_environment(run_count: int, *extra_versions: str) -> None:
    """Print the measurement method, the hardware and the software versions."""
    memory_gb = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    versions = [
        f"Python {platform.python_version()}",
        *(f"{name} {version(name)}" for name in ("numpy", "matplotlib", "weasyprint")),
        *extra_versions,
    ]
    print(f"Times are medians of {run_count}; memory is the peak of the largest process.")
    print(f"{_get_cpu_model()}, {memory_gb:.0f} GB, {platform.system()}; cores in use: {cores}.")
    print(f"{', '.join(versions)}.")


def _get_cpu_model() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    match = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    return match[1] if match else platform.machine()
