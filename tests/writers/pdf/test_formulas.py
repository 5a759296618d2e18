"""Test the extracted text and the positions of formulas in a PDF."""

import unicodedata

CHAPTER = r"""
## A half, $\frac12$, and $\sqrt{n}$

Take $\textbf{w} \in \R$, then $x_i^{-k}$, and last

\begin{align}
p &= \sum_j \mathscr{Q} \label{first} \\
  &= q \nonumber \\
  &\overset{\eqref{first}}{\le} r \tag{A}
\end{align}

The end.
"""


def test_formula_text_is_extracted_completely_and_in_order(project, built_pdf):
    project.write("report/macros.tex", "\\usepackage{amsmath}\n\\newcommand\\R{\\mathsf{Z}}\n")
    project.write_chapter(CHAPTER)
    pdf = built_pdf()
    text = "".join(unicodedata.normalize("NFKC", pdf.text).split())
    assert "Takew∈Z,thenxi−k,andlastp=∑jQ(1.1)=q≤(1.1)r(A)Theend." in text
    assert "1.1 A half, 1/2, and √n" in [title for _, title, _ in pdf.bookmarks]


def test_equation_number_is_right_aligned_on_baseline_of_centred_formula(project, built_pdf):
    project.write_chapter("$$ a = b $$ (eq-a)")
    pdf = built_pdf()
    characters = {character.text: character for character in pdf.pages[-1].characters}
    assert abs(characters[")"].right - pdf.right) < 2
    assert abs(characters[")"].y - characters["="].y) < 0.5
    assert abs((characters["="].x + characters["="].right) / 2 - (pdf.left + pdf.right) / 2) < 2


def test_display_longer_than_page_continues_on_next_page(project, built_pdf):
    rows = " \\\\ ".join(f"&= x + {number}" for number in range(100, 170))
    project.write_chapter(f"$$ \\begin{{aligned}} {rows} \\end{{aligned}} $$ (eq-long)")
    pdf = built_pdf()
    assert (
        pdf.find_page_number("169")
        == pdf.find_page_number("(1.1)")
        == pdf.find_page_number("100") + 1
    )


def test_too_wide_formula_warns_with_line_number(project):
    project.write_chapter("$$ \\frac{" + "a + " * 40 + "a}{2} $$")
    (warning,) = project.build(formats="pdf").notices
    assert warning.startswith("report/en/mine.md:3: a formula is too wide for the PDF")
