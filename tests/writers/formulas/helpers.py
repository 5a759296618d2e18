"""Provide the rendering helper that the formula writer tests share."""

from latex.helpers import convert_formula

from vcreport.writers.formulas import RowAnnotation, pdf


def render_for_pdf(latex, display=True, width=43.0):
    """Return the HTML of `latex`, and the context that contains its images."""
    formula = convert_formula(latex, display)
    context = pdf.PdfMathContext(available_width=width)
    if not display:
        return pdf.render_inline(formula, context), context
    annotations = [RowAnnotation("(1)" if row.numbered else "") for row in formula.rows]
    return pdf.render_display(formula, annotations, context), context
