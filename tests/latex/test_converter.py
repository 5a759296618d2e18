"""Test that unchanged formulas are not converted again, and that cached ones are never stale."""

import random

import pytest
from support import get_differing_files, read_directory, run_python

FORMULAS = [
    r"$\newcommand{\x}{a}$",
    r"$\renewcommand{\x}{b}$",
    r"$\def\y{\x + 1} \y$",
    r"$\let\z\x$",
    r"$\x$",
    r"$\y$",
    r"$\z^2$",
    r"$$\x$$",
    r"$$\x$$ {#eq-NUMBER}",
    r"\begin{equation} \y \end{equation}",
]


@pytest.fixture(autouse=True)
def isolated_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("VCREPORT_CACHE_DIR", str(tmp_path / "cache"))


def test_cached_build_after_random_definition_edits_equals_uncached_build(project, tmp_path):
    generator = random.Random(3)
    for iteration in range(25):
        formulas = generator.choices(FORMULAS, k=8)
        project.write_chapter(
            "\n\n".join(
                formula.replace("NUMBER", str(index)) for index, formula in enumerate(formulas)
            )
        )
        project.write("report/macros.tex", rf"\def\x{{{iteration // 10}}} \def\y{{y}} \def\z{{z}}")
        project.build(formats="html,md")
        if iteration % 5 == 4:
            project.build(formats="html,md", output=tmp_path / "fresh", cache=False)
            assert not get_differing_files(
                read_directory(project.output), read_directory(tmp_path / "fresh")
            )


def test_new_formula_uses_definitions_from_cached_formulas(project):
    prefix = "$\\def\\x{a}$ $\\let\\old\\x$ $\\def\\x{b}$ One: $\\x$"
    project.write_chapter(prefix)
    project.build(formats="md")
    project.write_chapter(f"{prefix} and $\\old + \\x$")
    project.build(formats="md")
    assert project.read("handout.en.md").endswith("One: $b$ and $a + b$\n")


def test_cached_formula_fails_after_its_definition_is_removed(project):
    project.write_chapter("$\\def\\mine{a}$ Some $\\mine$.")
    project.build()
    project.write_chapter("Some $\\mine$.")
    assert project.get_build_error().startswith(
        "report/en/mine.md:3: invalid LaTeX: Unknown command"
    )


def test_preamble_error_with_cached_formulas_reports_preamble_line(project):
    project.write_chapter("Some $x$.")
    project.build()
    project.write("report/macros.tex", "\n\\newcommand{\\x}{a\n")
    assert project.get_build_error().startswith("report/macros.tex:2:")


def test_rebuild_after_text_edit_imports_neither_math_core_nor_harfbuzz(project):
    script = (
        "import sys, vcreport; vcreport.build(languages='en', formats='html', jobs=1); "
        "print(*sorted({'math_core', 'uharfbuzz'} & sys.modules.keys()))"
    )
    imported_modules = []
    for word in ("First", "Second"):
        project.write_chapter(f"{word}, with ε and $\\frac{{a}}{{b}}$:\n\n$$\\sum_i x_i$$")
        imported_modules.append(run_python("-c", script, cwd=project.directory).stdout.split())
        assert word in project.read("handout.en.html")
    assert imported_modules == [["math_core", "uharfbuzz"], []]
