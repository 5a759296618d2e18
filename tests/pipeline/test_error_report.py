"""Test that a build reports each error once, and none that only follows from another."""

import pytest

from vcreport import InputError

# Each has exactly one error, on its first line, and is followed by valid text that depends on it.
INVALID_PASSAGES = {
    "unknown command": "So $\\nope$ holds.",
    "missing dollar": "Since $K is \\emph{binomial}, and $\\alpha$ is.",
    "failed display": "$$\\nope \\label{eq-lost}$$\n\nSee \\eqref{eq-lost}.",
    "failed definition": "$\\newcommand{\\mine}{x} \\frac{$\n\nSo $\\mine$.",
    "command in text": "The \\frac{\\alpha}{\\beta} level.",
    "environment in text": "\\begin{itemize}\n\\item a\n\n\\item b\n\\end{itemize}",
    "unknown kind": "::: lemmma {#lem-lost}\nText.\n:::\n\nBy [](#lem-lost).",
    "mistyped fence": ":: solution\nText.\n:::",
    "unknown attribute": "## Rates {#sec-lost .odd}\n\nSee @sec-lost.",
    "invalid points": "::: exercise {points=many}\nText.\n:::",
    "unknown directive": "```{nope}\n$ \\alpha\n\n:::\n```",
    "simple table": "a   b\n--- ---\n1   2[^lost]\n\n[^lost]: Text.",
    "undefined value": "It is ${{ config.sed }}$.",
    "undefined path": "![A plot](figure:{{ nothing }})",
    "failed assignment": "{% set size = nothing + 1 %}\nIt is {{ size | num }}.",
    "failed loop": "{% for row in nothing %}\n{{ row.a }}\n{% endfor %}",
    "unknown claim": '{% claim "nothing" %}{{ c.a }}\n{% else %}\nNo.\n{% endclaim %}',
    "unknown filter": "It is {{ 1 | nope }}.",
    "unclosed expression": "It is ${{ config.seed$.",
    "unknown reference": "See [](#nowhere).",
    "unknown citation": "See [@nobody2000].",
    "unknown figure": "![A plot](figure:nothing)",
    "missing image": "![A plot](../images/nothing.png)",
    "remote image": "![A plot](https://example.org/a.png){#fig-lost}\n\nSee @fig-lost.",
    "missing file": "[Notes](../files/nothing.pdf)",
    "missing table": "![Sizes](../data/nothing.csv)",
    "undefined footnote": "Text.[^nothing]",
    "missing glyph": "A \U00010000 sign.",
}


def list_error_locations(project, **options):
    with pytest.raises(InputError) as raised:
        project.build(**options)
    error = raised.value
    assert (error.message, error.file, error.line) == error.diagnostics[0][:3]
    return [(diagnostic.file, diagnostic.line) for diagnostic in error.diagnostics]


def test_chapter_with_every_kind_of_error_reports_each_once(project):
    source = "# Mine\n\n"
    expected = []
    for passage in INVALID_PASSAGES.values():
        expected.append(("report/en/mine.md", source.count("\n") + 1))
        source += f"{passage}\n\n"
    project.write_chapter("")
    project.write("report/en/mine.md", source)
    assert list_error_locations(project) == expected


@pytest.mark.parametrize(
    "passage",
    [
        "::: lemma {#lem-a}\nText.\n\n::: proof\nBy [](#lem-a).\n:::",
        "{% for i in [1] %}\n{{ i }}\n{% else %}\nNone.",
        "{% endif %}",
        "```python\nx = '$'\n\n```python\ny = 1\n```",
    ],
)
def test_unbalanced_block_does_not_hide_later_error(project, passage):
    project.write_chapter(f"{passage}\n\nSo $\\nope$.")
    lines = [line for _, line in list_error_locations(project)]
    assert lines == [3, 5 + passage.count("\n")]


@pytest.mark.parametrize("jobs", [1, 2])
def test_errors_in_several_chapters_are_printed_in_order(project, command, jobs):
    project.write("report/report.toml", '[handout]\nchapters = ["b", "a", "c"]\n')
    project.write("report/en/b.md", "# B\n\n[](#nowhere) and [](#sec-a)\n\n$\\nope$\n")
    project.write("report/en/a.md", "# A\n\n## Rates {#sec-a}\n\n{{ x }} and {{ y }}\n")
    project.write("report/en/c.md", "# C\n\n## Again {#sec-a}\n")
    status, _, stderr = command("build", project.directory, "--format", "md", "--jobs", jobs)
    locations = [line.split(": ")[1].removeprefix("report/en/") for line in stderr.splitlines()]
    assert (status, locations) == (2, ["b.md:3", "b.md:5", "a.md:5", "a.md:5", "c.md:3"])
    assert not (project.directory / "output").exists()


def test_failed_demo_is_reported_with_chapter_errors(project):
    project.write("report/report.toml", '[handout]\nchapters = ["a", "b"]\n')
    project.write("report/demos/broken.py", "def run(settings, context):\n    return 1 / 0\n")
    project.write("report/en/a.md", "# A\n\n## Rates {#sec-a}\n\n{{ demos.broken.x }}\n")
    project.write("report/en/b.md", "# B\n\n$\\nope$ in [](#sec-a)\n")
    assert list_error_locations(project) == [("report/demos/broken.py", 2), ("report/en/b.md", 3)]


def test_sheet_errors_are_reported_once_for_all_variants(project):
    project.write(
        "report/report.toml",
        '[handout]\nchapters = ["a"]\n'
        '[documents.hw]\nkind = "sheet"\nchapters = ["hw"]\nvariants = 3\n',
    )
    project.write("report/en/a.md", "# A\n")
    project.write("report/en/hw.md", "# Homework\n\n$\\nope$\n\n[](#a) and [](#nowhere)\n")
    expected = [("report/en/hw.md", 3), ("report/en/hw.md", 5)]
    assert list_error_locations(project) == expected
    project.write("report/en/a.md", "# A\n\n$\\nope$\n")
    assert list_error_locations(project) == [("report/en/a.md", 3), *expected]
