"""Test that corrupt stored files are rejected."""

import re

import pytest

from vcreport import InputError
from vcreport.diff import diff


@pytest.mark.parametrize("content", [b"", b"[]", b'{"chapters": [["Chapter", 1]]}', b"[" * 9999])
def test_corrupt_record_is_rejected(course, diff_error, content):
    (course.copy_output() / "record/handout.en.json").write_bytes(content)
    assert "record/handout.en.json: the file is truncated" in diff_error(
        course.old_output, course.directory / "new"
    )


@pytest.mark.parametrize("name", ["results.json", "manifest.json"])
@pytest.mark.parametrize(
    ("transform", "expected_message"),
    [
        (
            lambda content: content[: len(content) // 2].decode(errors="ignore").encode(),
            "truncated",
        ),
        (lambda content: b"", "truncated"),
        (lambda content: re.sub(rb'"format": \d', b'"format": 9', content), "has format 9"),
        (lambda content: re.sub(rb'"format": \d', b'"format": true', content), 'lacks "format"'),
        (lambda content: b"[]", 'lacks "format"'),
        (lambda content: b'{"format": 1}', "is missing or has the wrong type"),
        (lambda content: content.replace(b"{", b'{"x": NaN,', 1), "finite numbers"),
        (lambda content: content.replace(b"{", b'{"x": 1e999,', 1), "finite numbers"),
        (lambda content: content.replace(b"{", b'{"x": "\xff",', 1), "UTF-8"),
        (lambda content: b"[" * 100_000, "not strict JSON"),
        (
            lambda content: content.replace(b"{", b'{"x":' + b"[" * 99 + b"]" * 99 + b",", 1),
            "nested deeper",
        ),
    ],
)
def test_corrupt_json_file_is_rejected(course, diff_error, name, transform, expected_message):
    new = course.copy_output()
    course.rewrite_bytes(f"new/{name}", transform)
    message = diff_error(course.old_output, new)
    assert message.startswith(f"{new}/{name}")
    assert expected_message in message


@pytest.mark.parametrize("invalid_value", [None, [[]], "x", {"x": [1]}, 1.5])
def test_wrong_type_at_any_path_is_rejected_or_reported(course, invalid_value):
    key_paths_by_file = {
        "results.json": [
            ["config", "seed"],
            ["config", "handout"],
            ["demos", "uniform"],
            ["demos", "uniform", "by_grid_size", "k=2"],
            ["demos", "uniform", "by_grid_size", "k=2", "mean_excess", "estimate"],
            ["claims", "hoeffding.vacuous"],
            *(["claims", "hoeffding.vacuous", key] for key in ("holds", "values", "sentence")),
        ],
        "manifest.json": [[key] for key in ("files", "labels", "about", "demos")],
    }
    new = course.copy_output()
    for name, paths in key_paths_by_file.items():
        for *path, last_key in paths:
            with course.edit_json(f"new/{name}") as node:
                for key in path:
                    node = node[key]
                node[last_key] = invalid_value
            try:
                changes = diff(course.old_output, new)
            except InputError as error:
                assert "wrong type" in str(error)
            else:
                assert changes.differs
                assert all(changes.view(view) for view in ("text", "markdown", "json"))
            (new / name).write_bytes((course.old_output / name).read_bytes())


@pytest.mark.parametrize("name", ["../report/report.toml", "/figures/a.svg", "figures/../../a.svg"])
def test_manifest_listing_external_file_is_rejected(course, diff_error, name):
    with course.edit_json("output/manifest.json") as manifest:
        manifest["files"].append(name)
    assert "which no build writes" in diff_error(course.old_output, course.old_output)
