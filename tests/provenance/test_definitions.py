"""Test the fingerprints of definitions, and the call graph over them."""

import pytest

from vcreport.cache.code_version import PACKAGE_DIRECTORY
from vcreport.provenance.call_graph import CallGraph
from vcreport.provenance.definitions import index_source

DEMO = "report/demos/demo.py"


def get_fingerprints(source):
    return {name: item.fingerprint for name, item in index_source(source).definitions.items()}


def find_names(files):
    def load_index(file):
        source = files[file] if file in files else (PACKAGE_DIRECTORY.parent / file).read_bytes()
        return index_source(source)

    graph = CallGraph(files, load_index)
    entry_points = [(DEMO, "run"), *graph.list_loaded_entry_points(files)]
    code = graph.find_definitions(entry_points)
    return {name for names in code.values() for name in names}


def test_fingerprints_are_equal_on_every_python_version():
    source = r"""
import math as m
class Row(Base, order=True):
    size: int = 0x10
    def format_row(self, *items, width=3, **options):
        return f"{items[0]!r:>{width}.{m.pi}f}" "é\N{BULLET}" f"{width = }{width:}"
try:
    import numpy
except ImportError:
    values = {key: lambda: -1e3j for key in b"ab" if key is not None}
"""
    assert get_fingerprints(source) == {
        "Row": "321823873d89",
        "Row.format_row": "551ba8d437a5",
        "<module>": "710bae25b9d3",
    }


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("def f(x): return x+1", "def f(\n    x,\n):\n    # Add.\n    return (x + 1)  # one\n"),
        (
            "def f(x): return 'a'",
            '"""Module."""\ndef f(x: int) -> str:\n  """Doc."""\n  return "a"',
        ),
        ("A = 1000\nB = 2", "B = 2\r\nA = 1_000"),
        ("class A:\n  def f(s): pass", "class A:\n  'Doc.'\n  def f(s): pass"),
        ("import os\nA = os.sep", "import sys, os\nA = os.sep\nif __name__ == '__main__': print()"),
    ],
)
def test_comments_and_formatting_keep_fingerprints(old, new):
    assert get_fingerprints(old) == get_fingerprints(new)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("A = 1", "A = 1.0"),
        ("A = 1", "A = True"),
        ("A = 0", "A = None"),
        ("A = x[1:]", "A = x[:1]"),
        ("A = (a - b) - c", "A = a - (b - c)"),
        ("A = f'{x}'", "A = f'{x!r}'"),
        ("A = [[1], 2]", "A = [[1, 2]]"),
        ("def A(x=1): pass", "def A(x=2): pass"),
        ("def A():\n if x:\n  a()\n  b()", "def A():\n if x:\n  a()\n b()"),
        ("from math import sin as f\nA = f(1)", "from math import cos as f\nA = f(1)"),
        ("A = " + "+".join(["1"] * 900), "A = " + "+".join(["1"] * 901)),
    ],
    ids=lambda source: source[:30],
)
def test_changed_meaning_changes_fingerprint(old, new):
    assert get_fingerprints(old)["A"] != get_fingerprints(new)["A"]


@pytest.mark.parametrize(
    ("statement", "call"),
    [
        ("from ._helper import used", "used()"),
        ("from ._helper import used as other", "other()"),
        ("from ._helper import *", "used()"),
        ("from . import _helper", "_helper.used()"),
        ("import _helper", "_helper.used()"),
        ("import report_demos._helper", "report_demos._helper.used()"),
        ("", "import _helper as h; h.used()"),
    ],
)
def test_call_graph_follows_every_form_of_import(statement, call):
    files = {
        DEMO: f"{statement}\ndef run(): {call}\ndef draw(): pass",
        "report/demos/_helper.py": "LIMIT = 1\ndef used(): return LIMIT\ndef unused(): pass",
    }
    assert find_names(files) - {"<module>"} == {"run", "used", "LIMIT"}


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("class A:\n def f(s): g()\ndef g(): pass\ndef run(): A()", {"A", "A.f", "g"}),
        ("def add(f): pass\n@add\ndef g(): pass\ndef run(): pass", {"add", "g"}),
        ("import functools\n@functools.cache\ndef g(): pass\ndef run(): pass", set()),
        ("def g(): pass\ndef run(): globals()['g']()", {"g"}),
        ("T = {}\nT[1] = 2\ndef run(): pass", {"T", "<module>"}),
        ("def run(): run()", set()),
    ],
)
def test_call_graph_includes_indirect_calls(source, expected):
    assert find_names({DEMO: source}) == {"run", *expected}


def test_file_loaded_without_import_statement_counts_whole():
    files = {DEMO: "def run(): pass", "report/classes/rays.py": "def labelings(points): pass"}
    assert find_names(files) == {"run", "labelings"}


def test_public_api_resolves_to_theory():
    names = find_names({DEMO: "import vcreport as vc\ndef run(): vc.share([])"})
    assert "share" in names
    assert "mean" not in names
