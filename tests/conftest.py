import os
from dataclasses import dataclass
from pathlib import Path

import pytest

import vcreport
from vcreport.cli.commands import main


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Use one cache for the whole run, and never the user's. Give every sheet a secret."""
    with pytest.MonkeyPatch.context() as patch:
        base = tmp_path_factory.getbasetemp()
        shared = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
        patch.setenv("VCREPORT_CACHE_DIR", str(shared / "cache"))
        patch.setenv("VCREPORT_SECRET", "a secret for tests")
        yield


@dataclass
class Project:
    """A lecturer's project whose handout is one chapter, `mine`."""

    directory: Path

    @property
    def output(self):
        return self.directory / "output"

    def write(self, name, content):
        path = self.directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())

    def write_settings(self, text="", chapters='["mine"]'):
        self.write("report/report.toml", f"[handout]\nchapters = {chapters}\n{text}\n")

    def write_chapter(self, body, language="en"):
        """Write the chapter. `body` starts at line 3."""
        self.write(f"report/{language}/mine.md", f"# Mine\n\n{body}\n")

    def build(self, **options):
        options = {"languages": "en", "formats": "html", "jobs": 1, **options}
        return vcreport.build(self.directory, **options)

    def read(self, name):
        return (self.output / name).read_text(encoding="utf-8")

    def get_build_error(self, **options):
        with pytest.raises(vcreport.VcreportError) as raised:
            self.build(**options)
        return str(raised.value)


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path / "我的 course")
    project.write_settings()
    project.write_chapter("Some words.")
    return project


@pytest.fixture
def command(capsys):
    """A function that runs the command line in this process: (status, stdout, stderr)."""

    def run_command(*arguments):
        return main([str(argument) for argument in arguments]), *capsys.readouterr()

    return run_command
