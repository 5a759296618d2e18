"""Test `init`, `diff` and `check` on a user's demo."""

import json

import pytest

import vcreport


def test_init_creates_demo_that_passes_build_and_check(tmp_path, command):
    assert command("init", tmp_path, "--demo", "coins")[0] == 0
    assert '    "coins",\n]' in (tmp_path / "report/report.toml").read_text(encoding="utf-8")
    options = ("--set", 'handout.chapters=["coins"]', "--format", "md", "--jobs", 1)
    assert command("build", tmp_path, *options)[0] == 0
    assert "figures/coins.zh.svg" in (tmp_path / "output/handout.zh.md").read_text(encoding="utf-8")
    assert command("check", tmp_path)[0] == 0
    assert 'add "dice" to chapters' in command("init", tmp_path, "--demo", "dice")[1]


@pytest.mark.parametrize("name", ["my-demo", "_hidden", "handout", "erm", "page", "../up"])
def test_init_rejects_invalid_demo_name(tmp_path, command, name):
    status, _, error = command("init", tmp_path / "new", "--demo", name)
    assert (status, (tmp_path / "new").exists()) == (2, False)
    assert "--demo" in error


def test_diff_distinguishes_demo_noise_from_real_change(project, write_demo, tmp_path):
    extra_source = "class Settings(vc.Settings):\n    centre: float = 0"
    body = 'return vc.Outcome({"x": vc.mean(context.stream().normal(settings.centre, size=400))})'
    write_demo(body, extra_source=extra_source)
    project.build()

    def get_noise_flags(override):
        project.build(output=tmp_path / "new", overrides=override)
        changes = vcreport.diff(project.output, tmp_path / "new")
        return [value.noise for value in changes.simulated if value.demo == "mine"]

    assert (get_noise_flags("seed=1"), get_noise_flags("mine.centre=1")) == ([True], [False])


def test_diff_of_output_directories_runs_no_demo(project, write_demo, command, monkeypatch):
    project.build()
    write_demo("return vc.Outcome({})", extra_source="open('ran', 'w').close()")
    monkeypatch.chdir(project.directory)
    assert command("diff", "output", "output")[0] == 0
    assert not (project.directory / "ran").exists()


@pytest.mark.parametrize(
    ("value", "plot_data", "differing_item"),
    [
        ("np.random.default_rng().random()", "0", "x"),
        ("list(set(map(str, range(30))))", "0", "x"),
        ("0", "np.random.default_rng().random(9)", "figure:mine"),
    ],
)
def test_check_reports_nondeterministic_demo(
    project, write_demo, command, monkeypatch, value, plot_data, differing_item
):
    monkeypatch.delenv("PYTHONHASHSEED", raising=False)
    extra_source = (
        f"import matplotlib.pyplot as plt\ndef draw(values, labels):\n    plt.plot({plot_data})"
    )
    write_demo(f'return vc.Outcome({{"x": {value}}})', extra_source=extra_source)
    project.write_chapter("![a](figure:mine)")
    project.build()
    status, stdout, _ = command("check", project.directory)
    assert status == 1
    assert f"the demo mine is not reproducible: two runs differ in {differing_item}" in stdout


def test_check_passes_for_figure_of_estimates(project, write_demo, command):
    extra_source = """
        import matplotlib.pyplot as plt
        def draw(values, labels):
            plt.bar([0], [values["heads"].estimate])
    """
    write_demo('return vc.Outcome({"heads": vc.share(3, 10)})', extra_source=extra_source)
    project.write_chapter("![a](figure:mine)")
    project.build()
    assert command("check", project.directory)[0] == 0


def test_student_output_contains_only_visible_values_and_passes_check(project, write_demo, command):
    extra_source = """
        import matplotlib.pyplot as plt
        def draw(values, labels):
            plt.plot(values["curve"])
    """
    write_demo(
        'return vc.Outcome({"asked": 1, "answer": 2, "curve": [3, 4]})', extra_source=extra_source
    )
    project.write_chapter(
        "{{ demos.mine.asked }}\n\n![a](figure:mine)\n\n::: solution\n{{ demos.mine.answer }}\n:::"
    )
    project.build(solutions=False)
    assert json.loads(project.read("results.json"))["demos"]["mine"] == {"asked": 1}
    assert command("check", project.directory)[0] == 0


def test_check_calls_demo_verify_on_stored_values(project, write_demo, command):
    extra_source = 'def verify(values):\n    return [] if values["x"] == 7 else ["x is not seven"]'
    write_demo('return vc.Outcome({"x": 7})', extra_source=extra_source)
    project.build()
    project.write("output/results.json", project.read("results.json").replace('"x": 7', '"x": 8'))
    assert "x is not seven" in command("check", project.directory)[1]
