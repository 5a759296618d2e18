"""Test listings, which show a project's file or a part of it."""

import pytest

CODE = """import functools


@functools.cache
def square(x):
    ### BEGIN SOLUTION
    return x * x  # PRIVATE
    ### END SOLUTION


class Model:
    def fit(self):
        return "{{ a }} <b> $"
"""
METHOD = 'def fit(self):\n    return "{{ a }} <b> $"\n'


def build_markdown(project, fence, **options):
    project.write_chapter(fence)
    assert project.build(formats="md", force=True, **options).diagnostics == []
    return project.read("handout.en.md")


@pytest.fixture(autouse=True)
def source_file(project):
    project.write("report/code/a.py", CODE)


@pytest.mark.parametrize(
    ("fence", "expected"),
    [
        ('```{.python include="../code/a.py"}\n```', CODE),
        (
            '```{.python include="../code/a.py" symbol="square"}\n```',
            CODE.split("\n\n\n")[1] + "\n",
        ),
        ("```python {include=../code/a.py symbol=Model.fit}\n```", METHOD),
        ("```{include=../code/a.py start-line=12}\n```", METHOD),
        ("```{literalinclude} ../code/a.py\n:pyobject: Model.fit\n:linenos:\n```", METHOD),
        (":::{literalinclude} ../code/a.py\n:start-after: class\n:::", METHOD),
        ("```{literalinclude} ../code/a.py\n:lines: 1,11\n```", "import functools\nclass Model:\n"),
    ],
)
def test_listing_shows_selected_lines(project, fence, expected):
    assert f"```python\n{expected}```" in build_markdown(project, fence)


def test_listing_follows_edit_of_file(project):
    fence = '```{.python include="../code/a.py"}\n```'
    build_markdown(project, fence)
    project.write("report/code/a.py", "edited = 1")
    assert "```python\nedited = 1\n```" in build_markdown(project, fence)


@pytest.mark.parametrize("options", ["", "symbol=square", "lines=7", ".solution lines=1"])
def test_student_build_omits_solution_lines(project, options):
    fence = f'```{{.python include="../code/a.py" {options}}}\n```'
    markdown = build_markdown(project, fence, solutions=False)
    assert ("import" in markdown) == (not options)
    assert not any(b"PRIVATE" in path.read_bytes() for path in project.output.rglob("*.*"))


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("include=../report.toml", "has the secret"),
        ("include=../code/link.txt", "equals report/report.toml"),
        ("include=../code/old.txt", "contains the project's secret"),
        ("include=../data/class.csv", "roster"),
        ("include=hw.md", "chapter's source"),
        ("include=../../.gitignore", "must be under report/"),
        ("include=../code/b.py", "did you mean report/code/a.py?"),
        ("include=../code/a.py symbol=sqare", "did you mean square?"),
        ("include=../code/a.py lines=5-99", "within 1-13"),
        ("include=../code/a.py lines=x", "invalid lines"),
        ("include=../code/a.py snippet=x", "no option snippet"),
    ],
)
def test_private_or_invalid_listing_is_rejected(project, monkeypatch, options, expected):
    monkeypatch.setenv("VCREPORT_SECRET", "0123456789abcdef0123456789abcdef")
    project.write_settings('[documents.hw]\nkind="sheet"\nchapters=["hw"]\nvariants="class.csv"')
    project.write("report/en/hw.md", "# Homework\n")
    project.write("report/data/class.csv", "Name\nAnn Abel\n")
    project.write("report/code/old.txt", "0123456789abcdef0123456789abcdef")
    (project.directory / "report/code/link.txt").symlink_to("../report.toml")
    project.write_chapter(f"```{{{options}}}\n```")
    (error,) = project.get_build_error(formats="md").splitlines()
    assert error.startswith("report/en/mine.md:3: ")
    assert expected in error
