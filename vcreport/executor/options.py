"""The executor's options. An unchanged build imports this, but not the executor and msgspec."""

import os
import sys
from collections.abc import Callable

# Called with the title of each stage that has work to do.
Progress = Callable[[str], None]

# Forking saves a child its imports, but is safe only on Linux.
START_METHOD = "fork" if sys.platform == "linux" else "spawn"

# With more workers than this, memory grows and time does not fall.
_MAX_DEFAULT_JOBS = 4


def get_default_job_count() -> int:
    core_count = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
    return min(core_count or 1, _MAX_DEFAULT_JOBS)
