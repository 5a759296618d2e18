"""Test `vcreport.run_demo`."""

import io
import json
import sys
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure

import vcreport

DEMO = """
import vcreport as vc
from matplotlib.figure import Figure

class Settings(vc.Settings):
    sizes: list[int] = [1]
    rate: vc.Number = 1

def run(settings, context):
    values = {"sizes": settings.sizes, "rate": settings.rate, "draw": context.stream().random()}
    return vc.Outcome(values, [vc.observation("mine.long", len(settings.sizes) > 1)])

def draw(values, labels):
    figure = Figure()
    axes = figure.subplots()
    axes.plot(values["sizes"])
    axes.set_title(labels["title"] + "VERSION")
    axes.yaxis.set_major_formatter(lambda value, position: f"{value:g}")
    return figure
"""


@pytest.fixture
def demo_project(project):
    project.write("report/demos/mine.py", DEMO)
    project.write("report/labels/mine.toml", '[zh]\ntitle = "大小"\n[en]\ntitle = "Sizes"')
    return project


def test_builtin_demo_gives_values_of_build_with_same_settings(project):
    result = vcreport.run_demo("hoeffding", gamma=0.2, rates=[0.5], sample_sizes=range(10, 30, 10))
    project.write_chapter("{{ demos.hoeffding.tails | length }}")
    project.build(
        overrides=["hoeffding.gamma=0.2", "hoeffding.rates=[0.5]", "hoeffding.sample_sizes=[10,20]"]
    )
    stored = json.loads(project.read("results.json"))
    assert result.values == stored["demos"]["hoeffding"]
    assert result.claims.keys() == stored["claims"].keys()
    figure = result.draw_figure("hoeffding", "zh")
    assert isinstance(figure, Figure) and figure._repr_png_().startswith(b"\x89PNG")
    figure.savefig(io.BytesIO())


def test_user_demo_takes_python_values_and_seed(demo_project):
    directory = demo_project.directory
    result = vcreport.run_demo("mine", directory, sizes=np.arange(3), rate=Fraction(2, 3))
    assert (result.values["sizes"], result.values["rate"]) == ([0, 1, 2], "2/3")
    assert result.claims["mine.long"]["holds"]
    assert vcreport.run_demo("mine", directory).values["draw"] == result.values["draw"]
    assert vcreport.run_demo("mine", directory, seed=1).values["draw"] != result.values["draw"]


def test_figure_follows_edit_and_leaves_interpreter_unchanged(demo_project):
    state = Path.cwd(), list(sys.path)
    for version in ("1", "2"):
        demo_project.write("report/demos/mine.py", DEMO.replace("VERSION", version))
        figure = vcreport.run_demo("mine", demo_project.directory).draw_figure("mine", "zh")
        assert figure.axes[0].get_title("left") + figure.axes[0].get_title() == f"大小{version}"
    assert (Path.cwd(), sys.path) == state and "report_demos" not in sys.modules


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        (lambda: vcreport.run_demo("hoefding"), "did you mean hoeffding"),
        (lambda: vcreport.run_demo("hoeffding", gama=0.1), "^hoeffding.gama is not a setting"),
        (lambda: vcreport.run_demo("hoeffding", gamma=2), "^hoeffding.gamma: found 2"),
        (lambda: vcreport.run_demo("sauer").draw_figure("growth"), "has no figure 'growth'"),
        (lambda: vcreport.run_demo("sauer").draw_figure("sauer", "fr"), "choose from zh, en"),
    ],
)
def test_invalid_argument_is_rejected(call, expected):
    with pytest.raises(vcreport.InputError, match=expected):
        call()


def test_chapter_cell_can_run_demo_and_show_its_figure(project):
    code = 'import vcreport\nresult = vcreport.run_demo("sauer")\nresult.draw_figure()'
    project.write_chapter(f"```{{python}}\n{code}\n```\n\nRan `{{python}} result.name`.")
    project.build()
    assert "Ran sauer." in project.read("handout.en.md")
    assert len(list(project.output.glob("figures/*.svg"))) == 1
