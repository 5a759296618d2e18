"""The command line of a benchmark whose cases come in named groups."""

import tempfile
from collections.abc import Callable, Iterable, Mapping
from itertools import chain
from pathlib import Path

from benchmarks.tables import COLUMNS, Row, print_environment, print_table
from benchmarks.timing import create_argument_parser

# Measures its cases, given a temporary directory and the number of runs.
CaseGroup = Callable[[Path, int], Iterable[Row]]


def run_groups(
    description: str | None, groups: Mapping[str, CaseGroup], default_run_count: int
) -> None:
    """Measure all `groups`, or those that --only selects, and print one table."""
    parser = create_argument_parser(description, default_run_count=default_run_count)
    parser.add_argument(
        "--only", action="append", choices=groups, help="run only this group of cases"
    )
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temp_directory:
        rows_by_group = (
            groups[name](Path(temp_directory), arguments.run_count)
            for name in arguments.only or groups
        )
        print_table(COLUMNS, chain.from_iterable(rows_by_group))
    print_environment(arguments.run_count)
