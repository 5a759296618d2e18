"""Test the inputs that raise no audit event: environment, metadata, clock and compiled readers."""

import json
import os
import sys

import pytest
from support import ROOT, run_python

from vcreport.build import build_in_memory
from vcreport.cache.file_state import Watchlist
from vcreport.cache.store import get_cache_directory
from vcreport.executor import syscall_monitor
from vcreport.project.options import Options
from vcreport.project.sources import read_sources

IMPORTS = "import os\nfrom os import environ\nfrom pathlib import Path\n"
LXML_IMPORT = "from lxml import etree"
requires_linux = pytest.mark.skipif(sys.platform != "linux", reason="uses seccomp")


@pytest.fixture
def write_expression(project, write_demo, tmp_path):
    """Return a function that writes a demo whose value `x` is `expression`."""

    def write_source(expression, extra_source=""):
        body = f'print("executed")  # {tmp_path}\nreturn vc.Outcome({{"x": {expression}}})'
        write_demo(body, extra_source=IMPORTS + extra_source)
        project.write_chapter("The value is {{ demos.mine.x }}.")

    return write_source


@pytest.fixture
def build_value(build_results, capfd):
    """Return a function that builds, and returns `x` and whether the demo was executed."""

    def build_and_capture():
        capfd.readouterr()
        value = build_results()["demos"]["mine"]["x"]
        return value, "executed" in capfd.readouterr().err

    return build_and_capture


@pytest.mark.parametrize(
    "expression",
    [
        'environ.get("COURSE_TERM", "unset")',
        'os.getenvb(b"COURSE_TERM", b"unset").decode()',
        'os.path.expandvars("$COURSE_TERM").replace("$COURSE_TERM", "unset")',
        'os.environ.copy().get("COURSE_TERM", "unset")',
        'os.environ.setdefault("COURSE_TERM", "unset")',
    ],
)
def test_changed_variable_reruns_demo(write_expression, build_value, monkeypatch, expression):
    write_expression(expression)
    assert [build_value(), build_value()] == [("unset", True), ("unset", False)]
    for value in ("spring", "autumn"):
        monkeypatch.setenv("COURSE_TERM", value)
        assert build_value() == (value, True)


def test_variable_value_is_not_stored_in_cache(write_expression, build_value, monkeypatch):
    monkeypatch.setenv("COURSE_TOKEN", "confidential-value")
    write_expression('len(os.environ["COURSE_TOKEN"])')
    assert build_value() == (18, True)
    contents = [path.read_bytes() for path in get_cache_directory().rglob("*") if path.is_file()]
    assert any(b"COURSE_TOKEN" in content for content in contents)
    assert not any(b"confidential-value" in content for content in contents)


def test_library_copy_of_environment_is_not_a_dependency(
    write_expression, build_value, monkeypatch
):
    library_source = "def count_variables(): return len(os.environ.copy()) > 0"
    write_expression(
        'count_variables() and os.environ["MPLBACKEND"]',
        f"exec(compile({library_source!r}, np.__file__, 'exec'))",
    )
    monkeypatch.setenv("SHELL_SESSION", "1")
    assert build_value() == ("agg", True)
    monkeypatch.setenv("SHELL_SESSION", "2")
    monkeypatch.setenv("OTHER_VARIABLE", "2")
    assert build_value() == ("agg", False)


@pytest.mark.parametrize(
    "expression",
    [
        '[entry.stat().st_mtime for entry in os.scandir("inputs")][0]',
        'Path("inputs/a.txt").stat().st_mtime',
        'os.path.getmtime("inputs/a.txt")',
    ],
)
def test_changed_metadata_reruns_demo(project, write_expression, build_value, expression):
    write_expression(expression)
    project.write("inputs/a.txt", "")
    for mtime in (1, 2):
        os.utime(project.directory / "inputs/a.txt", (mtime, mtime))
        assert [build_value(), build_value()] == [(mtime, True), (mtime, False)]


@requires_linux
@pytest.mark.parametrize("name", ["a.xml", "../outside.xml"])
def test_file_read_by_compiled_code_reruns_demo_only_after_edit(
    project, write_expression, build_value, name
):
    write_expression(f'etree.parse("{name}").getroot().text', LXML_IMPORT)
    for text in "12":
        project.write(name, f"<a>{text}</a>")
        assert [build_value(), build_value()] == [(text, True), (text, False)]


@requires_linux
def test_watchlist_detects_file_read_by_compiled_code(project, write_expression):
    write_expression('etree.parse("../outside.xml").getroot().text', LXML_IMPORT)
    project.write("../outside.xml", "<a>1</a>")
    watchlist = Watchlist()
    build_in_memory(read_sources(project.directory), Options(formats=("md",)), watchlist=watchlist)
    assert not watchlist.poll_changes()
    project.write("../outside.xml", "<a>2</a>")
    assert watchlist.poll_changes()


@requires_linux
def test_compiled_reader_without_syscall_log_reruns_in_every_build(
    project, write_expression, build_value, monkeypatch
):
    monkeypatch.setattr(syscall_monitor, "install_filter", lambda _: False)
    write_expression('etree.parse("a.xml").getroot().text', LXML_IMPORT)
    project.write("a.xml", "<a>1</a>")
    assert [build_value(), build_value()] == [("1", True), ("1", True)]


@pytest.mark.parametrize(
    ("import_statement", "expression", "is_rerun"),
    [
        ("from datetime import datetime as dt", "dt.now().year", True),
        ("from time import time", "time()", True),
        ("", 'str(np.datetime64("today"))', True),
        ("import time", "time.perf_counter()", False),
        ("from datetime import date", "date(2000, 1, 1).year", False),
    ],
)
def test_only_clock_read_reruns_demo_in_every_build(
    write_expression, build_value, import_statement, expression, is_rerun
):
    write_expression(expression, import_statement)
    assert [build_value()[1], build_value()[1]] == [True, is_rerun]


@pytest.mark.parametrize("start_method", ["spawn", "forkserver"])
def test_pool_worker_imports_demo_and_is_never_stale(project, write_expression, start_method):
    pool_source = f"""
import multiprocessing
def read_text(name):
    return Path(name).read_text()
def read_in_pool():
    with multiprocessing.get_context("{start_method}").Pool(1) as pool:
        return pool.apply_async(read_text, ["a.txt"]).get(timeout=60)
"""
    write_expression("read_in_pool()", pool_source)
    project.write("build.py", "import vcreport; vcreport.build(formats='md', jobs=1)")
    for text in "12":
        project.write("a.txt", text)
        process = run_python("build.py", cwd=project.directory, PYTHONPATH=ROOT)
        assert process.stderr == "executed\n"
        assert json.loads(project.read("results.json"))["demos"]["mine"]["x"] == text
    assert not list(project.directory.rglob("__pycache__"))
