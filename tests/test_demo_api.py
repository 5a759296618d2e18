"""Check docs/demo-api.md against the built-in demos. Users' copies import the same names."""

import ast
import inspect
import re
from importlib import import_module
from importlib.util import resolve_name

import pytest
from support import ROOT

import vcreport

DEMO_PATHS = sorted(
    path for path in (ROOT / "vcreport/demos").glob("*.py") if path.name != "__init__.py"
)


def read_documented_api():
    """Return the parameter list of each documented name by qualified name, or "" if it has none."""
    parameters_by_name = {}
    module_name = None
    for line in (ROOT / "docs/demo-api.md").read_text(encoding="utf-8").splitlines():
        if heading := re.fullmatch(r"### `([\w.]+)`", line):
            module_name = heading[1]
        elif row := re.match(r"\| `(\w+)([^`]*)` \|", line):
            parameters_by_name[f"{module_name}.{row[1]}"] = row[2]
    return parameters_by_name


def find_imported_names(source):
    """Return the qualified names that a demo's `source` imports from vcreport.

    An imported module is replaced by those of its attributes that `source` uses.
    """
    nodes = list(ast.walk(ast.parse(source)))
    imports = []
    for node in nodes:
        if isinstance(node, ast.Import):
            imports += [(alias.asname or alias.name, alias.name) for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            module_name = resolve_name("." * node.level + (node.module or ""), "vcreport.demos")
            for alias in node.names:
                imports.append((alias.asname or alias.name, f"{module_name}.{alias.name}"))

    attributes = [node for node in nodes if isinstance(node, ast.Attribute)]
    names = set()
    for local_name, qualified_name in imports:
        if qualified_name.split(".")[0] != "vcreport":
            continue
        if not is_module(qualified_name):
            names.add(qualified_name)
            continue
        for attribute in attributes:
            if ast.unparse(attribute.value) == local_name:
                names.add(f"{qualified_name}.{attribute.attr}")
    return names


def is_module(qualified_name):
    path = ROOT.joinpath(*qualified_name.split("."))
    # Compare the names as text, since a file system may ignore case.
    sibling_names = {sibling.name for sibling in path.parent.glob("*")}
    return bool(sibling_names & {path.name, f"{path.name}.py"})


def format_parameters(function):
    """Format the parameters of `function` as the page does, without annotations."""
    parameters = inspect.signature(function).parameters.values()
    untyped = [parameter.replace(annotation=parameter.empty) for parameter in parameters]
    return str(inspect.Signature(untyped)).replace("'", '"')


@pytest.mark.parametrize("path", DEMO_PATHS, ids=lambda path: path.stem)
def test_builtin_demo_imports_only_documented_names(path):
    public_names = {f"vcreport.{name}" for name in vcreport.__all__}
    imported_names = find_imported_names(path.read_text(encoding="utf-8"))
    assert imported_names - public_names - read_documented_api().keys() == set()


def test_documented_names_exist_with_documented_parameters():
    for qualified_name, expected_parameters in read_documented_api().items():
        module_name, name = qualified_name.rsplit(".", 1)
        value = getattr(import_module(module_name), name)
        if expected_parameters:
            assert format_parameters(value) == expected_parameters, qualified_name


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("from vcreport.theory.sauer import split as f", {"vcreport.theory.sauer.split"}),
        ("from ._curves import plot", {"vcreport.demos._curves.plot"}),
        ("from . import _curves; _curves.plot()", {"vcreport.demos._curves.plot"}),
        ("from vcreport.theory import line; line.certify()", {"vcreport.theory.line.certify"}),
        ("import vcreport.fonts; vcreport.fonts.load_font()", {"vcreport.fonts.load_font"}),
        ("def run():\n    import vcreport as vc\n    vc.mean([])", {"vcreport.mean"}),
        ("import numpy as np; np.zeros(1)", set()),
    ],
)
def test_import_scanner_resolves_each_import_form(source, expected):
    assert find_imported_names(source) == expected
