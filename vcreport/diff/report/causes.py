"""Format the causes of changes: their names, the changed source lines, and changed answers."""

from collections.abc import Iterator, Sequence

from vcreport.diff.model import AnswerChange, Causes, Changes, CodeChange
from vcreport.diff.report.lines import Line, Style, create_line, group_by_key, truncate_groups

_MAX_NAMES = 4
_MAX_DEFINITIONS = 8
_MAX_SOURCE_LINES = 24
_MAX_ANSWERS = 20
_MARKER_AND_STYLE: dict[str, tuple[str, Style]] = {
    "unchanged": (" ", "code"),
    "removed": ("-", "old-code"),
    "added": ("+", "new-code"),
}


def format_causes(causes: Causes) -> str:
    """Return a phrase such as "the setting a.b and code (report/demos/a.py:run)"."""
    phrases = []
    for kind, group in group_by_key(causes, lambda cause: cause.kind).items():
        names = [cause.location for cause in group]
        if len(names) > _MAX_NAMES + 1:
            names[_MAX_NAMES:] = [f"{len(names) - _MAX_NAMES} more"]
        listing = ", ".join(names)
        if kind == "seed":
            phrases.append("the seed")
        elif kind == "setting":
            phrases.append(f"the setting{'s' * (len(names) > 1)} {listing}")
        else:
            phrases.append(listing if kind in ("edit", "unknown") else f"{kind} ({listing})")
    return " and ".join(phrases)


def format_changed_inputs(changes: Changes, causes: Causes, show_all: bool) -> Iterator[Line]:
    """Yield each changed definition and data file in `causes`, with its changed lines."""
    groups = [
        list(_format_code_change(change, show_all))
        for change in changes.code
        if change.cause in causes
    ]
    for change in changes.data:
        if change.cause in causes:
            groups.append([create_line(0, ("name", change.file), f": {change.change}")])
    return truncate_groups(groups, None if show_all else _MAX_DEFINITIONS, "change")


def _format_code_change(change: CodeChange, show_all: bool) -> Iterator[Line]:
    yield create_line(0, ("name", change.cause.location), f": {change.change}")
    width = len(str(max((line.number for line in change.lines), default=0)))
    lines = []
    for line in change.lines:
        marker, style = _MARKER_AND_STYLE[line.change]
        lines.append([create_line(1, (style, f"{marker} {line.number:{width}} {line.text}"))])
    yield from truncate_groups(lines, None if show_all else _MAX_SOURCE_LINES, "line")


def format_answers(answers: Sequence[AnswerChange], show_all: bool) -> Iterator[Line]:
    lines = []
    for answer in answers:
        exercise = f", exercise {answer.exercise}" if answer.exercise else ""
        line = create_line(
            0,
            ("name", answer.sheet + exercise),
            ("faint", f" ({answer.variants})" if answer.variants else ""),
            f", {answer.field}: {answer.before}",
            ("removed", answer.removed),
            ("added", answer.added),
            answer.after,
        )
        lines.append([line])
    return truncate_groups(lines, None if show_all else _MAX_ANSWERS, "answer")
