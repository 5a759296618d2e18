"""Compile regular expressions on first use, since a chapter needs few of the parser's rules."""

import re
from typing import Any, cast


def compile_lazily(source: str, flags: int = 0) -> re.Pattern[str]:
    """Return a proxy for `re.compile(source, flags)` that defers compilation to first use."""
    return cast(re.Pattern[str], _LazyPattern(source, flags))


class _LazyPattern:
    """A proxy that compiles its pattern on attribute access and caches the attribute."""

    def __init__(self, source: str, flags: int) -> None:
        self._arguments = source, flags

    def __getattr__(self, name: str) -> Any:
        vars(self)[name] = getattr(re.compile(*self._arguments), name)
        return vars(self)[name]
