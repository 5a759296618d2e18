"""Define the schema of the settings that belong to no demo: the seed and the [handout] table.

Users' copies of the point_sets demo import `MAX_POINT_SETS` and `SetName` from this module.
"""

import datetime
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BeforeValidator,
    PlainSerializer,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
)

from vcreport.fonts import require_glyphs
from vcreport.project.fields import Settings, SingleLine, between, distinct, must_be
from vcreport.project.sources import SETTINGS_FILE

MAX_POINT_SETS = 100
MAX_FONTS = 8
_CITATION_STYLES = ("author-year", "numeric", "gbt7714-numeric", "gbt7714-author-year")


def _validate_glyphs(name: str) -> str:
    require_glyphs(name, SETTINGS_FILE)
    return name


SetName = Annotated[
    SingleLine,
    must_be("a name of 1 to 80 characters", lambda name: 0 < len(name.strip()) <= 80),
    AfterValidator(_validate_glyphs),
]


def _validate_localized_text(value: Any, handler: ValidatorFunctionWrapHandler) -> Any:
    """Accept one string for all languages, or a table with one per language.

    A union type would report one error twice.
    """
    if isinstance(value, dict):
        return handler(value)
    try:
        return handler({"en": value})["en"]
    except ValidationError:
        raise ValueError(
            "must be one line of at most 300 characters in double quotes, "
            'with any backslash written twice, or {zh = "…", en = "…"}'
        ) from None


def _convert_date_to_text(value: Any) -> Any:
    return value.isoformat() if type(value) is datetime.date else value


LocalizedText = Annotated[
    dict[Literal["zh", "en"], Annotated[SingleLine, BeforeValidator(_convert_date_to_text)]],
    WrapValidator(_validate_localized_text),
    PlainSerializer(lambda value: value),
]


class HandoutSettings(Settings):
    """The [handout] table."""

    title: LocalizedText
    course: LocalizedText
    author: LocalizedText
    date: LocalizedText
    header: LocalizedText
    footer: LocalizedText
    logo: SingleLine
    paper: Annotated[Literal["A4", "Letter"], BeforeValidator(lambda name: str(name).title())]
    citations: Annotated[
        SingleLine,
        must_be(
            f"{', '.join(_CITATION_STYLES)} or the name of a .csl file",
            lambda style: style in _CITATION_STYLES or style.endswith(".csl"),
        ),
    ]
    fonts: Annotated[list[SingleLine], distinct(MAX_FONTS, min_length=0)]
    languages: Annotated[list[Literal["zh", "en"]], distinct(2)]
    chapters: Annotated[list[SingleLine], distinct(100)]


class GeneralSettings(Settings):
    """The top level of report.toml, without [documents] and the demos' tables."""

    seed: Annotated[int, between(0, 2**63 - 1)]
    handout: HandoutSettings
