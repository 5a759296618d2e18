"""Define `Math`, a converted formula in the forms that the writers need."""

import html
from collections.abc import Mapping

from msgspec import Struct
from msgspec.structs import replace

MAX_FORMULA_LENGTH = 5000


class EquationRow(Struct, frozen=True):
    """A part of a display formula that can be numbered: a row of `align`, or the whole formula."""

    label: str = ""
    # The argument of \tag as plain text, without parentheses.
    tag: str = ""
    # Whether the row takes the next equation number.
    numbered: bool = False
    # In subequations, the row takes the previous number followed by this letter instead.
    letter: str = ""
    # Whether `tag` is printed without parentheses, as with \tag*.
    bare: bool = False


class Math(Struct, frozen=True):
    """A formula as MathML, as portable LaTeX and as plain text."""

    mathml: str
    # With the user's macros expanded, and without labels and tags.
    latex: str
    # Plain text, such as 1/2 or √n.
    text: str
    display: bool
    rows: list[EquationRow] = []
    # The names in its \ref and \eqref commands, which must be resolved before it is written.
    references: list[str] = []
    # The row for the number that subequations share, if this is their first display.
    subequations_row: EquationRow | None = None

    def resolve_references(self, numbers: Mapping[str, str]) -> "Math":
        """Return a copy with each reference replaced by its bare number, such as 3.1."""
        mathml, latex, text = self.mathml, self.latex, self.text
        for index, name in enumerate(self.references):
            placeholder = get_reference_placeholder(index)
            number = numbers[name]
            mathml = mathml.replace(placeholder, html.escape(number))
            latex = latex.replace(placeholder, number)
            text = text.replace(placeholder, number)
        return replace(self, mathml=mathml, latex=latex, text=text, references=[])


def get_reference_placeholder(index: int) -> str:
    """Return the placeholder for the reference at `index`, delimited by two noncharacters."""
    return f"\ufdd0{index}\ufdd1"
