"""Test that a user's demo has the same capabilities as a built-in demo."""

import json
import re

from support import ROOT, read_directory, run_demo

from vcreport.executor import isolated_process


def test_documented_demo_examples_build(project):
    manual = (ROOT / "docs/demos.md").read_text(encoding="utf-8")
    files = dict(re.findall(r"`(report/[\w/.]+)`:\n\n```\w+\n(.*?)```", manual, re.DOTALL))
    for name, text in files.items():
        project.write(name, text)
    assert len(files) == 5
    assert files["report/demos/birthdays.py"].count("\n") < 40
    project.build(languages="zh,en")
    assert "Among 23 people" in project.read("handout.en.md")
    assert "| 23 | 0.507 |" in project.read("handout.en.md")
    assert "有人同日生的概率" in project.read("figures/birthdays.zh.svg")
    assert project.read("tables/birthdays-rooms.csv").startswith("n,simulated,simulated_low,")
    project.build(overrides="birthdays.days=9000")
    assert "In none of these rooms" in project.read("handout.en.md")


def test_copy_of_builtin_demo_produces_identical_files(project, command):
    project.write_chapter("![a](figure:uniform) {{ demos.exercises | length }}")
    project.build()
    original_files = read_directory(project.output)
    command("init", project.directory, "--demo", "uniform,exercises")
    # The manifest records where the code of each demo is.
    assert project.build().written == ["manifest.json"]
    files = read_directory(project.output)
    assert [name for name in files if files[name] != original_files[name]] == ["manifest.json"]


def test_user_demo_overrides_builtin_demo_and_its_settings(project, write_demo, build_results):
    extra_source = "class Settings(vc.Settings):\n    delta: float = 0.25"
    write_demo('return vc.Outcome({"delta": settings.delta})', "hoeffding", extra_source)
    project.write_settings("[hoeffding]\ngamma = 0.1")
    results = build_results()
    assert results["demos"]["hoeffding"] == results["config"]["hoeffding"] == {"delta": 0.25}
    assert not [claim_id for claim_id in results["claims"] if claim_id.startswith("hoeffding.")]
    project.write_settings("[hoeffding]\ngamma = 0.2")
    assert "hoeffding.gamma is not a setting" in project.get_build_error()


def test_overriding_builtin_demo_leaves_dependent_demos_unchanged(
    project, write_demo, build_results
):
    extra_source = "class Settings(vc.Settings):\n    mine: int | None = None"
    project.write_chapter("{{ demos.symmetrization | length }}")
    # Other built-in demos read the settings of these demos.
    for name in ("uniform", "point_sets", "overfitting"):
        write_demo("return vc.Outcome({})", name, extra_source)
    results = build_results()
    assert (results["demos"]["uniform"], results["config"]["uniform"]) == ({}, {"mine": None})
    assert results["demos"]["symmetrization"] == run_demo("symmetrization")["values"]


def test_spawned_and_forked_processes_produce_identical_files(project, write_demo, monkeypatch):
    write_demo('return vc.Outcome({"x": np.random.rand(), "y": context.config.bounds.delta})')
    project.build()
    monkeypatch.setattr(isolated_process, "_fork_child", isolated_process._spawn_child)
    assert project.build(cache=False).written == []
    assert json.loads(project.read("results.json"))["demos"]["mine"]["y"] == 0.05


def test_demo_with_pyplot_draws_several_reproducible_figures(project, write_demo):
    extra_source = """
        import matplotlib.pyplot as plt
        plt.rcParams["font.family"] = "SimHei"
        plt.rcParams["svg.hashsalt"] = None
        def draw(values, labels):
            plt.scatter(values["x"], np.random.rand(2))
            plt.title(labels["title"])
            plt.show()
        def draw_more(values, labels):
            return plt.subplots()[1]
    """
    write_demo('return vc.Outcome({"x": [1, 2]})', extra_source=extra_source)
    project.write_chapter("![a](figure:mine)\n\n![b](figure:mine-more)")
    assert re.match(
        r"report/demos/mine.py:11: .*'title'.*labels/mine.toml", project.get_build_error()
    )
    project.write("report/labels/mine.toml", '[zh]\ntitle = "甲"\n[en]\ntitle = "Mine"')
    assert "figures/mine-more.en.svg" in project.build(languages="zh,en").files
    assert ">甲<" in project.read("figures/mine.zh.svg")
    assert "SimHei" not in project.read("figures/mine.zh.svg")
    assert project.build(languages="zh,en", cache=False).written == []
