"""Verify stored certificates by substitution. No code is shared with the search that finds them."""

import re
from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import pairwise, product
from typing import Any

# A set of up to this many points has a certificate for every labeling.
_MAX_FULLY_CERTIFIED_POINTS = 8
# A larger set has at least this many certificates.
_MIN_CERTIFICATE_COUNT = 3
# For each class, its forbidden pattern and the allowed numbers of intervals in a hypothesis.
_LINE_CLASSES = {
    "constant": ("1", (0,)),
    "threshold": ("10", (1,)),
    "interval": ("101", (0, 1)),
    "two_intervals": ("10101", (0, 1, 2)),
}
_NUMBER_PATTERN = re.compile(r"-?\d+(/\d+|(\.\d+)?(e[-+]?\d{1,3})?)", re.ASCII)
_MISSING_MESSAGE = "the point sets are missing or malformed"
_MALFORMED_DATA_ERRORS = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError)


def unverified(demo_values: Any) -> list[str]:
    """Return a message for each error in the `point_sets` demo's values in results.json.

    This checks the summary against the sets, and then calls `unverified_sets`. An empty list means
    that everything verifies. Malformed data is reported in the list and never raises.
    """
    try:
        summary = [(row["name"], row["realized"]) for row in demo_values["summary"].values()]
        errors = []
        for name, count in summary:
            if name not in demo_values["sets"]:
                errors.append(f"point set {name!r}: missing")
            elif demo_values["sets"][name]["realized"] != count:
                errors.append(f"point set {name!r}: its count differs from the summary's")
    except _MALFORMED_DATA_ERRORS:
        return [_MISSING_MESSAGE]
    return errors + unverified_sets(demo_values, "sets", "stand_ins")


def unverified_sets(demo_values: Any, *groups: str) -> list[str]:
    """Return a message for each error in the stored point sets under the keys `groups`.

    Each `demo_values[group]` maps names to point set records. An empty list means that every
    certificate verifies. Malformed data is reported in the list and never raises.
    """
    try:
        named_sets = []
        for group in groups:
            named_sets.extend(demo_values[group].items())
    except _MALFORMED_DATA_ERRORS:
        return [_MISSING_MESSAGE]
    errors = []
    for name, record in named_sets:
        try:
            errors += [f"point set {name!r}: {error}" for error in _iter_errors(record)]
        except _MALFORMED_DATA_ERRORS:
            errors.append(f"point set {name!r}: malformed")
    return errors


def _iter_errors(record: Any) -> Iterator[str]:
    """Yield a message for each invalid, malformed or missing certificate of one point set."""
    class_name = record["hypothesis_class"]
    certificates = record["certificates"]
    points = [_parse_point(point) for point in record["points"]]
    realizable: list[str] = []
    unrealizable: list[str] = []
    for labeling, certificate in certificates.items():
        try:
            if not _is_valid_certificate(class_name, points, labeling, certificate):
                yield f"the certificate of {labeling!r} does not verify"
            elif certificate["realizable"]:
                realizable.append(labeling)
            else:
                unrealizable.append(labeling)
        except _MALFORMED_DATA_ERRORS:
            yield f"the certificate of {labeling!r} is malformed"

    if len(points) > _MAX_FULLY_CERTIFIED_POINTS:
        if len(certificates) < _MIN_CERTIFICATE_COUNT:
            yield "a certificate is missing"
        return
    for labeling in map("".join, product("01", repeat=len(points))):
        if labeling not in certificates:
            yield f"the certificate of {labeling!r} is missing"
    stored_verdicts = record["realized"], record["impossible"]
    is_fully_verified = len(realizable) + len(unrealizable) == 2 ** len(points)
    if is_fully_verified and stored_verdicts != (len(realizable), sorted(unrealizable)):
        yield "its count or its impossible labelings differ from its certificates"


def _is_valid_certificate(
    class_name: str, points: list[Any], labeling: str, certificate: Any
) -> bool:
    """Return whether `certificate` proves its verdict on `labeling`. Raise if it is malformed."""
    signs = [{"0": -1, "1": 1}[label] for label in labeling]
    if len(signs) != len(points) or not isinstance(certificate["realizable"], bool):
        raise ValueError
    if class_name in _PLANE_VALIDATORS:
        validate_realizable, validate_unrealizable = _PLANE_VALIDATORS[class_name]
        validate = validate_realizable if certificate["realizable"] else validate_unrealizable
        return validate(points, signs, certificate)
    if class_name not in _LINE_CLASSES:
        # A project-defined class has no proofs, so its certificates must not claim to be one.
        return bool(certificate["reason"] == "declared")
    forbidden_pattern, allowed_counts = _LINE_CLASSES[class_name]
    if not certificate["realizable"]:
        return _is_valid_obstruction(points, labeling, certificate, forbidden_pattern)
    # A threshold is one interval with no right endpoint, and no other class has such an interval.
    ray_flags = [right is None for _, right in certificate["scaled_intervals"]]
    is_in_class = len(ray_flags) in allowed_counts and all(
        is_ray == (class_name == "threshold") for is_ray in ray_flags
    )
    return is_in_class and _is_valid_interval_union(points, signs, certificate)


def _is_valid_separator(points: list[Any], signs: list[int], certificate: Any) -> bool:
    w1, w2 = map(_parse_integer, certificate["w"])
    b = _parse_integer(certificate["b"])
    margins = [s * (w1 * x + w2 * y + b) for s, (x, y) in zip(signs, points, strict=True)]
    return all(m > 0 for m in margins) and margins == list(
        map(_parse_number, certificate["margins"])
    )


def _is_valid_radon_dependence(points: list[Any], signs: list[int], certificate: Any) -> bool:
    alpha = list(map(_parse_integer, certificate["alpha"]))
    support = [number for number, a in enumerate(alpha, 1) if a]
    if any(a * s < 0 for a, s in zip(alpha, signs, strict=True)) or not 0 < len(support) <= 4:
        return False
    # Weighted by |α|, the lifted vectors of each side must add up to c·(1, z).
    c = _parse_integer(certificate["c"])
    z1, z2 = map(_parse_number, certificate["common_point"])
    for side in (1, -1):
        terms = [(a, a * x, a * y) for a, (x, y) in zip(alpha, points, strict=True) if a * side > 0]
        if [side * sum(column) for column in zip(*terms, strict=True)] != [c, c * z1, c * z2]:
            return False
    return bool(support == certificate["offending"])


def _is_valid_rectangle(points: list[Any], signs: list[int], certificate: Any) -> bool:
    if certificate["box"] is None:
        return 1 not in signs
    box = _parse_box(certificate)
    ones = [point for point, sign in zip(points, signs, strict=True) if sign > 0]
    return box == _compute_bounding_box(ones) and signs == [
        1 if _is_in_box(point, box) else -1 for point in points
    ]


def _is_valid_boxed_zero(points: list[Any], signs: list[int], certificate: Any) -> bool:
    by_number = dict(enumerate(zip(points, signs, strict=True), 1))
    ones, one_signs = zip(*(by_number[_parse_integer(i)] for i in certificate["ones"]), strict=True)
    zero, zero_sign = by_number[_parse_integer(certificate["zero"])]
    box = _parse_box(certificate)
    return (
        -1 not in one_signs
        and zero_sign < 0
        and box == _compute_bounding_box(ones)
        and _is_in_box(zero, box)
    )


def _is_valid_polygon(points: list[Any], signs: list[int], certificate: Any) -> bool:
    """Return whether the polygon contains exactly the ones.

    The region tested is the corners' bounding box minus everything to the right of an edge, which
    is a convex set for any list of corners.
    """
    by_number = dict(enumerate(points, 1))
    corners = [by_number[_parse_integer(i)] for i in certificate["corners"]]
    if not corners:
        return 1 not in signs
    box = _compute_bounding_box(corners)
    edges = list(pairwise([*corners, corners[0]]))

    def is_inside(x: Fraction, y: Fraction) -> bool:
        if not _is_in_box((x, y), box):
            return False
        return all((u - s) * (y - t) >= (v - t) * (x - s) for (s, t), (u, v) in edges)

    return [is_inside(x, y) for x, y in points] == [sign > 0 for sign in signs]


def _is_valid_zero_in_hull(points: list[Any], signs: list[int], certificate: Any) -> bool:
    """Return whether the certificate expresses one zero as a convex combination of ones.

    Intersecting hulls do not rule out a convex set: the common point must itself be a zero.
    """
    zero_count = sum(_parse_integer(a) < 0 for a in certificate["alpha"])
    return zero_count == 1 and _is_valid_radon_dependence(points, signs, certificate)


# For each class, the validators for a realizable and for an unrealizable labeling.
_PLANE_VALIDATORS = {
    "halfplane": (_is_valid_separator, _is_valid_radon_dependence),
    "rectangle": (_is_valid_rectangle, _is_valid_boxed_zero),
    "convex": (_is_valid_polygon, _is_valid_zero_in_hull),
}


def _parse_box(certificate: Any) -> list[list[Fraction]]:
    return [list(map(_parse_number, side)) for side in certificate["box"]]


def _compute_bounding_box(points: Iterable[Any]) -> list[list[Fraction]]:
    return [[min(axis), max(axis)] for axis in zip(*points, strict=True)]


def _is_in_box(point: Any, box: list[list[Fraction]]) -> bool:
    return all(low <= x <= high for x, (low, high) in zip(point, box, strict=True))


def _is_valid_interval_union(points: list[Any], signs: list[int], certificate: Any) -> bool:
    scale = _parse_integer(certificate["scale"])
    covered_points = set()
    for scaled_endpoints, endpoints in zip(
        certificate["scaled_intervals"], certificate["intervals"], strict=True
    ):
        left, right = (
            None if end is None else Fraction(_parse_integer(end), scale)
            for end in scaled_endpoints
        )
        if [left, right] != [None if end is None else _parse_number(end) for end in endpoints]:
            return False
        if left in points or right in points:
            return False
        covered_points |= {x for x in points if left < x and (right is None or x < right)}
    return signs == [1 if x in covered_points else -1 for x in points]


def _is_valid_obstruction(
    points: list[Any], labeling: str, certificate: Any, forbidden_pattern: str
) -> bool:
    by_number = dict(enumerate(zip(points, labeling, strict=True), 1))
    coordinates, labels = zip(
        *(by_number[_parse_integer(i)] for i in certificate["offending"]), strict=True
    )
    pattern = "".join(labels)
    validity_by_reason = {
        "repeat": len(set(coordinates)) == 1 and pattern in ("01", "10"),
        "pattern": list(coordinates) == sorted(set(coordinates)) and pattern == forbidden_pattern,
    }
    return validity_by_reason[certificate["reason"]] and pattern == certificate["pattern"]


def _parse_point(point: Any) -> Fraction | tuple[Fraction, Fraction]:
    if isinstance(point, list):
        return _parse_number(point[0]), _parse_number(point[1])
    return _parse_number(point)


def _parse_number(value: Any) -> Fraction:
    if not _NUMBER_PATTERN.fullmatch(str(value)):
        raise ValueError
    return Fraction(str(value))


def _parse_integer(value: Any) -> int:
    return int(str(value))
