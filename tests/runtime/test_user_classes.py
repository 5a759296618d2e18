"""Test hypothesis classes that a project defines in report/classes/."""

import pytest

import vcreport

RAYS_SOURCE = """
DIMENSION, VC_DIMENSION = 1, 2
def labelings(points):
    for t in points:
        yield [x >= t for x in points]
        yield "".join("01"[x < t] for x in points)
"""
QUADRANTS_SOURCE = """
DIMENSION, VC_DIMENSION = 2, None
def labelings(points):
    corners = [(a, b) for a, _ in points for _, b in points]
    return [[0] * len(points), *([x <= a and y <= b for x, y in points] for a, b in corners)]
"""
POINT_SET_SETTINGS = """
[point_sets.mine]
class = "rays"
points = [3, 1, 2, 1]
[point_sets.many]
class = "rays"
points = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]
[point_sets.stairs]
class = "quadrants"
points = [[0, 1], [1, 0], [2, 2]]
[sauer]
class = "rays"
points = [1, 2, 3]
delete = 1
"""


@pytest.fixture
def user_classes(project):
    project.write_chapter("{{ [demos.point_sets, demos.sauer, demos.bounds] | length }}")
    project.write("report/classes/rays.py", RAYS_SOURCE)
    project.write("report/classes/quadrants.py", QUADRANTS_SOURCE)
    project.write_settings(POINT_SET_SETTINGS)


def test_user_class_works_in_point_sets_split_tables_and_demos(
    user_classes, write_demo, build_results
):
    write_demo('return vc.Outcome({"x": sorted(vc.labelings("rays", [1, 2]))})')
    demos = build_results()["demos"]
    mine, many, stairs = (demos["point_sets"]["sets"][name] for name in ("mine", "many", "stairs"))
    realized = [y for y, verdict in mine["certificates"].items() if verdict["realizable"]]
    assert realized == ["0000", "0101", "0111", "1000", "1010", "1111"]
    assert (mine["local_dimension"], many["realized"]) == (2, 20)
    assert stairs["impossible"] == ["001", "011", "101"]
    assert [row["size"] for row in demos["sauer"]["sizes"].values()] == [6, 3, 3, 4, 2]
    row = demos["bounds"]["sample_sizes"]["class=rays, count=sauer"]
    assert row["erm"] == vcreport.sample_size("erm", 2, 0.1, 0.05)
    assert demos["mine"]["x"] == ["00", "01", "10", "11"]
    with pytest.raises(vcreport.InputError):
        vcreport.labelings("rays", [1])


def test_user_class_appears_in_builtin_chapters(project, user_classes, command):
    project.write("report/report.toml", POINT_SET_SETTINGS)
    project.write("report/labels/classes.toml", '[en]\nrays = "two-way rays"')
    project.build()
    rows = [row for row in project.read("handout.en.md").split("\n") if row.startswith("|")]
    assert any("mine" in row and "two-way rays" in row for row in rows)
    assert any("stairs" in row and "quadrants" in row for row in rows)
    assert any(row.startswith("| two-way rays | 2 | $B$ |") for row in rows)
    assert command("check", project.directory)[0] == 0


def test_user_class_edit_updates_results(project, user_classes, build_results):
    build_results()
    project.write("report/classes/rays.py", RAYS_SOURCE.rpartition("        yield")[0])
    assert build_results()["demos"]["point_sets"]["sets"]["many"]["realized"] == 10


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("= 1, 2", "= 1, 1", ": VC_DIMENSION is 1, but the class shatters 2 points"),
        ("= 1, 2", "= 3, 2", ": write DIMENSION = 1"),
        ("= 1, 2", "= 1, 2.5", ": write VC_DIMENSION"),
        ("def labelings", "def labellings", ": a class needs def labelings(points)"),
        ("[x >= t for x in points]", "[1]", ": labelings returned [1] for 3 points"),
        ("x >= t", "x / 0", ":5: ZeroDivisionError"),
    ],
)
def test_invalid_user_class_reports_file_and_cause(project, user_classes, old, new, message):
    project.write("report/classes/rays.py", RAYS_SOURCE.replace(old, new))
    assert project.get_build_error().startswith(f"report/classes/rays.py{message}")


def test_user_class_with_too_many_points_or_builtin_name_is_rejected(project, user_classes):
    assert "at most 16 points" in project.get_build_error(
        overrides=f"point_sets.many.points={[*range(17)]}"
    )
    project.write("report/classes/interval.py", RAYS_SOURCE)
    assert "there is a class interval already" in project.get_build_error()
