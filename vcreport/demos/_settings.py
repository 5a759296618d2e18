"""Define the setting types that several demos share."""

from typing import Annotated, Any

from pydantic import Field, ValidationInfo, field_serializer, field_validator

import vcreport as vc
from vcreport.project.fields import between
from vcreport.results.model import Json
from vcreport.results.storing import plain
from vcreport.theory.classes import CLASSES
from vcreport.theory.ranges import MAX_SAMPLE_SIZE

SampleSize = Annotated[int, between(1, MAX_SAMPLE_SIZE)]


class PointSet(vc.Settings):
    """The name of a hypothesis class, and points in its domain."""

    cls: str = Field(alias="class")
    points: list[Any]

    @field_validator("cls")
    @classmethod
    def _validate_class_name(cls, name: str) -> str:
        if name not in CLASSES:
            raise ValueError(f"must be one of {', '.join(CLASSES)}")
        return name

    @field_validator("points")
    @classmethod
    def _parse_points(cls, points: list[Any], info: ValidationInfo) -> list[Any]:
        # An unknown class is reported by its own validator, and the points cannot be checked.
        if "cls" not in info.data:
            return points
        hypothesis_class = CLASSES[info.data["cls"]]
        exact_points = hypothesis_class.read(points)
        max_points = hypothesis_class.most_points
        if len(exact_points) > max_points:
            raise ValueError(f"must list at most {max_points} points for this class")
        return list(exact_points)

    @field_serializer("points")
    def _serialize_points(self, points: list[Any]) -> Json:
        return plain(points)
