"""Plant a marker in every private place of random projects, and search all that is published."""

import csv
import random

import pytest
from support import read_directory, read_pdf_pages

import vcreport

DEMO = """
from types import SimpleNamespace
import vcreport as vc
from matplotlib.figure import Figure

class Settings(vc.Settings):
    shown: int = 1
    for_solution: int = 1
    for_later: int = 1
    unread: int = 1

def run(settings, context):
    rows = [{"x": x, "y": 2 * x, "answer": 7100010 + x} for x in (1, 2)]
    values = {"points": vc.Table("x", rows), "shown": 4200042, "roots": [7100021, 7100022]}
    values |= {"condition": 7100031, "later": 7200001, "unread": 7300001}
    return vc.Outcome(values, [vc.observation("NAME.holds", True, evidence=7300002)])

def draw(values, labels):
    rows = [dict(row) for row in SimpleNamespace(**values).points.values()]
    figure = Figure()
    figure.subplots().plot([row["x"] for row in rows], [row["y"] for row in rows])
    return figure
"""
# Each shows something, but none of the markers.
VISIBLE_BLOCKS = [
    "![Points](figure:NAME)",
    "Their sum is {{ demos.NAME.roots | sum }}.",
    "There are {{ demos.NAME.roots | length }} roots.",
    "{% if demos.NAME.condition > 0 %}It is positive.{% endif %}",
    '{{ "odd" if demos.NAME.condition % 2 else "even" }}',
    '{% claim "NAME.holds" %}It holds.{% endclaim %}',
    "{% for row in demos.NAME.points.values() %}{{ row.y }} {% endfor %}",
    "<!-- MARKCOMMENT {{ demos.NAME.unread }} -->",
    "{# MARKCOMMENT #}",
]
SOLUTION = (
    "SOLUTIONMARK {{ demos.NAME.roots | listing }} {{ demos.NAME.condition }} "
    "{{ config.NAME.for_solution }} "
    "{% for row in demos.NAME.points.values() %}{{ row.answer }} {% endfor %}"
)
SOLUTION_FORMS = [
    "::: exercise\nSolve.\n\n::: solution\nBODY\n:::\n:::",
    "::: exercise\nSolve.\n:::\n\n::: solution\nBODY\n:::",
    "{% if solutions %}\nBODY\n{% endif %}",
    "::: exercise\nSolve.\n\n解：BODY\n:::",
    "::: exercise\nSolve.\n\n**Solution.** BODY\n:::",
    "```{.python .solution}\nSOLUTIONMARK = 7100031\n```",
    "```python\nx = 1\n### BEGIN SOLUTION\nSOLUTIONMARK = 7100031\n### END SOLUTION\n```",
    "::: solution\n```{python}\nhidden = 7100030 + 1\nprint('SOLUTIONMARK', hidden)\n```\n:::",
]
SOLUTION_NUMBERS = ["7100011", "7100012", "7100021", "7100022", "7100031", "7100041"]
NAME_USES = [
    "{{ variant.split()[-1] }}",
    "[data](<../files/{{ variant }}.csv>)",
    "$x_{\\text{ {{ variant | upper }} }}$",
]
STUDENTS = {"990001": "Ann Markabel", "990002": "Bo Markberg"}


def write_chapter(project, chance, name, demo, *blocks):
    blocks = [*blocks, *chance.sample(VISIBLE_BLOCKS, 5), chance.choice(SOLUTION_FORMS)]
    chance.shuffle(blocks)
    text = "\n\n".join([f"# Chapter {name}", *blocks]).replace("BODY", SOLUTION)
    text = text.replace("NAME", demo).replace("SOLUTIONMARK", f"MARKSOLUTION{name.upper()}")
    project.write(f"report/en/{name}.md", text + "\n")


def create_project(project, chance):
    """Write the project, and return the --set options of a build."""
    sheet_demo = chance.choice(["notes", "quiz"])
    for demo in {"notes", sheet_demo}:
        project.write(f"report/demos/{demo}.py", DEMO.replace("NAME", demo))
    visible_text = "{{ demos.notes.shown }} {{ config.notes.shown }}"
    later = "MARKLATER {{ demos.notes.later }} {{ config.notes.for_later }}"
    write_chapter(project, chance, "mine", "notes", visible_text)
    write_chapter(project, chance, "later", "notes", later)
    write_chapter(project, chance, "hw", sheet_demo, *chance.sample(NAME_USES, 2))
    rows = [f"{id},{name},markmail{id}@example.org" for id, name in STUDENTS.items()]
    project.write("report/data/roster.csv", "\n".join(["id,name,email", *rows]))
    for name in STUDENTS.values():
        project.write(f"report/files/{name}.csv", "x\n1\n")
    project.write("templates/custom.css", "/* MARKCOMMENT */ p { margin: 1em }")
    settings = {"secret": '"MARKSECRET"', "seed": 7400001, "documents.hw.seed": 7400002}
    for demo in {"notes", sheet_demo}:
        settings |= {f"{demo}.for_solution": 7100041, f"{demo}.for_later": 7200002}
        settings |= {f"{demo}.unread": 7300003, f"{demo}.shown": 4200043}
    overridden = chance.sample(sorted(settings), 2)
    lines = [f"{key} = {value}" for key, value in settings.items() if key not in overridden]
    lines += [
        'secret = "MARKSECRET"' if "secret" in overridden else "",
        'handout.chapters = ["mine", "later"]',
        'documents.week-1.chapters = ["mine"]',
        'documents.week-2 = { chapters = ["later"], publish_date = 2027-03-08 }',
        'documents.hw.kind = "sheet"',
        'documents.hw.chapters = ["hw"]',
        'documents.hw.variants = "roster.csv"',
    ]
    project.write("report/report.toml", "\n".join(lines))
    return [f"{key}={settings[key]}" for key in overridden]


@pytest.mark.parametrize("seed", range(15))
def test_no_marker_reaches_published_file_or_diff(project, monkeypatch, tmp_path, seed):
    chance = random.Random(seed)
    monkeypatch.delenv("VCREPORT_SECRET")
    overrides = create_project(project, chance)
    mode = ["publish", "students", "week", "week-solved", "lecturer"][seed % 5]
    options = {"languages": "en", "formats": "html,pdf" if seed == 0 else "html", "jobs": 1}

    def build_site(directory):
        if mode == "publish":
            return vcreport.publish(project.directory, directory, date="2027-03-01", **options)
        return vcreport.build(
            project.directory,
            directory,
            overrides=overrides,
            solutions=mode in ("week-solved", "lecturer"),
            only="week-1,hw" if mode.startswith("week") else None,
            keys=tmp_path / "keys",
            **options,
        )

    markers = ["MARKSECRET", "MARKCOMMENT", "MARKSOLUTIONHW", "markmail", "7400002", *STUDENTS]
    if mode != "lecturer":
        markers += ["7300001", "7300002", "7300003", "7400001"]
    if mode not in ("week-solved", "lecturer"):
        markers += ["MARKSOLUTION", *SOLUTION_NUMBERS]
    if mode not in ("students", "lecturer"):
        markers += ["MARKLATER", "MARKSOLUTIONLATER", "7200001", "7200002"]

    old, new = tmp_path / "old", tmp_path / "new"
    build_site(old)
    for path in (project.directory / "report/en").iterdir():
        path.write_text(path.read_text().replace("Solve.", "Solve it.") + "\nAn edit.\n")
    build_site(new)
    texts = {
        name: content.decode(errors="replace") for name, content in read_directory(new).items()
    }
    texts |= {name: "".join(read_pdf_pages(new / name)) for name in texts if name.endswith(".pdf")}
    assert "4200042" in texts["results.json"] and "4200042" in texts["week-1.en.html"]
    changes = vcreport.diff(old, new)
    assert changes.differs
    for view in ("text", "markdown", "html", "json"):
        texts[f"diff as {view}"] = changes.view(view, everything=True)

    sheets = [name for name in texts if name.startswith("hw/") and ".en." in name]
    tokens = {name.split("/")[1].partition(".")[0] for name in sheets}
    assert len(tokens) == len(STUDENTS)
    if mode != "publish":
        with (tmp_path / "keys/hw.links.csv").open(newline="") as file:
            assert sorted(row["path"] for row in csv.DictReader(file)) == sorted(sheets)
    for name, text in texts.items():
        assert [marker for marker in markers if marker in name + text] == [], name
        names = [marker for marker in ("markabel", "markberg") if marker in text.lower()]
        assert len(names) == (name in sheets) and "markabel" not in name.lower(), name
        assert all(token in name or token not in text for token in tokens), name
