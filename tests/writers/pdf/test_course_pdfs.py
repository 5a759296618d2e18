"""Test slides and the other PDFs of a course."""

import io
from contextlib import closing
from urllib.parse import unquote

import pikepdf
import pypdfium2
import pypdfium2.raw as raw
import pytest
from PIL import Image
from support import read_pdf_pages

import vcreport

SLIDES_SETTINGS = '[documents.talk]\nkind = "slides"\nchapters = ["mine"]'
LECTURE = """\
PROSE that stays in the notes.

## A section

::: prediction
GUESS first.

::: solution
REVEALED.
:::
:::

::: theorem {#thm-shown}
STATED, unlike [](#thm-left).

::: proof
PROVED.
:::
:::

::: theorem {#thm-left slides=false}
SKIPPED.
:::

::: remark {slides=true}
ADDED.
:::

::: exercise {slides=true}
ASKED.

::: solution
::: table
| SOLVED |
|---|
| 1 |
:::
:::
:::

::: example
EXAMPLE.

::: table Inside
| TABULATED |
|---|
| 1 |
:::
:::
"""


def generate_table(column_count, row_count, cell_template="r{row}c{column}x"):
    lines = []
    for row in range(row_count + 1):
        cells = [cell_template.format(row=row, column=column) for column in range(column_count)]
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join([lines[0], "|---" * column_count + "|", *lines[1:]])


def generate_oversized_content():
    """Return a chapter in which each block is too large for one slide."""
    words = " ".join(f"word{number}" for number in range(420))
    terms = " + ".join(f"x_{{{number}}}^2" for number in range(60))
    code = "\n".join(f"line{number} = {'long_name + ' * 9}1" for number in range(30))
    steps = " \\\\ ".join(f"a_{{{number}}} &= \\frac{{1}}{{{number + 2}}}" for number in range(8))
    return f"""\
## {"A very long title of a section " * 4}

::: theorem Long
{words}[^n]

$$ {terms} $$

$$ \\begin{{aligned}} {steps} \\end{{aligned}} $$
:::

[^n]: A footnote.

::: table Wide and long
{generate_table(17, 25)}
:::

::: table Wordy
{generate_table(4, 6, "many words in the cell of row {row} and column {column} here")}
:::

::: figure {"A long caption. " * 25}
![Tall](tall.png)
:::

::: observation
```python
{code}
```

https://example.org/{"abcdefghij" * 14}
:::
"""


@pytest.fixture
def slides_pdf(project):
    """Return a function that builds slides from a chapter body and returns the PDF's path."""

    def build_slides(body, **options):
        project.write_settings(SLIDES_SETTINGS)
        project.write_chapter(body)
        project.build(formats="pdf", **options)
        return project.output / "talk.en.pdf"

    return build_slides


def test_slides_show_selected_blocks_in_order_one_per_page(slides_pdf):
    pages = read_pdf_pages(slides_pdf(LECTURE))
    visible_words = ["GUESS", "REVEALED", "STATED", "ADDED", "ASKED", "TABULATED"]
    all_words = [*visible_words, "PROSE", "PROVED", "SKIPPED", "SOLVED", "EXAMPLE"]
    for page, expected_word in zip(pages[1:], visible_words, strict=True):
        assert [word for word in all_words if word in page] == [expected_word]
    assert "Theorem 1.1" in pages[3] and "Theorem 1.2" in pages[3].replace("\xa0", " ")
    assert all("A section" in page for page in pages[1:])
    assert "REVEALED" not in "".join(read_pdf_pages(slides_pdf(LECTURE, solutions=False)))


def test_slides_only_build_omits_unselected_content(project, slides_pdf):
    slides_pdf(LECTURE, only="talk")
    files = [path for path in project.output.rglob("*") if path.is_file()]
    assert any(b"STATED" in path.read_bytes() for path in files)
    assert not any(b"PROVED" in path.read_bytes() for path in files)


def test_oversized_blocks_are_split_within_slide_bounds(project, slides_pdf, pdf_ua_violations):
    buffer = io.BytesIO()
    Image.new("RGB", (300, 1500), "teal").save(buffer, "PNG")
    project.write("report/en/tall.png", buffer.getvalue())
    path = slides_pdf(generate_oversized_content(), only="talk")
    text = "".join(read_pdf_pages(path))
    assert all(f"word{number}" in text for number in range(420))
    for row in range(26):
        assert all(f"r{row}c{column}x" in text for column in range(17))
    with closing(pypdfium2.PdfDocument(path)) as document:
        for page in document:
            assert page.get_size() == (960, 540)
            text_page = page.get_textpage()
            for index in range(text_page.count_chars()):
                if not chr(raw.FPDFText_GetUnicode(text_page, index)).isspace():
                    left, bottom, right, top = text_page.get_charbox(index)
                    assert left >= 38 and right <= 922 and bottom >= 8 and top <= 536
                    # The footer is below the bottom margin of the text area.
                    assert top < 36 or bottom > 30
    assert pdf_ua_violations(path) == []


@pytest.mark.parametrize("margins", ["", "figure.subplots_adjust(bottom=0.12)"])
def test_tall_figure_on_slide_has_large_labels(project, slides_pdf, margins):
    demo = f"""
import matplotlib.pyplot as plt
import vcreport as vc

def run(settings, context):
    return vc.Outcome({{"y": [1, 4, 9]}})

def draw(values, labels):
    figure, axes = plt.subplots(figsize=(5, 5))
    {margins}
    axes.plot(values["y"])
    axes.set_xlabel("HHHH")
    return figure
"""
    project.write("report/demos/tall.py", demo)
    with closing(pypdfium2.PdfDocument(slides_pdf("![Tall](figure:tall){#fig-tall}"))) as document:
        text_page = document[1].get_textpage()
        _, bottom, _, top = text_page.get_charbox(text_page.search("HHHH").get_next()[0])
    # The cap height is about two thirds of the font size.
    assert top - bottom > 0.66 * 16


def test_cross_document_reference_links_to_named_destination(project):
    project.write("report/en/first.md", "# First\n\n::: theorem {#thm-早}\nEarly.\n:::\n")
    project.write_chapter("By [](#thm-早).")
    weeks = '[documents."第一周"]\nchapters = ["first"]\n[documents.hw]\nchapters = ["mine"]'
    project.write_settings(f'{weeks}\nkind = "sheet"\nvariants = 1', chapters='["first"]')
    project.build(formats="pdf")
    with pikepdf.open(project.output / "hw/1.en.pdf") as sheet:
        (action,) = {repr(link.A): link.A for link in sheet.pages[0].Annots}.values()
        pdf_file, _, name = str(action.URI).partition("#")
    with pikepdf.open(project.output / "hw" / unquote(pdf_file)) as week:
        assert name in map(str, week.Root.Names.Dests.Names[::2])


def test_starter_course_pdfs_conform_to_pdf_ua(tmp_path, command, pdf_ua_violations):
    command("init", tmp_path, "--course")
    vcreport.build(tmp_path, languages="zh", formats="pdf", keys=tmp_path / "keys")
    pdf_paths = sorted(tmp_path.rglob("*.pdf"))
    assert len(pdf_paths) == 1 + 3 + 3 + 3 + 3
    assert pdf_ua_violations(*pdf_paths) == []
