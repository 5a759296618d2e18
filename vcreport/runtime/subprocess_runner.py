"""Run a project's own Python in a child process that is set up for it and then discarded."""

import ast
import os
import pickle
import random
import sys
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager
from functools import partial
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import TypeVar

import numpy.random

from vcreport.demos import get_general_settings_model, register_user_class
from vcreport.errors import BuildError
from vcreport.executor.isolated_process import (
    ProcessDiedError,
    get_current_child,
    run_in_subprocess,
)
from vcreport.executor.task import Traced
from vcreport.fonts import ProjectFonts, get_project_fonts, use_project_fonts
from vcreport.project.config import validate_general_settings
from vcreport.project.model import (
    BUILTIN_DEMOS_DIRECTORY,
    CLASSES_DIRECTORY,
    DEMOS_DIRECTORY,
    Project,
)
from vcreport.runtime.context import Context
from vcreport.runtime.dependencies import SETTING, VARIANT_SEED, DependencyRecorder
from vcreport.runtime.file_access_tracker import FileAccessTracker
from vcreport.runtime.settings import DemoLoader
from vcreport.runtime.tracebacks import convert_user_exception, is_user_code

T = TypeVar("T")

# The project's directories as packages. `vcreport.demos` stays the built-in one.
DEMOS_PACKAGE, CLASSES_PACKAGE = "report_demos", "report_classes"


def run_user_code(
    job: Callable[[DemoLoader], T], demo: str, project: Project, *, spawn: bool = False
) -> Traced[T]:
    if not spawn:
        preload_dependencies(demo, project)
    call = partial(_run_in_child, job, demo, project, get_project_fonts())
    try:
        return run_in_subprocess(call, spawn=spawn)
    except ProcessDiedError as error:
        raise BuildError(
            f"the process of the demo {demo} {error}, and nothing was written; "
            "look for os._exit, a crash in compiled code, or too little memory",
            project.get_demo_file(demo),
        ) from None


def preload_dependencies(demo: str, project: Project) -> None:
    """Load the slow libraries that the demo's module declares, for forked children to inherit."""
    validate_general_settings(project, get_general_settings_model())
    if demo in project.cell_programs:
        import_module("vcreport.runtime.cells.job")
        import_module("vcreport.plotting.export").warm_up_matplotlib()
        return
    directory = (
        project.directory / DEMOS_DIRECTORY
        if demo in project.user_modules
        else BUILTIN_DEMOS_DIRECTORY
    )
    try:
        module = ast.parse((directory / f"{demo}.py").read_bytes())
    except (SyntaxError, ValueError):
        # The child reports it.
        return
    for node in ast.walk(module):
        match node:
            case ast.FunctionDef(name=name) if name.partition("_")[0] == "draw":
                import_module("vcreport.plotting.export").warm_up_matplotlib()
            case ast.alias(name="matplotlib.pyplot" | "pyplot") | ast.ImportFrom(
                "matplotlib.pyplot"
            ):
                import_module("matplotlib.pyplot")


def _run_in_child(
    job: Callable[[DemoLoader], T], demo: str, project: Project, fonts: ProjectFonts
) -> Traced[T]:
    _enter_project(project)
    # A script's argparse then uses its defaults, and not vcreport's options.
    sys.argv = [project.get_demo_file(demo)]
    for name in project.user_classes:
        load_module = partial(import_module, f"{CLASSES_PACKAGE}.{name}")
        register_user_class(name, f"{CLASSES_DIRECTORY}/{name}.py", load_module)
    loader = DemoLoader(demo, DependencyRecorder(project), DEMOS_PACKAGE)
    with use_project_fonts(fonts), _seed_global_generators(loader):
        tracker = FileAccessTracker(loader.recorder)
        try:
            result = job(loader)
        except BaseException as error:
            raise convert_user_exception(
                error, project.directory, project.get_demo_file(demo)
            ) from None
        finally:
            tracker.stop_tracking()
    return loader.recorder.attach_to(result)


@contextmanager
def import_project_temporarily(project: Project) -> Iterator[None]:
    """Make the project's demos importable in this process, and unload them after the block."""
    demos_directory = project.directory / DEMOS_DIRECTORY
    saved_state = sys.path[:], sys.dont_write_bytecode
    saved_modules = dict(sys.modules)
    try:
        sys.path[:] = [*map(os.path.abspath, sys.path), str(demos_directory)]
        sys.dont_write_bytecode = True
        package = sys.modules[DEMOS_PACKAGE] = ModuleType(DEMOS_PACKAGE)
        package.__path__ = [str(demos_directory), str(BUILTIN_DEMOS_DIRECTORY)]
        with chdir(project.directory):
            yield
    finally:
        sys.path[:], sys.dont_write_bytecode = saved_state
        # The cells of a chapter may call this inside a child process, which has the package too.
        if DEMOS_PACKAGE in saved_modules:
            sys.modules[DEMOS_PACKAGE] = saved_modules[DEMOS_PACKAGE]
        for name in sys.modules.keys() - saved_modules.keys():
            file = getattr(sys.modules[name], "__dict__", {}).get("__file__") or ""
            if name.partition(".")[0] == DEMOS_PACKAGE or file.startswith(str(demos_directory)):
                del sys.modules[name]


def _enter_project(project: Project) -> None:
    """Make the project the working directory, and its modules importable."""
    sys.path[:] = [str(Path(directory).absolute()) for directory in sys.path]
    os.chdir(project.directory)
    sys.dont_write_bytecode = True
    os.environ["PYTHONDONTWRITEBYTECODE"] = "1"
    sys.path.append(str(get_current_child().directory))
    # A project module that the caller of `build` has loaded would go untracked, and may be stale.
    for name, module in list(sys.modules.items()):
        file = getattr(module, "__dict__", {}).get("__file__") or ""
        if name != "__main__" and file.startswith(str(project.directory)) and is_user_code(file):
            del sys.modules[name]
    _add_package(DEMOS_PACKAGE, project.directory / DEMOS_DIRECTORY, BUILTIN_DEMOS_DIRECTORY)
    _add_package(CLASSES_PACKAGE, project.directory / CLASSES_DIRECTORY)
    # For `import _helper`. It comes last, so that a demo named random.py shadows nothing.
    sys.path.append(str(project.directory / DEMOS_DIRECTORY))
    os.environ["MPLBACKEND"] = "agg"
    if matplotlib := sys.modules.get("matplotlib"):
        matplotlib.use("agg")


def _add_package(name: str, *directories: Path) -> None:
    """Define a package in a file, so that the workers of a demo's process pool can import it."""
    source = f"__path__ = {[str(directory) for directory in directories]!a}"
    package_directory = get_current_child().directory / name
    package_directory.mkdir()
    (package_directory / "__init__.py").write_text(source)
    sys.path_importer_cache.pop(str(package_directory.parent), None)
    sys.modules.pop(name, None)
    import_module(name)


@contextmanager
def _seed_global_generators(loader: DemoLoader) -> Iterator[None]:
    """Seed `random` and `numpy.random`. Only a demo that draws from them depends on the seed."""

    def serialize_states() -> bytes:
        return pickle.dumps((random.getstate(), numpy.random.get_state()))

    untracked_context = Context(DemoLoader(loader.demo, DependencyRecorder(loader.project)))
    generator = untracked_context.stream("the global generators")
    random.seed(generator.random())
    numpy.random.seed(int(generator.random() * 2**32))
    initial_states = serialize_states()
    yield
    if serialize_states() != initial_states:
        loader.recorder.record_dependency(SETTING, "seed")
        loader.recorder.record_dependency(VARIANT_SEED)
