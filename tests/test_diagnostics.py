"""Test the format of diagnostics, their collector, and the warnings that a build returns."""

import pytest

from vcreport.diagnostics import Diagnostic, DiagnosticCollector


@pytest.mark.parametrize(
    ("diagnostic", "expected_text"),
    [
        (Diagnostic("unused"), "unused"),
        (Diagnostic("unused", hint="delete it"), "unused; delete it"),
        (Diagnostic("unused", "a.md"), "a.md: unused"),
        (Diagnostic("unused", "a.md", 3), "a.md:3: unused"),
        (Diagnostic("unused", "a.md", 3, "delete it"), "a.md:3: unused; delete it"),
    ],
)
def test_text_joins_location_message_and_hint(diagnostic, expected_text):
    assert str(diagnostic) == expected_text


def test_add_warning_stores_all_fields():
    collector = DiagnosticCollector()
    assert list(collector) == []
    collector.add_warning("unused", "a.md", 3, hint="delete it")
    assert list(collector) == [Diagnostic("unused", "a.md", 3, "delete it", "warning")]


def test_collector_drops_duplicates_and_keeps_first_report_order():
    collector = DiagnosticCollector()
    collector.add_warning("b")
    collector.add_all([Diagnostic("a"), Diagnostic("b"), Diagnostic("c"), Diagnostic("a")])
    collector.add_warning("a")
    assert list(map(str, collector)) == ["b", "a", "c"]


def test_same_message_at_another_location_is_not_a_duplicate():
    collector = DiagnosticCollector()
    for file, line in [("a.md", 1), ("a.md", 2), ("b.md", 1)]:
        collector.add_warning("unused", file, line)
    assert list(map(str, collector)) == ["a.md:1: unused", "a.md:2: unused", "b.md:1: unused"]


def test_build_warns_of_unused_files(project):
    assert project.build().notices == []
    project.write("report/en/Sauer.md", "# Sauer")
    project.write("templates/custum.css", "")
    chapter_warning, stylesheet_warning = project.build().notices
    assert "report/en/Sauer.md" in chapter_warning
    assert "custum.css" in stylesheet_warning
