"""Validate the tables of report.toml and --set, and report errors with their key and cause."""

import datetime
import json
from collections.abc import Iterator
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from vcreport.errors import InputError
from vcreport.project.document_settings import DocumentTables
from vcreport.project.handout import GeneralSettings
from vcreport.project.model import GENERAL_KEYS, Project
from vcreport.project.sources import SETTINGS_FILE
from vcreport.project.toml_files import Tables, find_key_line, merge_tables, suggest_name

ModelT = TypeVar("ModelT", bound=BaseModel)

# Replacements for pydantic's messages, by error type.
_TYPE_ERROR_MESSAGES = {
    "int_type": "must be a whole number, with no decimal point or quotes",
    "float_type": "must be a number, with no quotes",
    "bool_type": "must be true or false",
    "string_type": "must be text in double quotes",
    "list_type": "must be a list in square brackets",
    "tuple_type": "must be a list in square brackets",
    "dict_type": "must be a table",
    "model_type": "must be a table",
}


def validate_general_settings(project: Project, model: type[GeneralSettings]) -> GeneralSettings:
    """Validate the seed and [handout] against `model`, and reject unknown top-level keys."""
    tables = project.get_general_tables()
    for name in tables:
        if name not in GENERAL_KEYS:
            hint = _suggest_key([name], [*GENERAL_KEYS, *project.demos], project)
            raise InputError(f"{name} is not a setting; {hint}", *_locate_key([name], project))
    tables.pop("documents", None)
    return _validate_table(model, tables, [], project, None)


def validate_document_settings(project: Project) -> DocumentTables:
    """Validate the tables under [documents]."""
    tables = {"documents": project.tables.get("documents", {})}
    return _validate_table(DocumentTables, tables, [], project, None)


def validate_demo_settings(
    model: type[ModelT], demo: str, project: Project, other_settings: object
) -> ModelT:
    """Validate the table of `demo`. Validators get `other_settings` as `info.context`."""
    table = project.tables.get(demo, {})
    if demo in project.user_modules and demo in project.defaults and isinstance(table, dict):
        table = _drop_unused_defaults(model, demo, project)
    return _validate_table(model, table, [demo], project, other_settings)


def _drop_unused_defaults(model: type[BaseModel], demo: str, project: Project) -> Tables:
    """Return the table of a user demo that replaces a built-in one.

    It inherits only the built-in defaults for the fields that `model` requires.
    """
    if model.model_config.get("extra") == "allow":
        return dict(project.tables[demo])
    defaults = project.defaults[demo]
    fields = _get_fields(model)
    required_defaults = {
        key: value for key, value in defaults.items() if key in fields and fields[key].is_required()
    }
    # `vcreport init` copies every built-in default into the project's file.
    user_values = {
        key: value
        for key, value in project.user_tables.get(demo, {}).items()
        if key in fields or value != defaults.get(key)
    }
    table = merge_tables(required_defaults, user_values)
    return merge_tables(table, project.overrides.get(demo, {}))


def _validate_table(
    model: type[ModelT], table: Any, table_path: list[str], project: Project, context: object
) -> ModelT:
    """Validate `table`, whose key path is `table_path`. Raise `InputError` for one error."""
    try:
        return model.model_validate(table, context=context)
    except ValidationError as error:
        # A misspelled key also makes the correct one missing, so report unknown keys first.
        details = min(error.errors(), key=lambda candidate: candidate["type"] != "extra_forbidden")
    cause = details.get("ctx", {}).get("error")
    if isinstance(cause, InputError) and cause.file not in (None, SETTINGS_FILE):
        raise cause
    relative_path = [key for key in details["loc"] if isinstance(key, str) and key != "[key]"]
    key_path = [*table_path, *relative_path]
    dotted_key = ".".join(key_path)
    if details["type"] == "extra_forbidden":
        hint = _suggest_key(key_path, _list_sibling_keys(model, relative_path), project)
        raise InputError(f"{dotted_key} is not a setting; {hint}", *_locate_key(key_path, project))
    if details["type"] == "missing":
        message = f"{dotted_key} is missing; set it under [{'.'.join(key_path[:-1])}]"
        raise InputError(message, *_locate_key(key_path[:-1], project))
    message = _format_error(details, dotted_key)
    if table_path and relative_path and not _has_key_path(project.tables, key_path):
        # The invalid value is a default in the demo's code.
        raise InputError(message, project.get_demo_file(table_path[0]))
    raise InputError(message, *_locate_key(key_path, project))


def _locate_key(key_path: list[str], project: Project) -> tuple[str, int | None]:
    """Return the file and line that set `key_path`. The file is "--set" for an override."""
    if _has_key_path(project.overrides, key_path):
        return "--set", None
    return SETTINGS_FILE, find_key_line(key_path, project.user_settings_text)


def _has_key_path(tables: Any, key_path: list[str]) -> bool:
    """Return whether `tables` contains `key_path`, or a non-table value at a prefix of it."""
    if not key_path or not isinstance(tables, dict):
        return True
    return key_path[0] in tables and _has_key_path(tables[key_path[0]], key_path[1:])


def _format_error(details: ErrorDetails, dotted_key: str) -> str:
    requirement = _TYPE_ERROR_MESSAGES.get(details["type"], details["msg"])
    requirement = requirement.removeprefix("Value error, ").replace("Input should", "must")
    if isinstance(details["input"], dict) and details["type"] == "value_error":
        return f"{dotted_key}: {requirement}" if dotted_key else requirement
    indexes = [index for index in details["loc"] if isinstance(index, int)]
    position = "".join(f", entry {index + 1}" for index in indexes)
    value_text = _format_toml_value(details["input"])
    if len(value_text) > 60:
        value_text = f"{value_text[:60]}…"
    return f"{dotted_key}{position}: found {value_text}; {requirement}"


def _get_fields(model: type[BaseModel]) -> dict[str, Any]:
    """Return the fields of `model` by their TOML keys."""
    return {field.alias or name: field for name, field in model.model_fields.items()}


def _list_sibling_keys(model: type[BaseModel], key_path: list[str]) -> list[str]:
    """Return the valid keys of the table that contains the last key of `key_path`."""
    for key in key_path[:-1]:
        if key in _get_fields(model):
            model = _find_model(_get_fields(model)[key].annotation) or model
        elif model.model_config.get("extra") == "allow":
            model = _find_model(model.__annotations__.get("__pydantic_extra__")) or model
    return list(_get_fields(model))


def _find_model(annotation: Any) -> type[BaseModel] | None:
    """Return the first pydantic model in `annotation`, searching its type arguments."""
    if type_arguments := get_args(annotation):
        for argument in type_arguments:
            if model := _find_model(argument):
                return model
        return None
    is_model = isinstance(annotation, type) and issubclass(annotation, BaseModel)
    return annotation if is_model else None


def _suggest_key(key_path: list[str], sibling_keys: list[str], project: Project) -> str:
    """Return a hint for an unknown key: a similar sibling, or the same key in another table."""
    *table_path, name = key_path
    if table_path and name in project.defaults and not isinstance(project.defaults[name], dict):
        return f"move {name} above the first [table]"
    sibling_hint = suggest_name(name, sibling_keys)
    has_similar_sibling = sibling_hint.endswith("?")
    is_user_table = bool(set(table_path) & set(project.user_modules))
    matches = [".".join(path) for path in _iter_key_paths(project.defaults) if path[-1] == name]
    if matches and not has_similar_sibling and not is_user_table:
        return f"did you mean {' or '.join(matches[:4])}?"
    return sibling_hint


def _iter_key_paths(tables: Tables) -> Iterator[list[str]]:
    for key, value in tables.items():
        yield [key]
        if isinstance(value, dict):
            yield from ([key, *subpath] for subpath in _iter_key_paths(value))


def _format_toml_value(value: Any) -> str:
    """Format `value` for an error message, approximately as it is written in TOML."""
    if isinstance(value, list):
        return f"[{', '.join(map(_format_toml_value, value[:30]))}]"
    if isinstance(value, dict):
        return "a table"
    if isinstance(value, str | bool):
        return json.dumps(value, ensure_ascii=False)
    return value.isoformat() if isinstance(value, datetime.date) else str(value)
