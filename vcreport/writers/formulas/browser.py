"""Render a formula as MathML for the browser.

Browsers never break a line within MathML, so a long formula is written as several fragments.
"""

import html
from xml.etree.ElementTree import fromstring, tostring

from vcreport.document.math import Math
from vcreport.latex.elements import TOKEN_TAGS, create_element, get_rendered_text
from vcreport.latex.layout.line_breaks import (
    Run,
    count_characters,
    get_display_lines,
    measure_run,
    split_at_best_breaks,
    split_at_relation,
    split_inline_formula,
)
from vcreport.writers.formulas import RowAnnotation
from vcreport.writers.formulas.browser_workarounds import apply_browser_workarounds

# In ems: the width that is available on a phone, inside a box and after an indent.
_PHONE_WIDTH = 19.0
# On a phone, a wider left side gets a separate line.
_MAX_LEFT_SIDE_WIDTH = 3.0


def render_inline(math: Math) -> str:
    """Return the HTML of an inline formula."""
    first_run, *later_runs = split_inline_formula(list(fromstring(math.mathml)))
    *fragments, last_fragment = [
        _render_inline_fragment(first_run, alttext=_format_alt_text(math)),
        *map(_render_inline_fragment, later_runs),
    ]
    if not fragments:
        return last_fragment
    # The last fragment is outside the <span>, so that a following comma stays on its line.
    breakable_html = "".join(f"{fragment}<wbr>" for fragment in fragments)
    return f'<span class="pieces">{breakable_html}</span>{last_fragment}'


def render_display(math: Math, annotations: list[RowAnnotation]) -> str:
    """Return the HTML of a display formula. `annotations` has one entry per row."""
    lines = get_display_lines(fromstring(math.mathml))
    if len(annotations) == 1:
        formula_annotation = annotations[0]
        line_annotations = [RowAnnotation()] * len(lines)
    else:
        formula_annotation = RowAnnotation()
        line_annotations = annotations
    renderer = _DisplayRenderer(_format_alt_text(math))
    if _is_single_cell(lines) and measure_run(lines[0][0], display=True) > _PHONE_WIDTH:
        # Use two columns, so that the relations are aligned if the formula wraps.
        left_side, right_side = split_at_relation(lines[0][0])
        if left_side:
            lines = [[left_side, right_side]]
    if _is_single_cell(lines):
        body = renderer.render_run(lines[0][0], always_wrap=False)
    else:
        body = _render_grid(lines, line_annotations, renderer)
    # mathml.css reduces the font size if the widest fragment would not fit otherwise.
    style = ""
    if renderer.max_fragment_width > _PHONE_WIDTH:
        style = f' style="--widest:{renderer.max_fragment_width + 2:.1f}"'
    content = f'<div class="scroll"{style}>{body}</div>{_render_number(formula_annotation)}'
    return f'<div class="equation"{formula_annotation.attributes}>{content}</div>'


def get_required_characters(math: Math) -> set[str]:
    """Return the characters that the page's fonts must contain to render `math`."""
    root = fromstring(math.mathml)
    tokens = (node for node in root.iter() if node.tag in TOKEN_TAGS)
    return {*"√", *"".join(root.itertext()), *"".join(map(get_rendered_text, tokens))}


class _DisplayRenderer:
    """Renders the runs of one display formula as fragments that wrap at the best breaks first."""

    def __init__(self, alt_text: str) -> None:
        # Only the first fragment gets the alternative text.
        self._pending_attributes = {"alttext": alt_text}
        self.max_fragment_width = 0.0

    def render_run(
        self, run: Run, *, always_wrap: bool, available_width: float = _PHONE_WIDTH
    ) -> str:
        """Render `run`, splitting it recursively while it is wider than `available_width`."""
        width = measure_run(run, display=True)
        fragments = split_at_best_breaks(run, display=True) if width > available_width else [run]
        if len(fragments) > 1:
            content = "".join(
                self.render_run(fragment, always_wrap=False) for fragment in fragments
            )
        else:
            self.max_fragment_width = max(self.max_fragment_width, width)
            content = _render_mathml(run, display="block", **self._pending_attributes)
            self._pending_attributes = {}
        return (
            f'<span class="flow">{content}</span>' if always_wrap or len(fragments) > 1 else content
        )


def _is_single_cell(lines: list[list[Run]]) -> bool:
    return len(lines) == 1 and len(lines[0]) == 1


def _render_grid(
    lines: list[list[Run]], annotations: list[RowAnnotation], renderer: _DisplayRenderer
) -> str:
    column_widths = []
    for column in zip(*lines, strict=True):
        column_widths.append(max(measure_run(run, display=True) for run in column))
    column_count = len(column_widths)
    classes = ["lines", "aligned" if column_count > 1 else "gathered"]
    is_too_wide = column_count > 1 and sum(column_widths) > _PHONE_WIDTH
    if is_too_wide and (column_widths[0] > _MAX_LEFT_SIDE_WIDTH or column_count > 2):
        classes.append("wide")
    available_width = _PHONE_WIDTH - _MAX_LEFT_SIDE_WIDTH
    body = ""
    for cells, annotation in zip(lines, annotations, strict=True):
        body += f'<div class="line"{annotation.attributes}>'
        for run in cells:
            body += renderer.render_run(run, always_wrap=True, available_width=available_width)
        body += f"{_render_number(annotation)}</div>"
    return f'<div class="{" ".join(classes)}" style="--columns:{column_count}">{body}</div>'


def _render_inline_fragment(run: Run, **attributes: str) -> str:
    """Render `run`. If it is wider than a phone screen, it scrolls instead of the page."""
    is_long = count_characters(run) > _PHONE_WIDTH
    is_wide = is_long and measure_run(run, display=False) > _PHONE_WIDTH
    fragment = _render_mathml(run, **attributes)
    return f'<span class="scroll">{fragment}</span>' if is_wide else fragment


def _render_number(annotation: RowAnnotation) -> str:
    return (
        f'<span class="number">{html.escape(annotation.number)}</span>' if annotation.number else ""
    )


def _format_alt_text(math: Math) -> str:
    return " ".join(math.latex.split())


def _render_mathml(run: Run, **attributes: str) -> str:
    return tostring(
        apply_browser_workarounds(create_element("math", *run, **attributes)), "unicode"
    )
