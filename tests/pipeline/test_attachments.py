"""Test that a linked file is published under a safe name, unless it is a source file."""

import io

import pytest
from PIL import ExifTags, Image

from vcreport.errors import InputError
from vcreport.output.manifest import is_valid_output_path
from vcreport.pipeline.attachments import load_attachment
from vcreport.project.sources import read_sources


def attach_file(project, path):
    return load_attachment(path, read_sources(project.directory), "report/en/mine.md", 3)


@pytest.mark.parametrize(
    ("path", "expected_name"),
    [
        ("files/notes.pdf", "notes.pdf"),
        ("files/Week 2 (final)#?.tar.gz", "Week-2-final-.tar.gz"),
        ("files/第 2 讲.pdf", "第-2-讲.pdf"),
        ("files/e\u0301.md", "\xe9.md"),
        ("files/Makefile", "Makefile"),
        ("data/scores.csv", "scores.csv"),
        ("en/$$$.zip", "file.zip"),
    ],
)
def test_attachment_name_stays_readable(project, path, expected_name):
    project.write(f"report/{path}", b"content")
    assert attach_file(project, f"report/{path}") == (f"files/{expected_name}", b"content")
    assert is_valid_output_path(f"files/{expected_name}")


def test_attachment_names_are_unique_on_every_file_system(project):
    paths = ["report/a/notes.pdf", "report/b/Notes.pdf", "report/con.pdf"]
    for path in paths:
        project.write(path, b"")
    names = {attach_file(project, path)[0].lower() for path in paths}
    assert len(names) == 3 and "files/con.pdf" not in names


@pytest.mark.parametrize("name", ["files/../a", "files/a/b", "files/.htaccess", "files/"])
def test_unsafe_attachment_name_is_not_a_valid_output_path(name):
    assert not is_valid_output_path(name)


@pytest.mark.parametrize(
    "path",
    [
        *("report/en/mine.md", "report/zh/old/solutions.MD", "report/answers.md.txt"),
        *("report/report.toml", "report/demos/coins.py", "templates/custom.css", "grades.csv"),
    ],
)
def test_source_file_is_rejected_directly_and_through_symlink(project, path):
    if not (project.directory / path).exists():
        project.write(path, b"")
    (project.directory / "report/notes.pdf").symlink_to(project.directory / path)
    for linked_path in (path, "report/notes.pdf"):
        with pytest.raises(InputError, match=r"mine.md:3: .*put a copy in report/files/"):
            attach_file(project, linked_path)


def test_missing_file_or_directory_is_reported(project):
    project.write("report/files/notes.pdf", b"")
    with pytest.raises(InputError, match=r"did you mean report/files/notes.pdf"):
        attach_file(project, "report/files/Notes.PDF")
    with pytest.raises(InputError, match="is a directory"):
        attach_file(project, "report/files")


def test_linked_photo_keeps_size_and_loses_metadata(project):
    exif, file = Image.Exif(), io.BytesIO()
    exif[ExifTags.Base.Orientation], exif[ExifTags.Base.Artist] = 6, "private"
    Image.new("RGB", (2000, 8)).save(file, "JPEG", exif=exif)
    project.write("report/board.jpg", file.getvalue())
    photo = Image.open(io.BytesIO(attach_file(project, "report/board.jpg")[1]))
    assert photo.size == (2000, 8) and dict(photo.getexif()) == {ExifTags.Base.Orientation: 6}
