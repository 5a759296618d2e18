"""Run one demo with other settings, from Python or a notebook."""

import decimal
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vcreport.cache.store import Cache
from vcreport.errors import InputError
from vcreport.executor.executor import Executor
from vcreport.fonts import ProjectFonts, use_project_fonts
from vcreport.pipeline.demos import run_demos
from vcreport.pipeline.settings import load_project, read_labels
from vcreport.project.labels import Labels
from vcreport.project.model import Project
from vcreport.project.options import LANGUAGES, Options
from vcreport.project.sources import SETTINGS_FILE, Sources, get_project_directory, read_sources
from vcreport.project.toml_files import suggest_name
from vcreport.results.model import Json
from vcreport.results.tracing import Tracer
from vcreport.runtime.dependencies import DependencyRecorder
from vcreport.runtime.jobs import call_draw_function

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class DemoResult:
    """The `values` of the demo `name`, and its `claims` by id, as results.json stores them."""

    name: str
    values: Json
    claims: Json
    _project: Project = field(repr=False, compare=False)
    _labels: dict[str, Labels] = field(repr=False, compare=False)
    _fonts: ProjectFonts = field(repr=False, compare=False)

    def draw_figure(self, name: str | None = None, language: str = "en") -> "Figure":
        """Return the figure `name`, or the demo's first, as a matplotlib Figure."""
        from vcreport.plotting.export import create_live_figure
        from vcreport.runtime.settings import DemoLoader
        from vcreport.runtime.subprocess_runner import DEMOS_PACKAGE, import_project_temporarily

        project = self._project
        names = [key for key, figure in project.figures.items() if figure.demo == self.name]
        if not names:
            raise InputError(f"the demo {self.name} draws no figure")
        name = names[0] if name is None else name
        if name not in names:
            hint = suggest_name(name, names)
            raise InputError(f"the demo {self.name} has no figure {name!r}; {hint}")
        if language not in LANGUAGES:
            raise InputError(f"language: found {language!r}; choose from {', '.join(LANGUAGES)}")
        figure = project.figures[name]
        labels = self._labels[language].get(figure.topic, {})
        loader = DemoLoader(self.name, DependencyRecorder(project), DEMOS_PACKAGE)
        with use_project_fonts(self._fonts), import_project_temporarily(project):
            return create_live_figure(
                lambda: call_draw_function(
                    loader, figure, Tracer().trace_value(self.values), labels
                )
            )


def run_demo(name: str, project: str | PathLike[str] | None = None, **settings: Any) -> DemoResult:
    """Run the demo `name` of `project`, with `settings` instead of those in report.toml.

    `seed` is the project's seed, unless the demo has a setting of that name.
    """
    sources = read_sources(get_project_directory(project or _find_enclosing_project()))
    executor = Executor(Cache(None))
    with decimal.localcontext(decimal.Context()):
        configured = _load_with_settings(sources, executor, name, settings)
        results = run_demos(configured, executor, [name])
        labels = read_labels(sources, executor)
    return DemoResult(
        name, results.values[name], results.claims, configured, labels, executor.fonts
    )


def _find_enclosing_project() -> Path:
    """Return the project around the working directory, which for a cell is its chapter's."""
    directories = (Path.cwd(), *Path.cwd().parents)
    return next((path for path in directories if (path / SETTINGS_FILE).is_file()), Path())


def _load_with_settings(
    sources: Sources, executor: Executor, name: str, settings: Mapping[str, Any]
) -> Project:
    project = load_project(sources, Options(), executor)
    if name not in project.demos:
        raise InputError(f"there is no demo {name!r}; {suggest_name(name, project.demos)}")
    if not settings:
        return project
    overrides = []
    for key, value in settings.items():
        is_project_seed = key == "seed" and key not in project.config.get(name, ())
        path = [key] if is_project_seed else [name, key]
        overrides.append(f"{'.'.join(map(_to_toml, path))}={_to_toml(value)}")
    try:
        return load_project(sources, Options(overrides=tuple(overrides)), executor)
    except InputError as error:
        if error.file != "--set":
            raise
        raise InputError(error.message) from None


def _to_toml(value: Any) -> str:
    """Format `value` as it would be typed in report.toml. A Fraction becomes a string."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, Integral | float | decimal.Decimal):
        return str(value)
    if isinstance(value, Mapping):
        items = (f"{_to_toml(str(key))} = {_to_toml(item)}" for key, item in value.items())
        return f"{{{', '.join(items)}}}"
    if isinstance(value, list | tuple | range):
        return f"[{', '.join(map(_to_toml, value))}]"
    return json.dumps(str(value), ensure_ascii=False)
