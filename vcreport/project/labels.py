"""Load report/labels/TOPIC.toml: the short localized texts of figures, labs and pages."""

import datetime
import json
from collections.abc import Iterable, Iterator
from decimal import Decimal
from functools import reduce
from pathlib import PurePosixPath
from string import Formatter
from typing import Any

from vcreport.diagnostics import Diagnostic
from vcreport.errors import InputError
from vcreport.fonts import require_glyphs
from vcreport.project.model import list_user_classes
from vcreport.project.options import LANGUAGES
from vcreport.project.sources import Sources
from vcreport.project.toml_files import (
    Tables,
    find_key_line,
    merge_tables,
    read_toml_layers,
    suggest_name,
)

# One language's labels, by topic.
Labels = dict[str, Tables]
# A key path and an error message.
_LabelError = tuple[list[str], str]

LABELS_DIRECTORY = "report/labels"
# The built-in tables to which a project may add keys.
_EXTENSIBLE_TABLES = (("page", "kinds"), ("classes",))


def load_labels(sources: Sources) -> dict[str, Labels]:
    """Return labels[language][topic][key]. A label missing in one language uses the other's."""
    labels: dict[str, Labels] = {language: {} for language in LANGUAGES}
    for topic, file in _iter_topic_files(sources):
        tables_by_language = _read_topic(sources, file, topic)
        fallbacks: Tables = reduce(merge_tables, tables_by_language.values(), {})
        for language in LANGUAGES:
            table = tables_by_language.get(language, {})
            labels[language][topic] = _add_fallbacks(table, fallbacks)
    for name in list_user_classes(sources):
        for language in LANGUAGES:
            labels[language]["classes"].setdefault(name, name)
    return labels


def find_missing_labels(sources: Sources, languages: Iterable[str]) -> list[Diagnostic]:
    """Return a warning for each of the project's labels that one of `languages` lacks.

    A project whose own chapters are all in one language needs no table for the other.
    """
    chapter_files = sources.user_files.keys() & sources.list_chapter_files()
    written_languages = {file.split("/")[1] for file in chapter_files} or set(LANGUAGES)
    diagnostics = []
    for _, file in _iter_topic_files(sources):
        if file not in sources.user_files:
            continue
        layers = read_toml_layers(sources, file)
        tables: Tables = reduce(merge_tables, layers, {})
        for language in written_languages.union(layers[-1]).intersection(languages):
            (other,) = set(LANGUAGES) - {language}
            for key_path in _iter_missing_keys(tables.get(other, {}), tables.get(language, {})):
                line = find_key_line([other, *key_path], sources.read_text(file))
                message = (
                    f"the label {'.'.join(key_path)} is missing from [{language}], "
                    f"so the text from [{other}] is printed"
                )
                diagnostics.append(Diagnostic(message, file, line, f"add it under [{language}]"))
    return sorted(
        diagnostics,
        key=lambda diagnostic: (diagnostic.file, diagnostic.line or 0, diagnostic.message),
    )


def _iter_topic_files(sources: Sources) -> Iterator[tuple[str, str]]:
    """Yield the topic and the path of each label file."""
    for path in map(PurePosixPath, sources.list_files(LABELS_DIRECTORY)):
        if path.suffix == ".toml" and str(path.parent) == LABELS_DIRECTORY:
            yield path.stem, str(path)


def _iter_missing_keys(complete: Tables, table: Tables) -> Iterator[list[str]]:
    """Yield the key path of each label in `complete` that `table` lacks."""
    for key, value in complete.items():
        if isinstance(value, dict) and isinstance(table.get(key, {}), dict):
            yield from ([key, *path] for path in _iter_missing_keys(value, table.get(key, {})))
        elif key not in table:
            yield [key]


def _add_fallbacks(table: Tables, fallbacks: Tables) -> Tables:
    """Return `table` in its key order, followed by the keys that only `fallbacks` has."""
    return merge_tables(merge_tables(table, fallbacks), table)


def _read_topic(sources: Sources, file: str, topic: str) -> Tables:
    """Validate the top layer of `file`, and merge it over the built-in one if there are both."""
    *base_layers, top_layer = map(_stringify_values, read_toml_layers(sources, file))
    # A user demo that replaces a built-in one may define any labels.
    must_match_builtin = base_layers and f"report/demos/{topic}.py" not in sources
    builtin_layer = base_layers[0] if must_match_builtin else None
    if error := next(_iter_file_errors(top_layer, builtin_layer, topic), None):
        key_path, message = error
        raise InputError(message, file, find_key_line(key_path, sources.read_text(file)))
    require_glyphs(sources.read_text(file), file)
    return reduce(merge_tables, [*base_layers, top_layer], {})


def _stringify_values(value: Any) -> Any:
    """Convert decimals, dates and times to their source text, since JSON cannot represent them."""
    if isinstance(value, dict):
        return {key: _stringify_values(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_stringify_values, value))
    return str(value) if isinstance(value, Decimal | datetime.date | datetime.time) else value


def _iter_file_errors(
    layer: Tables, builtin_layer: Tables | None, topic: str
) -> Iterator[_LabelError]:
    for language, table in layer.items():
        if language not in LANGUAGES or not isinstance(table, dict):
            yield [language], f"{language} is not under [zh] or [en], where labels go"
        elif builtin_layer is not None:
            builtin_table = builtin_layer.get(language, {})
            yield from _iter_override_errors(table, builtin_table, [language], topic)


def _iter_override_errors(
    user_table: Tables, builtin_table: Tables, table_path: list[str], topic: str
) -> Iterator[_LabelError]:
    """Yield an error for each user label with an unknown key, type or placeholder."""
    is_extensible = (topic, *table_path[1:]) in _EXTENSIBLE_TABLES
    for key, value in user_table.items():
        key_path = [*table_path, key]
        dotted_key = ".".join(key_path)
        default = builtin_table.get(key, "text")
        if key not in builtin_table and not is_extensible:
            yield key_path, f"{dotted_key} is not a label; {suggest_name(key, list(builtin_table))}"
        elif not _has_same_type(value, default):
            is_table = isinstance(default, dict)
            example = "a table" if is_table else json.dumps(default, ensure_ascii=False)
            yield key_path, f"{dotted_key}: found {value!r}; write it like {example}"
        elif isinstance(value, dict):
            yield from _iter_override_errors(value, default, key_path, topic)
        elif isinstance(value, str):
            placeholders = _parse_placeholders(default)
            if not _parse_placeholders(value) <= placeholders:
                allowed = " ".join(f"{{{name}}}" for name in sorted(placeholders)) or "none"
                yield key_path, f"{dotted_key}: found {value!r}; allowed placeholders: {allowed}"


def _has_same_type(value: Any, default: Any) -> bool:
    if isinstance(value, list) and isinstance(default, list) and default:
        return all(_has_same_type(item, default[0]) for item in value)
    return type(value) is type(default)


def _parse_placeholders(label: str) -> set[str]:
    """Return the format fields in `label`. A malformed label counts as one unknown field."""
    try:
        return {field for _, field, _, _ in Formatter().parse(label) if field is not None}
    except ValueError:
        return {label}
