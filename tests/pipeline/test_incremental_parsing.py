"""Test that a chapter is reparsed only when its source, or a value that it read, changes."""

import pytest

from vcreport.pipeline import chapter_parser


@pytest.fixture
def incremental_build(project, monkeypatch, tmp_path):
    """Return a function that builds the project and returns the names of the parsed chapters."""
    parsed_names = []
    original_parse = chapter_parser.parse_chapter

    def record_parse(source, *args):
        parsed_names.append(source.name)
        return original_parse(source, *args)

    monkeypatch.setattr(chapter_parser, "parse_chapter", record_parse)
    project.write_settings(chapters='["mine", "other"]')
    project.write("report/en/other.md", f"# Other\n\n{{{{ config.handout.author }}}} `{tmp_path}`")

    def build_project(*overrides):
        parsed_names.clear()
        project.build(overrides=overrides)
        return parsed_names

    return build_project


@pytest.mark.parametrize(
    ("body", "override", "expected_text"),
    [
        ("{{ config.hoeffding.gamma }}", "hoeffding.gamma=0.25", "0.25"),
        ("{{ demos.hoeffding.tails | length }}", "hoeffding.rates=[0.5]", "7"),
        ("{{ 'phi=0.3, m=10' in demos.hoeffding.tails }}", "hoeffding.rates=[0.3]", "true"),
        ("{{ config.hoeffding.rates + [1] }}", "hoeffding.rates=[0.3]", "[0.3, 1]"),
        ("{{ config.bounds | tojson | length }}", "bounds.delta=0.055", "32"),
        ("{{ config.handout.point_sets is defined }}", 'handout.point_sets=["square"]', "true"),
        ("{% claim 'hoeffding.vacuous' %}A{% else %}B{% endclaim %}", "hoeffding.gamma=0.3", "B"),
    ],
)
def test_changed_value_reparses_only_dependent_chapter(
    project, incremental_build, body, override, expected_text
):
    project.write_chapter(f"`{project.directory}`\n\n{body}")
    # The first parse stops at a demo that has not run yet, and is repeated.
    assert set(incremental_build()) == {"mine", "other"}
    assert incremental_build('handout.author="A"') == ["other"]
    assert incremental_build(override) == ["mine"]
    assert f"\n\n{expected_text}\n\n<!-- chapter: other" in project.read("handout.en.md")


def test_renumbered_target_updates_reference_in_cached_chapter(project, incremental_build):
    project.write("report/en/other.md", "# Other\n\nSee [](#last).")
    project.write_chapter("::: lemma {#last}\nB\n:::")
    incremental_build()
    project.write_chapter(f"::: lemma\n`{project.directory}`\n:::\n::: lemma {{#last}}\nB\n:::")
    assert incremental_build() == ["mine"]
    assert project.read("handout.en.md").endswith("See Lemma 1.2.\n")
