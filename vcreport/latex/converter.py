"""Convert one chapter's formulas in order, since each may define macros for later ones."""

from typing import TYPE_CHECKING

from msgspec import Struct

from vcreport.cache.fingerprints import compute_fingerprint
from vcreport.cache.memo import Memo
from vcreport.document.math import Math

if TYPE_CHECKING:
    from vcreport.latex.macros import Macros


class ConversionResult(Struct, frozen=True):
    """The formulas and interleaved text of one conversion, and whether it defines a macro."""

    parts: list[Math | str]
    defines_macros: bool


class Preamble(Struct, frozen=True):
    """The macro definitions that all chapters share, and the conversions cached for them."""

    text: str
    file: str
    memo: Memo[ConversionResult]


class FormulaConverter:
    """A memoizing converter, which imports the LaTeX modules only when the memo has a miss."""

    def __init__(self, preamble: Preamble) -> None:
        self._preamble = preamble
        self._macros: Macros | None = None
        # Covers every formula so far that defines a macro.
        self._definitions_fingerprint = ""
        # Those of these formulas whose definitions are not yet in `_macros`.
        self._pending_definitions: list[str] = []
        if not preamble.memo.stored_results:
            # Parse the preamble now, so that its errors are not reported at the first formula.
            self._load_macros()

    def convert_formula(self, latex: str, *, display: bool, label: str = "") -> list[Math | str]:
        """Return the formulas and text that `latex` renders, and record its definitions."""
        inputs = (self._definitions_fingerprint, latex, display, label)
        result = self._preamble.memo.get_or_compute(
            inputs, lambda: self._convert_uncached(latex, display, label)
        )
        if result.defines_macros:
            self._definitions_fingerprint = compute_fingerprint(
                self._definitions_fingerprint, latex
            )
            self._pending_definitions.append(latex)
        return result.parts

    def _convert_uncached(self, latex: str, display: bool, label: str) -> ConversionResult:
        from vcreport.latex.convert import convert_display, convert_latex

        previous_macros = self._load_macros()
        macros = previous_macros.copy()
        if display:
            return ConversionResult(
                convert_display(latex, macros, label), macros != previous_macros
            )
        math = convert_latex(latex, display=False, macros=macros)
        return ConversionResult([math] if math else [], macros != previous_macros)

    def _load_macros(self) -> "Macros":
        """Return the current macros, parsing the preamble and pending definitions as needed."""
        from vcreport.latex.convert import register_definitions
        from vcreport.latex.macros import parse_preamble

        if self._macros is None:
            self._macros = parse_preamble(self._preamble.text, self._preamble.file)
        for latex in self._pending_definitions:
            register_definitions(latex, self._macros)
        self._pending_definitions.clear()
        return self._macros
