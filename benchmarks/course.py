"""Time the build of a two-page sheet for 100 students, and incremental builds of a course."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import pikepdf

from benchmarks.tables import COLUMNS, Row, format_result, print_environment, print_table
from benchmarks.timing import aggregate_runs, create_argument_parser, require_condition
from benchmarks.workspace import Workspace, insert_random_word

STUDENT_COUNT = 100
_SHEET_BUILD_ARGUMENTS = ("build", "--only", "homework-1", "--keys", "keys", "--jobs", "2")


def _create_course(root_directory: Path) -> Workspace:
    workspace = Workspace(root_directory)
    (workspace.directory / "report/report.toml").unlink()
    workspace.run_vcreport("init", ".", "--course")
    return workspace


def _write_roster(workspace: Workspace, student_count: int) -> None:
    roster_path = workspace.directory / "report/data/roster.csv"
    roster_path.parent.mkdir(exist_ok=True)
    rows = "".join(f"Student {index}\n" for index in range(student_count))
    roster_path.write_text(f"name\n{rows}", "utf-8")


def measure_sheets(workspace: Workspace, run_count: int, languages: str) -> Iterator[Row]:
    """Time a cold build of every sheet and key as HTML and PDF, then the addition of a student."""
    override = "documents.homework-1.variants=roster.csv"
    arguments = (*_SHEET_BUILD_ARGUMENTS, "--lang", languages, "--set", override)
    _write_roster(workspace, STUDENT_COUNT)
    cold_build = workspace.run_vcreport(*arguments)
    for directory in ("output", "keys"):
        pdf_count = len(list((workspace.directory / directory / "homework-1").glob("*.en.pdf")))
        require_condition(
            pdf_count == STUDENT_COUNT,
            f"{directory} contains {pdf_count} PDFs, expected {STUDENT_COUNT}",
        )
    with pikepdf.open(workspace.directory / "output/homework-1/Student-0.en.pdf") as pdf:
        require_condition(len(pdf.pages) == 2, f"a sheet has {len(pdf.pages)} pages, expected 2")
    case = f"{STUDENT_COUNT} variants with keys ({languages})"
    yield case, *format_result(cold_build.seconds, "s", maximum=30)
    yield f"{case}: largest process", *format_result(cold_build.megabytes, "MB", maximum=400)

    runs = []
    for added_count in range(1, run_count + 1):
        _write_roster(workspace, STUDENT_COUNT + added_count)
        runs.append(workspace.run_vcreport(*arguments))
    seconds = aggregate_runs(runs).seconds
    yield f"one more student ({languages})", *format_result(seconds, "s", maximum=1.5)


def measure_edits(workspace: Workspace, run_count: int) -> Iterator[Row]:
    """Time an HTML rebuild of the course with no change, and with one word inserted."""
    arguments = ("build", "--format", "html")
    workspace.run_vcreport(*arguments)
    seconds = aggregate_runs([workspace.run_vcreport(*arguments) for _ in range(run_count)]).seconds
    yield "the starter course, HTML: unchanged", *format_result(seconds, "s", maximum=0.25)

    runs = []
    for _ in range(run_count):
        old_pages = {
            path: path.read_bytes() for path in workspace.directory.glob("output/**/*.html")
        }
        insert_random_word(workspace.chapter_path)
        runs.append(workspace.run_vcreport(*arguments))
        changed_documents = {
            path.name.partition(".")[0]
            for path, old_content in old_pages.items()
            if path.read_bytes() != old_content
        }
        require_condition(
            changed_documents == {"handout", "week-1"},
            f"the edit changed {sorted(changed_documents)}, expected handout and week-1",
        )
    seconds = aggregate_runs(runs).seconds
    yield "the starter course, HTML: one word", *format_result(seconds, "s", maximum=1)


def measure_course(temp_directory: Path, run_count: int) -> Iterator[Row]:
    for languages in ("en", "zh,en"):
        yield from measure_sheets(_create_course(temp_directory / languages), run_count, languages)
    yield from measure_edits(_create_course(temp_directory / "edits"), run_count)


def main() -> None:
    run_count = create_argument_parser(__doc__, default_run_count=3).parse_args().run_count
    with tempfile.TemporaryDirectory() as temp_directory:
        print_table(COLUMNS, measure_course(Path(temp_directory), run_count))
    print_environment(run_count)


if __name__ == "__main__":
    main()
