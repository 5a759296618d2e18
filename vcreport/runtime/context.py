"""The context that a demo receives: random streams, data files and the other settings."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from vcreport.cache.file_state import FILE
from vcreport.errors import InputError
from vcreport.project.model import DATA_DIRECTORY
from vcreport.project.toml_files import suggest_name
from vcreport.runtime.dependencies import SETTING, VARIANT, VARIANT_SEED
from vcreport.runtime.settings import DemoLoader, SettingsView

if TYPE_CHECKING:
    import numpy as np

DrawFunction = TypeVar("DrawFunction", bound=Callable[..., Any])


def figure(name: str) -> Callable[[DrawFunction], DrawFunction]:
    """Decorate a `draw` function to give its figure, and so its labels file, another `name`."""
    if not all(character.isalnum() or character in "-_" for character in name):
        raise InputError(f"the figure's name {name!r} must be letters, digits, - and _")

    def set_figure_name(draw: DrawFunction) -> DrawFunction:
        vars(draw)["figure_name"] = name
        return draw

    return set_figure_name


class Context:
    """The second argument of a demo's `run`. Whatever is read through it becomes a dependency."""

    def __init__(self, loader: DemoLoader) -> None:
        self._loader = loader
        self._project = loader.project
        self._recorder = loader.recorder

    @property
    def config(self) -> Any:
        """All settings, as `config.uniform.trials` or `config["uniform"]["trials"]`."""
        return SettingsView(self._loader)

    @property
    def variant(self) -> str | None:
        """The variant of a sheet that this run is for."""
        self._recorder.record_dependency(VARIANT)
        return self._project.variant

    @property
    def seed(self) -> int:
        """The setting `seed`, or for a variant a number derived from the project's secret."""
        self._recorder.record_dependency(VARIANT_SEED)
        if self._project.variant_seed is not None:
            return self._project.variant_seed
        self._recorder.record_dependency(SETTING, "seed")
        seed: int = self._project.config["seed"]
        return seed

    def stream(self, *parameters: object) -> "np.random.Generator":
        """Return a separate generator for `parameters`, so that adding a row changes no other."""
        from vcreport.theory.streams import stream

        if any(" at 0x" in str(parameter) for parameter in parameters):
            raise InputError(
                "a function or object has a different text in each run; "
                "give context.stream numbers or text, such as its name"
            )
        return stream(self.seed, self._loader.demo, *parameters)

    def path(self, name: str | Path) -> Path:
        """Return the path of the file `name` in report/data/."""
        directory = self._project.directory / DATA_DIRECTORY
        if not (directory / name).exists():
            files = directory.rglob("[!.]*")
            known = sorted(file.relative_to(directory).as_posix() for file in files)
            raise InputError(
                f"there is no {DATA_DIRECTORY}/{name}; {suggest_name(str(name), known)}"
            )
        self._recorder.record_dependency(FILE, str(Path(DATA_DIRECTORY, name)))
        return directory / name
