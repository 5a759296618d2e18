"""Time vcreport and Quarto alternately on the same .qmd chapters with Python cells.

The requirements are those of `benchmarks.quarto`, and pandas.
"""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.quarto import (
    COLUMNS,
    MeasurementPair,
    create_quarto_environment,
    format_row,
    read_output_text,
)
from benchmarks.quarto_project import DAEMON_TIMEOUT_SECONDS
from benchmarks.tables import Row, print_environment, print_table
from benchmarks.timing import create_argument_parser, require_condition, run_command
from benchmarks.workspace import VCREPORT_COMMAND, insert_random_word

_CHAPTER_NAMES = [f"degree-{degree}" for degree in range(1, 7)]
_CHAPTER = """\
---
title: Polynomials of degree DEGREE
---

A learner fits $p(x) = \\sum_{j=0}^{DEGREE} w_j x^j$ to noisy samples of a sine.

```{python}
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

generator = np.random.default_rng(DEGREE)

def draw_sample(size):
    x = generator.random(size)
    return x, np.sin(2 * np.pi * x) + generator.normal(0, 0.3, size)

x, y = draw_sample(30)
weights = np.polyfit(x, y, DEGREE)
print(weights.round(2))
```

## The fit

The weights minimize

$$ \\frac{1}{m} \\sum_{i=1}^m (p(x_i) - y_i)^2 . $$ {#eq-loss-DEGREE}

```{python}
#| label: fig-fit-DEGREE
#| fig-cap: The sample and its fit
grid = np.linspace(0, 1, 200)
plt.plot(x, y, "o", label="sample")
plt.plot(grid, np.polyval(weights, grid), label="fit")
plt.legend()
plt.show()
```

@fig-fit-DEGREE shows the minimizer of @eq-loss-DEGREE.

## The test error

```{python}
#| label: tbl-errors-DEGREE
#| tbl-cap: The mean test error of 200 fits
test_x, test_y = draw_sample(2000)
rows = []
for size in (20, 40, 80, 160, 320):
    fits = [np.polyfit(*draw_sample(size), DEGREE) for _ in range(200)]
    errors = [np.mean((np.polyval(fit, test_x) - test_y) ** 2) for fit in fits]
    rows.append({"size": size, "error": round(float(np.mean(errors)), 4)})
table = pd.DataFrame(rows)
table
```

```{python}
#| label: fig-errors-DEGREE
#| fig-cap: The test error by sample size
plt.loglog(table["size"], table["error"], "o-")
plt.xlabel("sample size")
plt.show()
```

The last error in @tbl-errors-DEGREE is `{python} rows[-1]["error"]`.
"""
_QUARTO_CONFIG = f"""\
project:
  output-dir: output
execute:
  freeze: auto
  daemon: {DAEMON_TIMEOUT_SECONDS}
jupyter: python3
fig-format: svg
format:
  html:
    embed-resources: true
    minimal: true
    html-math-method: mathml
  typst:
    papersize: a4
"""


class CellProjects:
    """A vcreport project and a Quarto project with identical chapter files."""

    def __init__(self, root_directory: Path, quarto_environment: dict[str, str]) -> None:
        self._directories = root_directory / "vcreport", root_directory / "quarto"
        self._chapter_directories = self._directories[0] / "report/en", self._directories[1]
        self._environment = {**os.environ, "VCREPORT_CACHE_DIR": str(root_directory / "cache")}
        self._quarto_environment = quarto_environment
        for directory in self._chapter_directories:
            directory.mkdir(parents=True)
            for name in _CHAPTER_NAMES:
                (directory / f"{name}.qmd").write_text(_CHAPTER.replace("DEGREE", name[-1]))
        settings = f'[handout]\nlanguages = ["en"]\nchapters = {_CHAPTER_NAMES}\n'
        (self._directories[0] / "report/report.toml").write_text(settings)
        (self._directories[1] / "_quarto.yml").write_text(_QUARTO_CONFIG)

    def run_builds(self, *quarto_arguments: str) -> MeasurementPair:
        return (
            run_command(VCREPORT_COMMAND, self._directories[0], self._environment),
            run_command(
                ["quarto", "render", *quarto_arguments],
                self._directories[1],
                self._quarto_environment,
            ),
        )

    def measure_edit(self) -> MeasurementPair:
        """Insert a word in one chapter. Quarto renders only that file."""
        name = _CHAPTER_NAMES[2]
        word = insert_random_word(*(path / f"{name}.qmd" for path in self._chapter_directories))
        runs = self.run_builds(f"{name}.qmd")
        for directory, stem in zip(self._directories, ("handout.en", name), strict=True):
            for path in (directory / "output" / f"{stem}.{suffix}" for suffix in ("html", "pdf")):
                require_condition(word in read_output_text(path), f"{path} lacks the edit")
        return runs


def measure_builds(root: Path, environment: dict[str, str], run_count: int) -> Iterator[Row]:
    warm_projects = CellProjects(root / "warm-up", environment)
    warm_projects.run_builds()
    runs = [CellProjects(root / f"cold-{i}", environment).run_builds() for i in range(run_count)]
    yield format_row("cold, HTML and PDF", runs, min_speedup=3)
    # The first run is discarded. It starts Quarto's daemon for the others.
    runs = [warm_projects.measure_edit() for _ in range(run_count + 1)]
    yield format_row("one word edited, HTML and PDF", runs[1:], min_speedup=10)


def main() -> None:
    parser = create_argument_parser(__doc__, default_run_count=3)
    parser.add_argument(
        "--quarto-env", type=Path, metavar="PREFIX", help="a conda environment (default: use PATH)"
    )
    arguments = parser.parse_args()
    environment = create_quarto_environment(arguments.quarto_env)
    version = run_command(["quarto", "--version"], environment=environment).output.strip()
    with tempfile.TemporaryDirectory() as directory:
        rows = measure_builds(Path(directory).resolve(), environment, arguments.run_count)
        print_table(COLUMNS, rows)
    print_environment(arguments.run_count, f"Quarto {version}")


if __name__ == "__main__":
    main()
