"""Test the error messages and console output of a user's demo."""

import pytest
from support import read_directory, run_python


@pytest.mark.parametrize(
    ("body", "line", "message"),
    [
        ("return 1 / 0", 4, "ZeroDivisionError: division by zero"),
        ("return (", 4, "SyntaxError: '(' was never closed"),
        ("import absent", 4, "No module named 'absent'"),
        ("raise SystemExit(0)", 4, "sys.exit(0) was called"),
        ("np.zeros(2).reshape(3)", 4, "ValueError: cannot reshape"),
        ("vc.mean([])", 4, "vc.mean needs a list of values"),
        ('context.path("score.csv")', 4, "no report/data/score.csv; did you mean scores.csv?"),
        ("context.config.uniform.trails", 4, "no setting uniform.trails; did you mean trials?"),
        ("return {}", None, "run returned a dict; it must return vc.Outcome"),
        ("return vc.Outcome([1])", None, "give each value a name"),
        ('return vc.Outcome({"a": [0, np.nan]})', None, "a[1] is NaN, and only finite"),
        ('return vc.Outcome({"a": {"b": object()}})', None, "a.b is a object, which cannot be"),
        ('return vc.Outcome({"a": 1j})', None, "a is a complex"),
        ('return vc.Outcome({"a": {1, 2}})', None, "store sorted(…) of it"),
        ('return vc.Outcome({"a": "\\ud800"})', None, "a is not valid text"),
        (
            'return vc.Outcome({"a": {1: 0, "1": 0}})',
            None,
            "two keys that both convert to the string 1",
        ),
        ('a = []\na.append(a)\nreturn vc.Outcome({"a": a})', None, "contains itself"),
        ('t = vc.Table("m", [{"m": 1}] * 2)\nreturn vc.Outcome({"t": t})', 4, "two rows with the"),
        ('return vc.Outcome({"t": vc.Table("m", [{"k": 1}])})', 4, "row 1 of t has no key column"),
        ("return vc.Outcome({}, [True])", None, "found a bool among the claims"),
        ("return vc.Outcome({}, None)", None, "the claims are a NoneType"),
        ('return vc.Outcome({}, [vc.theorem("mine.a", True)] * 2)', 4, "'mine.a' is used twice"),
        ('return vc.Outcome({}, [vc.theorem("sauer.tight", True)])', None, "the demo sauer too"),
        ('c = vc.theorem("mine.a", False)\nreturn vc.Outcome({}, [c])', 4, "use vc.observation"),
        ('vc.theorem("mine.a", (k > 1 for k in [0]))', 4, "one verdict, not several"),
        ('vc.observation("mine.a", [False, False])', 4, "write all(…) or any(…)"),
        ("context.stream(run)", 4, "give context.stream numbers or text"),
        ("import os\nos._exit(0)", None, "the demo mine ended with status 0"),
        ("import os\nos.kill(os.getpid(), 9)", None, "the demo mine was killed"),
    ],
)
def test_demo_error_reports_location_and_preserves_output(project, write_demo, body, line, message):
    project.write("report/data/scores.csv", "a\n1\n")
    project.write_chapter("{{ demos.sauer | length }}")
    project.build(formats="md")
    original_files = read_directory(project.output)
    write_demo(body)
    error = project.get_build_error()
    assert error.startswith(f"report/demos/mine.py:{line}: " if line else "report/demos/mine.py: ")
    assert message in error
    assert read_directory(project.output) == original_files


def test_demo_traceback_contains_only_user_frames(project, write_demo):
    project.write("report/demos/_tools.py", "import json\ndef load():\n    return json.loads('')\n")
    write_demo("from ._tools import load\nload()")
    assert project.get_build_error(jobs=2).split("\n") == [
        "report/demos/_tools.py:3: JSONDecodeError: Expecting value: line 1 column 1 (char 0)",
        '  File "report/demos/mine.py", line 5, in run',
        "    load()",
        '  File "report/demos/_tools.py", line 3, in load',
        "    return json.loads('')",
    ]


@pytest.mark.parametrize(
    ("name", "source", "message"),
    [
        ("tools", "x = 1", "if this file is a helper, name it _tools.py"),
        ("my-demo", "", "must be letters, digits and _"),
        ("handout", "", "is reserved in report.toml"),
        ("mine", "def run(settings): pass", "a demo needs def run(settings, context)"),
        ("mine", "class Settings: pass\ndef run(s, c): pass", "with vc.Settings as its base"),
    ],
)
def test_invalid_demo_file_reports_path_and_cause(project, name, source, message):
    project.write(f"report/demos/{name}.py", source)
    assert (error := project.get_build_error()).startswith(f"report/demos/{name}.py: ")
    assert message in error


def test_demo_stdout_is_redirected_to_stderr(project, write_demo):
    write_demo('import os\nprint("said")\nos.write(1, b"written")\nreturn vc.Outcome({})')
    script = f"import vcreport; vcreport.build({str(project.directory)!r}, formats='md')"
    process = run_python("-c", script, cwd=None)
    assert (process.stdout, process.stderr) == ("", "said\nwritten")
