"""Test that a build contains the built-in subject only as far as it reads it."""

import json
import re

from support import create_context, read_directory

from vcreport.demos import DEMOS_BY_CHAPTER
from vcreport.pipeline.chapters import parse_chapters
from vcreport.pipeline.required_demos import require_demos_read


def test_project_on_other_subject_runs_no_demo_and_names_none(project, command):
    command("init", project.directory / "copy")
    settings = (project.directory / "copy/report/report.toml").read_text(encoding="utf-8")
    settings = re.sub(r"(?s)\nchapters = \[.*?\]", '\nchapters = ["mine"]', settings)
    project.write("report/report.toml", settings)
    project.write("report/en/mine.md", "# Mitosis\n\nCells divide.\n")
    stages = []
    project.build(progress=stages.append, cache=False)
    assert "Running the demos" not in stages
    results = json.loads(project.read("results.json"))
    assert (results["demos"], list(results["config"])) == ({}, ["seed", "handout"])
    assert "<title>Mitosis</title>" in project.read("handout.en.html")
    for name, content in read_directory(project.output).items():
        text = re.sub(r"(?s)<style.*?</style>", "", content.decode())
        assert not re.search(r"VC|Sauer|[Hh]oeffding|shatter", name + text)


def test_builtin_demo_runs_when_value_claim_or_figure_reads_it(project):
    claim_id = create_context().results.metadata["sauer"].claim_ids[0]
    project.write_chapter(
        '{{ demos["round" ~ "map"] is defined }} {{ demos.hoeffding.tails | length }}\n\n'
        f'{{% claim "{claim_id}" %}}Yes.{{% endclaim %}}\n\n![Map](figure:roadmap)'
    )
    project.build()
    assert set(json.loads(project.read("results.json"))["demos"]) == {
        "hoeffding",
        "sauer",
        "roadmap",
    }


def test_declared_demos_are_those_that_builtin_chapters_read():
    context = create_context()
    names = context.project.config["handout"]["chapters"]
    for name, *versions in zip(
        names, *parse_chapters(context, names, ["zh", "en"]).values(), strict=True
    ):
        assert require_demos_read(context, versions) == set(DEMOS_BY_CHAPTER.get(name, ()))
