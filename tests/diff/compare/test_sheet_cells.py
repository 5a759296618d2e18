"""Test the comparison of a sheet whose answers come from its own cells."""

import shutil

import pytest

import vcreport

SETTINGS = """secret = "0123456789abcdef0123456789abcdef"
[handout]
languages = ["en"]
chapters = ["mine"]
[documents.hw]
kind = "sheet"
chapters = ["hw"]
"""
SHEET = """# Homework

```{python}
#| echo: false
answer = 550
```

::: exercise
Compute it.

::: solution
```{python}
print("total", 50 * 11)
```
It is {{ cells.answer }} exactly.
:::
:::
"""


@pytest.fixture
def sheet_course(create_course):
    files = {"report.toml": SETTINGS, "en/mine.md": "# Mine\n\nText.\n", "en/hw.qmd": SHEET}
    course = create_course({f"report/{name}": text for name, text in files.items()})
    course.build_output(output="output")
    return course


def test_unchanged_text_equal_to_old_answer_is_no_edit(sheet_course):
    old_keys, new_keys = sheet_course.directory / "old-keys", sheet_course.directory / "new-keys"
    sheet_course.build_output(keys=new_keys)
    shutil.copytree(new_keys, old_keys)
    sheet_course.replace_text("report/en/hw.qmd", "answer = 550", "answer = 551")
    sheet_course.build_output(keys=new_keys)
    answers = vcreport.diff(old_keys, new_keys).answers
    assert [(change.removed, change.added) for change in answers] == [("550", "551")]


def test_solution_edit_in_qmd_sheet_is_reported(sheet_course):
    sheet_course.commit_all()
    sheet_course.replace_text("report/en/hw.qmd", "exactly", "roughly")
    answers = vcreport.diff("HEAD", project=sheet_course.directory).answers
    assert [(change.removed, change.added) for change in answers] == [("exactly", "roughly")]
