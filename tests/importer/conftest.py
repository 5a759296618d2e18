import pytest

from vcreport import build
from vcreport.importer.project import import_files


class Course:
    """Source files in one directory, and the project that they are imported into."""

    def __init__(self, directory):
        self.source_directory = directory / "source"
        self.directory = directory / "project"
        self.warnings = []

    def write(self, name, content):
        path = self.source_directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def read(self, name):
        return (self.directory / "report" / name).read_text(encoding="utf-8")

    def import_files(self, *names, language="en"):
        paths = [self.source_directory / name for name in names]
        result = import_files(paths, self.directory, language)
        self.warnings = [
            str(diagnostic).replace(f"{self.source_directory}/", "").split("/report/")[-1]
            for diagnostic in result.diagnostics
        ]
        return self.read(f"{language}/{paths[0].stem}.md")

    def import_latex(self, body, preamble=""):
        """Import a file whose body starts on line 2, if `preamble` is one line."""
        opening = f"\\documentclass{{article}}\\title{{Notes}}{preamble}\\begin{{document}}"
        self.write("notes.tex", f"{opening}\n{body}\n\\end{{document}}\n")
        return self.import_files("notes.tex")

    def build(self, language="en", **options):
        """Return the Markdown edition."""
        output_directory = self.directory / "output"
        build(self.directory, output_directory, formats="md", jobs=1, **options)
        text = (output_directory / f"handout.{language}.md").read_text(encoding="utf-8")
        return text.replace("\xa0", " ")


@pytest.fixture
def course(tmp_path):
    return Course(tmp_path)
