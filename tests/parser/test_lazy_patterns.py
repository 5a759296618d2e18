"""Test the regular expressions that are compiled on first use to reduce startup time."""

import importlib
import pkgutil

import vcreport
from vcreport.document import patterns


def test_all_lazy_patterns_compile():
    packages = ("bibliography", "document", "latex", "parser", "templating", "transforms")
    lazy_type = type(patterns.compile_lazily(""))
    lazy_patterns = []
    for module_info in pkgutil.walk_packages(vcreport.__path__, "vcreport."):
        if module_info.name.split(".")[1] in packages:
            module = importlib.import_module(module_info.name)
            lazy_patterns += [value for value in vars(module).values() if type(value) is lazy_type]
    assert lazy_patterns and all(regex.pattern for regex in lazy_patterns)
