"""Test that a change to vcreport's source or to a library invalidates the cache."""

import compileall
import os
import shutil

import pytest
from support import ROOT, read_directory, run_python

from vcreport.cache import code_version, store
from vcreport.cache.store import Cache

EDIT_DURING_BUILD_SCRIPT = """
import pathlib, sys, vcreport
path = pathlib.Path("vcreport/demos/growth.py")
source = path.read_text()
def edit_source(stage):
    edited = source.replace("return figure", "figure.suptitle('EDITED'); return figure")
    path.write_text(edited if stage == "Reading the settings" else source)
vcreport.build(sys.argv[1], formats="md", jobs=2, progress=edit_source)
path.write_text(source)
"""


@pytest.fixture
def checkout(tmp_path):
    """Return an editable copy of vcreport. A process that starts in it imports that copy."""
    for name in ("vcreport", "report", "templates"):
        shutil.copytree(ROOT / name, tmp_path / "checkout" / name)
    return tmp_path / "checkout"


def replace_keeping_size_and_mtime(path, old, new):
    status, source = path.stat(), path.read_text()
    assert old in source and len(old) == len(new)
    path.write_text(source.replace(old, new))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


@pytest.mark.parametrize("is_precompiled", [False, True])
def test_source_edit_with_same_size_and_mtime_takes_effect(project, checkout, is_precompiled):
    if is_precompiled:
        compileall.compile_dir(checkout, force=True, quiet=1)
    project.write_chapter("{{ demos.sauer | length }} {{ 0.123456 | num }}")

    def run_build():
        args = ("-m", "vcreport", "build", project.directory, "--format", "md", "--lang", "en")
        return run_python(*args, cwd=checkout, PYTHONDONTWRITEBYTECODE="")

    run_build()
    assert project.read("handout.en.md").endswith("0.123\n")
    replace_keeping_size_and_mtime(
        checkout / "vcreport/templating/filters.py",
        "def num(value: Any, digits: int = 3",
        "def num(value: Any, digits: int = 4",
    )
    run_build()
    assert project.read("handout.en.md").endswith("0.1235\n")

    previous_files = read_directory(project.output)
    replace_keeping_size_and_mtime(
        checkout / "vcreport/theory/binomials.py", "total += term", "total -= term"
    )
    failed_process = run_build()
    assert failed_process.returncode == 2
    assert "theorem claim" in failed_process.stderr
    assert read_directory(project.output) == previous_files


def test_new_library_version_changes_key(tmp_path):
    def compute_key_in_subprocess():
        script = "from vcreport.cache.store import Cache; print(Cache(None).create_key())"
        return run_python("-c", script, cwd=ROOT, PYTHONPATH=tmp_path).stdout

    original_key = compute_key_in_subprocess()
    assert compute_key_in_subprocess() == original_key
    (tmp_path / "matplotlib-99.0.dist-info").mkdir()
    assert compute_key_in_subprocess() != original_key


def test_process_with_outdated_code_neither_reads_nor_writes_cache(tmp_path, monkeypatch):
    cache = Cache(tmp_path)
    cache.put(cache.create_key("old"), [b"1"])
    monkeypatch.setitem(code_version._loaded_checksums, store.__file__, "outdated")
    cache.put(cache.create_key("new"), [b"2"])
    assert cache.get(cache.create_key("old")) is None
    assert len(list(tmp_path.glob("*.vcreport"))) == 1


def test_output_of_code_edited_during_build_is_not_cached(project, checkout, cache_directory):
    project.write_chapter("![Growth](figure:growth)")
    run_python("-c", EDIT_DURING_BUILD_SCRIPT, project.directory, cwd=checkout)
    assert "EDITED" in project.read("figures/growth.en.svg")
    run_python("-m", "vcreport", "build", project.directory, "--format", "md", cwd=checkout)
    assert "EDITED" not in project.read("figures/growth.en.svg")
