"""Record the environment variables that user code reads, itself or through a function call."""

import os
from collections.abc import Iterator, Mapping
from types import CodeType
from typing import Any

from vcreport.cache.file_state import ENVIRONMENT, get_variable_state
from vcreport.runtime.call_stack import CallStack, get_package
from vcreport.runtime.tracebacks import is_user_code

# Libraries that copy the environment in order to return its values to their caller.
_SETTINGS_PACKAGES = {"pydantic_settings", "dotenv"}


class EnvironmentTracker:
    """Makes `os.environ` report its reads, which raise no audit event.

    `states` are computed from `build_environment`, as later builds compare them with their own
    environment, and not with one that user code has modified.
    """

    def __init__(self, stack: CallStack, build_environment: Mapping[str, str]) -> None:
        self.states: dict[tuple[str, ...], str] = {}
        self._stack = stack
        self._build_environment = build_environment
        # Library functions that copy the whole environment, which differs in every shell.
        self._copying_functions: set[CodeType] = set()
        record_read = self._record_read
        base_class: Any = type(os.environ)

        class TrackedEnvironment(base_class):  # type: ignore[misc]
            def __getitem__(self, name: Any) -> Any:
                record_read(os.fsdecode(name))
                return super().__getitem__(name)

            def __iter__(self) -> Iterator[Any]:
                record_read("")
                yield from super().__iter__()

        # The objects stay the same, since modules hold references from `from os import environ`.
        for environment in (os.environ, getattr(os, "environb", os.environ)):
            environment.__class__ = TrackedEnvironment

    def _record_read(self, name: str) -> None:
        """Record the variable `name`, or the list of names if `name` is empty."""
        if (ENVIRONMENT, name) in self.states:
            return
        caller, _ = self._stack.find_caller()
        if caller is None or self._stack.is_importing():
            return
        if not is_user_code(caller.f_code.co_filename):
            if not name and get_package(caller) not in _SETTINGS_PACKAGES:
                self._copying_functions.add(caller.f_code)
            if caller.f_code in self._copying_functions or not self._stack.has_user_code():
                return
        variable = name.upper() if os.name == "nt" else name
        self.states[ENVIRONMENT, name] = get_variable_state(self._build_environment, variable)
