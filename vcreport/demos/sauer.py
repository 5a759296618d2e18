"""Split the configured family by deleting a coordinate, as in the proof of Sauer's lemma."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

from matplotlib.figure import Figure
from pydantic import ValidationInfo, field_validator

import vcreport as vc
from vcreport.plotting.style import GREY
from vcreport.results.model import Json
from vcreport.theory.binomials import sauer_bound
from vcreport.theory.classes import labelings
from vcreport.theory.points import MAX_LISTED_POINTS, all_labelings
from vcreport.theory.sauer import dimension, split

from ._diagrams import canvas, labelled_points, strokes, write
from ._settings import PointSet

# The n and d at which the chapter compares 2ⁿ, B(n, d) and (en/d)^d.
EXAMPLE_N = 100
EXAMPLE_D = 3
# The three edges at a vertex of a cube, projected onto the figure, in inches.
CUBE_EDGES = ((0.8, 0), (0, 0.72), (0.36, 0.3))

# The dimensions of the parts are computed by a search that takes about n^(d+1) steps.
MAX_SPLIT_POINTS = 50
MAX_SPLIT_POINTS_BY_CLASS = {"two_intervals": 20, "rectangle": 20, "convex": 12}


class Settings(PointSet):
    delete: int

    @field_validator("points")
    @classmethod
    def _validate_point_count(cls, points: list[Any], info: ValidationInfo) -> list[Any]:
        max_points = MAX_SPLIT_POINTS_BY_CLASS.get(info.data.get("cls", ""), MAX_SPLIT_POINTS)
        if not 1 <= len(points) <= max_points:
            raise ValueError(f"must list from 1 to {max_points} points for this class")
        return points

    @field_validator("delete")
    @classmethod
    def _validate_coordinate(cls, delete: int, info: ValidationInfo) -> int:
        n = len(info.data.get("points", []))
        if n and not 1 <= delete <= n:
            raise ValueError(f"must be from 1 to {n}, the number of points in sauer.points")
        return delete


@dataclass(frozen=True)
class Part:
    """A family, the maximum dimension that the proof allows, and Sauer's bound for that maximum."""

    size: int
    dimension: int
    allowed_dimension: int
    bound: int
    members: list[str] | None


@dataclass(frozen=True)
class Cube:
    """The split of F, restricted for drawing to the deleted coordinate and at most three more."""

    coordinates: list[int]
    F0: list[str]
    F1: list[str]
    U: list[str]
    I: list[str]


@dataclass(frozen=True)
class Values:
    """`splits` maps each coordinate to F0, F1, U and I. For a large set it has only `deleted`."""

    hypothesis_class: str
    points: Sequence[Any]
    n: int
    deleted: int
    complete: bool
    family: Part
    splits: dict[int, dict[str, Part]]
    sizes: vc.Table
    cube: Cube


def run(settings: Settings, context: vc.Context) -> vc.Outcome:
    F = labelings(settings.cls, settings.points)
    n = len(settings.points)
    d = dimension(F)
    is_complete = n <= MAX_LISTED_POINTS

    def build_part(members: Collection[str], length: int, allowed_dimension: int) -> Part:
        return Part(
            size=len(members),
            dimension=dimension(members),
            allowed_dimension=allowed_dimension,
            bound=sauer_bound(length, allowed_dimension),
            members=sorted(members) if is_complete else None,
        )

    def build_split(coordinate: int) -> dict[str, Part]:
        families = split(F, coordinate)
        return {
            "F0": build_part(families.F0, n - 1, d),
            "F1": build_part(families.F1, n - 1, d),
            "U": build_part(families.U, n - 1, d),
            "I": build_part(families.I, n - 1, d - 1),
        }

    family = build_part(F, n, d)
    coordinates = range(1, n + 1) if is_complete else [settings.delete]
    splits = {coordinate: build_split(coordinate) for coordinate in coordinates}
    selected_split = splits[settings.delete]
    rows = [
        {"family": name, "size": part.size, "dimension": part.dimension, "bound": part.bound}
        for name, part in {"F": family, **selected_split}.items()
    ]
    values = Values(
        hypothesis_class=settings.cls,
        points=settings.points,
        n=n,
        deleted=settings.delete,
        complete=is_complete,
        family=family,
        splits=splits,
        sizes=vc.Table(("family",), rows),
        cube=_build_cube(F, n, settings.delete),
    )

    U, I = selected_split["U"], selected_split["I"]
    all_parts = [family]
    for parts in splits.values():
        all_parts += parts.values()
    example_bound = sauer_bound(EXAMPLE_N, EXAMPLE_D)
    polynomial = (math.e * EXAMPLE_N / EXAMPLE_D) ** EXAMPLE_D
    claims = [
        vc.theorem(
            "sauer.sizes_add",
            all(parts["U"].size + parts["I"].size == len(F) for parts in splits.values()),
            F=len(F),
            U=U.size,
            I=I.size,
        ),
        vc.theorem(
            "sauer.within_bounds",
            all(
                part.dimension <= part.allowed_dimension and part.size <= part.bound
                for part in all_parts
            ),
            F=d,
            U=U.dimension,
            I=I.dimension,
        ),
        vc.observation(
            "sauer.tight",
            family.size == family.bound,
            size=family.size,
            bound=family.bound,
            slack_U=U.bound - U.size,
            slack_I=I.bound - I.size,
        ),
        vc.theorem(
            "sauer.polynomial",
            example_bound <= polynomial,
            n=EXAMPLE_N,
            d=EXAMPLE_D,
            bound=example_bound,
            polynomial=polynomial,
            total=2**EXAMPLE_N,
        ),
    ]
    return vc.Outcome(values, claims)


def _build_cube(family: Collection[str], n: int, deleted: int) -> Cube:
    remaining_coordinates = [i for i in range(1, n + 1) if i != deleted]
    coordinates = sorted([*remaining_coordinates[: len(CUBE_EDGES)], deleted])
    restriction = set()
    for labeling in family:
        restriction.add("".join(labeling[i - 1] for i in coordinates))
    parts = split(restriction, coordinates.index(deleted) + 1)
    return Cube(coordinates, sorted(parts.F0), sorted(parts.F1), sorted(parts.U), sorted(parts.I))


def draw(values: Json, labels: dict[str, str], narrow: bool = False) -> Figure:
    """Draw F0, F1, their union U and their intersection I as vertices of four cubes."""
    cube = values["cube"]
    vertices = all_labelings(len(cube["coordinates"]) - 1)
    figure, axes = canvas(3.4 if narrow else 1.65, narrow)
    for index, name in enumerate(("F0", "F1", "U", "I")):
        row, column = divmod(index, 2)
        left, bottom = (0.3 + 1.7 * column, 1.75 * (1 - row)) if narrow else (0.2 + 1.58 * index, 0)
        positions = {}
        for vertex in vertices:
            offsets = [edge for edge, bit in zip(CUBE_EDGES, vertex, strict=False) if bit == "1"]
            positions[vertex] = (
                left + sum(dx for dx, _ in offsets),
                bottom + 0.22 + sum(dy for _, dy in offsets),
            )
        edges = [
            (positions[a], positions[b]) for a, b in combinations(vertices, 2) if _is_adjacent(a, b)
        ]
        strokes(axes, edges, color=GREY, linewidth=0.6)
        membership = "".join("1" if vertex in cube[name] else "0" for vertex in vertices)
        labelled_points(axes, positions.values(), membership)
        for vertex, (x, y) in positions.items():
            is_on_top_face = vertex[1:2] == "1"
            dx, dy = (-0.05, 0.13) if is_on_top_face else (0.05, -0.14)
            write(axes, x + dx, y + dy, vertex, size=9)
        write(axes, left + 0.58, bottom + 1.56, labels[name])
    return figure


def _is_adjacent(first: str, second: str) -> bool:
    """Return whether two labelings differ in exactly one coordinate."""
    return sum(a != b for a, b in zip(first, second, strict=True)) == 1
