"""Test the spacing of Chinese text around line breaks, references and values."""

import pytest
from page_text import extract_text, read_main_html


@pytest.mark.parametrize(
    ("source", "expected_text"),
    [
        ("**定理。**设", "定理。设"),
        ("第一行\n第二行，\n$x$\n很好", "第一行第二行，x 很好"),
        ("见 [](#mine) 的\n*说明*", "见第 1 章的说明"),
        ("::: lemma {#a}\n文\n:::\n\n由 [](#a) 可知", "由引理 1.1 可知"),
        ("{{ [1, '甲', '乙'] | listing }}，{{ [1, 2] | listing }}", "1、甲和乙，1 和 2"),
    ],
)
def test_chinese_text_has_no_extra_spaces(project, source, expected_text):
    project.write_chapter(source, "zh")
    project.build(languages="zh")
    assert extract_text(read_main_html(project, "zh")).strip().endswith(expected_text)
