"""Define the options of one build that are not settings. The manifest records them."""

from collections.abc import Iterable
from typing import NamedTuple

from vcreport.errors import InputError

LANGUAGES = ("zh", "en")
PAIRED_EDITION = "zh-en"
EDITIONS = (*LANGUAGES, PAIRED_EDITION)
FORMATS = ("html", "pdf", "md")
# This format is written only on request.
NOTEBOOK_FORMAT = "ipynb"
FIGURE_FORMATS = ("svg", "png", "pdf")
# A demo or chapter with this name contains answers, and --no-solutions omits it entirely.
SOLUTIONS_NAME = "solutions"

SECRET_KEY, SECRET_VARIABLE = "secret", "VCREPORT_SECRET"
# Replaces the value of a --set in a manifest, if that value is not published.
PRIVATE_VALUE = "(private)"

# A comma-separated string, or an iterable of names.
NameList = str | Iterable[str]


class Options(NamedTuple):
    """The validated options of a build. The field names are keys in manifest.json.

    `editions` is empty if the settings determine them. Each override is KEY=VALUE.
    """

    editions: tuple[str, ...] = ()
    formats: tuple[str, ...] = FORMATS
    figure_formats: tuple[str, ...] = ("svg",)
    overrides: tuple[str, ...] = ()
    solutions: bool = True
    # The names of the documents to publish. Empty means all.
    only: tuple[str, ...] = ()
    # For `vcreport publish`: the date, as YYYY-MM-DD, that selects the documents and solutions.
    publish_date: str = ""

    @property
    def is_for_students(self) -> bool:
        """Whether the build omits solutions or documents, and so publishes only what is visible."""
        return not self.solutions or bool(self.only)


def get_edition_languages(edition: str) -> tuple[str, ...]:
    """Return the languages that `edition` contains."""
    return LANGUAGES if edition == PAIRED_EDITION else (edition,)


def normalize_options(
    editions: NameList | None = None,
    formats: NameList | None = None,
    figure_formats: NameList | None = None,
    overrides: NameList = (),
    solutions: bool = True,
    only: NameList | None = None,
) -> Options:
    """Validate the options and sort their values, so that equal builds have equal manifests."""
    return Options(
        () if editions is None else _validate_choices("--lang", editions, EDITIONS),
        FORMATS
        if formats is None
        else _validate_choices("--format", formats, (*FORMATS, NOTEBOOK_FORMAT), required="md"),
        _validate_choices("--figures", figure_formats or "svg", FIGURE_FORMATS, required="svg"),
        (overrides,) if isinstance(overrides, str) else tuple(overrides),
        bool(solutions),
        () if only is None else tuple(sorted(set(_split_names(only)))),
    )


def _split_names(names: NameList) -> list[str]:
    """Return `names` as a list, splitting a string at commas.

    An empty list becomes [""], which is rejected later: it must not select everything.
    """
    items = names.split(",") if isinstance(names, str) else names
    return [name.strip() for name in items] or [""]


def _validate_choices(
    flag: str, names: NameList, choices: tuple[str, ...], required: str = ""
) -> tuple[str, ...]:
    """Validate the `names` of `flag`. Return them and `required` in the order of `choices`."""
    requested = _split_names(names)
    for name in requested:
        if name not in choices:
            raise InputError(f"{flag}: found {name!r}; choose from {', '.join(choices)}")
    return tuple(name for name in choices if name in requested or name == required)
