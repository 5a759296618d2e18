"""Test the conversion of LaTeX, by the chapter that it gives and by what a build prints."""

import io

import pytest
from PIL import Image

from vcreport.errors import InputError


def create_image(image_format):
    output = io.BytesIO()
    Image.new("RGB", (40, 30), "red").save(output, image_format)
    return output.getvalue()


def test_theorems_with_labels_keep_kind_title_and_references(course):
    chapter = course.import_latex(
        r"""\section{Start}\label{sec:a}
\begin{thm}[Big $x$]\label{thm:a} Then \emph{surely \[x = 1 \label{eq:a}\] holds}. \end{thm}
\begin{proof}[Proof of the bound] Clear. \end{proof}
\begin{hyp} Bounded. \label{h}\end{hyp}
\begin{rem}\label{r} Tight. \end{rem}
See Theorem~\ref{thm:a}, \eqref{eq:a}, \cref{sec:a,h} and Remark~\ref{r}.""",
        r"\newtheorem{thm}{Theorem}[section]\newtheorem{hyp}[thm]{Working Hypothesis}"
        r"\newtheorem{rem}[thm]{Remark}",
    )
    assert "::: theorem {#thm-a} Big $x$\n" in chapter and "::: proof of the bound\n" in chapter
    text = course.build()
    assert "See Theorem 1.1, (1.1), Section 1.1, Working Hypothesis 1.2 and Remark 1.3." in text
    assert course.warnings == []


def test_macros_from_inputs_and_style_files_are_expanded(course):
    course.write(
        "mine.sty",
        "\\def\\@odd{\\@x}\\renewcommand\\section{\\@startsection{a}}\n"
        "\\newcommand{\\R}{\\mathbb{R}}\\DeclarePairedDelimiter\\abs{\\lvert}{\\rvert}",
    )
    course.write(
        "defs.tex",
        r"\newcommand{\term}[2][key]{\textbf{#1 #2}}\def\be{\begin{equation}}"
        r"\def\ee{\end{equation}}\let\oldphi\phi\renewcommand{\phi}{\oldphi_0}",
    )
    course.write("parts/one.tex", r"\section{One} A \term{word}: $\abs*{x} \in \R$. \be \phi \ee")
    chapter = course.import_latex(r"\input{parts/one}", r"\usepackage{amsmath,mine}\input defs ")
    assert chapter == (
        "# Notes\n\n## One\n\nA **key word**: $\\left\\lvert x\\right\\rvert \\in \\mathbb{R}$.\n"
        "\\begin{equation}\n\\phi_0\n\\end{equation}\n"
    )


def test_comments_and_skipped_branches_reach_no_file(course):
    chapter = course.import_latex(
        r"""Shown 5\% % SECRET
$a % SECRET
+ b$ \verb|50% code| \url{http://example.org/a%20b} \note{SECRET}\\% SECRET
\begin{tikzpicture} % SECRET
\end{tikzpicture}
\iffalse SECRET \ifx a b\fi SECRET \else kept \fi \ifdraft SECRET \fi
\begin{comment} SECRET \end{comment} \begin{private} SECRET \end{private}
\end{document} SECRET""",
        r"\newif\ifdraft\excludecomment{private}\def\notes{0}"
        r"\ifnum\notes=1 \newcommand{\note}[1]{#1}\else\newcommand{\note}[1]{}\fi",
    )
    assert "SECRET" not in chapter
    assert all(text in chapter for text in ("5%", "$a + b$", "`50% code`", "a%20b", "kept"))


@pytest.mark.parametrize(
    ("preamble", "solution"),
    [
        ("", r"\begin{solution}[2in] SECRET \end{solution}"),
        (r"\newtheorem*{lsg}{Solution}", r"\begin{lsg} SECRET \end{lsg}"),
        (r"\newenvironment{key}{\par\textbf{Solution.}}{}", r"\begin{key} SECRET \end{key}"),
        (r"\excludecomment{answer}", r"\begin{answer} SECRET \end{answer}"),
        ("", r"\begin{proof}[Solution] SECRET \end{proof}"),
        (r"\newcommand{\sol}[1]{\textit{#1}}", "\\sol{SECRET\n\nSECRET}"),
        (r"\newif\ifsolutions\solutionstrue", r"\ifsolutions SECRET \else Blank. \fi"),
        (r"\newif\ifsol\soltrue\newcommand{\key}[1]{\ifsol #1\fi}", r"\key{SECRET}"),
        (r"\def\showanswers{1}", r"\ifnum\showanswers=1 SECRET \fi"),
        ("", r"\ifthenelse{\boolean{solutions}}{SECRET}{}"),
        ("", r"\begin{algorithm}Step\; \begin{solution} SECRET \end{solution}\end{algorithm}"),
        ("", r"Blank: \fillin[SECRET] \note{SECRET}"),
        ("", r"\iftoggle{solutions}{SECRET}{}"),
        ("", r"\begin{itemize}\item A \begin{solution} SECRET \end{solution}\end{itemize}"),
        ("", r"A\footnote{B \begin{solution} SECRET \end{solution}}"),
        ("", r"\unknown{\begin{solution} SECRET \end{solution}}"),
        ("", r"\begin{solution} SECRET } \end{solution}"),
    ],
)
def test_solution_in_any_form_is_private(course, preamble, solution):
    chapter = course.import_latex(f"Question.\n\n{solution}\n\nAfterwards.", preamble)
    assert "SECRET" in chapter
    text = course.build(solutions=False)
    assert "SECRET" not in text and "Question." in text and "Afterwards." in text


def test_unconverted_input_is_visible_and_listed_by_line(course):
    course.write(
        "part.tex", "Some more words.\n\\begin{tikzpicture}\n\\draw (0,0);\n\\end{tikzpicture}"
    )
    chapter = course.import_latex(
        r"""First we call \strange{thing} here.
\input{part}
Then a formula $\nosuch x$ follows.
A dangling \ref{nowhere} and
an unknown work \cite{nobody} with
an absent picture \includegraphics{absent}.
\begin{fancybox} Inner \textbf{text}. \end{fancybox}
Last comes \input{missing}"""
    )
    expected = [
        (r"\strange{thing}", "notes.tex:2"),
        ("```latex", "part.tex:2"),
        (r"\nosuch x", "notes.tex:4"),
        (r"\ref{nowhere}", "notes.tex:5"),
        (r"\cite{nobody}", "notes.tex:6"),
        ("`absent`", "notes.tex:7"),
        (r"\begin{fancybox}", "notes.tex:8"),
        (r"\input{missing}", "notes.tex:9"),
    ]
    text = course.build()
    for warning, (source, origin) in zip(course.warnings, expected, strict=True):
        assert warning.endswith(f"(from {origin})")
        assert source in chapter.split("\n")[int(warning.split(":")[1]) - 1] and source in text
    assert r"\draw (0,0);" in text and "Inner **text**" in text


def test_syntax_error_costs_only_its_environment(course):
    chapter = course.import_latex(
        "Before.\n\n\\begin{itemize}\n\\item a } b\n\\end{itemize}\nAfter."
    )
    assert "```latex\n\\begin{itemize}\n\\item a } b\n\\end{itemize}\n```" in chapter
    assert chapter.endswith("After.\n") and course.warnings[0].endswith("(from notes.tex:4)")


def test_lists_keep_markers_and_item_references(course):
    chapter = course.import_latex(
        r"""\begin{enumerate}[label=(\roman*)]\item One \item Two \label{two}
\begin{itemize}\item Inner\end{itemize}\end{enumerate} By \ref{two}.
\begin{description}\item[Bias] low\end{description} Text.
\begin{itemize}\item[a)] First \item[b)] Second\end{itemize}"""
    )
    assert "(i) One\n\n(ii) Two\n\n     - Inner\n\nBy (ii)." in chapter
    assert "- **Bias** low" in chapter and "(a) First\n(b) Second" in chapter


def test_nested_enumerate_is_lettered(course):
    chapter = course.import_latex(
        r"\begin{enumerate}\item A \begin{enumerate}\item B \item C\end{enumerate}\end{enumerate}"
    )
    assert "1. A\n\n   (a) B\n   (b) C" in chapter


def test_figures_and_tables_keep_captions_images_and_numbers(course):
    course.write("img/a b.png", create_image("PNG"))
    course.write("img/plot.pdf", create_image("PDF"))
    chapter = course.import_latex(
        r"""\begin{figure}[ht]\centering
\begin{subfigure}[t]{.4\textwidth}\includegraphics{a b}\caption{Left}\label{left}\end{subfigure}
\includegraphics[width=.5\linewidth]{plot}\caption[Short]{Both}\label{fig:both}\end{figure}
\begin{table}\caption{Sizes}\label{tab}\begin{tabular}{lr}\hline
$|x|$ & n \\ \multicolumn{2}{c}{a} \\ b & 2\end{tabular}\end{table}
Figure~\ref{left}, Table~\ref{tab}.""",
        r"\graphicspath{{img/}}",
    )
    assert (
        "::: figure {#left} Both" in chapter and "![Both](../images/plot.png){width=50%}" in chapter
    )
    assert "| $|x|$ | n |\n| :-- | --: |\n| a |  |\n| b | 2 |" in chapter
    assert "Figure 1.1(a), Table 1.1." in course.build() and course.warnings == []


@pytest.mark.parametrize(
    "steps",
    [
        r"\begin{algorithmic}[1]\FOR{$t$} \STATE Step \ENDFOR \State Stop\end{algorithmic}",
        r"\For{$t$}{Step\;} Stop\;",
    ],
)
def test_algorithm_becomes_indented_steps(course, steps):
    chapter = course.import_latex(rf"\begin{{algorithm}}\caption{{Loop}}{steps}\end{{algorithm}}")
    assert "::: algorithm Loop\n**for** $t$ **do**\n  Step\nStop\n:::" in chapter


def test_multiline_unknown_command_in_algorithm_builds(course):
    course.import_latex("\\begin{algorithm}Step\\; \\odd{a\n\\b} \\[\\odd\\]\\end{algorithm}")
    assert r"\odd{a \b}" in course.build() and len(course.warnings) == 2


def test_correct_choice_of_exam_is_private(course):
    course.import_latex(
        r"\begin{questions}\question[2] Pick \begin{choices}\choice No \CorrectChoice Yes"
        r"\end{choices}\end{questions}"
    )
    assert "✓" in course.build() and course.warnings == []
    text = course.build(solutions=False)
    assert "(B) Yes" in text and "✓" not in text


def test_citations_copy_only_cited_entries(course):
    entry = "@book{%s, author = {Sauer, N.}, title = {%s}, year = 1972, annote = {SECRET}}\n"
    course.write("refs.bib", entry % ("a:1", "Sets") + entry % ("unused", "Other"))
    course.import_latex(r"\citep[see][p.~3]{a:1} and \citet{a:1}. \bibliography{refs}")
    assert "unused" not in course.read("references.bib")
    assert "SECRET" not in course.read("references.bib")
    assert "(see Sauer 1972, p. 3) and Sauer (1972)." in course.build()


def test_bibitem_entries_are_cited_by_number(course):
    course.import_latex(
        r"See \cite{k}. \begin{thebibliography}{9}\bibitem{k} N. Sauer. \newblock \emph{Sets}."
        r"\end{thebibliography}"
    )
    assert "N. Sauer. *Sets*" in course.build() and "numeric" in course.read("report.toml")


def test_book_is_split_at_chapters(course):
    chapter = course.import_latex(
        r"\part{Basics}\chapter{One} See \ref{b}. \appendix\chapter{Two}\label{b} Text."
    )
    assert chapter.startswith("{% set part = 'Basics' %}\n# One")
    assert "# Two {#b}" in course.read("en/notes-2.md") and "Appendix A" in course.build()


def test_included_file_alone_uses_main_preamble(course):
    course.write(
        "main.tex", r"\def\R{\mathbb{R}}\begin{document}No.\input{parts/one}\end{document}"
    )
    course.write("parts/one.tex", "\\section{One}\n\\subsection{Sub} $\\R$")
    assert course.import_files("parts/one.tex") == "# One\n\n## Sub\n\n$\\mathbb{R}$\n"


def test_file_that_main_file_omits_uses_its_preamble(course):
    course.write("main.tex", r"\def\R{\mathbb{R}}\begin{document}No.\end{document}")
    course.write("draft.tex", r"\begin{lemma}If $\R$\end{lemma}")
    assert course.import_files("draft.tex") == "# draft\n\n::: lemma\nIf $\\mathbb{R}$\n:::\n"


def test_solutions_of_file_without_preamble_are_private(course):
    course.write(
        "part.tex",
        r"\newenvironment{key}{\textbf{Solution.}}{} Question. \ifsolutions SECRET \fi"
        r"\begin{key} SECRET \end{key}",
    )
    assert course.import_files("part.tex").count("SECRET") == 2
    assert "SECRET" not in course.build(solutions=False)


def test_document_delimiters_in_definition_or_code_do_not_cut_text(course):
    chapter = course.import_latex(
        r"First \verb|\begin{document}| last.", r"\newcommand{\footer}{\end{document}}"
    )
    assert chapter == "# Notes\n\nFirst `\\begin{document}` last.\n"


def test_hyperref_around_reference_gives_one_reference(course):
    chapter = course.import_latex(
        r"\section{A}\label{a} \see{a} \[x \text{\see{a}}\]",
        r"\newcommand{\see}[1]{\hyperref[#1]{Section~\ref{#1}}}",
    )
    assert "\nSection\xa0\\ref{a}\n" in chapter and course.warnings == []


def test_text_that_resembles_syntax_is_printed_literally(course):
    course.import_latex(
        r"""\{\{ 7*7 \}\} \{\% if \%\} a@b \$5 <!-{}- x -{}-> [a](b) ::: \textbackslash foo a==b==c
\verb|{{ 8*8 }}| ${{ x }}$2

1. not a list
\begin{verbatim}
{% endraw %} {{ 9*9 }} ```
:::
\end{verbatim}"""
    )
    text = course.build().replace("\\", "")
    for expected in (
        "{{ 7*7 }}",
        "{% if %}",
        "a@b",
        "[a](b)",
        "{{ 8*8 }}",
        "{% endraw %} {{ 9*9 }}",
    ):
        assert expected in text


def test_recursive_input_is_rejected_at_its_line(course):
    course.write("loop.tex", "Text\n\\input{loop}")
    with pytest.raises(InputError, match=r"loop.tex:2: .* includes itself"):
        course.import_files("loop.tex")
