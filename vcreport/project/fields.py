"""Define the base class, field types and validators of settings.

Users' copies of the built-in demos import from this module, so its path and the names that they
import must not change.
"""

from collections.abc import Callable
from fractions import Fraction
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    GetCoreSchemaHandler,
    PlainSerializer,
    PlainValidator,
)

from vcreport.results.exact import parse_rational, stored

T = TypeVar("T")


class Settings(BaseModel):
    """A table of report.toml. Built-in demos keep their defaults in the built-in report.toml.

    A validator raises `ValueError` with the requirement; the loader adds the file, key and value.
    """

    model_config = ConfigDict(
        extra="forbid", frozen=True, validate_default=True, allow_inf_nan=False, defer_build=True
    )

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: GetCoreSchemaHandler) -> Any:
        schema = handler(source)
        _disable_coercion(schema)
        return schema


def _disable_coercion(schema: Any) -> None:
    """Make every scalar in `schema` strict, so that neither "3" nor true passes as a number.

    A fully strict model would also reject a list for a tuple field.
    """
    if isinstance(schema, dict) and schema.get("type") in ("int", "float", "bool", "str"):
        schema.setdefault("strict", True)
    elif isinstance(schema, dict):
        _disable_coercion([subschema for name, subschema in schema.items() if name != "default"])
    elif isinstance(schema, list | tuple):
        for subschema in schema:
            _disable_coercion(subschema)


def must_be(requirement: str, predicate: Callable[[Any], bool]) -> AfterValidator:
    """Return a validator that raises "must be `requirement`" unless `predicate(value)` is true."""

    def validate_value(value: T) -> T:
        if not predicate(value):
            raise ValueError(f"must be {requirement}")
        return value

    return AfterValidator(validate_value)


def between(minimum: int, maximum: int) -> AfterValidator:
    """Return a validator for values from `minimum` to `maximum`, inclusive."""
    return must_be(f"from {minimum} to {maximum}", lambda value: minimum <= value <= maximum)


def distinct(max_length: int, min_length: int = 1) -> AfterValidator:
    """Return a validator for a list of `min_length` to `max_length` values without duplicates."""

    def validate_list(values: list[T]) -> list[T]:
        if not min_length <= len(values) <= max_length:
            raise ValueError(f"must list from {min_length} to {max_length} values")
        if len(set(values)) < len(values):
            raise ValueError("must not repeat a value")
        return values

    return AfterValidator(validate_list)


def _is_single_line(text: str) -> bool:
    """Return whether `text` has at most 300 characters and no control character."""
    has_control_character = any(char < " " or "\x7f" <= char <= "\x9f" for char in text)
    return len(text) <= 300 and not has_control_character


Number = Annotated[Fraction, PlainValidator(parse_rational), PlainSerializer(stored)]
Rate = Annotated[Number, between(0, 1)]
OpenRate = Annotated[Number, must_be("above 0 and below 1", lambda value: 0 < value < 1)]
SingleLine = Annotated[str, must_be("one line of at most 300 characters", _is_single_line)]
