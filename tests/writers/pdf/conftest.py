"""Provide fixtures that build PDFs and parse their text, positions and bookmarks."""

import ctypes
import json
import os
import shutil
import subprocess
from contextlib import closing
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import pikepdf
import pypdfium2
import pypdfium2.raw as raw
import pytest

# The text area of an A4 page, in points from the page's lower left corner.
LEFT, RIGHT, BOTTOM, TOP = 70.87, 524.41, 62.36, 773.86


@dataclass(frozen=True)
class Character:
    text: str
    font: str
    x: float
    y: float
    right: float


@dataclass(frozen=True)
class Page:
    """Hold a page's extracted text: `text` from the text area, `margins` from outside it."""

    text: str
    margins: str
    characters: list[Character]
    # The distance of the lowest baseline from the top, as a fraction of the text area's height.
    fill_ratio: float

    @property
    def lines(self):
        return [
            list(line) for _, line in groupby(self.characters, lambda character: round(character.y))
        ]


class ParsedPdf:
    """Parse the pages, page sizes and bookmarks of the PDF at `path`."""

    left, right = LEFT, RIGHT

    def __init__(self, path):
        self.path = Path(path)
        with closing(pypdfium2.PdfDocument(path)) as document:
            self.pages = [_read_page(page) for page in document]
            self.sizes = [page.get_size() for page in document]
            self.bookmarks = [
                (bookmark.level, bookmark.get_title(), bookmark.get_dest().get_index() + 1)
                for bookmark in document.get_toc()
            ]
        self.text = "\n".join(page.text for page in self.pages)

    def open_pikepdf(self):
        return pikepdf.open(self.path)

    def find_page_number(self, text):
        """Return the 1-based number of the first page that contains `text`."""
        return next(number for number, page in enumerate(self.pages, 1) if text in page.text)

    def extract_text_with_poppler(self):
        if not shutil.which("pdftotext"):
            pytest.skip("needs Poppler's pdftotext")
        command = ["pdftotext", "-enc", "UTF-8", self.path, "-"]
        return subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout


def _read_page(page):
    text_page = page.get_textpage()
    font_name_buffer = ctypes.create_string_buffer(100)
    x, y = ctypes.c_double(), ctypes.c_double()
    body_text, margin_text, characters = [], [], []
    region = body_text
    for index in range(text_page.count_chars()):
        character = chr(raw.FPDFText_GetUnicode(text_page, index))
        # Whitespace that PDFium generates has no position, so it stays in the current region.
        if not raw.FPDFText_IsGenerated(text_page, index):
            raw.FPDFText_GetCharOrigin(text_page, index, x, y)
            raw.FPDFText_GetFontInfo(
                text_page, index, font_name_buffer, len(font_name_buffer), None
            )
            region = body_text if BOTTOM < y.value < TOP else margin_text
            if region is body_text and not character.isspace():
                right = text_page.get_charbox(index, loose=True)[2]
                font = font_name_buffer.value.decode().rpartition("+")[2]
                characters.append(Character(character, font, x.value, y.value, right))
        region.append(character)
    lowest_y = min((character.y for character in characters), default=TOP)
    fill_ratio = (TOP - lowest_y) / (TOP - BOTTOM)
    return Page(
        _join_utf16_units(body_text), _join_utf16_units(margin_text), characters, fill_ratio
    )


def _join_utf16_units(code_units):
    """Join `code_units` into a string, combining surrogate pairs."""
    return "".join(code_units).encode("utf-16", "surrogatepass").decode("utf-16")


@pytest.fixture(scope="session")
def pdf_parser():
    return ParsedPdf


@pytest.fixture
def built_pdf(project):
    """Return a function that builds the project's PDF in one language and parses it."""

    def build_and_parse(language="en", **options):
        project.build(languages=language, formats="pdf", **options)
        return ParsedPdf(project.output / f"handout.{language}.pdf")

    return build_and_parse


@pytest.fixture
def filler_text():
    """Return a function that generates `count` two-line paragraphs. About 23 fit on a page."""

    def generate_paragraphs(count, prefix="Filler"):
        padding = "and some more words, enough of them to go on past the end of one line " * 2
        return "\n\n".join(f"{prefix}{index} {padding}here." for index in range(count))

    return generate_paragraphs


@pytest.fixture
def book_project(project, filler_text):
    """Return a project with four chapters of two pages each."""
    names = ["first", "second", "third", "fourth"]
    project.write_settings('title = "A book"', chapters=json.dumps(names))
    for name in names:
        heading = f"## Late in the {name} {{#in-{name}}}"
        text = f"# The {name}\n\n{filler_text(20)}\n\n{heading}\n\n{filler_text(12)}"
        project.write(f"report/en/{name}.md", f"{text}\n\nSee [the *third*](#in-third).\n")
    return project


@pytest.fixture(scope="session")
def pdf_ua_violations():
    """Return a function that lists the PDF/UA-1 rules that veraPDF finds violated in PDFs."""
    if not (verapdf := os.environ.get("VERAPDF")):
        pytest.skip("set VERAPDF to the validator's path; scripts/verapdf-path prints it")

    def validate_pdfs(*paths):
        command = [verapdf, "--flavour", "ua1", "--format", "json", *paths]
        output = subprocess.run(command, capture_output=True, encoding="utf-8").stdout
        jobs = json.loads(output)["report"]["jobs"]
        assert len(jobs) == len(paths)
        violations = []
        for job in jobs:
            for result in job["validationResult"]:
                for rule in result["details"]["ruleSummaries"]:
                    violations.append(f"{rule['clause']}: {rule['description']}")
        return violations

    return validate_pdfs
