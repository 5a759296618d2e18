"""Define the public result of `vcreport.diff`: the changes, with a method that renders them."""

from dataclasses import dataclass
from typing import Self

from vcreport.diff.model import Changes
from vcreport.diff.report.views import render_view


@dataclass(frozen=True)
class Diff(Changes):
    """The return value of `vcreport.diff`."""

    @classmethod
    def from_changes(cls, changes: Changes) -> Self:
        return cls(**vars(changes))

    def view(self, format: str = "text", *, everything: bool = False, colour: bool = False) -> str:
        """Render the changes as "text", "markdown", "html" or "json".

        With `everything`, long runs of changes are listed in full instead of summarised.
        """
        return render_view(self, format, show_all=everything, use_colour=colour)
