"""Define the schema of [documents]. Demos and chapters cannot read it; results.json omits it."""

import datetime
import re
from contextlib import suppress
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, PlainValidator, field_validator, model_validator

from vcreport.project.documents import HANDOUT_NAME, DocumentKind
from vcreport.project.fields import Settings, SingleLine, between, distinct
from vcreport.project.handout import LocalizedText
from vcreport.project.variants import MAX_VARIANTS, WINDOWS_DEVICE_NAME

MAX_DOCUMENTS = 200
# The names of a build's other output files and directories.
_RESERVED_NAMES = (HANDOUT_NAME, "figures", "tables", "images", "files")


def _validate_variants(value: Any) -> Any:
    """Accept a roster file name, a count, or a list of names.

    A union type would report one error three times.
    """
    if isinstance(value, str) and value.lower().endswith((".csv", ".tsv", ".txt", ".xlsx", ".xls")):
        return value
    if type(value) is int and 1 <= value <= MAX_VARIANTS:
        return value
    if isinstance(value, list) and 1 <= len(value) <= MAX_VARIANTS:
        names = [" ".join(str(name).split()) for name in value if type(name) in (str, int)]
        are_valid = all(name.isprintable() and 0 < len(name) <= 300 for name in names)
        if are_valid and len(names) == len(value):
            return names
    raise ValueError(
        f'must be a list of names, as ["A", "B"], a count from 1 to {MAX_VARIANTS}, '
        'or a roster in report/data/, as "roster.csv"'
    )


def _validate_date(value: Any) -> Any:
    """Convert a TOML date, with or without quotes, to YYYY-MM-DD."""
    with suppress(ValueError):
        return datetime.date.fromisoformat(str(value)).isoformat()
    raise ValueError("must be a date with no time, as 2027-03-08")


def _wrap_in_list(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


_Date = Annotated[Any, PlainValidator(_validate_date)]


class DocumentSettings(Settings):
    """One [documents.NAME] table."""

    kind: DocumentKind = "notes"
    chapters: Annotated[list[SingleLine], distinct(100)]
    title: LocalizedText | None = None
    date: LocalizedText | None = None
    languages: Annotated[list[Literal["zh", "en"]], distinct(2)] | None = None
    variants: Annotated[Any, PlainValidator(_validate_variants)] | None = None
    columns: Annotated[list[SingleLine], distinct(5)] | None = None
    id_column: Annotated[list[SingleLine], distinct(5), BeforeValidator(_wrap_in_list)] | None = (
        None
    )
    seed: Annotated[int, between(0, 2**63 - 1)] | None = None
    publish_date: _Date | None = None
    solutions_date: _Date | None = None

    @model_validator(mode="after")
    def _validate_dependent_keys(self) -> Self:
        if self.variants and self.kind != "sheet":
            raise ValueError('only a sheet has variants; add kind = "sheet"')
        if (self.columns or self.id_column) and not isinstance(self.variants, str):
            key = "columns" if self.columns else "id_column"
            raise ValueError(f'{key} requires a roster; add variants = "roster.csv"')
        if self.seed is not None and self.kind != "sheet":
            raise ValueError('only a sheet has a seed of its own; add kind = "sheet"')
        if self.solutions_date and self.kind != "notes":
            raise ValueError(
                "only notes have a solutions_date; a sheet's solutions are in its keys"
            )
        return self


class DocumentTables(Settings):
    """All [documents.NAME] tables, by name."""

    documents: dict[str, DocumentSettings]

    @field_validator("documents")
    @classmethod
    def _validate_names(cls, documents: dict[str, Any]) -> dict[str, Any]:
        """Limit the document count, and require names that are distinct, portable file names."""
        if len(documents) > MAX_DOCUMENTS:
            raise ValueError(f"there may be at most {MAX_DOCUMENTS} documents")
        used_names = set(_RESERVED_NAMES)
        for name in documents:
            if not re.fullmatch(r"\w[\w-]{0,49}", name):
                raise ValueError(
                    f"{name!r} is used as a file name, so use up to 50 letters, digits, - and _"
                )
            if name.casefold() in used_names or WINDOWS_DEVICE_NAME.match(name):
                raise ValueError(
                    f"{name!r} conflicts with the name of another file; choose another"
                )
            used_names.add(name.casefold())
        return documents
