"""Remove the Jinja construct that caused an error, so that the rest of a chapter can be checked.

Each replacement has the length and the line breaks of the original, so offsets stay valid.
"""

import re

from vcreport.document.patterns import compile_lazily
from vcreport.errors import InputError
from vcreport.templating.delimiters import BLOCK_KEYWORDS, UnclosedDelimiterError

_EXPRESSION = compile_lazily(r"\{\{(?!\{)(?:(?!\{\{)[\s\S]){1,2000}?\}\}")
_TAG = compile_lazily(r"\{%[-+]?\s*(\w+)((?:(?!\{%)[\s\S]){0,20000}?)%\}")
_DEFINITION = compile_lazily(r"\{%[-+]?\s*(?:set\s+([\w ,]+)|macro\s+(\w+))")
# What a block's remaining tags and body may refer to once its opening tag is removed.
_BLOCK_WORDS = ("else", "elif", "undecided", "c", "loop")
# Each recovery renders the chapter again. This limits the lines and tags of all renderings.
_MAX_RECOVERY_COST = 20_000
_TAG_COST = 3


class TemplateRecovery:
    """A chapter's `source`, with the `errors` whose causes were removed from it."""

    def __init__(self, source: str) -> None:
        self.source = source
        self.errors: list[InputError] = []
        # The variables and tags that lost their definition. An error in their use is a consequence.
        self._orphaned_words: set[str] = set()
        self._recovery_cost = 0

    def remove_cause(self, error: InputError) -> bool:
        """Record `error`, and remove one construct on its line. Return whether that succeeded."""
        lines = self.source.split("\n")
        line_index = min(error.line or 1, len(lines)) - 1
        start = sum(len(line) + 1 for line in lines[:line_index])
        end = start + len(lines[line_index])
        expressions = self._find_overlapping(_EXPRESSION, start, end)
        tags = self._find_overlapping(_TAG, start, end)
        words = re.findall(r"(?<![\w.])\w+", " ".join(match[0] for match in expressions + tags))
        is_repeated = any(other.diagnostics == error.diagnostics for other in self.errors)
        if self._orphaned_words.isdisjoint(words) and not is_repeated:
            self.errors.append(error)
        self._recovery_cost += len(lines) + _TAG_COST * len(re.findall(r"\{[{%]", self.source))
        if not error.line or self._recovery_cost > _MAX_RECOVERY_COST:
            return False
        previous_source = self.source
        if isinstance(error, UnclosedDelimiterError):
            tag = _TAG.match(self.source, error.offset)
            self._remove_unbalanced(error.offset, tag.end() if tag else end)
        elif expression := next((match for match in expressions if not _is_blank(match)), None):
            self._overwrite(expression.start() + 2, expression.end() - 2, "0")
        elif tags:
            self._remove_statement(tags[0])
        return self.source != previous_source

    def _find_overlapping(
        self, pattern: re.Pattern[str], start: int, end: int
    ) -> list[re.Match[str]]:
        matches = pattern.finditer(self.source)
        return [match for match in matches if match.start() < end and match.end() > start]

    def _remove_unbalanced(self, start: int, end: int) -> None:
        """Remove an unclosed delimiter with the rest of its line, or a tag without a partner."""
        tag = re.match(r"\{%[-+]?\s*(\w+)(.*)", self.source[start:end])
        if tag and tag[1] in BLOCK_KEYWORDS:
            variables = re.findall(r"\w+", tag[2].partition(" in ")[0]) if tag[1] != "if" else []
            self._orphaned_words.update(_BLOCK_WORDS, variables, [f"end{tag[1]}"])
        if self.source.startswith("{{", start):
            # The rest of the line may close a formula or an emphasis.
            self._overwrite(start, start + 2, "0")
        else:
            self._overwrite(start, end)

    def _remove_statement(self, tag: re.Match[str]) -> None:
        """Remove `tag`, and the whole block if it opens one."""
        keyword, end = tag[1], tag.end()
        if not (keyword == "set" and "=" in tag[2]):
            depth = 0
            for other in _TAG.finditer(self.source, tag.start()):
                depth += (other[1] == keyword) - (other[1] == f"end{keyword}")
                if depth == 0:
                    end = other.end()
                    break
        for variables, macro_name in _DEFINITION.findall(self.source, tag.start(), end):
            self._orphaned_words.update(re.findall(r"\w+", variables or macro_name))
        self._overwrite(tag.start(), end)
        # As a comment, it leaves no blank line in a table or a list.
        self._overwrite(tag.start(), tag.start() + 2, "{#")
        self._overwrite(end - 2, end, "#}")

    def _overwrite(self, start: int, end: int, text: str = "") -> None:
        """Replace the range with spaces and its own line breaks, with `text` at the first space."""
        blank = re.sub(r"[^\n]", " ", self.source[start:end])
        replacement = blank.replace(" " * len(text), text, 1)
        self.source = self.source[:start] + replacement + self.source[end:]


def _is_blank(expression: re.Match[str]) -> bool:
    return expression[0].strip("{} \n") == "0"
