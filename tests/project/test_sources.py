"""Test which files a project lists, and that a large file is hashed only once."""

import os
import time
from pathlib import Path

import pytest

from vcreport.cache.store import Cache
from vcreport.errors import BuildError, InputError
from vcreport.project.sources import read_sources

LARGE_FILE_BYTES = 2**18


def create_sources(directory, files):
    for name, content in {"report/report.toml": b"", **files}.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(content)
    return read_sources(directory)


def test_sources_exclude_hidden_and_temporary_files(tmp_path):
    listed_names = [
        "demos/_coins.py",
        "data/scores.csv",
        "macros.tex",
        "files/README",
        "en/a.md.txt",
    ]
    ignored_names = [
        "demos/__pycache__/a.pyc",
        ".git/HEAD",
        "en/.a.md.swp",
        "en/a.md~",
        "files/~$a.docx",
    ]
    sources = create_sources(
        tmp_path, {f"report/{name}": b"x" for name in listed_names + ignored_names}
    )
    assert set(sources.user_files) == {f"report/{name}" for name in [*listed_names, "report.toml"]}
    assert sources.directory == tmp_path.resolve()


def test_file_lookup_accepts_nfc_and_nfd_names(tmp_path):
    sources = create_sources(tmp_path, {"report/e\u0301.png": b"x"})
    assert sources.read_bytes("report/\xe9.png") == sources.read_bytes("report/e\u0301.png") == b"x"


def test_large_file_is_rehashed_only_after_edit(tmp_path, monkeypatch):
    cache, photo = Cache(tmp_path / "cache"), tmp_path / "report/photo.jpg"
    create_sources(tmp_path, {"report/photo.jpg": b"a" * LARGE_FILE_BYTES})
    time.sleep(0.06)
    original_fingerprint = read_sources(tmp_path).compute_fingerprint(cache)
    with monkeypatch.context() as patch:
        patch.delattr("hashlib.file_digest")
        assert read_sources(tmp_path).compute_fingerprint(cache) == original_fingerprint

    file_stat = photo.stat()
    photo.write_bytes(b"b" * LARGE_FILE_BYTES)
    os.utime(photo, ns=(file_stat.st_atime_ns, file_stat.st_mtime_ns))
    assert read_sources(tmp_path).compute_fingerprint(cache) != original_fingerprint


def test_fingerprint_is_independent_of_directory(tmp_path):
    first, second = (
        create_sources(tmp_path / name, {"report/a.pdf": b"a" * LARGE_FILE_BYTES}) for name in "ab"
    )
    assert first.compute_fingerprint(Cache(None)) == second.compute_fingerprint(Cache(None))


def test_large_file_changed_during_build_raises_error(tmp_path):
    sources = create_sources(tmp_path, {"report/a.pdf": b"a" * LARGE_FILE_BYTES})
    Path(tmp_path, "report/a.pdf").write_bytes(b"b" * (LARGE_FILE_BYTES + 1))
    with pytest.raises(BuildError, match="changed during the build"):
        sources.read_bytes("report/a.pdf")


def test_size_limit_applies_only_on_read(tmp_path):
    sources = create_sources(tmp_path, {"report/en/a.md": b"a" * (2**20 + 1)})
    assert len(sources.read_bytes("report/en/a.md")) == 2**20 + 1
    with pytest.raises(InputError, match="limit of 1 MB"):
        sources.read_text("report/en/a.md")
