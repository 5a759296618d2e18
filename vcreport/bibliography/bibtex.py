"""Parse the text of a .bib file into entries whose fields are still LaTeX."""

import re
from collections.abc import Iterator
from typing import Any

from pybtex.database.input.bibtex import LowLevelParser
from pybtex.scanner import PybtexSyntaxError

from vcreport.bibliography.exporter_quirks import split_note_fields
from vcreport.errors import InputError

_IGNORED_FIELDS = ("abstract", "annote", "annotation", "file", "keywords")
_MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
# The strings that BibTeX's standard styles define, besides the months.
_JOURNAL_STRINGS = {
    "acmcs": "ACM Computing Surveys",
    "acta": "Acta Informatica",
    "cacm": "Communications of the ACM",
    "ibmjrd": "IBM Journal of Research and Development",
    "ibmsj": "IBM Systems Journal",
    "ieeese": "IEEE Transactions on Software Engineering",
    "ieeetc": "IEEE Transactions on Computers",
    "ieeetcad": "IEEE Transactions on Computer-Aided Design of Integrated Circuits",
    "ipl": "Information Processing Letters",
    "jacm": "Journal of the ACM",
    "jcss": "Journal of Computer and System Sciences",
    "scp": "Science of Computer Programming",
    "sicomp": "SIAM Journal on Computing",
    "tcs": "Theoretical Computer Science",
    "tocs": "ACM Transactions on Computer Systems",
    "tods": "ACM Transactions on Database Systems",
    "tog": "ACM Transactions on Graphics",
    "toms": "ACM Transactions on Mathematical Software",
    "toois": "ACM Transactions on Office Information Systems",
    "toplas": "ACM Transactions on Programming Languages and Systems",
}
# The value of an undefined string. It is an error only in a printed field of a cited entry.
UNDEFINED_STRING = re.compile(r"\\undefinedstring\{(.*?)\}")


class _LenientParser(LowLevelParser):  # type: ignore[misc]
    """A BibTeX parser that is as lenient as biber, for which many files are written."""

    WHITESPACE = re.compile(r"(?:\s|%.*)+")

    def substitute_macro(self, name: str) -> str:
        default = name if parse_month(name) else f"\\undefinedstring{{{name}}}"
        return str(self.macros.get(name.lower(), default))

    def parse_string_body(self, body_end: Any) -> None:
        super().parse_string_body(body_end)
        self.macros[self.current_field_name.lower()] = self.macros[self.current_field_name]


def parse_bibtex_entries(text: str, file: str) -> Iterator[dict[str, Any]]:
    """Yield each entry in `text` as a dict with its key, kind, file, line and fields."""
    # Blank out comment lines, which preserves line numbers.
    text = "\n".join("" if line.lstrip().startswith("%") else line for line in text.split("\n"))
    parser = _LenientParser(text, macros=dict(_JOURNAL_STRINGS))
    line = 1
    previous_offset = 0
    try:
        for kind, content in parser:
            line += text.count("\n", previous_offset, parser.command_start)
            previous_offset = parser.command_start
            if kind.lower() not in ("string", "preamble"):
                key, fields = content
                yield {
                    "key": key,
                    "kind": kind.lower(),
                    "file": file,
                    "line": line,
                    "fields": _collect_fields(fields),
                }
    except PybtexSyntaxError as error:
        raise _convert_syntax_error(error, parser, file) from None


def parse_month(text: str) -> int | None:
    """Return the number of the month that `text` is, as "3", "mar" or "March", or else None."""
    for number, name in enumerate(_MONTHS, 1):
        if text.lstrip("0") == str(number) or text.lower() in (name, name[:3], name[:4]):
            return number
    return None


def _collect_fields(fields: list[tuple[str, list[str]]]) -> dict[str, str]:
    """Map lowercase field names to values. Of duplicate fields the first wins, as in BibTeX."""
    raw_values = {name.lower(): "".join(parts) for name, parts in reversed(fields)}
    raw_values = split_note_fields(raw_values.pop("note", "")) | raw_values
    values = {name: " ".join(value.split()) for name, value in raw_values.items()}
    return {name: value for name, value in values.items() if value and name not in _IGNORED_FIELDS}


def _convert_syntax_error(
    error: PybtexSyntaxError, parser: _LenientParser, file: str
) -> InputError:
    """Convert a pybtex syntax error to an `InputError` with a line number and a hint."""
    remaining_text = parser.text[parser.pos :].lstrip()
    # An unclosed delimiter is detected only at the next entry or at the end of the file.
    is_unclosed = (
        not remaining_text or remaining_text.startswith("@") or "end of file" in error.args[0]
    )
    offset = parser.command_start if is_unclosed else len(parser.text) - len(remaining_text)
    if is_unclosed:
        message = "this entry is never closed; check that its braces and double quotes are balanced"
    else:
        message = (
            f"{error.args[0]} before {remaining_text.splitlines()[0][:40]!r}; write an entry as "
            "@article{key, title = {…}, year = {…}}, with an ASCII comma after each field"
        )
    return InputError(message, file, parser.text.count("\n", 0, offset) + 1)
