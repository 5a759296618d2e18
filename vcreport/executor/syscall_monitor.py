"""Log the paths that a child process passes to the kernel, including those from compiled code.

The child installs a seccomp filter, which suspends each such system call until the parent has
logged it. See seccomp_unotify(2). This needs Linux 5.7, and no privilege.
"""

import ctypes
import json
import os
import select
import socket
import struct
import sys
from contextlib import ExitStack, suppress
from io import FileIO
from pathlib import Path
from typing import BinaryIO, NamedTuple


class _Syscall(NamedTuple):
    """The indices of a call's arguments. Only a call that opens its path has flags."""

    path_index: int
    flags_index: int | None = None


class _Architecture(NamedTuple):
    audit_id: int
    seccomp_number: int
    syscalls: dict[int, _Syscall]


class PathAccess(NamedTuple):
    """`flags` is None if only metadata was read. `path` is empty if it could not be determined."""

    path: str
    flags: int | None


# If `path_index` is 1, argument 0 is the descriptor of the directory that the path is relative to.
_OPEN, _OPEN_AT, _STAT, _STAT_AT = _Syscall(0, 1), _Syscall(1, 2), _Syscall(0), _Syscall(1)
_ARCHITECTURES = {
    # open and openat; stat, lstat and access; newfstatat, faccessat, statx and faccessat2.
    "x86_64": _Architecture(
        0xC000003E,
        317,
        {2: _OPEN, 257: _OPEN_AT}
        | dict.fromkeys((4, 6, 21), _STAT)
        | dict.fromkeys((262, 269, 332, 439), _STAT_AT),
    ),
    "aarch64": _Architecture(
        0xC00000B7, 277, {56: _OPEN_AT} | dict.fromkeys((79, 48, 291, 439), _STAT_AT)
    ),
}
# From linux/seccomp.h, linux/filter.h, linux/prctl.h and linux/fcntl.h.
_PR_SET_NO_NEW_PRIVS, _SECCOMP_SET_MODE_FILTER = 38, 1
_FLAG_TSYNC, _FLAG_NEW_LISTENER, _FLAG_TSYNC_ESRCH, _FLAG_CONTINUE = 1, 8, 16, 1
_BPF_LOAD, _BPF_JUMP_IF_EQUAL, _BPF_RETURN = 0x20, 0x15, 0x06
_RET_ALLOW, _RET_USER_NOTIF = 0x7FFF0000, 0x7FC00000
_IOCTL_NOTIF_RECV, _IOCTL_NOTIF_SEND = 0xC0502100, 0xC0182101
_NOTIFICATION, _RESPONSE = struct.Struct("QIIiIQ6Q"), struct.Struct("QqiI")
_AT_FDCWD, _PATH_MAX = -100, 4096
_EXIT_POLL_MILLISECONDS = 20


def install_filter(parent_socket: int) -> bool:
    """Have the parent log this process's calls from now on. Return False if that is unsupported."""
    if sys.platform != "linux" or sys.maxsize < 2**32:
        return False
    if not (architecture := _ARCHITECTURES.get(os.uname().machine)):
        return False
    instructions = _compile_filter(architecture)
    buffer = ctypes.create_string_buffer(b"".join(instructions))
    program = struct.pack("HP", len(instructions), ctypes.addressof(buffer))
    flags = _FLAG_TSYNC | _FLAG_TSYNC_ESRCH | _FLAG_NEW_LISTENER
    libc = ctypes.CDLL(None)
    with socket.socket(fileno=os.dup(parent_socket)) as connection:
        # `send_fds` imports this, and no file can be opened until the parent has the listener.
        import array  # noqa: F401

        libc.prctl(*map(ctypes.c_long, (_PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)))
        arguments = (architecture.seccomp_number, _SECCOMP_SET_MODE_FILTER, flags)
        listener = libc.syscall(*map(ctypes.c_long, arguments), program)
        if listener < 0:
            return False
        socket.send_fds(connection, [b"\0"], [listener])
    os.close(listener)
    return True


def _compile_filter(architecture: _Architecture) -> list[bytes]:
    """Return BPF instructions. Each has an opcode, jump offsets for true and false, and a value."""
    count = len(architecture.syscalls)
    instructions = [
        (_BPF_LOAD, 0, 0, 4),
        (_BPF_JUMP_IF_EQUAL, 0, count + 1, architecture.audit_id),
        (_BPF_LOAD, 0, 0, 0),
    ]
    for index, number in enumerate(architecture.syscalls):
        instructions.append((_BPF_JUMP_IF_EQUAL, count - index, 0, number))
    instructions += [(_BPF_RETURN, 0, 0, _RET_ALLOW), (_BPF_RETURN, 0, 0, _RET_USER_NOTIF)]
    return [struct.pack("HBBI", *instruction) for instruction in instructions]


def log_syscalls(child_socket: socket.socket, child_pid: int, log_path: Path) -> None:
    """Log the child's calls if it installs the filter, until it exits. The caller reaps it."""
    poller = select.poll()
    poller.register(child_socket, select.POLLIN)
    with ExitStack() as stack:
        log = stack.enter_context(log_path.open("ab", buffering=0))
        # A process that the child forked may keep the socket open, so its status is polled too.
        while not os.waitid(os.P_PID, child_pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
            for descriptor, events in poller.poll(_EXIT_POLL_MILLISECONDS):
                if descriptor != child_socket.fileno():
                    if not events & select.POLLIN:
                        return
                    _handle_notification(descriptor, log)
                elif listeners := socket.recv_fds(child_socket, 1, 1)[1]:
                    stack.callback(os.close, listeners[0])
                    poller.unregister(child_socket)
                    poller.register(listeners[0], select.POLLIN)
                else:
                    return


def _handle_notification(listener: int, log: BinaryIO) -> None:
    import fcntl

    notification = bytearray(_NOTIFICATION.size)
    # Both requests fail with ENOENT if a signal has interrupted the call.
    with suppress(FileNotFoundError):
        fcntl.ioctl(listener, _IOCTL_NOTIF_RECV, notification)
        request_id, pid, _, number, _, _, *arguments = _NOTIFICATION.unpack(notification)
        syscall = _ARCHITECTURES[os.uname().machine].syscalls[number]
        try:
            path = _read_path(pid, syscall, arguments)
        except OSError:
            path = ""
        if path is not None:
            flags = None if syscall.flags_index is None else arguments[syscall.flags_index]
            log.write(f"{json.dumps([path, flags])}\n".encode())
        fcntl.ioctl(listener, _IOCTL_NOTIF_SEND, _RESPONSE.pack(request_id, 0, 0, _FLAG_CONTINUE))


def _read_path(pid: int, syscall: _Syscall, arguments: list[int]) -> str | None:
    """Return the absolute path of a suspended call, or None if it refers to an open descriptor."""
    if not (address := arguments[syscall.path_index]):
        return None
    with FileIO(f"/proc/{pid}/mem") as memory:
        path = os.fsdecode(os.pread(memory.fileno(), _PATH_MAX, address).partition(b"\0")[0])
    if not path or path.startswith("/"):
        return path or None
    descriptor = ctypes.c_int(arguments[0]).value if syscall.path_index else _AT_FDCWD
    link = "cwd" if descriptor == _AT_FDCWD else f"fd/{descriptor}"
    return str(Path(f"/proc/{pid}/{link}").readlink() / path)


def read_log(log_path: Path) -> list[PathAccess]:
    """Return the distinct entries that `log_syscalls` has written so far, in order."""
    complete_lines = log_path.read_bytes().split(b"\n")[:-1]
    return [PathAccess(*json.loads(line)) for line in dict.fromkeys(complete_lines)]
