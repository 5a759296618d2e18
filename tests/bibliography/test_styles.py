"""Test GB/T 7714 and CSL styles through a build."""

import re

import pytest

from vcreport.bibliography.citations import Bibliography
from vcreport.bibliography.gbt7714 import Gbt7714Bibliography
from vcreport.bibliography.model import join_run_text

BIBTEX = r"""
@book{zhou, author={周志华}, title={机器学习}, address={北京}, publisher={某社}, year=2016}
@book{zeng, author={曾明 and 李红}, title={统计}, publisher={某社}, year=2010}
@book{chen, author={陈明}, title={概率}, publisher={某社}, year=2010}
@article{lee, author={Lee, Ann B. and Ng, Bo}, title={On $\ell_1$ <b}, journal={Risk}, year=2020}
"""
NUMERIC_CSL = """<style xmlns="http://purl.org/net/xbiblio/csl" class="in-text" version="1.0">
<info><title>Test</title><id>test</id></info>
<citation collapse="citation-number">
  <sort><key variable="citation-number"/></sort>
  <layout prefix="(" suffix=")" delimiter=",">
    <choose><if position="ibid"><text term="ibid"/></if>
    <else><text variable="citation-number"/></else></choose>
    <text variable="locator" prefix=":"/>
  </layout>
</citation>
<bibliography second-field-align="flush"><layout suffix=".">
  <text variable="citation-number" suffix=")"/>
  <group delimiter=" / ">
    <names variable="author"><name initialize-with="."/></names>
    <text variable="title"/><text variable="container-title" font-weight="bold"/>
    <date variable="issued"><date-part name="year"/></date>
  </group>
</layout></bibliography></style>"""


@pytest.fixture
def build_markdown(project):
    def build_with_style(style, body, language="en"):
        project.write("report/references.bib", BIBTEX)
        project.write_settings(f'citations = "{style}"')
        project.write_chapter(body, language)
        project.build(formats="md", languages=language)
        text = next(project.output.glob(f"*.{language}.md")).read_text(encoding="utf-8")
        return (
            re.sub(r"\[([^\[\]]*)\]\(#[^)]*\)", r"\1", text).replace("\\[", "[").replace("\\]", "]")
        )

    return build_with_style


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        (
            "book{k, author={王明 and 李红 and 张三 and 赵四}, title={书}, translator={陈一},"
            "edition=2, address={北京}, publisher={某社}, year=2012, pages={235--236}}",
            "王明, 李红, 张三, 等. 书[M]. 陈一, 译. 2版. 北京: 某社, 2012: 235-236.",
        ),
        (
            "article{k, author={Lee, Ann B. and van Dam, JP and Ng, Bo and Wu, C}, title={T},"
            "journal={J}, year=2013, volume=2, number=1, pages={3--9}, urldate={2013-03-19},"
            "url={https://example.org/a}, doi={10.1/a}}",
            "LEE A B, VAN DAM J P, NG B, et al. T[J/OL]. J, 2013, 2(1): 3-9[2013-03-19]. "
            "https://example.org/a. DOI:10.1/a.",
        ),
        (
            "inproceedings{k, author={Lee, Ann}, title={T}, editor={Ng, Bo}, booktitle={All},"
            "edition={3rd}, publisher={Pub}, year=2011, pages={45}}",
            "LEE A. T[C]//NG B. All. 3rd ed. Pub, 2011: 45.",
        ),
        (
            "article{k, entrysubtype={newspaper}, title={文}, journal={某报}, date={2013-01-12},"
            "pages=2}",
            "文[N]. 某报, 2013-01-12(2).",
        ),
        (
            "patent{k, author={王明}, holder={某大学}, title={器}, number=12, date={2002-03-06}}",
            "某大学. 器: 12[P]. 2002-03-06.",
        ),
        (
            "online{k, author={{Open Group}}, title={T}, date={2008-05-04}, urldate={2013-03-08},"
            "url={https://example.org}}",
            "Open Group. T[EB/OL]. (2008-05-04)[2013-03-08]. https://example.org.",
        ),
        (
            "phdthesis{k, author={王明}, title={论}, address={合肥}, school={某大学}, year=2000}",
            "王明. 论[D]. 合肥: 某大学, 2000.",
        ),
    ],
)
def test_gbt7714_entry_has_standard_form(load_bibtex, entry, expected):
    labels = {"en": {"within": ", "}}
    bibliography = Gbt7714Bibliography(load_bibtex(f"@{entry}", "k"), "numeric", "en", labels)
    assert join_run_text(bibliography.format_entries()[0].runs) == expected


def test_gbt7714_numeric_citation_is_superscript_with_ranges(build_markdown):
    body = "A [@zhou; @zeng; @chen]. B [@lee; @zhou]. C [@zeng, p. 15]. @lee did."
    text = build_markdown("gbt7714-numeric", body)
    assert "A<sup>[1-3]</sup>. B<sup>[1,4]</sup>. C<sup>[2]15</sup>." in text
    assert "Lee et al.<sup>[4]</sup> did." in text


def test_gbt7714_author_year_sorts_chinese_by_pinyin_first(build_markdown):
    body = "见[@lee; @zhou; @zeng]，又[@chen, 第 3 页]。"
    text = build_markdown("gbt7714-author-year", body, "zh")
    assert "（Lee et al.，2020；周志华，2016；曾明等，2010）" in text
    assert "（陈明，2010）<sup>3</sup>" in text
    first_names = re.findall(r"^(\w+).*, 20\d\d\. ", text, re.MULTILINE)
    assert first_names == [
        "陈明",
        "曾明",
        "周志华",
        "LEE",
    ]


def test_csl_style_formats_citations_and_entries(build_markdown, project):
    project.write("report/mine.csl", NUMERIC_CSL)
    text = build_markdown("mine.csl", "A [@lee]. B [@lee, p. 3]. C [@zhou; @zeng; @lee].")
    assert "A (1). B (1:3). C (1–3)." in text
    assert r"A.B. Lee, B. Ng / On $\ell_1$ \<b / **Risk** / 2020." in text
    project.write("report/mine.csl", NUMERIC_CSL.replace('prefix=":"', 'prefix=" at "'))
    assert "(1 at 3)" in build_markdown("mine.csl", "B [@lee, p. 3].")


def test_csl_style_without_authors_or_locator_keeps_both(build_markdown, project):
    project.write(
        "report/mine.csl", NUMERIC_CSL.replace('<text variable="locator" prefix=":"/>', "")
    )
    assert "Lee and Ng (1, p. 3) did." in build_markdown("mine.csl", "@lee [p. 3] did.")


@pytest.mark.parametrize(
    ("style", "expected"),
    [
        (None, "report/mine.csl, which does not exist"),
        ("<style>\n<a></style>", "report/mine.csl:2: this is not a CSL style"),
        (NUMERIC_CSL.replace("in-text", "note"), 'must have class="in-text"'),
        ('<style><info><link rel="independent-parent" href="p"/></info></style>', "refers to p"),
        (NUMERIC_CSL.replace('variable="title"', 'macro="gone"'), "macro gone is not defined"),
    ],
    ids=["missing", "malformed", "note", "dependent", "undefined macro"],
)
def test_unusable_csl_style_is_rejected(project, style, expected):
    if style:
        project.write("report/mine.csl", style)
    project.write_settings('citations = "mine.csl"')
    project.write_chapter("See [@sauer1972].")
    assert expected in project.get_build_error(formats="md")


def test_citation_of_work_and_target_is_rejected(project):
    project.write_chapter("## Part {#sec-a}\n\nSee [@sauer1972; @sec-a].")
    assert "mine.md:5: this citation has both" in project.get_build_error(formats="md")


def test_bibliography_is_built_once_for_all_citations_and_not_for_an_edit(
    build_markdown, monkeypatch
):
    calls = []
    initialize = Bibliography.__init__
    monkeypatch.setattr(Bibliography, "__init__", lambda *a: calls.append(initialize(*a)))
    body = "[@lee] [@zhou] [@chen, p. 77]"
    build_markdown("author-year", body)
    assert "Edited" in build_markdown("author-year", f"Edited {body}")
    assert len(calls) == 1
