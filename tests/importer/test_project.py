"""Test which files an import writes, and its command line."""

import sys

import pytest
from PIL import Image
from support import read_directory

from vcreport.cli.commands import main
from vcreport.errors import InputError

LECTURE = r"""\begin{document}\section{Lecture}\begin{equation}x\label{e}\end{equation}
\eqref{e} \cite{k} \includegraphics{plot} \bibliography{refs}\end{document}"""


def write_lecture(course, name, colour):
    path = course.write(f"{name}/{name}.tex", LECTURE)
    course.write(f"{name}/refs.bib", f"@book{{k, author = {{A B}}, title = {{{colour}}}}}")
    Image.new("RGB", (9, 9), colour).save(path.with_name("plot.png"))


def test_existing_chapter_stops_the_import_before_any_write(course):
    course.import_latex("Text.")
    write_lecture(course, "one", "red")
    files = read_directory(course.directory)
    with pytest.raises(InputError, match=r"notes.md already exists"):
        course.import_files("one/one.tex", "notes.tex")
    assert read_directory(course.directory) == files


def test_second_import_with_same_names_keeps_both(course):
    write_lecture(course, "one", "red")
    write_lecture(course, "two", "blue")
    course.import_files("one/one.tex")
    settings, bibliography = course.read("report.toml"), course.read("references.bib")
    chapter = course.import_files("two/two.tex")
    assert r"\eqref{e-2} [@k-2] ![plot](../images/plot-" in chapter
    assert course.read("report.toml") == settings
    assert course.read("references.bib").startswith(bibliography)
    text = course.build(overrides=['handout.chapters=["one", "two"]'])
    assert "(2.1) (B" in text and "red" in text and "blue" in text


def test_file_that_another_includes_is_imported_once(course):
    course.write("part.tex", "Text.")
    course.write("main.tex", r"\begin{document}\input{part}\end{document}")
    course.import_files("main.tex", "part.tex")
    assert [path.name for path in (course.directory / "report/en").iterdir()] == ["main.md"]


def test_command_lists_problems_and_succeeds(course, capsys):
    path = course.write("a.tex", "Text \\odd")
    assert main(["import", str(path), "--project", str(course.directory), "--lang", "zh"]) == 0
    output = capsys.readouterr()
    assert "zh/a.md:3: \\odd is not converted" in output.err and "wrote" in output.out


def test_missing_pandoc_reports_install_hint(course, capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "pypandoc", None)
    path = course.write("a.tex", "Text")
    assert main(["import", str(path), "--project", str(course.directory)]) == 2
    assert "pip install pypandoc-binary" in capsys.readouterr().err
    assert not course.directory.exists()


@pytest.mark.parametrize(
    ("name", "message"),
    [("a.pdf", "import reads .tex"), ("b.tex", "no such file"), ("a.tex", "no text")],
)
def test_unusable_file_is_rejected(course, name, message):
    course.write("a.tex", "% Only a comment")
    with pytest.raises(InputError, match=message):
        course.import_files(name)


@pytest.mark.parametrize("suffix", [".tex", ".docx", ".rst"])
def test_missing_chapter_beside_importable_file_names_the_command(project, suffix):
    project.write_settings(chapters='["x"]')
    project.write(f"report/en/x{suffix}", "Text")
    with pytest.raises(InputError, match=f"vcreport import report/en/x{suffix} --lang en"):
        project.build()
