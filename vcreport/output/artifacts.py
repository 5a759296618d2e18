"""The files that a build produces. Each carries its metadata, so that nothing parses its name."""

from typing import Literal, NamedTuple

from vcreport.cache.file_state import FileDependency
from vcreport.diagnostics import Diagnostic

Kind = Literal[
    "index",
    "page",
    "pdf",
    "markdown",
    "record",
    "figure",
    "image",
    "attachment",
    "table",
    "results",
]


class FigureMetadata(NamedTuple):
    """What the manifest records about a figure. See `FileEntry` for the fields."""

    source: str
    format: str
    drawing: str
    reads: tuple[str, ...]
    wording: tuple[str, ...]
    styles: tuple[str, ...]


class Artifact(NamedTuple):
    """An output file. index.html reads these fields, so their names are public."""

    name: str
    kind: Kind
    content: bytes
    # A language, or the paired edition.
    edition: str = ""
    # Source files, or demos.NAME.
    inputs: tuple[str, ...] = ()
    document: str = ""
    variant: str = ""
    # Whether it belongs to one student, so that no other file may give its name.
    private: bool = False
    drawn: FigureMetadata | None = None


class BuildOutput(NamedTuple):
    """A build in memory. `files` and `keys` are the two directories' contents, by path."""

    files: dict[str, bytes]
    keys: dict[str, bytes]
    diagnostics: list[Diagnostic]
    # What the demos read that the fingerprint of the sources does not cover.
    external_dependencies: list[FileDependency]
    # The names of the project's sheets, and of those among them that were built.
    sheets: list[str]
    built_sheets: list[str]
    # The project paths of the sheets' rosters.
    rosters: list[str]
