"""Test the text of figures in the PDF."""

import pypdfium2

DEMO = """
from matplotlib.figure import Figure
import vcreport as vc

def run(settings, context):
    return vc.Outcome({}, [])

def draw(values, labels):
    figure = Figure(figsize=(6, 1))
    for x, style in enumerate([{}, {"weight": "bold"}, {"style": "italic"}]):
        figure.text(x / 3, 0.5, "QQQ", **style)
    return figure
"""


def test_bold_is_stroked_and_italic_is_slanted(project):
    project.write("report/demos/styled.py", DEMO)
    project.write_chapter("![Three styles](figure:styled)")
    project.build(formats="pdf")
    styles = []
    with pypdfium2.PdfDocument(project.output / "handout.en.pdf") as document:
        text = document[len(document) - 1].get_textpage()
        search = text.search("QQQ")
        while match := search.get_next():
            label = text.get_textobj(match[0])
            render_mode = pypdfium2.raw.FPDFTextObj_GetTextRenderMode(label)
            is_stroked = render_mode == pypdfium2.raw.FPDF_TEXTRENDERMODE_FILL_STROKE
            styles.append((is_stroked, label.get_matrix().c > 0))
    assert styles == [(False, False), (True, False), (False, True)]
