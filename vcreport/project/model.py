"""Describe a project: its built-in and user demos, and its layered settings tables."""

from functools import cached_property, reduce
from pathlib import Path, PurePosixPath

from msgspec import Struct

from vcreport.cache.code_version import PACKAGE_DIRECTORY
from vcreport.errors import InputError
from vcreport.project.cells import CellProgram
from vcreport.project.documents import DocumentSpec
from vcreport.project.options import SECRET_KEY
from vcreport.project.sources import SETTINGS_FILE, Sources
from vcreport.project.toml_files import Tables, merge_tables, parse_override, read_toml_layers
from vcreport.results.model import Json

DEMOS_DIRECTORY = "report/demos"
CLASSES_DIRECTORY = "report/classes"
DATA_DIRECTORY = "report/data"
BUILTIN_DEMOS_DIRECTORY = PACKAGE_DIRECTORY / "demos"
# The top-level keys of report.toml that belong to no demo.
GENERAL_KEYS = ("seed", "secret", "handout", "documents")


class FigureSpec(Struct, frozen=True):
    """A figure that `function` of `demo` draws, with the labels in report/labels/TOPIC.toml."""

    demo: str
    function: str
    topic: str


class Project(Struct, frozen=True, dict=True):
    """A project's demos and settings. The fields from `checksums` on are set during validation."""

    directory: Path
    builtin_demos: tuple[str, ...]
    # The modules in report/demos/, including helper modules, and those in report/classes/.
    user_modules: tuple[str, ...]
    user_classes: tuple[str, ...]
    # The settings layers: the built-in report.toml, the project's, and --set.
    defaults: Tables
    user_tables: Tables
    overrides: Tables
    user_settings_text: str
    # The checksums of the user's files at the start of the build.
    checksums: dict[str, str] = {}
    config: Json = {}
    # The handout comes first.
    documents: tuple[DocumentSpec, ...] = ()
    figures: dict[str, FigureSpec] = {}
    # The demos that define `verify`.
    verifiable_demos: tuple[str, ...] = ()
    # The code of the chapters' cells, by the name of the demo that it runs as.
    cell_programs: dict[str, CellProgram] = {}
    # The name and the seed of the variant that the demos run for.
    variant: str | None = None
    variant_seed: int | None = None

    @cached_property
    def tables(self) -> Tables:
        """The effective settings: defaults, then the user's file, then --set."""
        return reduce(merge_tables, [self.defaults, self.user_tables, self.overrides])

    def get_general_tables(self) -> Tables:
        """Return the top-level settings that belong to no demo, except the secret."""
        excluded = {SECRET_KEY, *self.demos}
        return {name: table for name, table in self.tables.items() if name not in excluded}

    @cached_property
    def demos(self) -> list[str]:
        """All demo names: in the table order of the built-in report.toml, then alphabetically.

        The chapters' cells come last.
        """
        names = {name for name in (*self.builtin_demos, *self.user_modules) if name[0] != "_"}
        names_with_defaults = [name for name in self.defaults if name in names]
        return [*names_with_defaults, *sorted(names - self.defaults.keys()), *self.cell_programs]

    def list_implicit_modules(self, demo: str) -> list[str]:
        """Return the user modules that `demo` may execute without naming them."""
        overriding_modules = (
            name for name in self.user_modules if name in (demo, *self.builtin_demos)
        )
        return [
            *(f"{DEMOS_DIRECTORY}/{name}.py" for name in overriding_modules),
            *(f"{CLASSES_DIRECTORY}/{name}.py" for name in self.user_classes),
        ]

    def get_demo_file(self, demo: str) -> str:
        """Return the path of the source file of `demo`, as messages show it."""
        if demo in self.cell_programs:
            return self.cell_programs[demo].file
        return f"{DEMOS_DIRECTORY if demo in self.user_modules else 'vcreport/demos'}/{demo}.py"


def find_project(sources: Sources, overrides: tuple[str, ...] = ()) -> Project:
    """List the demos and parse the settings in `sources`, without running any user code."""
    defaults, *user_layers = read_toml_layers(sources, SETTINGS_FILE)
    return Project(
        sources.directory or PACKAGE_DIRECTORY,
        list_builtin_demos(),
        _list_modules(sources, DEMOS_DIRECTORY),
        list_user_classes(sources),
        defaults,
        user_layers[0] if user_layers else {},
        reduce(merge_tables, map(parse_override, overrides), {}),
        sources.read_text(SETTINGS_FILE) if user_layers else "",
    )


def list_builtin_demos() -> tuple[str, ...]:
    """Return the names of the built-in demos and their helper modules."""
    paths = BUILTIN_DEMOS_DIRECTORY.glob("[!.]*.py")
    return tuple(sorted(path.stem for path in paths if path.stem != "__init__"))


def list_user_classes(sources: Sources) -> tuple[str, ...]:
    """Return the names of the hypothesis classes in report/classes/, without helper modules."""
    return tuple(name for name in _list_modules(sources, CLASSES_DIRECTORY) if name[0] != "_")


def validate_demo_name(name: str, location: str) -> None:
    """Raise `InputError` at `location` unless `name` works in demos.NAME and as a [NAME] table."""
    if name in GENERAL_KEYS:
        raise InputError(f"{name} is reserved in report.toml; choose another name", location)
    if not name.isidentifier():
        raise InputError(
            f"the name {name!r} must be letters, digits and _, and not start with a digit, "
            "as in coin_tosses",
            location,
        )


def _list_modules(sources: Sources, directory: str) -> tuple[str, ...]:
    """Return the validated names of the Python modules directly in `directory`."""
    names = []
    for path in map(PurePosixPath, sources.list_files(directory)):
        if path.suffix == ".py" and str(path.parent) == directory and path.stem != "__init__":
            if error_message := sources.get_file(str(path)).error_message:
                raise InputError(error_message, str(path))
            validate_demo_name(path.stem, str(path))
            names.append(path.stem)
    return tuple(names)
