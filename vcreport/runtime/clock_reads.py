"""Detect user code that reads the date or time, from its bytecode.

`datetime.now` raises no audit event and cannot be wrapped. Timers such as `time.perf_counter`
measure a duration, which is not an input.
"""

import dis
from types import CodeType

_DATE_METHODS = {"now", "utcnow", "today"}
# The functions that read the clock, by the module that the code must import to call them.
_CLOCK_FUNCTIONS = {
    "time": {"time", "time_ns", "localtime", "gmtime", "ctime", "asctime", "strftime"},
    **dict.fromkeys(("datetime", "pandas", "arrow", "pendulum"), _DATE_METHODS),
}
# Functions that accept "now" or "today" as a date.
_DATE_PARSERS = {"datetime64", "Timestamp", "to_datetime"}


class ClockReadDetector:
    def __init__(self) -> None:
        self._modules: set[str] = set()
        self._attributes: set[str] = set()
        self._parses_current_date = False

    def scan_code(self, code: CodeType) -> None:
        """Collect the names that `code` and its nested functions use."""
        previous_value = None
        for instruction in dis.get_instructions(code):
            value = instruction.argval
            if isinstance(value, CodeType):
                self.scan_code(value)
            elif isinstance(value, str):
                if instruction.opname == "IMPORT_NAME":
                    self._modules.add(value)
                elif instruction.opname in ("LOAD_ATTR", "LOAD_METHOD", "IMPORT_FROM"):
                    self._attributes.add(value)
                elif value in _DATE_METHODS and previous_value in _DATE_PARSERS:
                    self._parses_current_date = True
                previous_value = value

    def reads_clock(self) -> bool:
        return self._parses_current_date or any(
            module in self._modules and functions & self._attributes
            for module, functions in _CLOCK_FUNCTIONS.items()
        )
