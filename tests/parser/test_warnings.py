"""Test the warnings for source that is valid but probably not what the author intended."""

import pytest
from chapter_bench import link_chapter


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ("<u>a</u> and <u>b</u>", "<u> is printed as text"),
        ("a <blink> b", "<blink> is printed as text"),
        ("[a]{.smallcaps}", ".smallcaps is ignored"),
        ("    - So $x$ is small.", "printed as code"),
        ("A sentence.\n---", "make it a heading"),
        ("```mermaid\ngraph TD\n```", "printed as code"),
        ("Its dimension $d$ is $4.", "this $ is printed as a currency sign"),
        ("维数 $d$ 为 4$。", "this $ is printed as a currency sign"),
    ],
)
def test_suspicious_source_reports_one_warning(text, expected_message):
    source = f"# Mine\n\n{text}\n\n**The solution is unique.**\n"
    (warning,) = map(str, link_chapter(source, solutions=False).outline.diagnostics)
    assert warning.startswith("report/en/mine.md:3: ")
    assert expected_message in warning


@pytest.mark.parametrize("text", ["It costs $5.", "With $x$, $5 or $10.", "With $x$, \\$5."])
def test_unambiguous_currency_reports_no_warning(text):
    assert link_chapter(f"# Mine\n\n{text}\n").outline.diagnostics == []
