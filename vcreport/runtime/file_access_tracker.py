"""Record the inputs that user code reads. Only for a child of `run_in_subprocess`.

An audit hook sees the files that Python opens. It does not see `os.stat`, `os.lstat` and
`os.access`, so these are wrapped. The system call log sees what compiled code opens.
"""

import os
import sys
import threading
import time
from collections.abc import Callable
from importlib.machinery import EXTENSION_SUFFIXES, ExtensionFileLoader
from importlib.util import source_from_cache
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from vcreport.cache.file_state import FILE, LISTING, METADATA, PRESENCE, UNKNOWN, get_file_state
from vcreport.executor.isolated_process import get_current_child
from vcreport.project.model import DATA_DIRECTORY
from vcreport.runtime.call_stack import CallStack, get_package
from vcreport.runtime.clock_reads import ClockReadDetector
from vcreport.runtime.dependencies import DependencyRecorder
from vcreport.runtime.environment_tracker import EnvironmentTracker
from vcreport.runtime.tracebacks import is_installed, is_user_code, to_project_path

# Events after which anything at all may have been read.
_UNTRACKABLE_EVENTS = {
    *("subprocess.Popen", "os.system", "os.posix_spawn", "os.spawn", "os.fork", "os.startfile"),
    *("socket.connect", "_winapi.CreateProcess"),
}
_HANDLED_EVENTS = _UNTRACKABLE_EVENTS | {
    *("open", "sqlite3.connect", "os.listdir", "os.scandir", "os.stat", "os.mkdir"),
    *("import", "exec", "ctypes.dlsym"),
}
# Packages whose compiled code opens files only through Python, and the exceptions within them.
_TRACKABLE_PACKAGES = {
    *sys.stdlib_module_names,
    *("numpy", "matplotlib", "mpl_toolkits", "contourpy", "kiwisolver", "PIL", "fontTools"),
    *("pydantic_core", "uharfbuzz", "scipy", "pandas", "msgspec", "markupsafe", "math_core"),
    *("_brotli", "zopfli", "yaml"),
}
_NATIVE_READER_PREFIXES = ("scipy.io.", "PIL._imagingft", "_dbm", "_gdbm")
# Functions of the standard library that call `os.stat` for no more than a path's type.
_PRESENCE_FUNCTIONS = {
    *("exists", "lexists", "isfile", "isdir", "islink", "is_file", "is_dir", "is_symlink"),
    *("realpath", "resolve", "glob", "iglob", "rglob"),
}
# Packages that call `os.scandir`, and never read the metadata of its entries.
_LISTING_PACKAGES = {"os", "glob", "pathlib"}
_SYSTEM_DIRECTORIES = ("/dev/", "/proc/", "/sys/")


class FileAccessTracker:
    def __init__(self, recorder: DependencyRecorder) -> None:
        self._recorder = recorder
        self._project_directory = recorder.project.directory
        self._child = get_current_child()
        self._stack = CallStack()
        self._start_time_ns = time.time_ns()
        # A file that the demo created is not an input.
        self._created_paths = {self._child.directory}
        # What the audit hook has handled, and is therefore skipped in the system call log.
        self._opened_paths: set[Path | None] = set()
        self._has_native_reader = self._has_syscall_log = False
        self._busy_threads: set[int] = set()
        self._is_active = True
        # The first call lists the directories of sys.path, which is no input of the demo.
        is_installed(__file__)
        # Importing a module that this process has inherited raises no audit event.
        if any(map(_is_native_reader, _list_extension_modules())):
            self._track_native_readers()
        self._clock_detector = ClockReadDetector()
        self._environment_tracker = EnvironmentTracker(self._stack, self._child.parent_environment)
        sys.addaudithook(self._handle_audit_event)
        for name in ("stat", "lstat", "access"):
            setattr(os, name, self._wrap_stat_function(getattr(os, name)))

    def stop_tracking(self) -> None:
        self._is_active = False
        self._recorder.states.update(self._environment_tracker.states)
        if self._has_syscall_log:
            self._record_syscall_log()
        elif self._has_native_reader:
            self._recorder.record_dependency(UNKNOWN, "")
            # `serve` cannot poll an unknown input, so it polls the likely ones.
            self._record_tree(self._project_directory / DATA_DIRECTORY)
        if self._clock_detector.reads_clock() or _has_child_process():
            self._recorder.record_dependency(UNKNOWN, "")
        for (kind, *names), state in list(self._recorder.states.items()):
            if kind not in (FILE, PRESENCE, METADATA):
                continue
            path = self._project_directory / names[0]
            if kind != FILE:
                if self._is_created(path):
                    # Pillow, for one, asks whether a file is there before it writes it.
                    del self._recorder.states[kind, *names]
            elif path.is_dir():
                self._record_tree(path)
            elif get_file_state(self._project_directory, kind, names[0]) != state:
                # It changed during the run, so the version that was read is unknown.
                self._recorder.record_dependency(UNKNOWN, "")

    def _wrap_stat_function(self, stat_function: Callable[..., Any]) -> Callable[..., Any]:
        def report_and_call(path: Any, *mode: int, **options: Any) -> Any:
            if options.get("dir_fd") is None:
                self._handle_audit_event("os.stat", (path,))
            return stat_function(path, *mode, **options)

        for supported_functions in (
            os.supports_fd,
            os.supports_dir_fd,
            os.supports_follow_symlinks,
            os.supports_effective_ids,
        ):
            if stat_function in supported_functions:
                supported_functions.add(report_and_call)
        return report_and_call

    def _handle_audit_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event not in _HANDLED_EVENTS or not self._is_active:
            return
        if (thread := threading.get_ident()) not in self._busy_threads:
            self._busy_threads.add(thread)
            try:
                self._dispatch_event(event, arguments)
            finally:
                self._busy_threads.discard(thread)

    def _dispatch_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        match event:
            case "open":
                self._handle_open(_to_path(arguments[0]), arguments[2])
            case "sqlite3.connect":
                name = os.fsdecode(arguments[0])
                name = unquote(urlsplit(name).path) if name.startswith("file:") else name
                self._record_path(FILE, _to_path(name))
                self._record_path(FILE, _to_path(f"{name}-wal"))
            case "os.listdir" | "os.scandir":
                self._handle_listing(_to_path(arguments[0] or "."), event == "os.scandir")
            case "os.stat":
                self._handle_stat(_to_path(arguments[0]))
            case "os.mkdir" if (path := _to_path(arguments[0])) and not path.exists():
                self._created_paths.add(path)
            case "import" if str(arguments[1]).endswith(tuple(EXTENSION_SUFFIXES)):
                if _is_native_reader(arguments[0]) and self._stack.has_user_code():
                    self._track_native_readers()
                self._record_path(FILE, _to_path(arguments[1]))
            case "exec" if is_user_code(getattr(arguments[0], "co_filename", "")):
                self._clock_detector.scan_code(arguments[0])
            case "ctypes.dlsym" if self._stack.has_user_code():
                caller, _ = self._stack.find_caller()
                if caller and _is_native_reader(get_package(caller)):
                    self._track_native_readers()
            case _ if event in _UNTRACKABLE_EVENTS and not self._stack.is_importing():
                self._recorder.record_dependency(UNKNOWN, "")

    def _handle_open(self, path: Path | None, flags: int) -> None:
        if path is None or is_installed(source := _get_source_path(path)):
            return
        if source != str(path):
            # Python trusts bytecode while the source keeps its size and time. Make it read that.
            raise FileNotFoundError(path)
        self._opened_paths.add(path)
        if flags & os.O_TRUNC or (flags & os.O_CREAT and not path.exists()):
            self._created_paths.add(path)
        elif not flags & os.O_WRONLY and not path.is_dir():
            self._record_path(FILE, path)

    def _handle_listing(self, directory: Path | None, returns_entries: bool) -> None:
        self._opened_paths.add(directory)
        if directory is None or self._stack.is_importing():
            return
        self._record_path(LISTING, directory)
        # `DirEntry.stat` raises no audit event and cannot be wrapped, so assume that it is called.
        caller = next(self._stack.iter_frames(), None)
        may_read_metadata = caller and get_package(caller) not in _LISTING_PACKAGES
        if returns_entries and may_read_metadata and directory.is_dir():
            for path in directory.iterdir():
                self._record_path(METADATA, path)

    def _handle_stat(self, path: Path | None) -> None:
        if path is None or is_installed(str(path)) or self._stack.is_importing():
            return
        caller, standard_functions = self._stack.find_caller()
        reads_metadata = _PRESENCE_FUNCTIONS.isdisjoint(standard_functions)
        # The timestamps of a directory such as /tmp change constantly, and no library returns them.
        is_user_call = caller and is_user_code(caller.f_code.co_filename)
        if reads_metadata and (is_user_call or not path.is_dir()):
            self._record_path(METADATA, path)
        self._record_path(PRESENCE, path)

    def _track_native_readers(self) -> None:
        if not self._has_native_reader:
            self._has_native_reader = True
            self._has_syscall_log = self._child.start_syscall_log()

    def _record_syscall_log(self) -> None:
        for name, flags in self._child.read_syscall_log():
            path = Path(name)
            if not name:
                self._recorder.record_dependency(UNKNOWN, "")
            elif is_installed(name) or _is_code_file(path) or path in self._opened_paths:
                continue
            elif flags is None:
                self._record_path(PRESENCE, path)
            elif flags & (os.O_TRUNC | os.O_EXCL | os.O_WRONLY):
                self._created_paths.add(path)
            elif self._is_input(path):
                self._record_path(LISTING if path.is_dir() else FILE, path)
                if path.is_file() and path.stat().st_ctime_ns > self._start_time_ns:
                    # Its state is from after the run, and may not be the one that was read.
                    self._recorder.record_dependency(UNKNOWN, "")

    def _is_created(self, path: Path) -> bool:
        return not self._created_paths.isdisjoint((path, *path.parents))

    def _is_input(self, path: Path) -> bool:
        is_system_path = is_installed(str(path)) or str(path).startswith(_SYSTEM_DIRECTORIES)
        return not is_system_path and not self._is_created(path)

    def _record_path(self, kind: str, path: Path | None) -> None:
        if path is not None and self._is_input(path):
            project_path = to_project_path(str(path), self._project_directory)
            self._recorder.record_dependency(kind, project_path)

    def _record_tree(self, root: Path) -> None:
        self._record_path(LISTING, root)
        for path in root.rglob("*"):
            self._record_path(LISTING if path.is_dir() else FILE, path)


def _to_path(argument: Any) -> Path | None:
    """Return None for a file descriptor, whose opening was recorded already."""
    return None if isinstance(argument, int) else Path(os.fsdecode(argument)).absolute()


def _get_source_path(path: Path) -> str:
    """Return the source of cached bytecode, wherever Python keeps it, or else `path` itself."""
    try:
        return source_from_cache(path) if path.suffix == ".pyc" else str(path)
    except ValueError:
        return str(path)


def _is_code_file(path: Path) -> bool:
    """Return whether `path` is bytecode, or is read by the dynamic linker, such as libm.so.6."""
    return not {".so", ".pyc"}.isdisjoint(path.suffixes)


def _list_extension_modules() -> list[str]:
    return [
        name
        for name, module in list(sys.modules.items())
        if isinstance(getattr(module, "__dict__", {}).get("__loader__"), ExtensionFileLoader)
    ]


def _is_native_reader(module: str) -> bool:
    """Return whether the compiled module may open a file without an audit event."""
    is_trackable = module.partition(".")[0] in _TRACKABLE_PACKAGES
    return not is_trackable or module.startswith(_NATIVE_READER_PREFIXES)


def _has_child_process() -> bool:
    """Detect `multiprocessing`'s spawn method: it raises no audit event, but leaves a process."""
    try:
        return os.name == "posix" and bool(os.waitpid(-1, os.WNOHANG))
    except ChildProcessError:
        return False
