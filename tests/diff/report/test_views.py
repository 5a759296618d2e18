"""Test the four views, and that each of them escapes the content of both builds."""

import base64
import json
import re
from html.parser import HTMLParser
from random import Random

import pytest
import uharfbuzz
from markdown_it import MarkdownIt

from vcreport import InputError
from vcreport.diff import diff
from vcreport.diff.report.values import format_value
from vcreport.diff.snapshots.schema import StoredTable

MARKUP = "<script>x</script> ![a](b) `c` **d** | $e$ &lt; {0} www.g.invalid @"
SPECIAL_TEXT = f"\x1b[31m\x9b\r\u202e\ud800 {MARKUP}f"
ESCAPED_TEXT = rf"\u001b[31m\u009b\u000d\u202e\ud800 {MARKUP}"
MIXED_MARKDOWN = """
## A section

::: exercise {points=2 grade=drill} A title
1. [A link](https://example.org "title") and `code`.[^1]
2. $$x$$ (eq-x)
:::

> See [](#eq-x).

```python
x = 1
```

[^1]: A note.

Plain"""


class ParsedHtml(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def get_urls(self):
        urls = []
        for _, attributes in self.tags:
            urls += [attributes[key] for key in ("src", "href") if key in attributes]
        return urls

    def handle_data(self, data):
        self.text += data


@pytest.fixture
def special_text_diff(course):
    new = course.copy_output()
    with course.edit_json("new/results.json") as results:
        results["config"][SPECIAL_TEXT] = SPECIAL_TEXT
        results["demos"][SPECIAL_TEXT] = {SPECIAL_TEXT: 1}
        results["claims"]["hoeffding.vacuous"] |= {"holds": False, "sentence": {"en": SPECIAL_TEXT}}
    course.rewrite_bytes(
        "new/handout.en.md", lambda content: content + SPECIAL_TEXT.encode(errors="ignore")
    )
    return diff(course.old_output, new)


def test_text_view_has_no_control_codes_except_colours(special_text_diff):
    plain, coloured = special_text_diff.view(), special_text_diff.view(colour=True)
    assert plain.count(ESCAPED_TEXT) >= 3
    assert plain.replace("\n", "").isprintable()
    assert "\x1b[32m" in coloured
    assert re.sub(r"\x1b\[[\d;]+m", "", coloured) == plain


def test_markdown_view_escapes_markup_in_builds(special_text_diff):
    page = ParsedHtml(
        MarkdownIt().enable(["table", "strikethrough"]).render(special_text_diff.view("markdown"))
    )
    assert {tag for tag, _ in page.tags} <= {"h3", "h4", "ul", "li", "b", "ins", "del"}
    assert page.text.count(ESCAPED_TEXT) >= 3
    assert not re.search(r"@f|www\.|(?<!\\)\$", special_text_diff.view("markdown"))


def test_html_view_escapes_markup_in_builds(special_text_diff):
    page = ParsedHtml(special_text_diff.view("html").encode().decode())
    assert "script" not in {tag for tag, _ in page.tags}
    assert all(url.startswith(("data:", "#")) for url in page.get_urls())
    assert page.text.count(ESCAPED_TEXT) >= 3


def test_json_view_preserves_every_character(special_text_diff):
    data = json.loads(special_text_diff.view("json").encode())
    assert data["differs"] is True
    assert data["settings"] == [{"key": SPECIAL_TEXT, "old": None, "new": SPECIAL_TEXT}]
    assert "\x9b" not in special_text_diff.view("json")


@pytest.mark.parametrize("corrupted_part", ["kinds", "fields", "text", "nesting"])
def test_corrupt_record_produces_no_markup_or_link(course, corrupted_part):
    course.replace_text("report/en/other.md", "Plain", MIXED_MARKDOWN)
    new = course.build_output()
    markup = '"><i onclick=x>$\\href{//g.invalid}{x}$'
    choose = Random(1).choice

    def corrupt_element(element):
        kind, fields, children, *_ = element
        if corrupted_part == "fields":
            fields |= {name: markup for name in fields if kind != "Chapter"}
        elif corrupted_part == "nesting" and kind != "Chapter":
            element[0] = choose(
                ["Table", "Box", "Row", "Display", "Item", "Title", "Drawing", markup]
            )
        for index, child in enumerate(children):
            if not isinstance(child, str):
                corrupt_element(child)
            elif corrupted_part == "text":
                children[index] = markup

    with course.edit_json("new/record/handout.en.json") as record:
        for chapter in record["chapters"]:
            corrupt_element(chapter)
        if corrupted_part == "kinds":
            record["kinds"] = dict.fromkeys(record["kinds"], markup)
    for directories in ((course.old_output, new), (new, course.old_output)):
        changes = diff(*directories)
        assert changes.view() and changes.view("json")
        page = ParsedHtml(changes.view("html"))
        assert not [
            tag
            for tag, attributes in page.tags
            if tag in ("i", "script") or "onclick" in attributes
        ]
        assert all(url.startswith(("data:", "#")) for url in page.get_urls())


def test_html_view_embeds_both_versions_of_figure(course):
    new = course.build_output("seed=7")
    page = ParsedHtml(diff(course.old_output, new).view("html"))
    ids = {f"#{attributes['id']}" for _, attributes in page.tags if "id" in attributes}
    assert all(url.startswith("data:") or url in ids for url in page.get_urls())
    embedded_images = [
        base64.b64decode(attributes["src"].partition(",")[2])
        for tag, attributes in page.tags
        if tag == "img"
    ]
    names = ("figures/uniform.en.svg", "figures/uniform.zh.svg")
    expected = []
    for name in names:
        expected += [(course.old_output / name).read_bytes(), (new / name).read_bytes()]
    assert embedded_images == expected


def test_html_view_shows_formatted_cells_and_typeset_formulas(course):
    course.replace_text("report/en/mine.md", "25 times", r"$\varphi$ times")
    page = diff(course.old_output, course.build_output("hoeffding.gamma=0.2")).view("html")
    text = ParsedHtml(page.partition("<body>")[2]).text
    assert "1.637 →\xa00.8987" in text
    assert not re.search(r"\\varphi|\$", text)
    assert "1.63746" not in page and "<math" in page


def test_html_view_marks_noise_unless_ignored(course):
    course.replace_text("report/en/mine.md", "fair", "biased")
    new = course.build_output("seed=7")
    pages = [
        diff(course.old_output, new, ignore_noise=ignore_noise).view("html")
        for ignore_noise in (False, True)
    ]
    assert ['<del class="noise">' in page for page in pages] == [True, False]
    assert all('<ins class="edit">biased</ins>' in page for page in pages)


def test_html_view_embeds_font_for_chinese_text(course):
    course.replace_text("report/zh/mine.md", "很有用", "很好用")
    page = diff(course.old_output, course.build_output()).view("html")
    (font,) = re.findall(r"font-family:vc-song;.*?base64,([^)]*)", page)
    assert set(map(ord, "很有好用")) <= set(uharfbuzz.Face(base64.b64decode(font)).unicodes)


def test_unknown_view_format_is_rejected(course):
    with pytest.raises(InputError, match="choose from text, markdown, html, json"):
        diff(course.old_output, course.old_output).view("pdf")


def test_added_table_is_summarised_by_row_count():
    demo = {"counts": StoredTable({"n=3": {"n": 3}, "n=4": {"n": 4}})}
    assert format_value(demo, show_all=False) == "counts=a table of 2 rows"
