"""Test the formatting of citations and entries from .bib files, as exporters write them."""

import tomllib

import pytest

from vcreport.bibliography.citations import Bibliography
from vcreport.bibliography.model import CitationItem
from vcreport.cache.store import Cache
from vcreport.errors import InputError
from vcreport.executor.executor import Executor
from vcreport.pipeline.bibliography import read_bibliography
from vcreport.project.sources import read_sources

SAMPLE_BIB = """
@book{late, author = {Lee, Ann}, title = {Two}, year = 2020}
@book{early, author = {Ann Lee}, title = {One}, year = 2020}
@book{pair, author = {{\\'E}va Kis and Jan van Dam}, title = {Three}, year = 1999}
@book{many, author = {Ng, Bo and others}, title = {Four}}
@book{zhou, author = {周志华 and 李航}, title = {机器学习}, year = 2016}
"""


@pytest.fixture
def bibliography_factory(project, load_bibtex):
    def create_bibliography(text, keys, style="author-year", language="en"):
        works = load_bibtex(text, keys)
        sources = read_sources(project.directory)
        labels = tomllib.loads(sources.read_text("report/labels/citations.toml"))
        return Bibliography(works, style, language, labels)

    return create_bibliography


def render_runs(runs):
    """Render `runs` as text, with *A* for emphasis and $a$ for a formula."""
    text = ""
    for run in runs:
        if run.math:
            text += f"${run.text}$"
        elif run.emphasis:
            text += f"*{run.text}*"
        else:
            text += run.text
    return text


ENTRY_CASES = {
    "DBLP": (
        r"""@inproceedings{k,
          author    = {J{\"{o}}rg M{\"{u}}ller{-}Stra{\ss}er and
                       Fran{\c{c}}ois Lo{\"{\i}}c and Ond\v{r}ej Nov\'ak},
          editor    = {Ann Lee},
          title     = {{PAC} Learning of {\(\epsilon\)}-Nets in {\unicode{8467}}},
          booktitle = {{COLT} 2001}, series = {Lecture Notes}, volume = {2111},
          pages     = {1--9}, publisher = {Springer}, year = {2001},
          doi       = {10.1007/3-540\_1}, biburl = {https://dblp.org/rec/x.bib}}""",
        "Müller-Straßer, Jörg, François Loïc and Ondřej Novák (2001). PAC Learning of $\\epsilon$"
        "-Nets in ℓ. In *COLT 2001*, Ann Lee, ed., Lecture Notes, vol. 2111, pp. 1–9. Springer. "
        "doi:10.1007/3-540_1",
    ),
    "Zotero's biblatex": (
        r"""@article{k,
          title = {Is 95\% of {{Risk}} \& Loss \mkbibemph{Tight}?}, subtitle = {},
          author = {family=Dam, given=Jan, prefix=van, useprefix=true and {Open Data and AI Group}},
          date = {2019-03-01}, journaltitle = {Risk & Loss}, volume = {4}, number = {2},
          pages = {7-12}, doi = {https://doi.org/10.1/a<b>}, abstract = {\unknown $ 50% },
          file = {C:\Users\me\a.pdf}, keywords = {a}, keywords = {b}, month = mar}""",
        "van Dam, Jan and Open Data and AI Group (2019). Is 95% of Risk & Loss *Tight*? "
        "*Risk & Loss* 4(2), 7–12. doi:10.1/a<b>",
    ),
    "Google Scholar": (
        "@article{k, title={``Sums'' of $\\ell_1$ balls}, author={Lee, A and Ng, Bo and others},"
        "journal={arXiv:1901.00001}, year={2019}, publisher={Unprinted}}",
        "Lee, A, Bo Ng et al. (2019). “Sums” of $\\ell_1$ balls. *arXiv:1901.00001*.",
    ),
    "Google Scholar, with escaped formulas": (
        r"@book{k, title={$\{$VC$\}$ in $$\backslash$mathbb $\{$R$\}$\^{} d $ and $ L\_1 $},"
        "author={Lee, A}, volume={2}, year={2019}}",
        r"Lee, A (2019). *VC in *$\mathbb {R}^ d $* and *$ L_1 $. Vol. 2.",
    ),
    "Zotero's BibTeX, with escaped formulas and tags": (
        r"""@article{k, author = {Lee, Ann}, journal = {Risk}, year = {2021},
          title = {{\textless}I{\textgreater}k{\textless}/I{\textgreater}-nets in
            \${\textbackslash}ell\_\{1\}\$ for \$5 or \$6 {\textless} {\textalpha}{\textbar}},
          note = {Publisher: Unprinted
            \_eprint: https://example.org/a.pdf
            In Russian: translated in 2022
            DOI: 10.1/a
            tex.ids= lee21}}""",
        r"Lee, Ann (2021). *k*-nets in $\ell_{1}$ for $5 or $6 < α|. *Risk*. "
        "In Russian: translated in 2022. doi:10.1/a",
    ),
    "Zotero's preprint": (
        "@misc{k, title = {T}, year = 2022, number = {arXiv:2205.1}, note = {arXiv:2205.1 [cs]},"
        "url = {http://arxiv.org/abs/2205.1}}",
        "T (2022). arXiv:2205.1",
    ),
    "Chinese, from Zotero": (
        "@book{k, author={周, 志华}, title={机器学习}, edition={2}, publisher={清华}, year={2016}}",
        "周志华 (2016). 机器学习. 第 2 版. 清华.",
    ),
    "Chinese, from a database": (
        "@phdthesis{k, author={李航,周志华，王五}, title={学习}, school={南京大学}, year={2016}}",
        "李航、周志华、王五 (2016). 学习. 博士学位论文. 南京大学.",
    ),
    "typed, with comments, strings and a crossref": (
        """% Kept by me@example.org
        @STRING{Mit = "MIT" # " Press"}
        @InCollection(k, % the chapter
          AUTHOR = "King, Jr., Al", Title = "On {\\em small} sets", crossref = "all",
          % year = 1066,
        )
        @book{all, title = {All}, publisher = mit, year = 1990, doi = {10.1/all}}""",
        "King, Al, Jr. (1990). On *small* sets. In *All*. MIT Press.",
    ),
    "crossref in another case": (
        "@inproceedings{k, title={P}, crossref={ALL}}"
        "@proceedings{all, title={All}, subtitle={Sub}, year=2019, publisher={Pub}}",
        "P (2019). In *All: Sub*. Pub.",
    ),
    "nested xdata, and a date that overrides the parent's year": (
        "@inbook{k, title={P}, date={2018-02}, xdata={a}, crossref={all}}"
        "@xdata{a, xdata={b}, publisher={Pub}} @xdata{b, location={Bonn and Ulm}}"
        "@book{all, title={All}, year=2000, publisher={Other}}",
        "P (2018). In *All*. Bonn; Ulm: Pub.",
    ),
    "crossref to a periodical": (
        "@article{k, title={P}, crossref={j}} @periodical{j, title={J}, volume=2, year=2000}",
        "P (2000). *J* 2.",
    ),
    "a missing parent that adds nothing": (
        "@inproceedings{k, title={P}, booktitle={All}, year=2000, crossref={gone}}",
        "P (2000). In *All*.",
    ),
    "standard strings, and an undefined one that is not printed": (
        "@article{k, title={P}, journal=JACM, month=sept, owner=me, year=2000}",
        "P (2000). *Journal of the ACM*.",
    ),
    "family names of two words": (
        "@misc{k, author={Le Cam, Lucien Marie}, editor={Vargas Llosa, Jorge M.}, year=2000}",
        "Le Cam, Lucien Marie (2000). Jorge M. Vargas Llosa, ed.",
    ),
    "two Chinese names of two characters, and a compound surname": (
        "@book{k, author={王明, 李红}, translator={欧阳, 明华}, title={书}, address={北京},"
        "publisher={某社}, year=2021}",
        "王明、李红 (2021). 书. 欧阳明华译. 北京: 某社.",
    ),
    "entities, a comma accent and an escaped superscript": (
        r"@misc{k, author={{\textcommabelow S}tan, Ion}, year=2020,"
        r"title={Euler&#039;s R&D; \&amp; &lt;{$\textasciicircum 7$}Be &#36;}}",
        "Ștan, Ion (2020). Euler's R&D; & <$^7$Be $.",
    ),
    "biblatex's keywords and a range of years": (
        "@patent{k, title={G}, type={patentus}, number=123, date={1997/1999}, pubstate={inpress}}",
        "G (1997–1999). U.S. patent 123. In press.",
    ),
    "a URL without a command": (
        "@misc{k, title={T}, howpublished={At https://example.org/~moe/a--b_c, 1--2}, year=2001}",
        "T (2001). At https://example.org/~moe/a--b_c, 1–2.",
    ),
    "a web page with no author": (
        r"@misc{k, title={Notes}, howpublished={\url{https://example.org/~a/b_c%20d}}}",
        "Notes (n.d.). https://example.org/~a/b_c%20d.",
    ),
}


@pytest.mark.parametrize(("text", "expected"), ENTRY_CASES.values(), ids=ENTRY_CASES)
def test_exported_entry_formats_as_intended(bibliography_factory, text, expected):
    (entry,) = bibliography_factory("\ufeff" + text.replace("\n", "\r\n"), "k").format_entries()
    assert render_runs(entry.runs) == expected


@pytest.mark.parametrize(
    ("field", "expected_url"),
    [
        ("doi = {10.1/a<b>#c}", "https://doi.org/10.1/a%3Cb%3E%23c"),
        ("eprint = {1901.00001}, archivePrefix = {arXiv}", "https://arxiv.org/abs/1901.00001"),
        (r"url = {https://example.org/a\_b?c=1\&d}", "https://example.org/a_b?c=1&d"),
        ("url = {javascript:alert(1)}", ""),
    ],
)
def test_entry_links_only_web_urls(bibliography_factory, field, expected_url):
    (entry,) = bibliography_factory(f"@misc{{k, title = {{T}}, {field}}}", "k").format_entries()
    assert entry.runs[-1].url == expected_url


@pytest.mark.parametrize(
    ("items", "narrative", "english", "chinese", "numeric"),
    [
        (
            [CitationItem("pair")],
            False,
            "(Kis and van Dam 1999)",
            "（Kis 和 van Dam，1999）",
            "[2]",
        ),
        ([CitationItem("many")], True, "Ng et al. (n.d.)", "Ng 等（无日期）", "Ng et al. [4]"),
        (
            [CitationItem("zhou")],
            True,
            "周志华 and 李航 (2016)",
            "周志华和李航（2016）",
            "周志华 and 李航 [5]",
        ),
        (
            [CitationItem("late", locator="p. 3")],
            True,
            *("Lee (2020b, p. 3)", "Lee（2020b，p. 3）", "Lee [1, p. 3]"),
        ),
        ([CitationItem("pair", suppress_author=True)], False, "(1999)", "（1999）", "[2]"),
        (
            [CitationItem("early"), CitationItem("late")],
            False,
            *("(Lee 2020a, 2020b)", "（Lee，2020a，2020b）", "[3, 1]"),
        ),
        (
            [CitationItem("late", "see", "ch. 2"), CitationItem("many")],
            False,
            "(see Lee 2020b, ch. 2; Ng et al. n.d.)",
            "（see Lee，2020b，ch. 2；Ng 等，无日期）",
            "[see 1, ch. 2; 4]",
        ),
    ],
)
def test_citation_formats_in_each_style(
    bibliography_factory, items, narrative, english, chinese, numeric
):
    expected = {(): english, ("author-year", "zh"): chinese, ("numeric",): numeric}
    for style_arguments, expected_text in expected.items():
        bibliography = bibliography_factory(
            SAMPLE_BIB, "late pair early many zhou", *style_arguments
        )
        runs = bibliography.format_citation(items, narrative=narrative)
        assert render_runs(runs) == expected_text
        assert [run.key for run in runs if run.key] == [item.key for item in items]


def test_entries_sort_by_author_or_first_citation(bibliography_factory):
    by_author = bibliography_factory(SAMPLE_BIB, "late zhou pair early").format_entries()
    assert [entry.work.key for entry in by_author] == ["pair", "early", "late", "zhou"]
    assert render_runs(by_author[1].runs) == "Lee, Ann (2020a). *One*."
    numbered = bibliography_factory(SAMPLE_BIB, "late pair", "numeric").format_entries()
    assert [(entry.label, entry.work.key) for entry in numbered] == [
        ("[1]", "late"),
        ("[2]", "pair"),
    ]


def test_user_entries_extend_and_override_builtin_entries(bibliography_factory, project):
    bibliography = bibliography_factory(
        "@book{cover1965, author={Me}, year=2000}", "cover1965 sauer1972"
    )
    assert (
        render_runs(
            bibliography.format_citation([CitationItem("cover1965"), CitationItem("sauer1972")])
        )
        == "(Me 2000; Sauer 1972)"
    )
    builtin_keys = set(read_bibliography(read_sources(project.directory), Executor(Cache(None))))
    assert (
        len(bibliography_factory("", " ".join(builtin_keys)).format_entries())
        == len(builtin_keys)
        > 1
    )


@pytest.mark.parametrize(
    ("text", "location", "message"),
    [
        (
            "\n@book{k, title={T,\n year=1}\n\n@book{b, title={U}}",
            "references.bib:2",
            "never closed",
        ),
        ("\n@book{k, title={{T,\n year=1}\n", "references.bib:2", "never closed"),
        ("@book{k,\n title={T}\n year=1}", "references.bib:3", "comma after each field"),
        ("@book{k,\n title={T}，\n year=1}", "references.bib:2", "ASCII comma"),
        ("@book{k, title={T}}\n@book{k, title={U}}", "references.bib:2", "on line 1 too"),
        ("\n\n@book{k, title={$5}}", "references.bib:3", "k, title: a $"),
        ("\n@book{k, title={T}, journal={\\apj}}", "references.bib:2", "unknown command \\apj"),
        ("@book{k, author={A. Lee, B. Ng, C. Wu}}", "references.bib:1", '" and " between'),
        ("@book{k, author={Ann Abel, Bo Boyd}}", "references.bib:1", '" and " between'),
        ("@book{k, author={Abel A, Boyd B}}", "references.bib:1", '" and " between'),
        ("@book{k, author={山田, 太郎}}", "references.bib:1", "without the comma"),
        ("@book{k, title={T}, journal=jmlr}", "references.bib:1", "jmlr is not defined"),
        ("@book{k, title={T}, crossref={gone}}", "references.bib:1", "no entry has the key gone"),
        ("@book{k, title={T}, xdata={gone}}", "references.bib:1", "no entry has the key gone"),
        ("@book{k, title={T}, crossref={k}}", "references.bib:1", "circular"),
        ("@book{k, year=2000}", "references.bib:1", "no author and no title"),
        ("\n@book{k, title={ก}}", "references.bib:2", "no glyph"),
    ],
)
def test_invalid_entry_reports_its_line(bibliography_factory, text, location, message):
    with pytest.raises(InputError) as raised:
        bibliography_factory(text, "k")
    assert str(raised.value).startswith(f"report/{location}: ") and message in str(raised.value)


def test_uncited_entry_is_not_validated(bibliography_factory):
    assert (
        len(
            bibliography_factory(
                SAMPLE_BIB + "@book{odd, title={\\odd $}}", "late"
            ).format_entries()
        )
        == 1
    )
