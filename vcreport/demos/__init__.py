"""The built-in demos: each module is an experiment's settings, run and figures.

They are discovered by being in this package, and have the same interface as a project's own
(docs/demos.md). This file declares what else the engine needs from them, so that the engine
contains nothing about VC theory. `diff` imports it, so it defers all slow imports.
"""

from collections.abc import Callable
from functools import cache
from types import ModuleType
from typing import TYPE_CHECKING, Annotated

from vcreport.errors import InputError

if TYPE_CHECKING:
    from vcreport.project.handout import GeneralSettings

# Values with these names are long lists of raw data, which `diff` summarizes in one line.
BULK_VALUE_NAMES = frozenset({"lab", "certificates", "splits"})
# The built-in code that a manifest fingerprints, and the function behind `context.stream`.
FINGERPRINTED_DIRECTORIES = ("vcreport/demos", "vcreport/theory")
STREAM_FUNCTION = ("vcreport/theory/streams.py", "stream")
# The demos that each built-in chapter reads, so that they can run in parallel before it is parsed.
DEMOS_BY_CHAPTER = {
    "notation": ("roadmap",),
    "overfitting": ("overfitting",),
    "one-hypothesis": ("hoeffding", "practice"),
    "finite-class": ("practice", "uniform"),
    "pictures": ("point_sets", "practice"),
    "vc-dimension": ("plane",),
    "line-classes": ("line_classes", "point_sets", "practice"),
    "half-planes": ("plane", "point_sets", "practice"),
    "rectangles": ("line_classes", "point_sets", "rectangles"),
    "sauer": ("practice", "sauer"),
    "cover": ("growth", "point_sets", "practice"),
    "sample-patterns": ("one_sample", "practice"),
    "ghost-sample": ("one_sample", "practice"),
    "random-swaps": ("practice", "swaps", "symmetrization"),
    "erm": ("bounds", "practice"),
    "fundamental-theorem": ("bounds", "line_classes", "no_free_lunch", "practice"),
    "sample-complexity": ("sample_complexity",),
    "model-selection": ("model_selection",),
    "rademacher": ("rademacher",),
    "self-checks": ("exercises",),
    "solutions": ("exercises", "solutions"),
}


@cache
def get_general_settings_model() -> "type[GeneralSettings]":
    """Return the model of the general settings, with the key that the demos add to [handout]."""
    from vcreport.project import handout
    from vcreport.project.fields import distinct

    class HandoutSettings(handout.HandoutSettings):
        # The point sets to show. None shows all of them.
        point_sets: (
            Annotated[list[handout.SetName], distinct(handout.MAX_POINT_SETS, min_length=0)] | None
        ) = None

    class GeneralSettings(handout.GeneralSettings):
        handout: HandoutSettings

    return GeneralSettings


def register_user_class(name: str, file: str, load_module: Callable[[], ModuleType]) -> None:
    """Make the hypothesis class in a project's `file` available to the demos as `name`."""
    from vcreport.theory.classes import CLASSES
    from vcreport.theory.declared import DeclaredClass

    if name in CLASSES:
        raise InputError(f"there is a class {name} already; give this file another name", file)
    CLASSES[name] = DeclaredClass(file, load_module)
