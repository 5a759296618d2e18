"""Test with seeded random damage and fuzzing that invalid syntax is reported at its line."""

import random
import re

import pytest
from chapter_bench import create_chapter_context, render_simplified_html
from support import SOURCES, load_settings

from vcreport import InputError
from vcreport.parser.rules.span_scanner import find_spans
from vcreport.pipeline.chapters import parse_chapters


def get_paragraph_lines(source, offset):
    """Return the range of line numbers of the paragraph that contains `offset`."""
    start, end = source.rfind("\n\n", 0, offset) + 2, (source + "\n\n").find("\n\n", offset)
    return range(source.count("\n", 0, start) + 1, source.count("\n", 0, end) + 2)


def iter_math_delimiters(source):
    """Yield the offset and length of each $ or $$, and the expected error offset if it is deleted.

    Paragraphs in a conditional block are skipped, since a branch that is not taken is not parsed.
    """
    for paragraph in re.finditer(r"(?:.+\n)+", source):
        preceding_text = source[: paragraph.start()]
        opening_count = len(re.findall(r"\{% (?:if|claim|macro)", preceding_text))
        closing_count = preceding_text.count("{% end") - preceding_text.count("{% endfor")
        if "{%" in paragraph[0] or opening_count > closing_count:
            continue
        for span in find_spans(paragraph[0]):
            start, end = (paragraph.start() + offset for offset in span.body)
            delimiter = source[paragraph.start() + span.start : start]
            # "$2 points" and "2$ points" parse as currency, whatever the author intended.
            is_amount = re.fullmatch(r"[\d.,/]+|\{\{[^{}]*\}\}", source[start:end])
            if delimiter in ("$", "$$") and not is_amount:
                for offset in (start - len(delimiter), end):
                    yield offset, len(delimiter), offset


def iter_block_closers(source):
    """Yield the offset and length of each closing ::: or endclaim, and the offset of its opener."""
    openers = []
    for match in re.finditer(r"^:::.*|\{% (?:claim|endclaim)[^%]*%\}", source, re.MULTILINE):
        if match[0] in (":::", "{% endclaim %}"):
            opener = openers.pop()
            # Inside a block of the same type, it is ambiguous which of the two closers is missing.
            is_outermost_claim = match[0] != ":::" and all(outer[0][0] == ":" for outer in openers)
            if not openers or is_outermost_claim:
                yield match.start(), len(match[0]), opener.start()
        else:
            openers.append(match)


@pytest.mark.parametrize("language", ["en", "zh"])
def test_deleted_delimiter_is_reported_in_its_paragraph(language):
    rng = random.Random(1)
    for name in load_settings().handout.chapters:
        source = SOURCES.read_text(f"report/{language}/{name}.md")
        delimiters = [*iter_math_delimiters(source), *iter_block_closers(source)]
        for offset, length, error_offset in rng.sample(delimiters, min(5, len(delimiters))):
            damaged = source[:offset] + source[offset + length :]
            context = name, source[max(0, offset - 40) : offset + 40]
            with pytest.raises(InputError) as raised:
                parse_chapters(create_chapter_context(damaged, language), ["mine"], [language])
            expected_lines = get_paragraph_lines(source, error_offset)
            assert raised.value.line in expected_lines, (context, raised.value)


SYMBOLS = "$ $$ ` `` ``` ::: * ** _ [ ] ( ) { } \\ | # - > ^ @ ~ ! < & : % '' 1. (a) (b) x 5 中"


SYNTAX_FRAGMENTS = [
    *SYMBOLS.split(),
    *("\n", "\n", "\n\n", " ", " ", "    ", "\t", "\u3000", "|-|", "[^1]", "[^1]:", "^[", "](#a)"),
    *("::: solution", "::: algorithm", "{{ 1 }}", "{{", "}}", "{#", "#}", "{#a}", "<!--", "-->"),
    *("\\(", "\\)", "\\[", "\\]", "\\begin{align}", "\\end{align}", "\\textbf{", "<b>", "</b>"),
    *("<figure>", "</figure>", "[]{#b}", "]{.underline}", "![", "$$x \\label{e}$$", "{% if 1 %}"),
    *("![a](figure:growth)", "[!NOTE]", "===", "---", "@cover1965", "<center>", "\\ref{mine}"),
]


def generate_fuzz_source(seed):
    rng = random.Random(seed)
    return "# Mine\n\n" + "".join(rng.choices(SYNTAX_FRAGMENTS, k=rng.randint(1, 14)))


def test_random_syntax_parses_or_reports_valid_line():
    success_count = 0
    for seed in range(400):
        source = generate_fuzz_source(seed)
        try:
            success_count += bool(render_simplified_html(source))
        except InputError as error:
            assert 1 <= error.line <= source.count("\n") + 1, source
    assert success_count > 50


@pytest.mark.parametrize("term_count", [2600, 3000, 30_000])
@pytest.mark.parametrize("template", ["So $%s$.", "$$\n%s\n$$", "\\(%s\\)", "\\[%s\\]"])
def test_overlong_formula_reports_limit(template, term_count):
    with pytest.raises(InputError, match="at most 5000 characters") as raised:
        render_simplified_html("# Mine\n\n" + template % ("x=" * term_count + "x") + "\n")
    assert [diagnostic.line for diagnostic in raised.value.diagnostics] == [3]
