"""Test the warning about text that cites a heading by a number that the build replaced."""

import pytest


@pytest.mark.parametrize(
    ("headings", "text", "expected"),
    [
        ("# 第1章 打散", "见第1章。", ["typed as 1 in report/en/mine.md is printed as 2"]),
        ("# 第十二章 打散", "见第 12 章。", ["typed as 12 in report/en/mine.md is printed as 2"]),
        ("# A\n## 1.1 B", "Section 1.1.", ["typed as 1.1 in report/en/mine.md is printed as 2.1"]),
        ("# Chapter 2: A", "See Chapter 2.", []),
        ("# Chapter 1: A", "See Chapter 12, Section 1 and `Chapter 1`.", []),
    ],
)
def test_mention_of_replaced_number_reports_both_numbers(project, headings, text, expected):
    project.write_settings(chapters='["first", "mine"]')
    project.write("report/en/first.md", f"# Preface\n\n{text}\n")
    project.write("report/en/mine.md", f"{headings}\n")
    warnings = project.build(formats="md").diagnostics
    assert [warning.message.partition("heading ")[2] for warning in warnings] == expected
    assert all(warning[1:3] == ("report/en/first.md", 3) for warning in warnings)
