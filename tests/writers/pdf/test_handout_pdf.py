"""Test the PDFs of the default handout."""

import io
import re
from itertools import pairwise

import pikepdf
import pytest
from fontTools.ttLib import TTFont

import vcreport
from vcreport.fonts import get_font_path

EDITIONS = ["zh", "en", "zh-en"]
HAN = "[\u4e00-\u9fff]"


@pytest.fixture(scope="module")
def handouts(tmp_path_factory, pdf_parser):
    output_directory = vcreport.build(tmp_path_factory.mktemp("pdf"), formats="pdf", jobs=1).folder
    return {
        edition: pdf_parser(output_directory / f"handout.{edition}.pdf") for edition in EDITIONS
    }


@pytest.fixture(params=EDITIONS)
def pdf(request, handouts):
    return handouts[request.param]


def get_chapter_start_pages(pdf):
    return [page for level, _, page in pdf.bookmarks[1:] if level == 0]


def collect_characters(pdf):
    characters = []
    for page in pdf.pages:
        characters += page.characters
    return characters


def test_handouts_conform_to_pdf_ua(handouts, pdf_ua_violations):
    assert pdf_ua_violations(*(pdf.path for pdf in handouts.values())) == []


def test_table_of_contents_lists_first_page_of_each_chapter(pdf):
    starts = get_chapter_start_pages(pdf)
    contents = "\n".join(page.text for page in pdf.pages[: starts[0] - 1])
    assert list(map(int, re.findall(r"\. ?(\d+)\s*$", contents, re.MULTILINE))) == starts
    assert len(set(starts)) == len(starts) >= 17


def test_every_link_has_a_destination(pdf):
    with pdf.open_pikepdf() as document:
        destinations = set(pikepdf.NameTree(document.Root.Names.Dests))
        links = []
        for page in document.pages:
            links.extend(page.get("/Annots", []))
        link_targets = {str(link.Dest) for link in links if "/Dest" in link}
    assert len(link_targets) > 50
    assert link_targets <= destinations


def test_all_text_uses_builtin_fonts_and_stays_within_margins(pdf):
    characters = collect_characters(pdf)
    assert {character.font[:3] for character in characters} == {"vc-"}
    # The blank half of a full-width bracket may overhang the margin.
    assert min(character.x for character in characters) > pdf.left - 6
    assert max(character.right for character in characters) < pdf.right + 6


def test_each_font_is_embedded_once_with_its_licence(pdf):
    with pdf.open_pikepdf() as document:
        fonts = []
        for item in document.objects:
            if isinstance(item, pikepdf.Dictionary) and item.get("/Type") == "/FontDescriptor":
                font_file = item.get("/FontFile2", item.get("/FontFile3"))
                fonts.append((str(item.FontName)[8:], font_file.read_bytes()))
    assert len(fonts) == len(dict(fonts)) >= 4
    for family, program in fonts:
        with TTFont(get_font_path(family)) as source_font:
            for name_id in (0, 13, 14):
                embedded_name = TTFont(io.BytesIO(program))["name"].getDebugName(name_id)
                assert embedded_name == source_font["name"].getDebugName(name_id)


def test_pages_are_full_and_last_page_of_chapter_is_not_nearly_empty(pdf):
    starts = [*get_chapter_start_pages(pdf), len(pdf.pages) + 1]
    for start, next_start in pairwise(starts):
        *full_pages, last_page = pdf.pages[start - 1 : next_start - 1]
        assert all(page.fill_ratio > 0.8 for page in full_pages), start
        assert not full_pages or last_page.fill_ratio > 0.085, start


def test_extracted_chinese_text_has_no_spaces_between_characters(handouts):
    pdf = handouts["zh"]
    for text in (pdf.text, pdf.extract_text_with_poppler()):
        assert text.count("增长函数") > 10
        assert not re.findall(f"{HAN} {HAN} {HAN} {HAN} {HAN}", text)


def test_no_line_starts_with_closing_or_ends_with_opening_punctuation(handouts):
    pdf = handouts["zh"]
    characters = collect_characters(pdf)
    line_starts = {character.text for character in characters if character.x < pdf.left + 1}
    line_ends = {character.text for character in characters if character.right > pdf.right - 1}
    assert "，" in line_ends
    assert line_starts.isdisjoint("，。、；：！？）”") and line_ends.isdisjoint("（“")


def test_line_end_hyphen_has_no_gap_before_it(handouts):
    gaps = []
    for page in handouts["en"].pages:
        for line in page.lines:
            if len(line) < 2:
                continue
            character, hyphen = line[-2:]
            if hyphen.text in "-‐\x02\ufffe" and character.text.isalpha():
                gaps.append(hyphen.x - character.right)
    assert len(gaps) > 10
    assert max(gaps) < 0.6


@pytest.mark.parametrize("language", ["zh", "en"])
def test_single_language_pdf_is_below_size_limit(handouts, language):
    assert handouts[language].path.stat().st_size < 1_500_000
