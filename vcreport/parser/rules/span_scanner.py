"""Find the formula and code spans in a paragraph. No other rule parses their content.

One missing delimiter mispairs all later ones, so the paragraph is checked as a whole.
"""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from vcreport.document.patterns import compile_lazily
from vcreport.document.spacing import HAN_RANGE

SpanKind = Literal["code", "inline", "display", "currency", "quote", "unclosed"]


class Span(NamedTuple):
    """A range of a paragraph. `currency` is a literal dollar sign, `quote` a TeX opening quote."""

    kind: SpanKind
    start: int
    end: int
    body: tuple[int, int] = (0, 0)
    # The name that follows a display, as in (eq-name).
    name: str = ""


# Exceeds the formula length limit, so that an overlong formula is reported as too long.
MAX_SPAN_LENGTH = 6000
_ENVIRONMENTS = (
    r"(?:equation|align|alignat|flalign|gather|multline|eqnarray|displaymath|aligned|gathered"
    r"|subequations|split|cases|array|[pbBvV]?matrix)\*?"
)
_DEFINITION_COMMANDS = (
    r"(?:(?:new|renew|provide)command|DeclareMathOperator|DeclarePairedDelimiterX?|definecolor"
    r"|NewDocumentCommand|def|let)(?![a-zA-Z])"
)
DISPLAY_START = compile_lazily(rf"\$\$|\\\[|\\begin\{{{_ENVIRONMENTS}\}}|\\{_DEFINITION_COMMANDS}")
_OPENING_DELIMITER = compile_lazily(
    rf"(?P<ticks>`+)|(?P<dollars>\$\$)|(?P<dollar>\$)|(?P<round>\\\()|(?P<square>\\\[)"
    rf"|(?P<environment>\\begin\{{{_ENVIRONMENTS}\}})|(?P<definition>\\{_DEFINITION_COMMANDS})"
    r"""|!\[(?P<alt>(?:[^\[\]]|\[[^\[\]]*\]){1,1000}+)(?=\][(\[])|\b(?:alt|title)=(?:"[^"]*"|'[^']*')"""
    r"|\\.|\]\([^()\s`]{0,500}\)|https?://[!#$%&+-;=?-Z_a-z~]+"
)
_TEX_TOKEN = compile_lazily(
    r"\\(?:text[a-z]*|mbox|hbox|tag\*?|intertext)\s*\{|\\.|[{}$]|\n *\n", re.DOTALL
)
_DISPLAY_NAME = compile_lazily(
    r" *(?:\{#([^\s}]+)\}|\(([^()$\n]+)\)(?= *(?:\n|\Z))|\s*:eqlabel:`([^`\s]+)`)"
)
_PRICE = compile_lazily(
    r"\d++(?:[.,]\d+)*+[kKMB]?(?![0-9a-zA-Z]|/(?![a-zA-Z]{2}|\$|[^\x00-\x7f])|\s*[\\^_=<>+*×{}|(]|\s[-−]\s)"
)
_AMOUNT_WITH_VARIABLE = compile_lazily(
    r"\d[\d.,]*(?:[a-zA-Z]|\s*[-+*/=<>(]\s*[b-zA-HJ-Z](?![a-zA-Z]))"
)
_AMOUNT = compile_lazily(r"(?<![0-9a-zA-Z.,])(?:\d+(?:[.,]\d+)* ?|US|HK|NT)\Z")
_RELATION = compile_lazily(r"[=<>]|\\(?:[lg]eq?|approx|sim|propto|equiv)(?![a-zA-Z])")
_MAX_SYMBOL_LENGTH = 30
_FORMULA_EVIDENCE = compile_lazily(r"(?:[-+=/^_]|\s[<>])\Z|\\[a-zA-Z]|\b[a-zA-Z](?:[_^]| = )")
# The end of a formula, or of a word in \emph{…}, after which the text is prose again.
_FORMULA_END = compile_lazily(r"\$|\\\)|\w{3}\}")
_LATEX_MARKUP = compile_lazily(r"\\[a-zA-Z]+|\{[^{}]*\}|%.*")
_PROSE = compile_lazily(rf"[a-zA-Z]{{2,}}[,.;:]?\s+[a-zA-Z]{{2,}}|[{HAN_RANGE}]|[，。；：、]")
_OPENING_DOLLAR = compile_lazily(
    rf"(?<=[\s(（\u3001-\u303f{HAN_RANGE}，：；])\$+[0-9a-zA-Z\\{{|(\[-]"
)
_CLOSING_DOLLAR = compile_lazily(
    rf"(?<=[0-9a-zA-Z}})\]|'])\$+(?:[\s.,;:)\u3001-\u303f{HAN_RANGE}，；：）]|\Z)"
)


def find_spans(text: str) -> list[Span]:
    """Return the spans in `text`. If a delimiter is missing, the last is the `unclosed` span."""
    spans = list(scan_spans(text))
    has_unpaired_delimiter = any(span.kind in ("unclosed", "currency") for span in spans)
    for index, span in enumerate(spans):
        if span.kind in ("inline", "display") and text[span.start] == "$":
            score = _score_mispairing(text, span)
            if score >= (1 if has_unpaired_delimiter else 2):
                return [*spans[:index], _create_unclosed_span(span.start, span.body[0])]
    return spans


def find_alt_text_spans(text: str) -> list[Span]:
    """Return the spans in an image's alternative text, where an unpaired $ is a currency sign."""
    spans = find_spans(text)
    for index, span in enumerate(spans):
        is_between_prices = span.kind == "inline" and re.match(r"\s\$\d", text[span.end - 2 :])
        if text[span.start] == "$" and (span.kind == "unclosed" or is_between_prices):
            dollars = re.compile(r"(?<!\\)\$").finditer(text, span.start)
            return [*spans[:index], *(Span("currency", *dollar.span()) for dollar in dollars)]
    return spans


def is_ambiguous_currency(text: str, start: int) -> bool:
    """Return whether the amount after the currency sign at `start` contains a variable."""
    return bool(_AMOUNT_WITH_VARIABLE.match(text, start + 1))


def _score_mispairing(text: str, span: Span) -> int:
    """Count the indications, from 0 to 2, that the dollar signs of `span` are mispaired.

    One is a closing sign positioned like an opening one. The other is prose in the body, or an
    opening sign that is also positioned like a closing one.
    """
    closer_looks_opening = (
        _OPENING_DOLLAR.match(text, span.body[1]) and not text[span.body[0]].isspace()
    )
    are_both_reversed = closer_looks_opening and _CLOSING_DOLLAR.match(text, span.start)
    return bool(closer_looks_opening) + bool(
        are_both_reversed or _is_prose(text[slice(*span.body)])
    )


def _is_prose(latex: str) -> bool:
    """Return whether `latex` contains natural-language text outside its commands and groups."""
    for _ in range(3):
        latex = _LATEX_MARKUP.sub("#", latex)
    return bool(_PROSE.search(latex))


def scan_spans(text: str, position: int = 0) -> Iterator[Span]:
    """Yield the spans from left to right, up to and including the first unclosed one."""
    while opening := _OPENING_DELIMITER.search(text, position):
        if opening["alt"]:
            # No formula extends out of alternative text.
            yield from _scan_alt_text(opening["alt"], opening.start("alt"))
        scanner = _SCANNERS.get(opening.lastgroup or "")
        span = scanner(text, *opening.span()) if scanner else None
        position = span.end if span else opening.end()
        if span:
            yield span
            if span.kind == "unclosed":
                return


def _scan_alt_text(text: str, offset: int) -> Iterator[Span]:
    """Yield the formulas and code in the alternative `text`, which starts at `offset`."""
    for span in scan_spans(text):
        if span.kind not in ("unclosed", "currency"):
            start, end, *body = (index + offset for index in (span.start, span.end, *span.body))
            yield span._replace(start=start, end=end, body=(body[0], body[1]))


def _create_unclosed_span(start: int, end: int) -> Span:
    return Span("unclosed", start, end)


def _scan_backticks(text: str, start: int, body_start: int) -> Span | None:
    ticks = text[start:body_start]
    closer = re.compile(rf"(?<!`){ticks}(?!`)").search(
        text, body_start, body_start + MAX_SPAN_LENGTH
    )
    if len(ticks) <= 2 and _is_quotation(text, ticks, body_start, closer):
        return Span("quote", start, body_start)
    return Span("code", start, closer.end(), (body_start, closer.start())) if closer else None


def _is_quotation(text: str, ticks: str, body_start: int, closer: re.Match[str] | None) -> bool:
    """Return whether `ticks` is a TeX opening quote.

    In ``a'' and ``b'', CommonMark would find a code span between the two opening quotes.
    """
    content = text[body_start : closer.start() if closer else body_start + MAX_SPAN_LENGTH]
    if not content[:1].strip():
        return False
    closing_quote = r"'(?![a-zA-Z])" if ticks == "`" else "''|\""
    is_closed = re.search(closing_quote, content[:-1] if closer else content)
    if closer is None:
        return bool(is_closed)
    closer_looks_opening = re.match(r"[\w$\\]", text[closer.end() : closer.end() + 1])
    return bool(closer_looks_opening and (content[-1].isspace() or (is_closed and ticks == "``")))


def _find_next_dollar(text: str, position: int, *, allow_blank_lines: bool = False) -> int | None:
    r"""Return the offset of the next $ that is not within \text{…}."""
    text_mode_stack: list[bool] = []
    for token in _TEX_TOKEN.finditer(text, position, position + MAX_SPAN_LENGTH):
        if token[0] == "$" and not (text_mode_stack and text_mode_stack[-1]):
            return token.start()
        if token[0].startswith("\n") and not allow_blank_lines:
            break
        if token[0].endswith("{") and token[0] != "\\{":
            text_mode_stack.append(token[0] != "{" or bool(text_mode_stack and text_mode_stack[-1]))
        elif token[0] == "}" and text_mode_stack:
            text_mode_stack.pop()
    return None


def _scan_single_dollar(text: str, start: int, body_start: int) -> Span:
    # GitHub also delimits inline math with $` and `$.
    if text.startswith("`", body_start):
        end = text.find("`$", body_start + 1, body_start + MAX_SPAN_LENGTH)
        if end > 0:
            return Span("inline", start, end + 2, (body_start + 1, end))
    closer = _find_next_dollar(text, body_start)
    if _is_currency(text, start, closer):
        return Span("currency", start, body_start)
    if closer is None:
        return _create_unclosed_span(start, body_start)
    return Span("inline", start, closer + 1, (body_start, closer))


def _is_currency(text: str, start: int, closer: int | None) -> bool:
    """Return whether the $ at `start` is a currency sign. `closer` is the offset of the next $."""
    next_character = text[start + 1 : start + 2]
    if next_character.isdigit():
        if closer is not None and text[closer + 1 : closer + 2].isdigit():
            return not re.search(r"[\\^_]", text[start:closer])
        is_price = bool(_PRICE.match(text, start + 1))
        return is_price and (
            closer is None
            or bool(_OPENING_DOLLAR.match(text, closer))
            or _is_prose(text[start:closer])
        )
    if text[start - 1 : start + 2] in ("($)", "（$）"):
        return True
    is_word_end = not re.match(r"[0-9a-zA-Z\\{|(\[^_+=<>-]", next_character)
    amount = _AMOUNT.search(text, max(0, start - 24), start) if is_word_end else None
    if amount is None:
        return False
    preceding_text = text[max(0, amount.start() - 24) : amount.start()].rstrip()
    if _FORMULA_EVIDENCE.search(_FORMULA_END.split(preceding_text)[-1]):
        return False
    # "Lemma 2 $ x $" is a formula padded with spaces.
    return not amount[0].endswith(" ") or closer is None or _is_prose(text[start:closer])


def _scan_double_dollar(text: str, start: int, body_start: int) -> Span:
    closer = _find_next_dollar(text, body_start, allow_blank_lines=True)
    if (
        closer is None
        or not text.startswith("$$", closer)
        or _is_runaway_display(text, body_start, closer)
    ):
        return _create_unclosed_span(start, body_start)
    span = _create_display_span(text, start, closer + 2, (body_start, closer))
    rest_of_line = _get_rest_of_line(text, span.end)
    is_on_separate_line = _is_at_line_start(text, start) and not rest_of_line.strip(" .,;。，；")
    needs_display = re.search(r"\n|\\\\|\\tag|\\label", text[body_start:closer]) or span.name
    # Within a sentence, $$ is inline math in Jekyll and display math in Pandoc.
    is_long = closer - body_start > _MAX_SYMBOL_LENGTH or not rest_of_line.strip()
    is_statement = is_long and _RELATION.search(text, body_start, closer)
    is_last = span.end == len(text) and "$$" not in _get_line_prefix(text, start)
    if is_on_separate_line or needs_display or is_statement or is_last:
        return span
    return span._replace(kind="inline")


def _is_at_line_start(text: str, position: int) -> bool:
    return not _get_line_prefix(text, position).strip()


def _get_line_prefix(text: str, position: int) -> str:
    return text[max(0, position - 200) : position].rpartition("\n")[2]


def _get_rest_of_line(text: str, position: int) -> str:
    return text[position : position + 200].partition("\n")[0]


def _is_runaway_display(text: str, body_start: int, closer: int) -> bool:
    """Return whether a display is empty, or is unclosed and runs past a blank line to the next."""
    body = text[body_start:closer]
    if not re.search(r"\n *\n", body):
        return not body.strip()
    after_closer = text[closer + 2 : closer + 4]
    closer_looks_opening = re.search(r"\n *\n *\Z", body) and re.match(r"\s?\S", after_closer)
    return bool(closer_looks_opening) or _is_prose(body)


def _create_display_span(text: str, start: int, end: int, body: tuple[int, int]) -> Span:
    """Return a display span that includes the name after it, if there is one."""
    name_match = _DISPLAY_NAME.match(text, end)
    if name_match is None:
        return Span("display", start, end, body)
    return Span("display", start, name_match.end(), body, name_match[name_match.lastindex or 0])


def _find_closer(text: str, opener: str, closer: str, body_start: int) -> int | None:
    """Return the offset of `closer`, or None if it is missing or `opener` occurs again first."""
    delimiters = re.compile(rf"{re.escape(closer)}|{re.escape(opener)}|\\\\")
    for match in delimiters.finditer(text, body_start, body_start + MAX_SPAN_LENGTH):
        if match[0] != "\\\\":
            return match.start() if match[0] == closer else None
    return None


def has_closing_bracket(text: str, position: int) -> bool:
    r"""Return whether a \[ that is open at `position` is closed later."""
    return _find_closer(text, "\\[", "\\]", position) is not None


def _scan_parentheses(text: str, start: int, body_start: int) -> Span:
    end = _find_closer(text, "\\(", "\\)", body_start)
    if end is None:
        return _create_unclosed_span(start, body_start)
    return Span("inline", start, end + 2, (body_start, end))


def _scan_brackets(text: str, start: int, body_start: int) -> Span | None:
    r"""Scan a \[ display. Return None if it is Markdown's escape for a literal bracket."""
    end = _find_closer(text, "\\[", "\\]", body_start)
    if end is None:
        is_overlong = text.find("]", body_start) - body_start > MAX_SPAN_LENGTH
        is_formula = is_overlong or text[body_start : body_start + 1] in " \n\\"
        return _create_unclosed_span(start, body_start) if is_formula else None
    is_on_separate_line = (
        _is_at_line_start(text, start) and not _get_rest_of_line(text, end + 2).strip()
    )
    if is_on_separate_line or re.search(r"\A\s|[=^_<>]|\\[a-zA-Z]", text[body_start:end]):
        return _create_display_span(text, start, end + 2, (body_start, end))
    return None


def _scan_environment(text: str, start: int, body_start: int) -> Span:
    opener = text[start:body_start]
    closer = opener.replace("\\begin", "\\end")
    depth = 1
    delimiters = re.compile(f"{re.escape(opener)}|{re.escape(closer)}")
    for match in delimiters.finditer(text, body_start, body_start + MAX_SPAN_LENGTH):
        depth += 1 if match[0] == opener else -1
        if depth == 0:
            return _create_display_span(text, start, match.end(), (start, match.end()))
    return _create_unclosed_span(start, body_start)


def _scan_macro_definition(text: str, start: int, body_start: int) -> Span:
    """Scan a macro definition, which ends with the first line on which its braces balance."""
    depth = 0
    for token in re.compile(r"\\.|[{}\n]|\Z").finditer(
        text, body_start, body_start + MAX_SPAN_LENGTH
    ):
        depth += (token[0] == "{") - (token[0] == "}")
        if depth <= 0 and token[0] in ("\n", ""):
            return Span("display", start, token.start(), (start, token.start()))
    return _create_unclosed_span(start, body_start)


_SCANNERS = {
    "ticks": _scan_backticks,
    "dollar": _scan_single_dollar,
    "dollars": _scan_double_dollar,
    "round": _scan_parentheses,
    "square": _scan_brackets,
    "environment": _scan_environment,
    "definition": _scan_macro_definition,
}
