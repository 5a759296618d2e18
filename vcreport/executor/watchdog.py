"""Tie a child process's lifetime to its parent's."""

import os
import signal
import threading
from collections.abc import Callable


def exit_with_parent(wait_for_parent: Callable[[], object]) -> None:
    """Leave Ctrl-C to the parent, and exit when `wait_for_parent` returns."""

    def wait_and_exit() -> None:
        wait_for_parent()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=wait_and_exit, daemon=True).start()
