"""Test that writing the output directory loses neither the user's files nor the previous output."""

import errno
import itertools
import json
import os
import pickle
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support import ROOT, read_directory, run_python

from vcreport import BuildError, InputError
from vcreport.output.directory import write_directory
from vcreport.output.manifest import GENERATOR, MANIFEST, MANIFEST_FORMAT

# Writes the pickled files, and kills its own process after `remaining_moves` renames.
KILLED_WRITE_SCRIPT = """
import os, pathlib, pickle, sys
from vcreport.output.directory import write_directory
directory = pathlib.Path(sys.argv[1])
files = pickle.loads(pathlib.Path(sys.argv[2]).read_bytes())
remaining_moves = int(sys.argv[3])
original_replace = pathlib.Path.replace
def replace_or_kill(*arguments):
    global remaining_moves
    if remaining_moves == 0:
        os.kill(os.getpid(), 9)
    remaining_moves -= 1
    return original_replace(*arguments)
pathlib.Path.replace = replace_or_kill
write_directory(directory, files)
"""


def create_build_files(text, *paths):
    """Return the files of a build, each filled with `text`, and a manifest that lists them."""
    files = dict.fromkeys(["index.html", "results.json", *paths], text.encode() * 1000)
    manifest = {
        "format": MANIFEST_FORMAT,
        "generator": GENERATOR,
        "files": sorted([*files, MANIFEST]),
    }
    return files | {MANIFEST: json.dumps(manifest).encode()}


OLD_FILES = create_build_files("old", "handout.zh.md", "figures/a.svg")
NEW_FILES = create_build_files("new", "handout.en.md", "tables/b.csv")


@pytest.fixture
def output_directory(tmp_path):
    write_directory(tmp_path / "output", OLD_FILES)
    return tmp_path / "output"


def test_stale_files_are_removed_and_user_files_are_kept(output_directory):
    (output_directory / "figures/mine.svg").write_bytes(b"mine")
    result = write_directory(output_directory, NEW_FILES)
    assert result.removed == ["figures/a.svg", "handout.zh.md"]
    assert read_directory(output_directory) == NEW_FILES | {"figures/mine.svg": b"mine"}


@pytest.mark.parametrize("name", ["index.html", "manifest.json"])
def test_foreign_file_is_overwritten_only_with_force(tmp_path, name):
    (tmp_path / name).write_bytes(b'{"name": "my site"}')
    with pytest.raises(InputError, match=f"did not write {name}.*--force"):
        write_directory(tmp_path, NEW_FILES)
    assert [path.name for path in tmp_path.iterdir()] == [name]
    write_directory(tmp_path, NEW_FILES, force=True)
    assert read_directory(tmp_path) == NEW_FILES


def test_manifest_entries_cannot_remove_foreign_files(output_directory, tmp_path):
    external_file = tmp_path / "outside.md"
    external_file.write_text("user text")
    (output_directory / "notes.txt").write_text("user text")
    (output_directory / "handout.zh.pdf").symlink_to(external_file)
    manifest = json.loads(OLD_FILES[MANIFEST])
    manifest["files"] += ["../outside.md", str(external_file), "notes.txt", "handout.zh.pdf", 7, ""]
    (output_directory / MANIFEST).write_text(json.dumps(manifest))
    (output_directory / "index.html").unlink()
    (output_directory / "index.html").symlink_to(external_file)
    write_directory(output_directory, NEW_FILES)
    assert external_file.read_text() == (output_directory / "notes.txt").read_text() == "user text"
    assert (output_directory / "index.html").read_bytes() == NEW_FILES["index.html"]


def test_symlinked_subdirectory_is_neither_written_nor_emptied(output_directory, tmp_path):
    link_target = tmp_path / "target"
    (output_directory / "figures").rename(link_target)
    (output_directory / "figures").symlink_to(link_target)
    with pytest.raises(InputError, match="link"):
        write_directory(output_directory, create_build_files("new", "figures/a.svg"), force=True)
    write_directory(output_directory, NEW_FILES)
    assert read_directory(link_target) == {"a.svg": OLD_FILES["figures/a.svg"]}


def test_manifest_with_conflict_markers_is_repaired(output_directory):
    (output_directory / MANIFEST).write_bytes(b"<<<<<<< HEAD\n" + OLD_FILES[MANIFEST])
    write_directory(output_directory, NEW_FILES)
    assert read_directory(output_directory) == NEW_FILES


def test_newer_manifest_format_is_rejected(output_directory):
    (output_directory / MANIFEST).write_text('{"generator": "vcreport", "format": 3}')
    with pytest.raises(InputError, match="newer"):
        write_directory(output_directory, NEW_FILES)


@pytest.mark.parametrize("error", [OSError(errno.ENOSPC, "No space left"), KeyboardInterrupt()])
@pytest.mark.parametrize(("owner", "function_name"), [(os, "fsync"), (Path, "replace")])
def test_error_at_any_step_keeps_previous_output(
    output_directory, monkeypatch, error, owner, function_name
):
    original_function = getattr(owner, function_name)
    for failing_index in itertools.count():
        call_indexes = itertools.count()

        def call_or_raise(*arguments, call_indexes=call_indexes, failing_index=failing_index):
            if next(call_indexes) == failing_index:
                raise error
            return original_function(*arguments)

        monkeypatch.setattr(owner, function_name, call_or_raise)
        try:
            write_directory(output_directory, NEW_FILES)
        except (BuildError, KeyboardInterrupt):
            assert read_directory(output_directory) == OLD_FILES
        else:
            break
    assert failing_index > 4
    assert read_directory(output_directory) == NEW_FILES


def test_kill_at_any_step_leaves_complete_files_and_next_write_recovers(output_directory, tmp_path):
    pickle_path = tmp_path / "files.pickle"
    pickle_path.write_bytes(pickle.dumps(NEW_FILES))
    for move_count in itertools.count():
        args = ("-c", KILLED_WRITE_SCRIPT, output_directory, pickle_path, move_count)
        process = run_python(*args, cwd=ROOT)
        # An error in the script would otherwise make this loop endless.
        assert process.stderr == ""
        if process.returncode == 0:
            break
        for path, content in read_directory(output_directory).items():
            if not path.startswith("."):
                assert content in (OLD_FILES.get(path), NEW_FILES.get(path))
        write_directory(output_directory, OLD_FILES)
        assert read_directory(output_directory) == OLD_FILES
    assert move_count > 8


def test_concurrent_writes_do_not_interleave(output_directory):
    builds = [NEW_FILES, OLD_FILES] * 20
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda files: write_directory(output_directory, files), builds))
    assert read_directory(output_directory) in (OLD_FILES, NEW_FILES)
