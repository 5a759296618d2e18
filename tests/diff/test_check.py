"""Test `vcreport check`: which output directories pass, and what a failure reports."""

import shutil

import pytest

from vcreport import InputError
from vcreport.diff.check import check_output_directory


def run_check(course):
    return check_output_directory(course.directory, jobs=1)


def test_current_directory_passes_and_is_not_modified(course):
    def get_modification_times():
        return {path: path.stat().st_mtime_ns for path in course.directory.rglob("*")}

    (course.old_output / "figures/my-own.png").write_bytes(b"not from a build")
    initial_times = get_modification_times()
    result = run_check(course)
    assert not result.differs
    assert result.view() == f"{course.old_output} is up to date, and its certificates verify.\n"
    assert get_modification_times() == initial_times


@pytest.mark.parametrize("pattern", ["*.pdf", "handout.*.html", "*.[hp][td][mf]*"])
def test_missing_html_and_pdf_files_pass(course, pattern):
    course.build_output(output="output", formats="html,pdf", languages="en", figures="pdf")
    pages = list(course.old_output.rglob(pattern))
    assert pages
    for page in pages:
        page.unlink()
    assert not run_check(course).differs


def test_check_reuses_stored_build_options(course):
    course.build_output("handout.author='A'", output="output", languages="zh", solutions=False)
    result = run_check(course)
    assert not result.differs
    assert "--set handout.author" in result.view()


@pytest.mark.parametrize(
    ("name", "old", "new", "expected_text"),
    [
        ("report/report.toml", "400", "401", "uniform.trials: 400 → 401"),
        ("report/report.toml", "[handout]", "seed = 1\n[handout]", "seed: 52 → 1"),
        ("report/en/mine.md", "fair", "bent", "[-fair-]{+bent+}"),
        ("output/handout.en.md", "fair", "bent", "[-bent-]{+fair+}"),
        ("output/handout.en.html", "fair", "bent", "handout.en.html: it was edited"),
        ("output/handout.en.html", "<body>", "<body >", "handout.en.html"),
        ("output/index.html", "<main>", "<main>Hello", "index.html"),
        ("output/figures/uniform.en.svg", "<svg", "<svg ", "figures/uniform.en.svg: it was edited"),
        ("output/tables/hoeffding-tails.csv", "0.1", "0.2", "hoeffding-tails.csv: it was edited"),
        ("output/results.json", '"slope": 0.8', '"slope": 0.7', "slope: 0.7 → 0.8"),
        ("output/record/handout.en.json", "fair", "bent", "handout.en.json: it was edited"),
        ("output/results.json", "{", "{ ", "results.json: it was edited"),
        ("output/manifest.json", '"results.json": "', '"results.json": "0', "manifest.json"),
    ],
)
def test_edited_file_fails_with_short_report(course, name, old, new, expected_text):
    course.replace_text(name, old, new)
    result = run_check(course)
    assert result.differs
    assert expected_text in result.view()
    assert len(result.view().splitlines()) < 40


@pytest.mark.parametrize(
    "name",
    [
        "figures/uniform.zh.svg",
        "tables/hoeffding-tails.csv",
        "handout.zh.md",
        "record/handout.en.json",
        "results.json",
        "manifest.json",
    ],
)
def test_missing_file_fails(course, name):
    (course.old_output / name).unlink()
    result = run_check(course)
    assert result.differs
    assert f"{name}: it is missing" in result.view()


def test_stale_page_fails(course):
    shutil.copy(course.build_output("seed=7") / "handout.en.html", course.old_output)
    assert [file.name for file in run_check(course).changes.files] == ["handout.en.html"]


@pytest.fixture
def redrawn_course(course):
    """The course, as if its build had drawn one line of a figure slightly differently."""
    for name in ("figures/uniform.en.svg", "handout.en.html", "handout.zh-en.html"):

        def shift_path(content):
            head, _, tail = content.rpartition(b"<svg")
            return head + b"<svg" + tail.replace(b' d="M ', b' d="M 0', 1)

        course.rewrite_bytes(f"output/{name}", shift_path, update_checksum=True)
    return course


def set_other_matplotlib_version(course):
    with course.edit_json("output/manifest.json") as manifest:
        manifest["libraries"]["matplotlib"] = "3.0.0"


def test_redrawn_figure_passes_only_with_other_matplotlib_version(redrawn_course):
    assert "figures/uniform.en.svg: its style changed" in run_check(redrawn_course).view()
    set_other_matplotlib_version(redrawn_course)
    result = run_check(redrawn_course)
    assert not result.differs
    assert "matplotlib 3.0.0 →" in result.view()


def test_changed_figure_data_fails_despite_other_matplotlib_version(redrawn_course):
    set_other_matplotlib_version(redrawn_course)
    with redrawn_course.edit_json("output/manifest.json") as manifest:
        manifest["about"]["figures/uniform.en.svg"]["drawing"] = "0" * 16
    assert "figures/uniform.en.svg: it is drawn differently" in run_check(redrawn_course).view()


@pytest.mark.parametrize(
    ("name", "old"), [("figures/uniform.zh.svg", "<svg"), ("handout.en.html", "fair")]
)
def test_edited_file_fails_despite_other_matplotlib_version(redrawn_course, name, old):
    set_other_matplotlib_version(redrawn_course)
    redrawn_course.replace_text(f"output/{name}", old, f"{old} x")
    assert run_check(redrawn_course).differs


def test_invalid_certificate_is_reported_first(course):
    course.replace_text("report/en/other.md", "Plain", "{{ demos.point_sets.sets | length }}")
    course.build_output(output="output")
    with course.edit_json("output/results.json") as results:
        results["demos"]["point_sets"]["sets"]["square"]["certificates"]["1000"]["b"] += 100
    result = run_check(course)
    assert result.changes.faults == [
        "point set 'square': the certificate of '1000' does not verify"
    ]
    assert "does not verify" in "".join(result.view().splitlines()[:4])


def test_partial_student_results_are_compared_instead_of_verified(course):
    course.replace_text(
        "report/en/other.md", "Plain", "{{ demos.point_sets.sets.square.points[0] }}"
    )
    course.build_output(output="output", solutions=False)
    assert not run_check(course).differs
    with course.edit_json("output/results.json") as results:
        results["demos"]["point_sets"]["sets"]["square"]["points"][0][0] += 1
    assert run_check(course).differs


@pytest.mark.parametrize("attributes_setup", ["beside a .gitattributes", "with no rule at all"])
def test_clone_with_autocrlf_passes(course, command, attributes_setup):
    (course.directory / ".gitattributes").write_text("*.png binary\n")
    if attributes_setup == "beside a .gitattributes":
        assert command("init", course.directory)[0] == 0
        assert (course.directory / ".gitattributes").read_text() == "*.png binary\n"
    course.commit_all()
    course.run_git("clone", "-q", "-c", "core.autocrlf=true", "..", "../clone")
    clone = course.directory.parent / "clone" / course.directory.name
    assert b"\r\n" in (clone / "report/en/mine.md").read_bytes()
    was_rewritten = b"\r\n" in (clone / "output/results.json").read_bytes()
    assert was_rewritten == (attributes_setup == "with no rule at all")
    assert not check_output_directory(clone, jobs=1).differs


def test_page_with_crlf_passes_unless_edited(course):
    course.rewrite_bytes("output/index.html", lambda content: content.replace(b"\n", b"\r\n"))
    assert not run_check(course).differs
    course.rewrite_bytes(
        "output/index.html", lambda content: content.replace(b"</main>", b"x</main>")
    )
    assert run_check(course).differs


def test_missing_directory_raises_input_error(course):
    with pytest.raises(InputError, match="no such directory to check"):
        check_output_directory(course.directory, course.directory / "nowhere")
