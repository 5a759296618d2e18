"""Time vcreport and Quarto alternately, as whole processes, on the same handout.

Requires Quarto, and these packages in this interpreter: ipykernel, nbclient, jupyter-cache, pyyaml
and pypdfium2.
"""

import json
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path

from benchmarks.quarto_project import write_project
from benchmarks.tables import Row, format_quantity, format_result, print_environment, print_table
from benchmarks.timing import (
    Measurement,
    aggregate_runs,
    create_argument_parser,
    require_condition,
    run_command,
)
from benchmarks.workspace import Workspace, insert_random_word
from vcreport.project.options import LANGUAGES

COLUMNS = ("case", "vcreport", "memory", "Quarto", "memory", "ratio", "target", "met")
REQUIRED_MODULES = ("ipykernel", "nbclient", "jupyter_cache", "yaml", "pypdfium2")
# Activates the conda environment, and prints the resulting variables as JSON. $0 is Python.
_ACTIVATION_SCRIPT = """
for script in "$CONDA_PREFIX"/etc/conda/activate.d/*.sh; do . "$script"; done
exec "$0" -c 'import json, os; print(json.dumps(dict(os.environ)))'
"""
# vcreport's measurement, then Quarto's.
MeasurementPair = tuple[Measurement, Measurement]


class ProjectPair:
    """A new vcreport project and the equivalent Quarto project, both in `root_directory`."""

    def __init__(self, root_directory: Path, quarto_environment: dict[str, str]) -> None:
        self.workspace = Workspace(root_directory)
        self.quarto_directory = root_directory / "quarto"
        self.quarto_environment = quarto_environment
        write_project(self.quarto_directory)

    def run_builds(
        self, vcreport_arguments: list[str], quarto_arguments: list[str]
    ) -> MeasurementPair:
        quarto_command = ["quarto", "render", *quarto_arguments]
        return (
            self.workspace.run_vcreport("build", *vcreport_arguments),
            run_command(quarto_command, self.quarto_directory, self.quarto_environment),
        )

    def run_full_builds(self) -> MeasurementPair:
        """Build every language as HTML and PDF with each tool."""
        return self.run_builds(["--lang", ",".join(LANGUAGES)], [])

    def measure_edit(
        self, vcreport_arguments: list[str], quarto_arguments: list[str], formats: list[str]
    ) -> MeasurementPair:
        """Insert a word in both projects, rebuild, and verify that each of `formats` has it."""
        word = insert_random_word(self.workspace.chapter_path, self.quarto_directory / "en.qmd")
        vcreport_run, quarto_run = self.run_builds(
            vcreport_arguments, ["en.qmd", *quarto_arguments]
        )
        require_condition("read from cache" in quarto_run.output, "Quarto re-executed its cells")
        for output_format in formats:
            for path in self.get_output_paths("en", output_format):
                require_condition(
                    word in read_output_text(path), f"{path} does not contain the edit"
                )
        return vcreport_run, quarto_run

    def get_output_paths(self, language: str, output_format: str) -> tuple[Path, Path]:
        """Return the path of vcreport's output file, and that of Quarto's."""
        return (
            self.workspace.directory / "output" / f"handout.{language}.{output_format}",
            self.quarto_directory / "output" / f"{language}.{output_format}",
        )

    def verify_equivalent_output(self) -> None:
        """Abort unless both outputs have the same amount of math and text, within 10%.

        The counts are not equal, because each tool generates its own captions and references.
        """
        for language in LANGUAGES:
            html_texts = [
                read_output_text(path) for path in self.get_output_paths(language, "html")
            ]
            pdf_texts = [read_output_text(path) for path in self.get_output_paths(language, "pdf")]
            quarto_text = html_texts[1] + pdf_texts[1]
            require_condition(
                "?@" not in quarto_text, "Quarto's output has an unresolved reference"
            )
            counts_by_metric = {
                # vcreport may split one formula into several, so count identifiers, not formulas.
                "identifiers in formulas": [html.count("</mi>") for html in html_texts],
                "characters of PDF text": [len("".join(text.split())) for text in pdf_texts],
            }
            for metric, (vcreport_count, quarto_count) in counts_by_metric.items():
                require_condition(
                    abs(vcreport_count - quarto_count) < 0.1 * vcreport_count,
                    f"{language}: vcreport has {vcreport_count} {metric}, Quarto {quarto_count}",
                )


def read_output_text(path: Path) -> str:
    """Return the content of a text file, or the text extracted from a PDF."""
    if path.suffix != ".pdf":
        return path.read_text("utf-8")
    from pypdfium2 import PdfDocument

    with closing(PdfDocument(path)) as document:
        return "".join(page.get_textpage().get_text_bounded() for page in document)


def create_quarto_environment(conda_prefix: Path | None) -> dict[str, str]:
    """Return the environment variables that run the Quarto in `conda_prefix`, or else on PATH."""
    environment = {**os.environ, "QUARTO_PYTHON": sys.executable}
    if conda_prefix:
        conda_prefix = conda_prefix.resolve()
        environment["CONDA_PREFIX"] = str(conda_prefix)
        environment["PATH"] = f"{conda_prefix / 'bin'}{os.pathsep}{environment['PATH']}"
        command = ["bash", "-c", _ACTIVATION_SCRIPT, sys.executable]
        output = run_command(command, environment=environment).output
        environment = json.loads(output.splitlines()[-1])
    # conda-forge's activation script sets this library's path to its build-time location. Without
    # the native library, Quarto falls back to a WebAssembly HTML parser.
    if quarto_prefix := environment.get("QUARTO_CONDA_PREFIX"):
        for library in Path(quarto_prefix).glob("lib/deno_dom.*"):
            environment["QUARTO_DENO_DOM"] = str(library)
    require_condition(
        shutil.which("quarto", path=environment["PATH"]) is not None,
        "quarto is not on PATH; pass its conda environment as --quarto-env",
    )
    return environment


def measure_builds(
    root_directory: Path, quarto_environment: dict[str, str], run_count: int
) -> Iterator[Row]:
    """Time cold, unchanged and incremental builds with both tools."""
    # An untimed warm-up creates what an installed tool keeps, such as bytecode and compiled themes.
    warm_pair = ProjectPair(root_directory / "warm-up", quarto_environment)
    warm_pair.run_full_builds()
    warm_pair.verify_equivalent_output()

    cold_pairs = [
        ProjectPair(root_directory / f"cold-{run_index}", quarto_environment)
        for run_index in range(run_count)
    ]
    runs = [pair.run_full_builds() for pair in cold_pairs]
    yield format_row("cold, zh and en, HTML and PDF", runs, min_speedup=4)
    runs = [warm_pair.run_full_builds() for _ in range(run_count)]
    yield format_row("nothing changed", runs, min_speedup=200)
    for case, vcreport_arguments, quarto_arguments, formats, min_speedup in [
        ("HTML and PDF", ["--lang", ",".join(LANGUAGES)], [], ["html", "pdf"], 10),
        ("one HTML page", ["--lang", "en", "--format", "html"], ["--to", "html"], ["html"], 10),
    ]:
        # The first run is discarded. It starts Quarto's daemon for the others.
        runs = [
            warm_pair.measure_edit(vcreport_arguments, quarto_arguments, formats)
            for _ in range(run_count + 1)
        ]
        yield format_row(f"one word edited, {case}", runs[1:], min_speedup)


def format_row(case: str, runs: list[MeasurementPair], min_speedup: float) -> Row:
    vcreport_result, quarto_result = map(aggregate_runs, zip(*runs, strict=True))
    cells = [case]
    for result in (vcreport_result, quarto_result):
        cells += [format_quantity(result.seconds, "s"), format_quantity(result.megabytes, "MB")]
    speedup = quarto_result.seconds / vcreport_result.seconds
    return *cells, *format_result(speedup, "×", minimum=min_speedup)


def main() -> None:
    parser = create_argument_parser(__doc__, default_run_count=3)
    parser.add_argument(
        "--quarto-env", type=Path, metavar="PREFIX", help="a conda environment (default: use PATH)"
    )
    parser.add_argument(
        "--keep", type=Path, metavar="DIR", help="keep the projects in this new directory"
    )
    arguments = parser.parse_args()
    missing_modules = [name for name in REQUIRED_MODULES if find_spec(name) is None]
    require_condition(
        not missing_modules, f"cannot import {', '.join(missing_modules)}; see --help"
    )
    if arguments.keep:
        require_condition(not arguments.keep.exists(), f"--keep: {arguments.keep} already exists")
    environment = create_quarto_environment(arguments.quarto_env)
    version = run_command(["quarto", "--version"], environment=environment).output.strip()
    with tempfile.TemporaryDirectory() as temp_directory:
        root_directory = Path(arguments.keep or temp_directory).resolve()
        print_table(COLUMNS, measure_builds(root_directory, environment, arguments.run_count))
    print_environment(arguments.run_count, f"Quarto {version}")
    print("Quarto's memory excludes its Jupyter daemon and kernel, which are separate processes.")


if __name__ == "__main__":
    main()
