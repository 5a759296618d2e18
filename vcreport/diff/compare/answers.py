"""Compare the answers of sheets, from two keys or from two versions of their sources.

An output directory contains no answers, so comparing two of them never shows any.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from difflib import SequenceMatcher

from vcreport.diff.model import KEYS_NOT_COMPARED, AnswerChange, Changes
from vcreport.diff.snapshots.keys import SheetKeys
from vcreport.diff.snapshots.schema import parse_record
from vcreport.diff.snapshots.snapshot import BuildSnapshot
from vcreport.diff.snapshots.solution_sources import extract_solutions
from vcreport.diff.text import mask_numbers, split_words
from vcreport.errors import InputError
from vcreport.project.options import LANGUAGES

_Row = dict[str, str]
_SOLUTION_COLUMNS = {f"solution_{language}": f"solution ({language})" for language in LANGUAGES}
_CONTEXT_WORD_COUNT = 4
_NAMED_ANSWER = re.compile(r"(?:^|; )([\w.-]+) = ")
_PRIVATE_TEXT = "(private)"


def compare_answers(old: BuildSnapshot, new: BuildSnapshot, changes: Changes) -> Changes:
    """Return `changes` with the changed answers, or with a remark that keys were not compared."""
    answers = list(_compare_solution_sources(old, new))
    has_compared_keys = False
    if old.keys and new.keys:
        key_changes = compare_keys(old.keys, new.keys)
        # The keys on disk may be newer than a revision, so their equality proves nothing.
        has_compared_keys = bool(key_changes) or not old.keys.is_guess
        answers += [change for change in key_changes if not (answers and change.is_edit)]
    not_compared = list(changes.not_compared)
    if not has_compared_keys:
        not_compared.append(KEYS_NOT_COMPARED)
    return replace(
        changes, answers=answers, not_compared=not_compared, has_compared_keys=has_compared_keys
    )


def compare_keys(old: SheetKeys, new: SheetKeys) -> list[AnswerChange]:
    """Compare each exercise of the variants that both keys have."""
    old_rows, new_rows = _index_rows(old), _index_rows(new)
    pairs_by_exercise: dict[tuple[str, str], list[tuple[_Row, _Row]]] = {}
    shared_variants = {key[:2] for key in old_rows} & {key[:2] for key in new_rows}
    for key in old_rows | new_rows:
        if key[:2] in shared_variants:
            sheet, _, exercise = key
            pair = old_rows.get(key, {}), new_rows.get(key, {})
            pairs_by_exercise.setdefault((sheet, exercise), []).append(pair)
    changes: list[AnswerChange] = []
    for (sheet, exercise), pairs in pairs_by_exercise.items():
        if old.has_roster(sheet) or new.has_roster(sheet):
            changes += _compare_student_rows(sheet, exercise, pairs)
            continue
        variants_by_change: dict[AnswerChange, list[str]] = {}
        for old_row, new_row in pairs:
            for change in _compare_rows(sheet, exercise, old_row, new_row):
                variant = (new_row or old_row).get("variant", "")
                variants_by_change.setdefault(change, []).append(variant)
        for change, variants in variants_by_change.items():
            names = "" if len(variants) == len(pairs) else ", ".join(variants)
            changes.append(replace(change, variants=names))
    return changes


def _index_rows(keys: SheetKeys) -> dict[tuple[str, str, str], _Row]:
    text = keys.answers.decode("utf-8-sig", errors="replace")
    try:
        rows = list(csv.DictReader(io.StringIO(text, newline=""), restval=""))
        return {(row["sheet"], row["file"], row["exercise"]): row for row in rows}
    except (csv.Error, KeyError):
        message = "this is not the answers.csv that vcreport wrote; build it with --keys --force"
        raise InputError(message, keys.location) from None


def _compare_rows(sheet: str, exercise: str, old: _Row, new: _Row) -> Iterator[AnswerChange]:
    old_answers, new_answers = (_parse_answers(row.get("answers", "")) for row in (old, new))
    changed_names = [
        name for name in old_answers | new_answers if old_answers.get(name) != new_answers.get(name)
    ]
    # Unchanged text that equals a changed value is replaced by its name on one side only.
    unchanged_pairs: set[tuple[str, str]] = set()
    for name in changed_names:
        old_text, new_text = old_answers.get(name, ""), new_answers.get(name, "")
        unchanged_pairs |= {(f"‹{name}›", old_text), (new_text, f"‹{name}›")}
        is_edit = not old_text or not new_text
        yield AnswerChange(sheet, exercise, name, "", old_text, new_text, "", is_edit)
    for column, field in _SOLUTION_COLUMNS.items():
        if all(column in row or not row for row in (old, new)):
            old_text, new_text = old.get(column, ""), new.get(column, "")
            if old_text == new_text:
                continue
            # A changed value is reported under its name, and is no edit of the text.
            for name in changed_names:
                old_text = _replace_value(old_text, old_answers.get(name, ""), name)
                new_text = _replace_value(new_text, new_answers.get(name, ""), name)
            for passage in _compare_words(old_text, new_text):
                if passage[1:3] not in unchanged_pairs:
                    yield AnswerChange(sheet, exercise, field, *passage, is_edit=True)


def _replace_value(text: str, value: str, name: str) -> str:
    """Replace each whole occurrence of `value`, or of one of its items, by `name` in brackets."""
    for item in filter(None, dict.fromkeys([value, *value.split(", ")])):
        text = re.sub(rf"(?<![0-9A-Za-z.]){re.escape(item)}(?![0-9A-Za-z]|\.\d)", f"‹{name}›", text)
    return text


def _parse_answers(text: str) -> dict[str, str]:
    """Parse "count = 14; rate = 0.1". Values without a name are under "answer"."""
    unnamed, *names_and_values = _NAMED_ANSWER.split(text)
    answers = {"answer": unnamed} if unnamed else {}
    return answers | dict(zip(names_and_values[::2], names_and_values[1::2], strict=True))


def _compare_student_rows(
    sheet: str, exercise: str, pairs: list[tuple[_Row, _Row]]
) -> Iterator[AnswerChange]:
    """Yield the changes without anything that may come from the roster.

    Text is shown only if it changed alike for every student, and without context. A computed
    answer is shown by its first example, if that is a number.
    """
    changes: list[AnswerChange] = []
    private_words: set[str] = set()
    for old, new in pairs:
        private_words.update(re.findall(r"\w+", f"{old.get('variant')} {new.get('variant')}"))
        row_changes = _compare_rows(sheet, exercise, old, new)
        changes += dict.fromkeys(replace(change, before="", after="") for change in row_changes)
    examples: dict[str, list[AnswerChange]] = {}
    for change, count in Counter(changes).items():
        text = f"{change.removed} {change.added}"
        is_shared = count == len(pairs) > 1
        if is_shared and private_words.isdisjoint(re.findall(r"\w+", text)):
            yield change
        else:
            examples.setdefault(change.field, []).extend([change] * count)
    for field, (example, *others) in examples.items():
        is_numeric = not re.search(r"\w", mask_numbers(f"{example.removed} {example.added}"))
        if field in _SOLUTION_COLUMNS.values() or not is_numeric:
            example = replace(example, removed="", added=_PRIVATE_TEXT)
        count = min(1 + len(others), len(pairs))
        yield replace(example, variants=f"the first of {count} among {len(pairs)} students")


def _compare_solution_sources(old: BuildSnapshot, new: BuildSnapshot) -> Iterator[AnswerChange]:
    old_tree, new_tree = old.source_tree, new.source_tree
    if not old_tree or not new_tree or old_tree.is_guess:
        return
    for path, sheet in _list_sheet_chapters(new).items():
        old_source, new_source = old_tree.read_file(path), new_tree.read_file(path)
        if old_source is None or new_source is None or old_source == new_source:
            continue
        old_text, new_text = (
            " ¶ ".join(extract_solutions(source.decode("utf-8-sig", errors="replace")))
            for source in (old_source, new_source)
        )
        for passage in _compare_words(old_text, new_text):
            yield AnswerChange(sheet, "", f"solution in {path}", *passage, is_edit=True)


def _list_sheet_chapters(snapshot: BuildSnapshot) -> dict[str, str]:
    """Map the source path of each chapter of a sheet to that sheet."""
    sheet_by_path: dict[str, str] = {}
    first_records = {
        (entry.document, entry.edition): name
        for name, entry in snapshot.get_existing_entries("record").items()
        if entry.document in snapshot.sheet_names
    }
    for (sheet, _), name in first_records.items():
        for chapter in parse_record(snapshot.files[name], name).chapters:
            fields = chapter.fields
            stem = f"report/{fields.get('language')}/{fields.get('name')}"
            sheet_by_path |= {f"{stem}.md": sheet, f"{stem}.qmd": sheet}
    return sheet_by_path


def _compare_words(old: str, new: str) -> Iterator[tuple[str, str, str, str]]:
    """Yield each difference as (context before, removed text, added text, context after)."""
    if old == new:
        return
    old_words, new_words = split_words(old), split_words(new)

    def join_words(words: list[tuple[str, str]]) -> str:
        return "".join(word + " " * bool(space) for word, space in words)

    matcher = SequenceMatcher(
        None, [word for word, _ in old_words], [word for word, _ in new_words], autojunk=False
    )
    for operation, old_start, old_end, start, end in matcher.get_opcodes():
        if operation != "equal":
            removed, added = (
                join_words(old_words[old_start:old_end]),
                join_words(new_words[start:end]),
            )
            space = " " if (added or removed).endswith(" ") else ""
            yield (
                join_words(new_words[max(0, start - _CONTEXT_WORD_COUNT) : start]),
                removed.strip(),
                added.strip(),
                (space + join_words(new_words[end : end + _CONTEXT_WORD_COUNT])).rstrip(),
            )
