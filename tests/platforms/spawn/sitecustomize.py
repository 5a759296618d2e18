"""Make every Python process behave as on macOS and Windows: no fork, and no seccomp."""

import multiprocessing
from unittest.mock import patch

try:
    patch("vcreport.executor.options.START_METHOD", "spawn").start()
    patch("vcreport.executor.syscall_monitor.install_filter", lambda _: False).start()
except (AttributeError, ImportError) as error:
    # Python would print any other exception of this module, and continue with fork.
    raise SystemExit(error) from None
multiprocessing.set_start_method("spawn")
