"""The schema of manifest.json, for writing and for reading. Field names are stored keys."""

import json
from typing import Any

from msgspec import Struct, to_builtins

from vcreport.project.options import FORMATS, Options


class FileEntry(Struct, frozen=True, omit_defaults=True):
    """What one output file is."""

    kind: str = ""
    edition: str = ""
    document: str = ""
    variant: str = ""
    # The demo behind a figure or a table.
    demo: str = ""
    # A figure's name in chapters, or an image's path in the project.
    source: str = ""
    format: str = ""
    # For a figure: a fingerprint of what it shows, and the fields of its demo that it read.
    drawing: str = ""
    reads: tuple[str, ...] = ()
    # For a figure: fingerprints of its text and styles, which stay when its values change.
    wording: tuple[str, ...] = ()
    styles: tuple[str, ...] = ()
    # For a page or a PDF: a fingerprint of the records that it shows.
    stamp: str = ""

    @property
    def qualified_document_name(self) -> str:
        """DOCUMENT, or DOCUMENT/VARIANT for a variant of a sheet."""
        return f"{self.document}/{self.variant}" if self.variant else self.document


class DemoEntry(Struct, omit_defaults=True):
    """The settings tables that a demo read, and whether results.json has only a part of it."""

    settings: list[str]
    claims: list[str]
    partial: bool = False


class InputsEntry(Struct, omit_defaults=True):
    """The definitions (by file), data files and dotted settings behind one demo or figure."""

    code: dict[str, list[str]]
    data: list[str] = []
    settings: list[str] = []


class Provenance(Struct):
    """The fields of a manifest from which `diff` finds the cause of a changed value."""

    code: dict[str, dict[str, str]]
    data: dict[str, str]
    inputs: dict[str, InputsEntry]


def get_demo_key(demo: str) -> str:
    return f"demos/{demo}"


def get_figure_key(figure: str) -> str:
    return f"figures/{figure}"


class Manifest(Struct, kw_only=True):
    """Fields with a default are absent from format 1."""

    format: int
    generator: str = ""
    options: Options
    files: list[str]
    checksums: dict[str, str]
    about: dict[str, FileEntry] = {}
    libraries: dict[str, str]
    templates: dict[str, str]
    labels: dict[str, dict[str, str]]
    demos: dict[str, DemoEntry] = {}
    # Release 0.2.0 wrote none of the following. The documents are in the home page's order.
    documents: list[str] = []
    # A fingerprint of each definition by file, and of each data file.
    code: dict[str, dict[str, str]] = {}
    data: dict[str, str] = {}
    # By `get_demo_key` or `get_figure_key`. Private code has no entry.
    inputs: dict[str, InputsEntry] = {}


class KeysManifest(Struct, kw_only=True):
    """The manifest of a keys directory. Fields after `keys` with a default are absent in 0.2.0."""

    format: int
    generator: str
    keys: bool = True
    # The options with which the keys are updated when the students' site is built.
    editions: tuple[str, ...] = ()
    formats: tuple[str, ...] = FORMATS
    has_overrides: bool = False
    files: list[str]
    # Of the files as they were written, to detect edits.
    checksums: dict[str, str] = {}


def encode_manifest(manifest: Manifest | KeysManifest) -> bytes:
    """Serialize `manifest` with one line for each file, so that a line diff reads well."""
    fields = to_builtins(manifest)
    if isinstance(manifest, Manifest):
        # msgspec writes a named tuple by position.
        fields["options"] = manifest.options._asdict()
        if not manifest.options.publish_date:
            del fields["options"]["publish_date"]
    return encode_manifest_fields(fields)


def encode_manifest_fields(fields: dict[str, Any]) -> bytes:
    lines = (f"  {_encode(name)}: {_format_field(value)}" for name, value in fields.items())
    return ("{\n" + ",\n".join(lines) + "\n}\n").encode()


_encode = json.JSONEncoder(ensure_ascii=False).encode


def _format_field(value: Any) -> str:
    if isinstance(value, dict) and value:
        lines = (f"    {_encode(key)}: {_encode(item)}" for key, item in value.items())
        return "{\n" + ",\n".join(lines) + "\n  }"
    if isinstance(value, list) and value:
        return "[\n" + ",\n".join(f"    {_encode(item)}" for item in value) + "\n  ]"
    return _encode(value)
