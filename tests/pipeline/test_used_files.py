"""Test that a build warns of each project file that it did not use, and of no other."""

import io

import pytest
from PIL import Image
from support import read_pdf_pages

CHAPTER = """
{{ labels.words.hello }} to [@mine], with $\\RR$ and [notes](../files/notes.pdf).

![A figure](figure:coins)

::: solution
![An answer](../answer.png)
:::
"""
DEMO = """
import vcreport as vc
from matplotlib.figure import Figure
from ._helper import ONE

def run(settings, context):
    return vc.Outcome({"text": context.path("scores.txt").read_text() * ONE}, [])

def draw(values, labels):
    figure = Figure(figsize=(1, 1))
    figure.suptitle(labels["title"])
    return figure
"""


def create_png():
    buffer = io.BytesIO()
    Image.new("RGB", (90, 30), "teal").save(buffer, "PNG")
    return buffer.getvalue()


@pytest.fixture
def course(project):
    """Return a project that uses a file of every kind."""
    project.write_settings('logo = "logo.png"')
    project.write_chapter(CHAPTER)
    project.write_chapter(CHAPTER, "zh")
    files = {
        **dict.fromkeys(
            ("report/logo.png", "report/answer.png", "templates/rule.png"), create_png()
        ),
        "report/files/notes.pdf": "%PDF",
        "report/macros.tex": "\\newcommand\\RR{\\mathbb{R}}",
        "report/references.bib": "@book{mine, title={Mine}}",
        "report/demos/coins.py": DEMO,
        "report/demos/_helper.py": "ONE = 1",
        "report/data/scores.txt": "1",
        "report/labels/coins.toml": '[en]\ntitle = "Coins"',
        "report/labels/words.toml": '[en]\nhello = "Hello"',
        "report/labels/site.toml": '[en]\nhome = "Home"',
        "templates/custom.css": "hr { background: url(rule.png) }",
        "templates/index.html": '{% include "templates/banner.html" %}',
        "templates/banner.html": '{{ all_labels.en.site.home }}{{ stylesheet("banner.css") }}',
        "templates/banner.css": "",
    }
    for name, content in files.items():
        project.write(name, content)
    return project


@pytest.mark.parametrize("solutions", [True, False])
def test_used_files_give_no_warning(course, solutions):
    assert course.build(solutions=solutions).notices == []


def test_unused_files_give_warnings_also_in_cached_build(course):
    unused_paths = [
        *("report/data/old.csv", "report/demos/_old.py", "report/en/notation.MD"),
        *("report/labels/pages.toml", "report/old.png", "templates/Custom.CSS"),
    ]
    for path in unused_paths:
        course.write(path, "")
    stages = []
    first_result = course.build()
    cached_result = course.build(progress=stages.append)
    assert [warning.split()[0] for warning in first_result.notices] == unused_paths
    assert cached_result.notices == first_result.notices and stages == []


def test_logo_header_and_footer_appear_in_html_and_pdf(project):
    project.write_settings(
        'logo = "logo.png"\nheader = "<Spring>"\nfooter = {en = "Ours ✔", zh = "自用"}'
    )
    project.write("report/logo.png", create_png())
    project.write_chapter("First.\n\n\\newpage\n\nSecond.")
    project.build(formats="html,pdf")
    for page in map(project.read, ("handout.en.html", "index.html")):
        assert '<img class="logo" src="data:image/png' in page
        assert "&lt;Spring&gt;" in page and "Ours ✔" in page and "自用" not in page
    last_page = read_pdf_pages(project.output / "handout.en.pdf")[-1]
    assert "<Spring>" in last_page and "Ours ✔" in last_page
    assert b"/Image" in (project.output / "handout.en.pdf").read_bytes()


def test_missing_logo_reports_its_setting(project):
    project.write_settings('logo = "logo.png"')
    assert project.get_build_error().startswith(
        "report/report.toml: handout.logo: there is no image"
    )


@pytest.mark.parametrize("name", ["en/mine.MD", "en/mine.md.txt", "mine.qmd", "mine.md"])
def test_misnamed_chapter_file_gives_rename_hint(project, name):
    (project.directory / "report/en/mine.md").rename(project.directory / "report" / name)
    assert project.get_build_error().endswith(f"report/en/mine.md; rename report/{name} to that")


def test_data_file_that_cell_opens_by_relative_path_is_used(project):
    project.write("report/data/count.txt", "5")
    code = 'import pathlib\npathlib.Path("../data/count.txt").read_text()'
    project.write_chapter(f"```{{python}}\n{code}\n```")
    assert project.build(formats="md").notices == []
