"""Test that stripping a solution removes everything nested in it."""

from page_text import extract_text, read_main_html
from support import read_directory


def test_user_solution_is_stripped_with_nested_content(project):
    project.write_chapter(
        "::: solution\n::: remark {#r}\nSECRET\n:::\n![SECRET](figure:growth)\n\n"
        '{% claim "hoeffding.vacuous" %}SECRET{% endclaim %}\n:::\n\nAfter [](#r).'
    )
    project.build()
    assert "SECRET" in project.read("results.json")
    assert "figures/growth.en.svg" in project.build(solutions=False).removed
    assert not any(b"SECRET" in content for content in read_directory(project.output).values())
    assert extract_text(read_main_html(project)).strip().endswith("After an omitted remark.")
