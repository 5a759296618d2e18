"""Test chapter syntax in a full build: the text of the page, and the location of each error."""

import re

import pytest
from page_text import extract_text, read_main_html


@pytest.mark.parametrize(
    ("source", "expected_text"),
    [
        ("{{ 0.000000000180168 | num }}, {{ 0.0352002 | num(2) }}", "1.80×10⁻¹⁰, 0.035"),
        ("{{ '2.64124889048e-352' | num }} {{ 18445 | num }}", "2.64×10⁻³⁵² 18445"),
        ("{{ 1.00004 | num }} {{ 0.99996 | percent }} {{ 0.05 | percent }}", "1.00004 99.996% 5%"),
        ("{{ [1, 2, 3] | listing }}; {{ [-1, 0.5] | point }}", "1, 2 and 3; (−1, 0.5)"),
        ("{{ '*a* <b> $x$ [c](d) a_b_ 1. `e`' }}", "*a* <b> $x$ [c](d) a_b_ 1. `e`"),
        ("<b>bold</b> costs \\$5", "bold costs $5"),
        ("$p = {{ 0.05 | percent }} + q$", "p=5%+q"),
        ("- it is (at\n  {{ 25 }}) small", "25) small"),
        ("a\n{% if true %}\nb\n{% endif %}\nc{{ 'd' if false }}", "a b c"),
        ("::: lemma {#a} Name\nText.\n:::\n\nBy [](#a).", "Lemma 1.1 (Name). Text.\nBy Lemma 1.1."),
        ("## Part {#s}\n\n[](#s) of [](#mine)", "1.1 Part\nSection 1.1 of Chapter 1"),
        ("So\n$$\nx\n$$ (e)\nis [](#e).", "So\nx(1.1)\nis (1.1)."),
        ("a <!-- private\n{{ broken }} --> b `<!-- c -->`", "a  b <!-- c -->"),
        ("It costs $5, or $10 with $2x$.", "It costs $5, or $10 with 2x."),
        ("Let \\(a\\) and $b\n+ c$ be\n\\[ d \\]", "Let a and b+c be\nd"),
        ("\\begin{align}\na \\label{eq:a}\n\\end{align}\nBy \\eqref{eq:a}", "a(1.1)\nBy (1.1)"),
        ("$$\na\n$$ {#eq-a}\n\n[](#eq-a), [this](mine.md)", "a(1.1)\n(1.1), this"),
        ("## C {#sec:c}\n\nKept {# gone #}in [](#sec:c)", "1.1 C\nKept in Section 1.1"),
        ("| a | b |\n|-|-|\n| $|H| \\|x\\|$ | ${{ 3 | num }}$ |", "ab|H|‖x‖3"),
        (
            "\\newcommand{\\ZZ}{\\mathbb{Z}}\n"
            "\\DeclareMathOperator{\\err}{err}\n\n$\\ZZ\\mbox{ and }\\err$",
            "ℤ and err",
        ),
        ("".join(f"{'  ' * i}- {i}\n" for i in range(12)) + "\nEnd", "11\nEnd"),
        ("See [](#sauer).", "See the omitted chapter “Sauer’s lemma”."),
        ("See [](#thm-sauer).", "See the theorem in the omitted chapter “Sauer’s lemma”."),
    ],
)
def test_english_source_builds_expected_text(project, source, expected_text):
    project.write_chapter(source)
    project.build()
    assert extract_text(read_main_html(project)).strip().endswith(expected_text)
    assert not re.search('href="#(sauer|thm-sauer)"', read_main_html(project))


@pytest.mark.parametrize(
    ("source", "line", "expected_message"),
    [
        ("a\n{{ demos.hoefding }}", 4, "did you mean hoeffding?"),
        ("{{ nothing | num }}", 3, "'nothing' is undefined"),
        ("a\n\n{{ 1 / 0 }}", 5, "division by zero"),
        ("{{ none }}", 3, "no value"),
        ("a\n{% if %}", 4, "invalid Jinja"),
        ("{{ 1 | nope }}", 3, "No filter named 'nope'"),
        ("{{ ''.__class__ }}", 3, "unsafe"),
        ("{{ config.handout.chapters.append(1) }}", 3, "unsafe"),
        ("{% include 'report/report.toml' %}", 3, "cannot include"),
        ('{% claim "hoeffding.vacous" %}x{% endclaim %}', 3, "did you mean hoeffding.vacuous?"),
        ("{% for i in range(9) %}\n{{ i }}\n{% endfor %}\nb\nc $\\nope$", 7, 'command "\\nope"'),
        ("$$\na +\n\\frac{b\n$$", 5, "invalid LaTeX"),
        ("$$\na\n\nb", 3, "not closed"),
        ("a\nb 김", 4, "no glyph for '김'"),
        ("a &#xAE40;", 3, "no glyph"),
        ("a\n[](#thm-nothing)", 4, "nothing is named"),
        ("::: lemma {#a}\n:::\n\n::: lemma {#a}\n:::", 6, "already defined at report/en/mine.md:3"),
        ("::: theorm\nx\n:::", 3, "did you mean theorem?"),
        ("::: solution\nx", 3, "not closed"),
        ("x\n:::", 4, "closes no block"),
        ("a\n\\begin{solution}", 4, "\\begin is not closed"),
        ("<!-- a\nb -->\n：：： solution", 5, "full-width colons"),
        ("<!-- a", 3, "not closed"),
        ("| a |\n|-|\n| 1 | 2 |", 5, "2 cells under 1"),
        ("a {# b", 3, "invalid Jinja"),
        ("> " * 70 + "a", 3, "nest too deeply"),
        ("![a](figure:growht)", 3, "did you mean growth?"),
        ("![](figure:growth)", 3, "describe the image"),
    ],
)
def test_invalid_source_reports_file_and_line(project, source, line, expected_message):
    project.write_chapter(source)
    error = project.get_build_error()
    assert error.startswith(f"report/en/mine.md:{line}: ")
    assert expected_message in error
