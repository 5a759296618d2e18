"""The operations on a demo. A cached result needs only their types, so imports are deferred."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NoReturn

from msgspec import Struct

from vcreport.cache.file_state import FileDependency
from vcreport.errors import InputError
from vcreport.executor.task import JsonText
from vcreport.project.cells import CellOutput
from vcreport.project.model import FigureSpec
from vcreport.results.model import Json, Outcome
from vcreport.results.storing import serialize_outcome
from vcreport.results.tracing import KeyPath, Tracer
from vcreport.runtime.dependencies import RAW_TABLE
from vcreport.writers.rendered_figure import RenderedFigure

if TYPE_CHECKING:
    from vcreport.runtime.settings import DemoLoader


class DemoDescription(Struct, frozen=True):
    """What a demo declares. `settings` are the effective ones, or None if it has no `Settings`."""

    settings: JsonText | None
    figures: dict[str, FigureSpec]
    has_verifier: bool


class DrawnFigure(Struct, frozen=True):
    """A figure of `demo`, and the paths that it read among that demo's values."""

    rendered: RenderedFigure
    demo: str
    key_paths: list[KeyPath]
    # The files that it read, from the task's dependencies.
    files: list[FileDependency] = []


class CellRun(Struct, frozen=True):
    """What a chapter's cells produced. `outcome` has the form that `run_demo` returns."""

    outcome: JsonText
    # By the key of each cell.
    outputs: dict[str, list[CellOutput]]
    figures: list[RenderedFigure]
    markdown_keys: list[str]
    omitted_variables: dict[str, str]
    # The files that the cells may have read.
    input_files: list[str] = []


def describe_demo(loader: "DemoLoader") -> DemoDescription:
    import inspect

    module = loader.load_module()
    try:
        inspect.signature(module.run).bind("settings", "context")
    except (AttributeError, TypeError):
        raise InputError(
            "a demo needs def run(settings, context); "
            f"if this file is a helper, name it _{loader.demo}.py",
            loader.project.get_demo_file(loader.demo),
        ) from None
    loader.recorder.record_dependency(RAW_TABLE, loader.demo)
    settings = loader.load_settings().model_dump(mode="json", by_alias=True)
    return DemoDescription(
        JsonText.from_value(settings) if hasattr(module, "Settings") else None,
        dict(_find_figures(loader)),
        hasattr(module, "verify"),
    )


def run_demo(loader: "DemoLoader") -> JsonText:
    """Return the demo's outcome in the form that `deserialize_outcome` reads."""
    from vcreport.runtime.context import Context

    outcome = loader.load_module().run(loader.load_settings(), Context(loader))
    file = loader.project.get_demo_file(loader.demo)
    if not isinstance(outcome, Outcome):
        actual = "nothing" if outcome is None else f"a {type(outcome).__name__}"
        raise InputError(f"run returned {actual}; it must return vc.Outcome(values, claims)", file)
    return JsonText.from_value(serialize_outcome(outcome, file))


def draw_figure(
    loader: "DemoLoader", figure: FigureSpec, values: Json, labels: Json, formats: tuple[str, ...]
) -> DrawnFigure:
    import inspect

    from vcreport.plotting.export import export_figure

    # The module is loaded inside the house style, so that a style that it sets applies on top.
    def call_draw(**options: bool) -> object:
        return call_draw_function(loader, figure, tracer.trace_value(values), labels, **options)

    def has_narrow_layout() -> bool:
        draw = getattr(loader.load_module(), figure.function)
        return "narrow" in inspect.signature(draw).parameters

    tracer = Tracer()
    rendered = export_figure(call_draw, formats, has_narrow_layout)
    return DrawnFigure(rendered, loader.demo, tracer.get_key_paths())


def call_draw_function(
    loader: "DemoLoader", figure: FigureSpec, values: Json, labels: Json, **options: bool
) -> object:
    draw = getattr(loader.load_module(), figure.function)
    return draw(values, _FigureLabels(labels, figure.topic), **options)


def verify_values(loader: "DemoLoader", values: Json) -> list[str]:
    """Return the errors that the demo's `verify` finds in `values`."""
    return [str(error) for error in loader.load_module().verify(values)]


def _find_figures(loader: "DemoLoader") -> Iterator[tuple[str, FigureSpec]]:
    demo, module = loader.demo, loader.load_module()
    for function_name, function in vars(module).items():
        prefix, _, suffix = function_name.partition("_")
        is_imported_helper = suffix and getattr(function, "__module__", None) != module.__name__
        if prefix != "draw" or not callable(function) or is_imported_helper:
            continue
        if name := getattr(function, "figure_name", None):
            yield name, FigureSpec(demo, function_name, name)
        else:
            yield f"{demo}-{suffix}" if suffix else demo, FigureSpec(demo, function_name, demo)


class _FigureLabels(dict[str, Json]):
    def __init__(self, labels: Json, topic: str) -> None:
        super().__init__(labels)
        self._topic = topic

    def __missing__(self, key: str) -> NoReturn:
        raise InputError(
            f"there is no label {key!r}; write it under both [zh] and [en] "
            f"in report/labels/{self._topic}.toml"
        )
