"""Test the distribution: its public names and its wheel."""

import zipfile

from support import ROOT, run_python

import vcreport

BUILD_SCRIPT = """
import vcreport
from vcreport.project.sources import get_defaults_directory
print(get_defaults_directory())
vcreport.build(formats="html", languages="zh")
"""


def test_every_public_name_is_callable():
    exports = [getattr(vcreport, name) for name in vcreport.__all__ if name != "__version__"]
    assert all(map(callable, exports))


def test_wheel_builds_handout_in_empty_directory(tmp_path):
    process = run_python("-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path, cwd=ROOT)
    assert process.returncode == 0, process.stderr
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    empty_directory = tmp_path / "empty"
    empty_directory.mkdir()
    process = run_python("-c", BUILD_SCRIPT, cwd=empty_directory, PYTHONPATH=tmp_path / "site")
    assert process.stdout.strip() == str(tmp_path / "site/vcreport/defaults"), process.stderr
    assert "打散" in (empty_directory / "output/handout.zh.html").read_text(encoding="utf-8")
