"""Test that a demo reruns if and only if one of its inputs has changed."""

import json
import os
import py_compile
import sqlite3
import sys
from contextlib import closing
from importlib import import_module
from importlib.util import find_spec

import pytest
from msgspec.structs import replace
from support import EXECUTOR, ROOT, run_python

from vcreport.build import build_in_memory
from vcreport.cache.file_state import Watchlist
from vcreport.pipeline import demos
from vcreport.pipeline.settings import load_project
from vcreport.project.options import Options
from vcreport.project.sources import read_sources

IMPORTS = "import ctypes, glob, os, subprocess, sys, tempfile\nfrom pathlib import Path"
READ_WITH_LIBC_SOURCE = """
def read_with_libc(name):
    c, buffer = ctypes.CDLL(None), ctypes.create_string_buffer(1)
    c.read(c.open(name, 0), buffer, 1)
    return buffer.raw
"""
PRINT_FILE_SCRIPT = "import sys; print(open(sys.argv[1]).read())"


def write_preserving_mtime(project, name, content):
    """Overwrite a file but keep its timestamps, as a quick edit or a checkout may do."""
    original_stat = (project.directory / name).stat()
    project.write(name, content)
    os.utime(project.directory / name, ns=(original_stat.st_atime_ns, original_stat.st_mtime_ns))


@pytest.fixture
def run_demos(project, capfd):
    """Return a function that builds, and returns the names printed by the demos that ran."""

    def build_and_capture(**options):
        capfd.readouterr()
        project.build(formats="md", **options)
        return capfd.readouterr().err.split()

    return build_and_capture


@pytest.mark.parametrize(
    ("name", "content_template", "read_expression"),
    [
        ("report/data/a.txt", "{}", 'context.path("a.txt").read_text()'),
        ("report/data/a.txt", "{}", 'np.loadtxt("report/data/a.txt")'),
        ("report/data/.a", "{}", 'os.read(os.open("report/data/.a", os.O_RDONLY), 1)'),
        ("report/data/a.txt", "{}", 'read_with_libc(b"report/data/a.txt")'),
        ("grades.txt", "{}", '(Path(__file__).parents[2] / "grades.txt").read_text()'),
        ("../a.txt", "{}", 'open("../a.txt").read()'),
        (
            "a.txt",
            "{}",
            f'subprocess.check_output([sys.executable, "-c", {PRINT_FILE_SCRIPT!r}, "a.txt"])',
        ),
        ("report/demos/_a.py", "x = {}", '__import__("_a", globals(), level=1).x'),
        ("report/demos/_a.py", "x = {}", '__import__("_a").x'),
        ("lib/far.py", "x = {}", 'sys.path.append("lib") or __import__("far").x'),
    ],
)
@pytest.mark.filterwarnings("ignore::ResourceWarning")
def test_file_edit_is_detected_for_every_read_method(
    project, write_demo, build_results, name, content_template, read_expression
):
    write_demo(
        f'return vc.Outcome({{"x": int({read_expression})}})',
        extra_source=IMPORTS + READ_WITH_LIBC_SOURCE,
    )
    project.write(name, content_template.format(1))
    actual_values = [build_results()["demos"]["mine"]["x"]]
    for value in (2, 1):
        write_preserving_mtime(project, name, content_template.format(value))
        actual_values.append(build_results()["demos"]["mine"]["x"])
    assert actual_values == [1, 2, 1]
    assert not list(project.directory.rglob("__pycache__"))


@pytest.mark.parametrize(
    "count_expression",
    [
        'len(glob.glob("far/*.txt"))',
        'len(list(Path("far").iterdir()))',
        'Path("far/a.txt").exists()',
        'len(glob.glob("far/a.txt"))',
        '__import__("os").access("far/a.txt", 0)',
    ],
)
def test_new_file_is_detected(project, write_demo, build_results, count_expression):
    write_demo(f'return vc.Outcome({{"x": int({count_expression})}})', extra_source=IMPORTS)
    (project.directory / "far").mkdir()
    assert build_results()["demos"]["mine"]["x"] == 0
    project.write("far/a.txt", "")
    assert build_results()["demos"]["mine"]["x"] == 1


def test_bytecode_under_pycache_prefix_is_not_a_dependency(
    project, write_demo, run_demos, tmp_path, monkeypatch
):
    monkeypatch.setattr(sys, "pycache_prefix", str(tmp_path / "bytecode"))
    write_demo(f'import colorsys, sched\nprint("mine")\nreturn vc.Outcome({{}})  # {tmp_path}')
    assert run_demos() == ["mine"]
    py_compile.compile(find_spec("sched").origin)
    assert run_demos() == []


def test_image_written_by_demo_is_not_a_dependency(write_demo, run_demos, tmp_path):
    save_image_source = 'from PIL import Image\nImage.new("L", (1, 1)).save("a.png")\nprint("mine")'
    write_demo(f"{save_image_source}\nreturn vc.Outcome({{}})  # {tmp_path}")
    assert [run_demos(), run_demos()] == [["mine"], []]


def test_file_read_by_preloaded_extension_module_is_tracked(project, write_demo, build_results):
    import_module("lxml.etree")
    read_expression = 'etree.parse("report/data/a.xml").getroot().text'
    write_demo(f'from lxml import etree\nreturn vc.Outcome({{"x": {read_expression}}})')
    for text in "12":
        project.write("report/data/a.xml", f"<a>{text}</a>")
        assert build_results()["demos"]["mine"]["x"] == text


def test_sqlite_database_is_tracked(project, write_demo, build_results):
    query = 'sqlite3.connect("file:a.db?mode=ro", uri=True).execute("pragma user_version")'
    write_demo(f'import sqlite3\nreturn vc.Outcome({{"x": {query}.fetchone()}})')
    for version in (1, 2):
        with closing(sqlite3.connect(project.directory / "a.db")) as database:
            database.execute(f"pragma user_version = {version}")
        assert build_results()["demos"]["mine"]["x"] == [version]


def test_edit_reruns_only_dependent_demos(project, write_demo, run_demos, tmp_path):
    return_statement = f"\nreturn vc.Outcome({{}})  # {tmp_path}"
    write_demo('print("data")\ncontext.path("a.txt").read_text()' + return_statement, "data")
    write_demo('print("helped")\nfrom . import _a' + return_statement, "helped")
    write_demo('print("chance")\nnp.random.rand()' + return_statement, "chance")
    write_demo('print("curious")\ncontext.config.bounds.delta' + return_statement, "curious")
    temporary_file_source = (
        "with tempfile.TemporaryDirectory() as d: Path(d, 'a').write_text(''); os.listdir(d)"
    )
    write_demo(f'print("tidy")\n{temporary_file_source}{return_statement}', "tidy", IMPORTS)
    project.write("report/data/a.txt", "1")
    project.write("report/demos/_a.py", "")
    assert run_demos() == ["chance", "curious", "data", "helped", "tidy"]

    project.write_chapter("Other words.")
    project.write("report/data/b.txt", "unread")
    write_demo('print("new")' + return_statement, "new")
    assert run_demos() == ["new"]
    project.write("report/data/a.txt", "2")
    assert run_demos() == ["data"]
    project.write("report/demos/_a.py", "x = 1")
    assert run_demos() == ["helped"]
    assert run_demos(overrides="bounds.epsilon=0.2") == []
    assert run_demos(overrides="bounds.delta=0.2") == ["curious"]
    assert run_demos(overrides="seed=1") == ["chance"]


def test_file_modified_during_run_invalidates_result(project, write_demo, build_results):
    write_demo("""
        x = int(context.path("a.txt").read_text())
        context.path("a.txt").write_text("2")
        return vc.Outcome({"x": x})
    """)
    project.write("report/data/a.txt", "1")
    assert [build_results()["demos"]["mine"]["x"] for _ in range(2)] == [1, 2]


def test_global_random_generators_depend_on_seed(write_demo, build_results):
    write_demo('import random\nreturn vc.Outcome({"x": [np.random.rand(), random.random()]})')
    first, second = (build_results(cache=False)["demos"]["mine"]["x"] for _ in range(2))
    assert first == second
    assert set(first).isdisjoint(build_results(overrides="seed=1")["demos"]["mine"]["x"])


def test_variant_changes_only_random_demos(project, write_demo):
    write_demo('return vc.Outcome({"x": context.stream().random()})')
    write_demo('return vc.Outcome({"x": np.random.rand()})', "loose")
    base_project = load_project(read_sources(project.directory), Options(), EXECUTOR)
    base_results, results_a, results_b = (
        demos.run_demos(replace(base_project, variant=name, variant_seed=seed), EXECUTOR)
        for name, seed in [(None, None), ("A", 1), ("B", 2)]
    )
    varying_demos = {
        name
        for name, demo_contents in base_results.metadata.items()
        if demo_contents.depends_on_variant
    }
    assert {"mine", "loose", "uniform"} <= varying_demos and "hoeffding" not in varying_demos
    for name in ("mine", "loose", "uniform"):
        assert (
            len(
                {
                    json.dumps(results.values[name])
                    for results in (base_results, results_a, results_b)
                }
            )
            == 3
        )
    assert ("uniform", "trials") in base_results.metadata["symmetrization"].setting_paths


def test_watchlist_detects_edit_outside_sources(project, write_demo):
    write_demo('return vc.Outcome({"x": Path("a.txt").read_text()})', extra_source=IMPORTS)
    project.write("a.txt", "1")
    watchlist = Watchlist()
    build_in_memory(read_sources(project.directory), Options(formats=("md",)), watchlist=watchlist)
    assert not watchlist.poll_changes()
    project.write("a.txt", "2")
    assert [watchlist.poll_changes(), watchlist.poll_changes()] == [True, False]


def test_chapter_edit_imports_no_demo(project, write_demo):
    write_demo("return vc.Outcome({})")
    script = (
        f"import sys, vcreport; vcreport.build({str(project.directory)!r}, formats='md', jobs=1);"
        "print(*{'numpy', 'pydantic', 'matplotlib', 'vcreport.demos.sauer'} & sys.modules.keys())"
    )
    run_python("-c", script, cwd=None)
    project.write_chapter("Other words.")
    assert run_python("-c", script, cwd=None).stdout == "\n"


def test_module_preloaded_by_caller_is_tracked(project, write_demo):
    write_demo('import shared\nreturn vc.Outcome({"x": shared.x})')
    for value in (1, 22):
        project.write("shared.py", f"x = {value}")
        script = "import shared, vcreport; vcreport.build(formats='md')"
        run_python("-c", script, cwd=project.directory, PYTHONPATH=ROOT)
        assert json.loads(project.read("results.json"))["demos"]["mine"]["x"] == value
