"""Define the data types of a bibliography."""

import unicodedata
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from vcreport.document.outline import CitationGroup


class Run(Struct, frozen=True):
    """A span of uniformly styled text, or of LaTeX if `math`.

    It may link to the entry of the work `key`, or to `url`. `script` is "sup", "sub" or empty.
    """

    text: str
    emphasis: bool = False
    math: bool = False
    key: str = ""
    url: str = ""
    strong: bool = False
    script: str = ""


class CitationItem(Struct, frozen=True):
    """One work in a citation, as in [see -@key, p. 3]. `locator` follows the key and comma."""

    key: str
    prefix: str = ""
    locator: str = ""
    suppress_author: bool = False


class Name(Struct, frozen=True):
    """A person's name. A Chinese name or an institution's is stored entirely in `family`."""

    family: str
    given: str = ""
    suffix: str = ""


class Work(Struct, frozen=True):
    """A parsed entry of `file`. `names` and `fields` are keyed by BibTeX's field names."""

    key: str
    kind: str
    file: str
    line: int
    names: dict[str, list[Name]]
    fields: dict[str, list[Run]]

    def get_names(self, *roles: str) -> list[Name]:
        """Return the names of the first of `roles` that has any."""
        return next(filter(None, map(self.names.get, roles)), [])

    def get_text(self, field: str) -> str:
        """Return the unstyled text of `field`, or "" if it is missing."""
        return join_run_text(self.fields.get(field, []))


class FormattedEntry(Struct, frozen=True):
    """A bibliography entry. `label` is "[3]" in a numeric style, and otherwise empty."""

    work: Work
    label: str
    runs: list[Run]


class CitationContext(Struct):
    """A document's works in order of first citation, with the citation style and labels.

    `labels` is keyed by language. For a CSL style, `style` is its file, `csl_text` is the content,
    and `groups` has the citations that determine the numbers.
    """

    works: list[Work]
    style: str
    language: str
    labels: dict[str, Any]
    csl_text: str = ""
    groups: list[CitationGroup] = []


# The final item of a name list that ends with "and others".
ET_AL = Name("others")


def join_run_text(runs: list[Run]) -> str:
    return "".join(run.text for run in runs)


def join_runs(*parts: list[Run], separator: str = ", ") -> list[Run]:
    """Concatenate the non-empty `parts` with `separator` between them."""
    runs: list[Run] = []
    for part in filter(None, parts):
        if runs:
            runs.append(Run(separator))
        runs += part
    return runs


def merge_runs(runs: list[Run]) -> list[Run]:
    """Drop empty runs, and merge adjacent text runs that have the same style and link."""
    merged_runs: list[Run] = []
    for run in runs:
        if not run.text:
            continue
        if merged_runs and not run.math and replace(merged_runs[-1], text=run.text) == run:
            run = replace(run, text=merged_runs.pop().text + run.text)
        merged_runs.append(run)
    return merged_runs


def is_east_asian(character: str) -> bool:
    return unicodedata.east_asian_width(character) == "W" and character.isalpha()
