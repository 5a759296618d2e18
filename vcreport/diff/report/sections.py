"""Arrange changes into titled sections of lines, most important first. The views share them."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from vcreport.diff.model import (
    CHAPTER_ORDER,
    SEED_CAUSE,
    WHOLE_DOCUMENT,
    Causes,
    Changes,
    DerivedChanges,
    FileChange,
    Passage,
    ProseChange,
    SettingChange,
    ValueChange,
)
from vcreport.diff.report.causes import format_answers, format_causes, format_changed_inputs
from vcreport.diff.report.lines import Line, create_line, group_by_key, truncate_groups
from vcreport.diff.report.values import format_value_changes, format_value_pair
from vcreport.diff.text import format_count
from vcreport.diff.tree import ORIGIN_OTHER_CHANGES, ORIGIN_SETTINGS, ORIGIN_VARIANTS
from vcreport.project.documents import HANDOUT_NAME
from vcreport.translations.status import format_headline, list_labelled_texts

CONCLUSIONS_TITLE = "Conclusions that flipped"
PROSE_TITLE = "Prose"
SETTINGS_TITLE = "Settings"
CONSEQUENCES_TITLE = "What follows"
NOTES_TITLE = "Notes"

_MAX_FILES = 12
# Lists of repeated items that are longer than this are abbreviated.
_MAX_REPEATS = 3
# In a demo with more changed estimates than this, those within noise are only counted.
_MAX_ESTIMATES = 3
_ORIGIN_DESCRIPTIONS = {
    ORIGIN_OTHER_CHANGES: "the changes above",
    ORIGIN_VARIANTS: "the variants’ values",
}


def build_sections(changes: Changes, show_all: bool) -> dict[str, list[Line]]:
    """Return the lines of each non-empty section by title. `show_all` disables abbreviation."""
    max_files = None if show_all else _MAX_FILES
    errors = [[create_line(0, ("alarm", error))] for error in changes.faults]
    lines_by_title = {
        "Certificates that do not verify": truncate_groups(errors, max_files, "error"),
        CONCLUSIONS_TITLE: _format_conclusions(changes),
        PROSE_TITLE: _format_prose(changes.prose, show_all),
        "Translations out of date": _format_translations(changes, max_files),
        SETTINGS_TITLE: _format_settings(changes, show_all),
        **{
            format_group_title(causes): _format_effects(changes, causes, show_all)
            for causes in changes.list_cause_groups()
        },
        "Answers of the sheets": format_answers(_select_effects(changes, ()).answers, show_all),
        "Figures": _format_files(_select_effects(changes, ()).figures, None),
        "Templates, styles and labels": _format_files(changes.templates, max_files),
        "Other files": _format_files(changes.files, max_files),
        CONSEQUENCES_TITLE: _format_remaining_consequences(changes),
        "Not compared": (create_line(0, text) for text in changes.not_compared),
        NOTES_TITLE: (create_line(0, note) for note in changes.notes),
    }
    sections = {title: list(lines) for title, lines in lines_by_title.items()}
    return {title: lines for title, lines in sections.items() if lines}


def _format_conclusions(changes: Changes) -> Iterator[Line]:
    for conclusion in changes.conclusions:
        yield create_line(
            0,
            ("name", conclusion.id),
            ": ",
            ("old", conclusion.old),
            " → ",
            ("new", conclusion.new),
            ("faint", " (by Monte Carlo noise)" if conclusion.noise else ""),
            (
                "faint",
                "" if conclusion.noise else f", caused by {format_causes(conclusion.causes)}",
            ),
        )
        for language, sentences in sorted(conclusion.sentences.items()):
            old, new = (sentence or "(no sentence)" for sentence in sentences)
            yield create_line(1, ("faint", f"{language} before: "), ("old", old), language=language)
            yield create_line(1, ("faint", f"{language} after:  "), ("new", new), language=language)


def _format_prose(prose_changes: list[ProseChange], show_all: bool) -> Iterator[Line]:
    """Yield every edit. An edit that several documents or languages share is listed once."""

    def get_edit_key(prose: ProseChange) -> tuple[object, ...]:
        replacements = ((passage.removed, passage.added) for passage in prose.passages)
        return prose.chapter, prose.remark, *replacements

    groups = group_by_key(prose_changes, get_edit_key)
    # Slides show only a part of a chapter, and so only some of its edits.
    for key in sorted(groups, key=len):
        for other_key in groups:
            if key[:2] == other_key[:2] and set(key) < set(other_key):
                groups[other_key] += groups.pop(key)
                break
    for duplicates in groups.values():
        first = duplicates[0]
        documents = list(dict.fromkeys(prose.document for prose in duplicates))
        details = [] if documents == [HANDOUT_NAME] else _truncate_names(documents)
        if first.chapter not in (first.title, CHAPTER_ORDER, WHOLE_DOCUMENT):
            details.append(first.chapter)
        details += dict.fromkeys(prose.language for prose in duplicates)
        yield create_line(
            0,
            ("name", first.title),
            ("faint", f" ({', '.join(details)})"),
            f": {first.remark}" if first.remark else "",
            language=first.language,
        )
        yield from _format_passages(first.passages, first.language, show_all)


def _format_translations(changes: Changes, max_count: int | None) -> Iterator[Line]:
    line_groups = []
    for block in changes.translations:
        lines = [create_line(0, format_headline(block))]
        for label, text in list_labelled_texts(block):
            first_line, *other_lines = text.rstrip("\n").split("\n")
            lines.append(create_line(1, ("faint", f"{label}: "), first_line))
            lines += [create_line(2, line) for line in other_lines]
        line_groups.append(lines)
    return truncate_groups(line_groups, max_count, "block")


def _truncate_names(names: list[str]) -> list[str]:
    if len(names) <= _MAX_REPEATS + 1:
        return names
    return [*names[:_MAX_REPEATS], f"{len(names) - _MAX_REPEATS} more"]


def _format_passages(passages: Iterable[Passage], language: str, show_all: bool) -> Iterator[Line]:
    """Yield a line for each passage. An edit that a loop repeats many times is listed once."""
    groups = group_by_key(passages, lambda passage: (passage.removed, passage.added))
    for duplicates in groups.values():
        is_collapsed = not show_all and len(duplicates) > _MAX_REPEATS
        for passage in duplicates[:1] if is_collapsed else duplicates:
            is_moved = passage.removed == passage.added
            yield create_line(
                1,
                ("faint", f"{passage.place}: " if passage.place else ""),
                passage.before,
                ("removed", "" if is_moved else passage.removed),
                ("added", passage.added),
                passage.after,
                ("faint", f" (in {len(duplicates)} locations)" if is_collapsed else ""),
                language=language,
            )


def format_setting_values(setting: SettingChange, show_all: bool) -> tuple[str, str]:
    """Format the old and new value. A long list of names is reduced to the removed and added."""
    old, new = setting.old, setting.new
    if isinstance(old, list) and isinstance(new, list) and not show_all and len(repr(old)) > 60:
        removed = [item for item in old if item not in new]
        added = [item for item in new if item not in old]
        if (removed or added) and all(isinstance(item, str) for item in (*old, *new)):
            return f"[{', '.join(['…', *removed])}]", f"[{', '.join(['…', *added])}]"
    old_text, new_text = format_value_pair(old, new, show_all)
    return "(not set)" if old is None else old_text, "(not set)" if new is None else new_text


def _format_settings(changes: Changes, show_all: bool) -> Iterator[Line]:
    for setting in changes.settings:
        old, new = format_setting_values(setting, show_all)
        yield create_line(0, ("name", setting.key), ": ", ("old", old), " → ", ("new", new))
    yield from _format_consequences(changes, ORIGIN_SETTINGS)


def format_group_title(causes: Causes) -> str:
    return f"Caused by {format_causes(causes)}"


def _select_effects(changes: Changes, causes: Causes) -> Changes:
    """Return `changes` with only the effects that have exactly `causes`."""
    effects = {
        name: [effect for effect in getattr(changes, name) if effect.causes == causes]
        for name in ("conclusions", "values", "simulated", "folded", "figures", "files", "answers")
    }
    return replace(changes, **effects)  # type: ignore[arg-type]


def _format_effects(changes: Changes, causes: Causes, show_all: bool) -> Iterator[Line]:
    """Yield the changed code and data among `causes`, and then all that `causes` changed."""
    yield from format_changed_inputs(changes, causes, show_all)
    effects = _select_effects(changes, causes)
    if effects.conclusions:
        claim_ids = ", ".join(conclusion.id for conclusion in effects.conclusions)
        yield create_line(0, "Flipped: ", ("name", claim_ids))
    exact_lines: list[Line] = []
    for values in group_by_key(effects.values, lambda value: value.demo).values():
        exact_lines += format_value_changes(values, show_all)
    for title, lines in (
        ("Exact values", exact_lines),
        ("Simulated values", list(_format_simulated_values(effects, causes, show_all))),
        ("Answers", list(format_answers(effects.answers, show_all))),
        ("Figures", list(_format_files(effects.figures, None))),
    ):
        if lines:
            yield create_line(0, title)
            yield from (replace(line, depth=line.depth + 1) for line in lines)
    for origin in _list_origins(effects):
        if origin != ORIGIN_SETTINGS:
            yield from _format_consequences(effects, origin)


def _format_simulated_values(changes: Changes, causes: Causes, show_all: bool) -> Iterator[Line]:
    """Yield the simulated values. Only a new seed alone makes them noise."""
    if not changes.simulated:
        return
    if SEED_CAUSE in causes:
        significant_count = sum(_is_significant(value) for value in changes.simulated)
        summary = f"{significant_count or 'none'} moved beyond Monte Carlo noise"
        yield create_line(
            0,
            f"Of {changes.simulated_compared} estimates compared, ",
            ("alarm" if significant_count else "plain", summary),
        )
    verdict = "statistically consistent with the old values"
    if causes == (SEED_CAUSE,):
        verdict = "within noise"
    heading = "Beyond noise" if SEED_CAUSE in causes else "Significantly different"
    for demo, values in group_by_key(changes.simulated, lambda value: value.demo).items():
        listed_values = values
        if not show_all and len(values) > _MAX_ESTIMATES:
            listed_values = list(filter(_is_significant, values))
            if listed_values:
                yield create_line(0, ("alarm", f"{heading} in {demo}:"))
        yield from format_value_changes(listed_values, show_all)
        if omitted_count := len(values) - len(listed_values):
            text = f": {format_count(omitted_count, 'value')} {verdict}"
            yield create_line(0, ("name", demo), text)


def _is_significant(value: ValueChange) -> bool:
    return not value.noise and not value.consistent


def _list_origins(changes: Changes) -> list[str]:
    origins = [derived.follows for derived in changes.folded]
    origins += [file.follows for file in (*changes.figures, *changes.files)]
    return [origin for origin in dict.fromkeys(origins) if origin]


def _format_remaining_consequences(changes: Changes) -> Iterator[Line]:
    """Yield what follows from edits, and so has no setting, code or data as its cause."""
    effects = _select_effects(changes, ())
    for origin in _list_origins(effects):
        if origin != ORIGIN_SETTINGS:
            yield from _format_consequences(effects, origin)


def _format_consequences(changes: Changes, origin: str) -> Iterator[Line]:
    """Yield a line with the chapters, figures and files that follow `origin`, then new wording."""
    derived_changes = [derived for derived in changes.folded if derived.follows == origin]
    descriptions = [
        f"{format_count(_count_locations(group), 'location')} in chapter {chapter}"
        for chapter, group in group_by_key(derived_changes, lambda derived: derived.chapter).items()
    ]
    if origin == ORIGIN_OTHER_CHANGES and len(descriptions) > _MAX_REPEATS:
        descriptions = [f"numbers and references in {len(descriptions)} chapters"]
    change_by_source = {source: picture.change for (source, _), picture in changes.pictures.items()}
    for source, figure in change_by_source.items():
        if figure and figure.follows == origin and figure in changes.figures:
            descriptions.append(f"figure {source}")
    file_names = [file.name for file in changes.files if file.follows == origin]
    descriptions += file_names if len(file_names) <= _MAX_FILES else _truncate_names(file_names)
    if descriptions:
        origin_name = _ORIGIN_DESCRIPTIONS.get(origin, origin)
        yield create_line(0, ("faint", f"Following from {origin_name}: {', '.join(descriptions)}"))

    passages_by_language: dict[str, list[Passage]] = {}
    for derived in derived_changes:
        passages = passages_by_language.setdefault(derived.language, [])
        # Several documents may contain the chapter.
        passages += [passage for passage in derived.passages if passage not in passages]
    for language, passages in passages_by_language.items():
        yield from _format_passages(passages, language, show_all=False)


def _count_locations(derived_changes: list[DerivedChanges]) -> int:
    """Return the largest number of derived changes in any one document and language."""
    groups = group_by_key(derived_changes, lambda derived: (derived.document, derived.language))
    counts = []
    for group in groups.values():
        counts.append(sum(derived.count for derived in group))
    return max(counts)


def _format_files(files: list[FileChange], max_count: int | None) -> Iterator[Line]:
    line_groups = [
        [create_line(0, ("name", file.name), f": {file.reason}")]
        for file in files
        if not file.follows
    ]
    return truncate_groups(line_groups, max_count, "file")
