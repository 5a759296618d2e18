"""Time the PDF build of a 300-page handout against the default one, and the PDF preview."""

import io
import re
from collections.abc import Iterator
from contextlib import closing
from math import ceil
from pathlib import Path
from statistics import median

from pypdfium2 import PdfDocument

from benchmarks.default_project import load_default_project
from benchmarks.groups import run_groups
from benchmarks.preview import run_server, time_chapter_reload
from benchmarks.tables import Row, format_result
from benchmarks.timing import Measurement, aggregate_runs, require_condition
from benchmarks.workspace import Workspace, insert_random_word

MIN_PAGE_COUNT = 300
BUILD_ARGUMENTS = ("build", "--lang", "en")
# Matches the definition of a cross-reference target. Group 2 is its name.
_TARGET_DEFINITION = re.compile(r"(\{#|\\label\{|\$\$ \()([\w-]+)")


def measure_long_handout(temp_directory: Path, run_count: int) -> Iterator[Row]:
    """Time cold and incremental builds of a handout with at least MIN_PAGE_COUNT pages."""
    default_workspace = Workspace(temp_directory / "default")
    default_workspace.run_vcreport(*BUILD_ARGUMENTS)
    # A copy has fewer chapters, and so fewer partly empty pages: it is shorter than the original.
    copy_count = ceil(MIN_PAGE_COUNT / (0.85 * len(_read_handout_pages(default_workspace))))
    cold_runs = []
    for run_index in range(run_count):
        long_workspace = Workspace(temp_directory / f"long-{run_index}")
        chapter_names = _duplicate_chapters(long_workspace, copy_count)
        long_arguments = (*BUILD_ARGUMENTS, f"--set=handout.chapters={chapter_names}")
        cold_runs.append(long_workspace.run_vcreport(*long_arguments))
    page_count = len(_read_handout_pages(long_workspace))
    require_condition(
        page_count >= MIN_PAGE_COUNT,
        f"the long handout has {page_count} pages, expected at least {MIN_PAGE_COUNT}",
    )
    cold_build = aggregate_runs(cold_runs)
    yield f"{page_count} pages, cold, HTML and PDF", *format_result(cold_build.seconds, "s")
    yield "its peak memory", *format_result(cold_build.megabytes, "MB", maximum=350)

    default_runs, long_runs = [], []
    for _ in range(run_count):
        default_runs.append(_measure_edit(default_workspace, BUILD_ARGUMENTS))
        long_runs.append(_measure_edit(long_workspace, long_arguments))
    default_seconds = aggregate_runs(default_runs).seconds
    long_seconds = aggregate_runs(long_runs).seconds
    yield "one word edited, default handout", *format_result(default_seconds, "s")
    yield f"one word edited, {page_count} pages", *format_result(long_seconds, "s")
    yield "ratio of long to default", *format_result(long_seconds / default_seconds, "×", maximum=2)

    append_runs = []
    for _ in range(run_count):
        with long_workspace.chapter_path.open("a", encoding="utf-8") as chapter_file:
            chapter_file.write("\n\n" + "One more page of words. " * 220)
        append_runs.append(long_workspace.run_vcreport(*long_arguments))
    append_seconds = aggregate_runs(append_runs).seconds
    yield f"a page added, {page_count} pages", *format_result(append_seconds, "s")


def _duplicate_chapters(workspace: Workspace, copy_count: int) -> list[str]:
    """Extend the handout to `copy_count` copies of its chapters, and return all chapter names.

    Each copy has unique target names and numbers, so no cached layout is reused. A handout is
    limited to 100 chapters, so each new chapter combines three built-in ones.
    """
    directory = workspace.directory / "report" / "en"
    chapter_names = list(load_default_project().config["handout"]["chapters"])
    sources = [(directory / f"{name}.md").read_text("utf-8") for name in chapter_names]
    for copy_index in range(1, copy_count):
        renamed = [_TARGET_DEFINITION.sub(rf"\1\2-{copy_index}", source) for source in sources]
        for start in range(0, len(renamed), 3):
            first, *rest = renamed[start : start + 3]
            sections = [re.sub("(?m)^# ", "## ", source) for source in rest]
            name = f"copy-{copy_index}-{start}"
            (directory / f"{name}.md").write_text("\n\n".join([first, *sections]), "utf-8")
            chapter_names.append(name)
    return chapter_names


def _measure_edit(workspace: Workspace, build_arguments: tuple[str, ...]) -> Measurement:
    word = insert_random_word(workspace.chapter_path)
    measurement = workspace.run_vcreport(*build_arguments)
    pages = _read_handout_pages(workspace)
    require_condition(any(word in page for page in pages), "the PDF does not contain the edit")
    return measurement


def _read_handout_pages(workspace: Workspace) -> list[str]:
    return _extract_page_texts((workspace.directory / "output" / "handout.en.pdf").read_bytes())


def _extract_page_texts(pdf: bytes) -> list[str]:
    with closing(PdfDocument(io.BytesIO(pdf))) as document:
        return [page.get_textpage().get_text_bounded() for page in document]


def _extract_pdf_text(pdf: bytes) -> str:
    return "".join(_extract_page_texts(pdf))


def measure_preview(temp_directory: Path, run_count: int) -> Iterator[Row]:
    """Time `serve --format pdf` from saving a chapter to receiving the updated PDF."""
    workspace = Workspace(temp_directory / "serve")
    for case, arguments in [("one edition", ["--lang", "en"]), ("three editions", [])]:
        with run_server(workspace, "--format", "pdf", *arguments) as fetch:
            durations = [
                time_chapter_reload(workspace, fetch, "/handout.en.pdf", _extract_pdf_text)
                for _ in range(run_count)
            ]
        cells = format_result(median(durations), "s", maximum=0.6)
        yield f"`serve --format pdf`, {case}: save to new PDF", *cells


def main() -> None:
    groups = {"long": measure_long_handout, "serve": measure_preview}
    run_groups(__doc__, groups, default_run_count=3)


if __name__ == "__main__":
    main()
