"""Tell user code from library code, and report an exception in the user's frames."""

import os
import site
import sys
import sysconfig
import traceback
from functools import cache
from pathlib import Path

from vcreport.cache.code_version import PACKAGE_DIRECTORY
from vcreport.errors import InputError, VcreportError
from vcreport.project.model import BUILTIN_DEMOS_DIRECTORY

MAX_FRAME_COUNT = 12


@cache
def _list_library_directories() -> tuple[str, ...]:
    standard_library = (sysconfig.get_path(name) for name in ("stdlib", "platstdlib"))
    directories = [
        *standard_library,
        *site.getsitepackages(),
        site.getusersitepackages(),
        str(PACKAGE_DIRECTORY),
    ]
    # Libraries may also come by PYTHONPATH or a .pth file. The working directory is the project.
    for directory in map(Path, sys.path):
        if any(directory.glob("*.dist-info")) and not Path.cwd().is_relative_to(directory):
            directories.append(str(directory))
    return tuple(
        directory + os.sep for directory in (*directories, *map(os.path.realpath, directories))
    )


def is_installed(path: str) -> bool:
    """Return whether `path` belongs to Python, a library or vcreport, whose versions key tasks."""
    return f"{path}{os.sep}".startswith(_list_library_directories())


def is_user_code(code_file: str) -> bool:
    """Return False also for names such as <string>, and for Cython's relative paths."""
    return not is_installed(code_file) and Path(code_file).is_absolute()


def to_project_path(path: str, project_directory: Path) -> str:
    """Return `path` relative to the project if it is inside, and otherwise unchanged."""
    file_path = Path(path)
    return (
        file_path.relative_to(project_directory)
        if file_path.is_relative_to(project_directory)
        else file_path
    ).as_posix()


def convert_user_exception(
    error: BaseException, project_directory: Path, demo_file: str
) -> VcreportError:
    """Return an error located at the last line of user code, with the calls that led there."""
    if isinstance(error, VcreportError) and error.file:
        return error
    all_frames = traceback.extract_tb(error.__traceback__)
    frames = [frame for frame in all_frames if is_user_code(frame.filename)]
    if isinstance(error, SyntaxError) and is_user_code(error.filename or ""):
        text = (error.text or "").strip()
        frames.append(traceback.FrameSummary(str(error.filename), error.lineno, "", line=text))
    if not frames:
        # A built-in demo that lacks something because the project replaced a file.
        frames = [
            frame for frame in all_frames if Path(frame.filename).parent == BUILTIN_DEMOS_DIRECTORY
        ]

    lines = [_summarize_exception(error)]
    file, line = demo_file, None
    for frame in frames[-MAX_FRAME_COUNT:]:
        file = to_project_path(
            frame.filename,
            project_directory if is_user_code(frame.filename) else PACKAGE_DIRECTORY.parent,
        )
        line = frame.lineno
        function = f", in {frame.name}" if frame.name else ""
        lines += [f'  File "{file}", line {line}{function}', f"    {frame.line}"]
    error_type = type(error) if isinstance(error, VcreportError) else InputError
    return error_type("\n".join(lines), file, line)


def _summarize_exception(error: BaseException) -> str:
    if isinstance(error, VcreportError):
        return error.message
    if isinstance(error, SystemExit):
        return f"sys.exit({error.code!r}) was called; return a value, or raise an exception"
    detail = error.msg if isinstance(error, SyntaxError) else str(error)
    return f"{type(error).__name__}: {detail.strip()}".removesuffix(": ")
