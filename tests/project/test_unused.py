"""Test that every unused project file produces a warning."""

import pytest

from vcreport.project.sources import read_sources
from vcreport.project.unused import check_unused_files


def collect_warnings(project, *names):
    """Create the files `names`, and return the unused-file warnings as text."""
    for name in names:
        project.write(name, "x")
    return list(
        map(str, check_unused_files(read_sources(project.directory), {"report/en/mine.md"}))
    )


@pytest.mark.parametrize(
    ("name", "expected_hint"),
    [
        ("report/en/notation.MD", "did you mean report/en/notation.md?"),
        ("report/zh/notation.md.txt", "did you mean report/zh/notation.md?"),
        ("report/notation.md", "report/en/notation.md or report/zh/notation.md?"),
        ("report/mine.markdown", "did you mean report/en/mine.md?"),
        ("templates/Custom.CSS", "did you mean templates/custom.css?"),
        ("report/labels/pages.toml", "did you mean report/labels/page.toml?"),
        ("report/en/extra.md", "handout.chapters"),
        ("report/en/notation.md", "handout.chapters"),
        ("report/zh/mine.md", "handout.languages"),
        ("report/style.css", "templates/custom.css"),
        ("report/zotero.bib", "report/references.bib"),
        ("report/references.bib", "no chapter cites it"),
        ("report/preamble.tex", "report/macros.tex"),
        ("report/images/a.png", "no chapter"),
    ],
)
def test_unused_file_warning_includes_hint(project, name, expected_hint):
    (warning,) = collect_warnings(project, name)
    assert warning.startswith(f"{name} is not") and expected_hint in warning


def test_files_with_same_hint_share_one_warning(project):
    (warning,) = collect_warnings(project, *(f"report/images/{n}.png" for n in range(9)))
    assert warning.startswith("report/images/0.png, 1.png, 2.png, 3.png, 4.png, 5.png and 3 more")


def test_copy_or_override_of_builtin_file_gives_no_warning(project):
    builtin_content = read_sources(project.directory).read_bytes("report/en/sauer.md")
    project.write("report/en/sauer.md", builtin_content.replace(b"\n", b"\r\n"))
    assert collect_warnings(project, "templates/print.css") == []
