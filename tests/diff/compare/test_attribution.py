"""Test that each effect is attributed to its true causes: settings, code, data or the seed."""

import json
import re
import shutil
from random import Random

import pytest
from support import read_directory

from vcreport.diff import diff
from vcreport.diff.check import check_output_directory

DEMO = '''
import vcreport as vc
from ._shared import scale

class Settings(vc.Settings):
    size: int = 3

OFFSET = 1

def compute_total(size):
    """PRIVATE docstring."""
    return size * 100 + OFFSET  # PRIVATE comment

def unused():
    return 1

def run(settings, context):
    weight = int(context.path("NAME.txt").read_text())
    total = scale(compute_total(settings.size) + weight)
    share = vc.share(context.stream().random(4000) < 0.5)
    claim = vc.observation("NAME.small", total < 700)
    return vc.Outcome({"total": total, "share": share}, [claim])
'''
DRAW = """
def draw(values, labels):
    from matplotlib.figure import Figure
    figure = Figure()
    figure.add_subplot().plot([0, 1], [0, values["total"]])
    return figure
"""
CHAPTER = """# NAME

The total is {{ demos.NAME.total }}. {% claim "NAME.small" %}Small.{% else %}Large.{% endclaim %}

| share |
|---|
| {{ demos.NAME.share | num }} {{ demos.NAME.share | interval }} |
"""
NAMES = ("left", "right")
LEFT = "report/demos/left.py"
SHARED = "report/demos/_shared.py"


@pytest.fixture
def demos(create_course):
    """A built project with two demos that share a helper."""
    files = {
        "report/report.toml": 'seed = 1\n[handout]\nchapters = ["left", "right"]\n'
        'languages = ["en"]\n[left]\nsize = 3\n[right]\nsize = 3\n',
        SHARED: "def scale(value):\n    return value * 2\n",
    }
    for name in NAMES:
        files[f"report/demos/{name}.py"] = DEMO.replace("NAME", name)
        files[f"report/data/{name}.txt"] = "5"
        files[f"report/en/{name}.md"] = CHAPTER.replace("NAME", name)
    return create_course(files)


def get_locations(effect):
    return {cause.location for cause in effect.causes}


def list_mutations(name):
    """Return (path, old text, new text, cause or None) for each mutation of the demo `name`."""
    path = f"report/demos/{name}.py"
    return [
        (path, "size * 100", "size * 200", f"{path}:compute_total"),
        (path, "OFFSET = 1", "OFFSET = 8", f"{path}:OFFSET"),
        (path, "context.stream()", "context.stream(2)", f"{path}:run"),
        (f"report/data/{name}.txt", "5", "55", f"report/data/{name}.txt"),
        ("report/report.toml", f"[{name}]\nsize = 3", f"[{name}]\nsize = 4", f"{name}.size"),
        (path, "return 1", "return 2", None),
        (path, "# PRIVATE comment", "# PRIVATE remark", None),
        (path, "(settings, context)", "(\n    settings,\n    context,\n)", None),
    ]


@pytest.mark.parametrize("seed", range(20))
def test_random_mutations_are_attributed_to_true_causes(demos, seed):
    random = Random(seed)
    expected = {name: set() for name in NAMES}
    for name in NAMES:
        for path, old, new, cause in random.sample(list_mutations(name), random.randrange(4)):
            demos.replace_text(path, old, new)
            expected[name] |= {cause} - {None}
    for path, old, new, cause in [
        (SHARED, "* 2", "* 3", f"{SHARED}:scale"),
        ("report/report.toml", "seed = 1", "seed = 2", "seed"),
    ]:
        if random.random() < 0.3:
            demos.replace_text(path, old, new)
            for causes in expected.values():
                causes.add(cause)
    is_edited = random.random() < 0.3
    if is_edited:
        demos.replace_text("report/en/left.md", "The total", "The sum")

    changes = diff(demos.old_output, demos.build_output(formats="md"))
    for name, causes in expected.items():
        values = [value for value in changes.values + changes.simulated if value.demo == name]
        assert bool(values) == bool(causes)
        for value in values:
            is_exact = value in changes.values
            assert get_locations(value) == (causes - {"seed"} if is_exact else causes)
            assert bool(value.noise) == (causes == {"seed"})
        for conclusion in changes.conclusions:
            if conclusion.id.startswith(name):
                assert causes - {"seed"} <= get_locations(conclusion) <= causes
        for derived in changes.folded:
            if derived.chapter == name:
                assert causes - {"seed"} <= get_locations(derived) <= causes
    all_causes = set().union(*expected.values())
    assert bool(changes.prose) == is_edited
    assert changes.differs == bool(all_causes or is_edited)
    assert changes.exclude_noise().differs == bool(all_causes - {"seed"} or is_edited)
    assert all(cause in changes.view() for cause in all_causes)


@pytest.mark.parametrize("old", ["HEAD", "output"])
def test_bug_is_shown_with_its_lines_and_is_not_noise(demos, old):
    demos.commit_all()
    demos.replace_text(LEFT, "size * 100", "size * 200")
    demos.replace_text(LEFT, "< 0.5", "< 0.501")
    old = old if old == "HEAD" else demos.old_output
    changes = diff(old, project=demos.directory, ignore_noise=True)
    assert [(item.id, item.noise) for item in changes.conclusions] == [("left.small", False)]
    assert [(value.noise, value.consistent) for value in changes.simulated] == [(False, True)]
    assert "- 12     return size * 100 + OFFSET\n" in changes.view()
    assert "noise" not in changes.view().partition("\n")[2]
    assert '<ins class="new-code">+ 12     return size * 200 + OFFSET</ins>' in changes.view("html")
    for view in ("text", "markdown", "html", "json"):
        assert "PRIVATE" not in changes.view(view)


def test_directories_alone_show_no_source(demos):
    demos.commit_all()
    demos.replace_text(LEFT, "size * 100", "size * 200")
    changes = diff(demos.old_output, demos.build_output(), project=demos.directory)
    assert [(code.function, code.lines) for code in changes.code] == [("compute_total", [])]


def test_outdated_committed_source_is_not_shown(demos):
    demos.replace_text(LEFT, "size * 100", "size * 150")
    demos.commit_all()
    demos.replace_text(LEFT, "size * 150", "size * 200")
    assert [code.lines for code in diff("HEAD", project=demos.directory).code] == [[]]


@pytest.mark.parametrize(
    ("path", "old", "new", "location"),
    [
        (LEFT, "size * 100", "100 * size", f"{LEFT}:compute_total"),
        (LEFT, "return 1", "return 2", f"{LEFT}:unused"),
        ("report/data/left.txt", "5", "5\n", "report/data/left.txt"),
    ],
)
def test_refactoring_is_one_note_and_passes_check(demos, path, old, new, location):
    demos.replace_text(path, old, new)
    changes = diff(demos.old_output, project=demos.directory)
    assert not changes.differs
    assert changes.notes == [f"Changed with no effect on any document: {location}."]
    assert not check_output_directory(demos.directory).differs


def test_figure_names_its_drawing_code_and_the_causes_of_its_values(demos):
    demos.replace_text(LEFT, "def unused", f"{DRAW}\ndef unused")
    demos.replace_text("report/en/left.md", "The total", "![Plot](figure:left)\n\nThe total")
    old = demos.build_output(output="old", formats="md")
    demos.replace_text(LEFT, "[0, 1]", "[0, 2]")
    (figure,) = diff(old, demos.build_output(formats="md")).figures
    assert get_locations(figure) == {f"{LEFT}:draw"}
    changes = diff(old, demos.build_output("left.size=1", formats="md"))
    assert get_locations(changes.figures[0]) == {f"{LEFT}:draw", "left.size"}
    assert [get_locations(value) for value in changes.values] == [{"left.size"}]


def test_build_without_fingerprints_has_unknown_cause_unless_sources_tell(demos):
    with demos.edit_json("output/manifest.json") as manifest:
        for name in ("documents", "code", "data", "inputs"):
            del manifest[name]
    demos.commit_all()
    demos.replace_text(LEFT, "< 0.5", "< 0.501")
    new = demos.build_output()
    for directories in ((demos.old_output, new), (new, demos.old_output)):
        (value,) = diff(*directories, ignore_noise=True).simulated
        assert [cause.kind for cause in value.causes] == ["unknown"]
    (value,) = diff("HEAD", project=demos.directory).simulated
    assert get_locations(value) == {f"{LEFT}:run"}


@pytest.mark.parametrize("options", [{"solutions": False}, {"only": "handout"}])
def test_student_directory_does_not_depend_on_invisible_code(demos, options):
    before = read_directory(demos.build_output(output="first", **options))
    demos.replace_text(LEFT, "size * 100", "100 * size")
    demos.replace_text("report/data/left.txt", "5", "5\n")
    assert read_directory(demos.build_output(**options)) == before
    assert not re.search(rb"compute_total|left\.txt|left\.py", b"".join(before.values()))


def test_manifest_is_equal_without_cache_and_in_another_directory(demos, tmp_path):
    expected = (demos.old_output / "manifest.json").read_bytes()
    demos.directory = shutil.copytree(demos.directory, tmp_path / "copy")
    output = demos.build_output(formats="md", cache=False, jobs=2)
    assert (output / "manifest.json").read_bytes() == expected
    assert json.loads(expected)["inputs"]["demos/left"]["data"] == ["report/data/left.txt"]


def test_html_cell_shows_each_estimate_beside_its_interval(demos):
    view = diff(demos.old_output, demos.build_output("seed=2")).view("html")
    version = r"0\.\d+ \[[^<]+\]"
    assert re.search(rf">{version}</del><span[^>]*> →.</span><ins[^>]*>{version}</ins>", view)


@pytest.mark.parametrize(("old", "new"), [("0101", "0111"), ("1" * 20, "10" * 10), ("12", "34")])
def test_digit_string_is_text(values_diff, old, new):
    assert f'"{old}" → "{new}"\n' in values_diff({"bits": old}, {"bits": new}).view()


def test_changed_cell_is_a_cause_and_shows_its_lines(create_course):
    cell = "%precision 3\nx = 2  # PRIVATE\ny = x * 5\n"
    cell += "import matplotlib.pyplot as plt\nplt.plot([0, y]);"
    course = create_course(
        {
            "report/report.toml": '[handout]\nchapters = ["mine"]\nlanguages = ["en"]\n',
            "report/en/mine.md": f"# Mine\n\n```{{python}}\n#| echo: false\n{cell}\n```\n\n"
            "It is {{ cells.y }}.\n",
        }
    )
    course.commit_all()
    course.replace_text("report/en/mine.md", "x = 2", "x = 3")
    changes = diff("HEAD", project=course.directory)
    for effect in (*changes.values, changes.figures[0]):
        assert get_locations(effect) == {"report/en/mine.md:<module>"}
    assert "+ 6 x = 3\n" in changes.view()


def test_newly_used_file_or_builtin_function_is_not_a_cause(demos):
    (demos.directory / "report/data/other.txt").write_text("9")
    demos.replace_text(LEFT, '"left.txt"', '"other.txt"')
    demos.replace_text(LEFT, "+ weight", "+ weight + len(vc.labelings('threshold', [1]))")
    changes = diff(demos.old_output, demos.build_output(formats="md"))
    assert [get_locations(value) for value in changes.values] == [{f"{LEFT}:run"}]


@pytest.mark.parametrize(
    "expression",
    ['len(list(Path("report/data").glob("*.csv")))', 'Path("report/data/new.csv").exists()'],
)
def test_added_data_file_with_new_seed_is_not_noise(demos, expression):
    demos.replace_text(LEFT, "import vcreport", "from pathlib import Path\nimport vcreport")
    demos.replace_text(LEFT, "< 0.5", f"< 0.5 + {expression} / 1000")
    old = demos.build_output(output="old", formats="md")
    (demos.directory / "report/data/new.csv").write_text("a\n1\n")
    (value,) = diff(old, demos.build_output("seed=2", formats="md"), ignore_noise=True).simulated
    assert [cause.kind for cause in value.causes] == ["data", "seed"]
