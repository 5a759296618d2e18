"""Run one call in a child process, where it may change global state or crash without harm."""

import gc
import os
import pickle
import signal
import socket
import subprocess
import sys
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType
from typing import NamedTuple, NoReturn, TypeVar

from vcreport.errors import VcreportError
from vcreport.executor import syscall_monitor
from vcreport.executor.options import START_METHOD
from vcreport.executor.watchdog import exit_with_parent

T = TypeVar("T")

_CALL_FILE, _RESULT_FILE, _SYSCALL_LOG_FILE = "call", "result", "syscalls"


class ProcessDiedError(Exception):
    """The child process exited without a result. The message says how it ended."""


class ChildProcess(NamedTuple):
    """What a child has from its parent. `directory` is temporary, and the child may write there."""

    directory: Path
    parent_environment: dict[str, str]
    # Reaches end of file when the parent exits. On Linux it is a socket.
    parent_descriptor: int

    def start_syscall_log(self) -> bool:
        """Log every path that this process accesses from now on. Return False if unsupported."""
        return syscall_monitor.install_filter(self.parent_descriptor)

    def read_syscall_log(self) -> list[syscall_monitor.PathAccess]:
        return syscall_monitor.read_log(self.directory / _SYSCALL_LOG_FILE)


_current_child: ChildProcess


def get_current_child() -> ChildProcess:
    """Return the calling process, which `run_in_subprocess` must have started."""
    return _current_child


def run_in_subprocess(call: Callable[[], T], *, spawn: bool = False) -> T:
    """Return the result of `call`, or raise its VcreportError. Its output goes to standard error.

    With `spawn` the child inherits nothing, not even the hash seed that orders sets. Only Linux
    can fork safely, so other systems always spawn.
    """
    sys.stdout.flush()
    sys.stderr.flush()
    run_child = _spawn_child if spawn or START_METHOD == "spawn" else _fork_child
    with TemporaryDirectory(prefix="vcreport-") as directory:
        result_path = Path(directory, _RESULT_FILE)
        exit_code = run_child(call, Path(directory))
        if exit_code < 0:
            raise ProcessDiedError(f"was killed ({signal.strsignal(-exit_code)})")
        if exit_code or not result_path.exists():
            raise ProcessDiedError(f"ended with status {exit_code}")
        result: T | VcreportError = pickle.loads(result_path.read_bytes())
    if isinstance(result, VcreportError):
        raise result
    return result


def _create_socket_pair() -> tuple[socket.socket, socket.socket]:
    """Return blocking sockets, even after the caller's `socket.setdefaulttimeout`."""
    parent_end, child_end = socket.socketpair()
    parent_end.setblocking(True)
    child_end.setblocking(True)
    return parent_end, child_end


def _fork_child(call: Callable[[], object], directory: Path) -> int:
    parent_end, child_end = _create_socket_pair()
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        child_pid = os.fork()
    if not child_pid:
        parent_end.close()
        _run_as_child(call, ChildProcess(directory, dict(os.environ), child_end.fileno()))
    child_end.close()
    try:
        syscall_monitor.log_syscalls(parent_end, child_pid, directory / _SYSCALL_LOG_FILE)
        return os.waitstatus_to_exitcode(os.waitpid(child_pid, 0)[1])
    except BaseException:
        os.kill(child_pid, signal.SIGKILL)
        os.waitpid(child_pid, 0)
        raise
    finally:
        parent_end.close()


def _spawn_child(call: Callable[[], object], directory: Path) -> int:
    (directory / _CALL_FILE).write_bytes(pickle.dumps((call, dict(os.environ))))
    python_path = os.pathsep.join(str(Path(entry).absolute()) for entry in sys.path)
    # Under -m, the child would have two copies of this module and its state.
    script = f"from {__name__} import _run_spawned_child; _run_spawned_child()"
    command = [sys.executable, "-P", "-c", script, str(directory)]
    environment = {**os.environ, "PYTHONPATH": python_path, "PYTHONIOENCODING": "utf-8"}
    is_linux = sys.platform == "linux"
    parent_end, child_end = _create_socket_pair()
    stdin = child_end.fileno() if is_linux else subprocess.PIPE
    with parent_end, child_end, subprocess.Popen(command, stdin=stdin, env=environment) as child:
        try:
            child_end.close()
            if is_linux:
                syscall_monitor.log_syscalls(parent_end, child.pid, directory / _SYSCALL_LOG_FILE)
            return child.wait()
        finally:
            child.kill()


def _run_spawned_child() -> NoReturn:
    directory = Path(sys.argv[1])
    call, parent_environment = pickle.loads((directory / _CALL_FILE).read_bytes())
    _run_as_child(call, ChildProcess(directory, parent_environment, os.dup(0)))


def _run_as_child(call: Callable[[], object], child: ChildProcess) -> NoReturn:
    """Write the pickled result of `call`, and exit."""
    global _current_child
    exit_code = 1
    try:
        _current_child = child
        result_path = child.directory / _RESULT_FILE
        exit_with_parent(partial(os.read, child.parent_descriptor, 1))
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        sys.stdout = sys.stderr
        # A process that `multiprocessing` spawns would run the parent's main script again.
        sys.modules["__main__"] = ModuleType("__main__")
        gc.freeze()
        gc.enable()
        try:
            result_path.write_bytes(pickle.dumps(call()))
        except VcreportError as error:
            result_path.write_bytes(pickle.dumps(error))
        # Finalizers release the semaphores of a `multiprocessing` pool.
        if "multiprocessing.synchronize" in sys.modules:
            gc.collect()
        sys.stderr.flush()
        exit_code = 0
    except BaseException:
        sys.excepthook(*sys.exc_info())
    finally:
        os._exit(exit_code)
