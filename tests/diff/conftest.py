"""Provide a small built course that the diff tests modify and compare."""

import json
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

import vcreport
from vcreport import InputError
from vcreport.cache.fingerprints import compute_checksum
from vcreport.diff import diff
from vcreport.output.embedded_checksum import embed_checksum

REPORT_TOML = """
[handout]
chapters = ["mine", "other"]

[uniform]
trials = 400
"""

CHAPTER_BODY = """
{% set real = demos.uniform.every_threshold %}
| m | bound |
|--:|--:|
{% for row in demos.hoeffding.tails.values() if row.phi == 0.5 %}
| {{ row.m }} | {{ row.hoeffding | num(4) }} |
{% endfor %}

{% claim "hoeffding.vacuous" %}
At {{ c.sizes | listing }} the bound is $> 1$.
{% else %}
Every bound has content.
{% endclaim %}

The mean is {{ real.mean_excess | num }} {{ real.mean_excess | interval }}, or
$x = {{ real.mean_excess | percent }}$. Toss a fair coin 25 times.

- {% claim "uniform.root_rate" %}
  Right rate.
  {% else %}
  Wrong rate.
  {% undecided %}
  {% endclaim %}

- Last item.

![Simulated](figure:uniform)
"""


@dataclass
class Course:
    """A project with two short chapters. `old_output` contains its first build."""

    directory: Path
    old_output: Path

    def replace_text(self, name, old, new):
        path = self.directory / name
        text = path.read_text(encoding="utf-8")
        assert old in text
        path.write_text(text.replace(old, new, 1), encoding="utf-8")

    def build_output(self, *overrides, output="new", **options):
        options = {"formats": "html", "jobs": 1, **options}
        result = vcreport.build(
            self.directory, self.directory / output, overrides=overrides, **options
        )
        return result.folder

    def copy_output(self):
        return shutil.copytree(self.old_output, self.directory / "new")

    def rewrite_bytes(self, name, transform, *, update_checksum=False):
        """Apply `transform` to a file. With `update_checksum`, make it pass as a build's output."""
        path = self.directory / name
        content = transform(path.read_bytes())
        assert content != path.read_bytes()
        if update_checksum:
            output_name, _, file_name = name.partition("/")
            with self.edit_json(f"{output_name}/manifest.json") as manifest:
                if stamp := manifest["about"][file_name].get("stamp"):
                    content = embed_checksum(
                        "page", re.sub(rb"<!-- vcreport \w+ -->\n", b"", content), stamp
                    )
                else:
                    manifest["checksums"][file_name] = compute_checksum(content)
        path.write_bytes(content)

    def edit_json(self, name):
        return JsonFileEditor(self.directory / name)

    def run_git(self, *arguments):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        command = ["git", *identity, "-c", "commit.gpgsign=false", *arguments]
        return subprocess.run(command, cwd=self.directory, check=True, capture_output=True).stdout

    def commit_all(self):
        """Commit the project as a subdirectory of a new repository that ignores HTML and PDF."""
        self.run_git("init", "-q", "..")
        (self.directory / ".gitignore").write_text("output/*.html\noutput/*.pdf\n")
        self.run_git("add", ".")
        self.run_git("commit", "-q", "-m", "Build")


@dataclass
class JsonFileEditor:
    """A context manager that yields the data of a JSON file, and writes it back on exit."""

    path: Path

    def __enter__(self):
        self.data = json.loads(self.path.read_bytes())
        return self.data

    def __exit__(self, *exception_info):
        self.path.write_text(json.dumps(self.data))


@pytest.fixture(scope="session")
def built_course_directory(tmp_path_factory, private_cache):
    directory = tmp_path_factory.mktemp("course")
    files = {
        "report.toml": REPORT_TOML,
        "en/mine.md": f"# Mine\n{CHAPTER_BODY}",
        "zh/mine.md": f"# 我的\n\n这个界并不紧，但是很有用。\n{CHAPTER_BODY}",
        "en/other.md": "# Other\n\nPlain *words*.\n",
    }
    for name, text in files.items():
        (directory / "report" / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / "report" / name).write_text(text, encoding="utf-8")
    vcreport.build(directory, formats="html", jobs=1)
    return directory


@pytest.fixture
def course(built_course_directory, tmp_path):
    directory = shutil.copytree(built_course_directory, tmp_path / "课程 one")
    return Course(directory, directory / "output")


@pytest.fixture
def create_course(tmp_path):
    """A function that writes a project's files, given by path, and builds its Markdown."""

    def write_and_build(files):
        directory = tmp_path / "project"
        for name, text in files.items():
            (directory / name).parent.mkdir(parents=True, exist_ok=True)
            (directory / name).write_text(text, encoding="utf-8")
        vcreport.build(directory, formats="md", jobs=1)
        return Course(directory, directory / "output")

    return write_and_build


@pytest.fixture
def diff_error():
    """A function that calls `diff`, expects a one-line InputError and returns its message."""

    def get_error_message(*arguments, **options):
        with pytest.raises(InputError) as raised:
            diff(*arguments, **options)
        assert "\n" not in str(raised.value)
        return str(raised.value)

    return get_error_message


@pytest.fixture
def values_diff(tmp_path):
    """A function that diffs two standalone results.json files, given the values of one demo."""

    def diff_values(old, new, **options):
        for name, values in (("old", old), ("new", new)):
            results = {"format": 1, "config": {}, "demos": {"d": values}, "claims": {}}
            (tmp_path / name).write_text(json.dumps(results))
        return diff(tmp_path / "old", tmp_path / "new", **options)

    return diff_values
