"""Import WeasyPrint without its slowest dependencies, and report missing system libraries."""

import ctypes.util
import io
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from functools import partial
from importlib import import_module
from types import ModuleType
from typing import Any

from vcreport.errors import BuildError

_PANGO_INSTALL_HINTS = {
    "darwin": "brew install pango, and if it is still not found, "
    "export DYLD_FALLBACK_LIBRARY_PATH=$(brew --prefix)/lib",
    "win32": "install MSYS2, run `pacman -S mingw-w64-ucrt-x86_64-pango` in its UCRT64 shell, and "
    "set WEASYPRINT_DLL_DIRECTORIES=C:\\msys64\\ucrt64\\bin",
    "debian": "sudo apt-get install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0",
    "fedora": "sudo dnf install pango",
    "arch": "sudo pacman -S pango",
    "alpine": "sudo apk add pango harfbuzz-subset",
    "suse": "sudo zypper install libpango-1_0-0 libharfbuzz-subset0",
}


def load_weasyprint() -> None:
    """Import WeasyPrint. Raise BuildError with an installation hint if Pango is missing."""
    # On Linux, libraries load by file name. Looking up their other names would run a compiler.
    find_library = (lambda name: None) if sys.platform == "linux" else ctypes.util.find_library
    try:
        # WeasyPrint prints its own installation hints, and warns about a library that the built-in
        # fonts do not need.
        with (
            redirect_stdout(io.StringIO()),
            redirect_stderr(io.StringIO()),
            warnings.catch_warnings(action="ignore", category=DeprecationWarning),
            patch_attribute(ctypes.util, "find_library", find_library),
            # These take a third of the import time, and only fonts that are not built in use them.
            _defer_import("fontTools.subset", "Options", "Subsetter"),
            _defer_import("fontTools.varLib.instancer", "instantiateVariableFont"),
        ):
            import_module("weasyprint")
    except OSError:
        raise BuildError(
            "PDF output requires the system library Pango. "
            f"To install it: {get_pango_install_hint()}. "
            "Or build without PDF: --format html"
        ) from None


def get_pango_install_hint() -> str:
    """Return the instructions for installing Pango on this operating system."""
    import platform

    systems = [sys.platform]
    with suppress(OSError):
        release = platform.freedesktop_os_release()
        systems += f"{release['ID']} {release.get('ID_LIKE', '')}".split()
    for system in systems:
        if system in _PANGO_INSTALL_HINTS:
            return _PANGO_INSTALL_HINTS[system]
    return "install your system's pango package"


@contextmanager
def patch_attribute(target: object, name: str, value: Any) -> Iterator[None]:
    """Set attribute `name` of `target` to `value` within the `with` block.

    The patch is temporary because the calling program may use the same library.
    """
    original = getattr(target, name)
    setattr(target, name, value)
    try:
        yield
    finally:
        setattr(target, name, original)


@contextmanager
def _defer_import(module_name: str, *function_names: str) -> Iterator[None]:
    """Replace a module, within the `with` block, with a stub whose functions import it lazily."""

    def call_function(function_name: str, *arguments: Any, **options: Any) -> Any:
        return getattr(import_module(module_name), function_name)(*arguments, **options)

    stub_module = ModuleType(module_name)
    vars(stub_module).update(
        {function_name: partial(call_function, function_name) for function_name in function_names}
    )
    sys.modules.setdefault(module_name, stub_module)
    try:
        yield
    finally:
        if sys.modules[module_name] is stub_module:
            del sys.modules[module_name]
