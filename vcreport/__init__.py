"""A reproducible Chinese and English handout on VC theory. This file lists the public names."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from vcreport.cache.code_version import install_content_checking_loader

install_content_checking_loader()

# ruff: noqa: E402
from vcreport.build import build, publish
from vcreport.diff import diff
from vcreport.errors import BuildError, InputError, VcreportError
from vcreport.version import __version__

if TYPE_CHECKING:
    from vcreport.pipeline.single_demo import run_demo
    from vcreport.project.fields import Number, Settings
    from vcreport.results.model import (
        Claim,
        Estimate,
        Outcome,
        Table,
        observation,
        rounded,
        theorem,
    )
    from vcreport.runtime.context import Context, figure
    from vcreport.theory.bounds import sample_size
    from vcreport.theory.classes import certificate, labelings
    from vcreport.theory.estimates import mean, quantile, share
    from vcreport.theory.interval_fits import fit_intervals
    from vcreport.theory.rademacher import rademacher
    from vcreport.theory.swaps import swap_probability
    from vcreport.theory.tails import binomial_tail
    from vcreport.theory.thresholds import simulate_thresholds

# Loaded on first use, since some of them need numpy or pydantic.
_LAZY_NAMES = {
    "pipeline.single_demo": ("run_demo",),
    "runtime.context": ("Context", "figure"),
    "project.fields": ("Number", "Settings"),
    "results.model": ("Claim", "Estimate", "Outcome", "Table", "observation", "rounded", "theorem"),
    "theory.bounds": ("sample_size",),
    "theory.classes": ("certificate", "labelings"),
    "theory.estimates": ("mean", "quantile", "share"),
    "theory.interval_fits": ("fit_intervals",),
    "theory.rademacher": ("rademacher",),
    "theory.swaps": ("swap_probability",),
    "theory.tails": ("binomial_tail",),
    "theory.thresholds": ("simulate_thresholds",),
}

__all__ = [
    "BuildError",
    "Claim",
    "Context",
    "Estimate",
    "InputError",
    "Number",
    "Outcome",
    "Settings",
    "Table",
    "VcreportError",
    "__version__",
    "binomial_tail",
    "build",
    "certificate",
    "diff",
    "figure",
    "fit_intervals",
    "labelings",
    "mean",
    "observation",
    "publish",
    "quantile",
    "rademacher",
    "rounded",
    "run_demo",
    "sample_size",
    "share",
    "simulate_thresholds",
    "swap_probability",
    "theorem",
]

# Hidden from type checkers, so that they report a misspelt name.
if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        for module, names in _LAZY_NAMES.items():
            if name in names:
                return getattr(import_module(f"vcreport.{module}"), name)
        raise AttributeError(f"module 'vcreport' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
