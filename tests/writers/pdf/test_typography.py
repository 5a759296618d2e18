"""Test line justification, float placement and page breaks in the PDF."""

import re
from itertools import pairwise

import pytest

EM = 10.5
SENTENCE = "经验风险最小化（简称 ERM）在样本上挑出“错误最少”的假设，"
SENTENCE += "而 $m$ 个样本能说明多少，取决于增长函数。"


def generate_table(name, row_count):
    cells = "\n".join(f"| {name}{number} | x |" for number in range(row_count))
    return f"::: table Caption{name}\n| a | b |\n|---|---|\n{cells}\n:::"


def test_chinese_paragraph_is_indented_and_justified(project, built_pdf):
    project.write_chapter(SENTENCE * 12, "zh")
    pdf = built_pdf("zh")
    lines = pdf.pages[0].lines
    start_index = [line[0].text for line in lines].index("经")
    first_line, *middle_lines, _ = lines[start_index:]
    assert len(middle_lines) > 10
    assert first_line[0].x == pytest.approx(pdf.left + 2 * EM, abs=0.1)
    for line in (first_line, *middle_lines):
        overhang = EM / 2 if line[-1].text in "，。）”" else 0
        assert line[-1].right - overhang == pytest.approx(pdf.right, abs=0.5)
        assert max(after.x - before.right for before, after in pairwise(line)) < 0.8 * EM
    for text in (pdf.text, pdf.extract_text_with_poppler()):
        assert re.sub("[\r\n]", "", text).count("经验风险最小化") == 12


def test_punctuation_shrinks_to_avoid_single_character_line(project, built_pdf):
    project.write_chapter("甲乙丙丁，" * 8 + "戊己。", "zh")
    pdf = built_pdf("zh")
    line = pdf.pages[0].lines[-1]
    assert len(line) == 43
    assert line[-1].x + EM / 2 == pytest.approx(pdf.right, abs=0.5)


def test_line_spacing_is_uniform_with_mixed_fonts(project, built_pdf):
    project.write_chapter(
        "\\\n".join(["首行", "$x$ **粗** $y$", "`code` 汉", "abc", "*斜* $z$", "末行"]), "zh"
    )
    baselines = [line[0].y for line in built_pdf("zh").pages[0].lines[-6:]]
    assert {round(above - below, 1) for above, below in pairwise(baselines)} == {16.6}


def test_adjacent_punctuation_is_compressed_by_half_em(project, built_pdf):
    project.write_chapter("甲（乙），丙。", "zh")
    x_positions = {character.text: character.x for character in built_pdf("zh").pages[0].lines[-1]}
    assert x_positions["丙"] - x_positions["）"] == pytest.approx(1.5 * EM, abs=0.1)


@pytest.mark.parametrize("paragraph_count", [14, 15, 16, 17, 18])
def test_text_fills_page_when_table_is_deferred(project, built_pdf, filler_text, paragraph_count):
    parts = [
        filler_text(paragraph_count),
        generate_table("Tall", 16),
        "Between.",
        generate_table("Small", 1),
        filler_text(25, "Later"),
    ]
    project.write_chapter("\n\n".join(parts))
    pdf = built_pdf()
    assert pdf.pages[0].fill_ratio > 0.9
    assert pdf.find_page_number("Between.") == 1
    assert pdf.find_page_number("CaptionTall") == pdf.find_page_number("Tall15") == 2
    assert pdf.text.index("CaptionTall") < pdf.text.index("CaptionSmall")
    assert re.findall(r"Later(\d+)", pdf.text) == list(map(str, range(25)))


def test_deferred_table_follows_last_paragraph_of_chapter(project, built_pdf, filler_text):
    project.write_chapter(f"{filler_text(16)}\n\n{generate_table('Tall', 16)}\n\nThe end.")
    pdf = built_pdf()
    assert (
        pdf.find_page_number("The end."),
        pdf.find_page_number("Tall0"),
        pdf.text.count("The end."),
    ) == (1, 2, 1)


@pytest.mark.parametrize(("paragraph_count", "expected_page"), [(17, 2), (13, 1)])
def test_table_moves_past_heading_only_to_fill_large_gap(
    project, built_pdf, filler_text, paragraph_count, expected_page
):
    table = generate_table("Tall", 16)
    project.write_chapter(
        f"{filler_text(paragraph_count)}\n\n{table}\n\n## Next\n\n{filler_text(3)}"
    )
    assert built_pdf().find_page_number("Next") == expected_page


def test_table_moves_out_of_box_to_fill_large_gap(project, built_pdf, filler_text):
    remark = f"::: remark\nSee.\n\n{generate_table('Tall', 16)}\n:::"
    project.write_chapter(f"{filler_text(13)}\n\n{remark}\n\n{filler_text(12, 'Later')}")
    pdf = built_pdf()
    assert [pdf.find_page_number(text) for text in ("See.", "Later0", "CaptionTall")] == [1, 1, 2]


def test_box_with_table_does_not_move_past_deferred_table(project, built_pdf, filler_text):
    remark = f"::: remark\nSee.\n\n{generate_table('Small', 1)}\n:::"
    project.write_chapter(
        f"{filler_text(13)}\n\n{generate_table('Tall', 16)}\n\nBetween.\n\n{remark}"
    )
    assert re.findall("Between|Caption[A-Z]", built_pdf().text) == [
        "Between",
        "CaptionT",
        "CaptionS",
    ]


def test_custom_css_float_none_keeps_table_in_source_order(project, built_pdf, filler_text):
    project.write_chapter(f"{filler_text(16)}\n\n{generate_table('Tall', 16)}\n\nThe end.")
    project.write("templates/custom.css", "main figure.table { --float: none }")
    assert built_pdf().find_page_number("The end.") == 2


@pytest.mark.parametrize("paragraph_count", range(18, 24))
def test_last_page_of_chapter_has_more_than_three_lines(
    project, built_pdf, filler_text, paragraph_count
):
    project.write_chapter(filler_text(paragraph_count))
    assert len(built_pdf().pages[-1].lines) > 3


@pytest.mark.parametrize("ending", ["Short.", "$$x = 1$$", "- One.\n- Two.", "word " * 18])
def test_qed_symbol_is_right_aligned(project, built_pdf, ending):
    project.write_chapter(f"::: proof\nSee.\n\n{ending}\n:::\n\nAfter.")
    pdf = built_pdf()
    characters = pdf.pages[0].characters
    (qed_symbol,) = [character for character in characters if character.text == "∎"]
    assert qed_symbol.right == pytest.approx(pdf.right, abs=0.5)
    assert qed_symbol.y > characters[-1].y + EM


def test_text_is_extracted_in_reading_order(project, built_pdf):
    project.write_chapter(
        "Before\n\n$$\\frac{7}{8} + e^{-9}$$ (eq-a)\n\nafter\n\n5. five\n6. six\n\nlast"
    )
    extracted_text = "".join(built_pdf().text.partition("Before")[2].split())
    assert extracted_text == "78+𝑒−9(1.1)after5.five6.sixlast"


@pytest.mark.parametrize("column_count", [12, 30])
def test_wide_table_stays_within_margins(project, built_pdf, column_count):
    project.write_chapter(
        "\n".join("|" + f"{cell}|" * column_count for cell in ("a", "-", "0.123456"))
    )
    pdf = built_pdf()
    sixes = [character for character in pdf.pages[0].characters if character.text == "6"]
    # A table of 30 columns has three parts, and each has the first column.
    assert len(sixes) == (32 if column_count == 30 else column_count)
    assert max(character.right for character in sixes) < pdf.right + 1


@pytest.mark.parametrize("language", ["zh", "en"])
def test_formula_space_at_margin_does_not_cause_early_line_break(project, built_pdf, language):
    openings = {"zh": "估计失准的概率" * 4, "en": "of all the words in it " * 3 + "and some"}
    opening = openings[language]
    formula = "$a + b + c = d + e + f = g + h + k = m + n + p$"
    # Each paragraph shifts the formula by less than the width of its spaces.
    paddings = ("i" * (index % 2) + "." * (index // 2) for index in range(24))
    texts = (f"**注意** {opening} {padding} {formula} end" for padding in paddings)
    project.write_chapter("\n\n".join(texts), language)
    pdf = built_pdf(language)
    lines = []
    for page in pdf.pages:
        lines += [line for line in page.lines if line[0].text == "注"]
    assert len(lines) == 24
    assert min(line[-1].right for line in lines) > pdf.right - 8 * EM
