"""Test the properties that `hoeffding`, `uniform`, `symmetrization` and `swaps` share."""

import json
from fractions import Fraction
from importlib import import_module
from io import BytesIO

import numpy as np
import pytest
from support import get_labels, load_settings, run_demo

from vcreport.errors import BuildError
from vcreport.plotting.style import use_figure_style
from vcreport.results.exact import stored
from vcreport.results.model import StoredEstimate

ONE_PAIR = "swaps={first=[1], second=[1], first_labels='1', second_labels='1'}"
EDGE_CASES = [
    ("hoeffding", "hoeffding={sample_sizes=[1], rates=[0.5]}"),
    ("hoeffding", "hoeffding.rates=[1, 0]"),
    ("hoeffding", "hoeffding.gamma=0.6"),
    ("hoeffding", "hoeffding.sample_sizes=[40000, 7]"),
    ("hoeffding", "hoeffding={gamma=1e-90, rates=[1e-90, '2/3'], delta=0.9, tolerances=[1e-90]}"),
    ("uniform", "uniform={noise=0, threshold=0, grid_size=2, grid_sizes=[2]}"),
    ("uniform", "uniform={noise=0.49, threshold=0.349, sample_sizes=[9]}"),
    ("uniform", "uniform={noise=0.5, threshold=1, sample_size=1, trials=1, delta=1e-60}"),
    ("uniform", "uniform={trials=20, delta=0.9}"),
    ("symmetrization", "uniform={trials=20, delta=0.9, noise=0}"),
    ("symmetrization", "uniform={trials=1, delta=1e-60}"),
    ("symmetrization", "symmetrization.sample_size=1"),
    ("swaps", ONE_PAIR),
    ("swaps", "swaps.rho=[1, 0.3, 0]"),
]


def remove_estimates(value):
    if isinstance(value, StoredEstimate):
        return None
    if isinstance(value, dict):
        return {key: remove_estimates(item) for key, item in value.items()}
    return value


def iter_estimates(value):
    if isinstance(value, StoredEstimate):
        yield value
    elif isinstance(value, dict):
        for item in value.values():
            yield from iter_estimates(item)


@pytest.mark.parametrize(("name", "override"), EDGE_CASES)
def test_edge_case_settings_give_ordered_intervals_and_valid_figure(name, override):
    result = run_demo(name, override)
    assert result["claims"].keys() == run_demo(name)["claims"].keys()
    for value in iter_estimates(result["values"]):
        limits = [value[key] for key in ("wide_low", "low", "estimate", "high", "wide_high")]
        assert limits == sorted(limits)
    with use_figure_style():
        module = import_module(f"vcreport.demos.{name}")
        figure = module.draw(result["values"], get_labels()["zh"][name])
        figure.savefig(BytesIO(), format="svg")
    for axes in figure.axes:
        points = np.vstack(
            [line.get_xydata() for line in axes.lines if line.get_marker() != "None"]
        )
        assert np.isfinite(points).all()
        assert any(axes.viewLim.contains(*point) for point in points)


@pytest.mark.parametrize("name", ["uniform", "symmetrization"])
def test_only_estimates_depend_on_seed(name):
    first, second = (
        run_demo(name, f"seed={seed}", "uniform.trials=200")["values"] for seed in (1, 2)
    )
    assert first != second
    assert remove_estimates(first) == remove_estimates(second)


@pytest.mark.parametrize(
    "key",
    [
        "hoeffding.rates",
        "hoeffding.sample_sizes",
        "hoeffding.tolerances",
        "uniform.grid_sizes",
        "uniform.sample_sizes",
        "swaps.rho",
    ],
)
def test_results_are_independent_of_list_order(key):
    name, field = key.split(".")
    defaults = getattr(getattr(load_settings(), name), field)
    reversed_values = [stored(Fraction(value)) for value in reversed(defaults)]
    assert json.dumps(run_demo(name, f"{key}={reversed_values}")) == json.dumps(run_demo(name))


@pytest.mark.parametrize(
    ("name", "function"), [("hoeffding", "hoeffding_bound"), ("swaps", "swap_bound")]
)
def test_incorrect_bound_raises_build_error(name, function, monkeypatch):
    module = import_module(f"vcreport.demos.{name}")
    original = getattr(module, function)
    monkeypatch.setattr(module, function, lambda *arguments: original(*arguments) / 50)
    with pytest.raises(BuildError, match=f"{name}.bounds_hold"):
        run_demo(name)
