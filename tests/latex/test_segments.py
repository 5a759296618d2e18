r"""Test subequations and \intertext in a built chapter."""

import re

SUBEQUATIONS = r"""
\begin{subequations}\label{eq-all}
\begin{align}
a &= b \label{eq-first} \\
\intertext{and since $c > 0$, also}
c &= d \nonumber \\
e &= f
\end{align}
Last,
\begin{equation} g = h \label{eq-last} \end{equation}
\end{subequations}

\begin{equation} i = j \end{equation}

$$k \tag*{[K]}$$

See \eqref{eq-all}, \eqref{eq-first} and \eqref{eq-last}.
"""


def test_subequations_with_intertext_share_one_number(project):
    project.write_chapter(SUBEQUATIONS)
    project.build(formats=["html", "md"])
    page, markdown = project.read("handout.en.html"), project.read("handout.en.md")
    numbers = re.findall(r'class="number">([(\[].*?)<', page)
    assert numbers == ["(1.1a)", "(1.1b)", "(1.1c)", "(1.2)", "[K]"]
    assert 'id="eq-all"' in page
    assert re.findall(r"\\tag\*?\{.*?\}", markdown)[-3:] == [
        r"\tag{1.1c}",
        r"\tag{1.2}",
        r"\tag*{[K]}",
    ]
    assert "```\n\nand since $`c > 0`$, also\n\n```math" in markdown
    assert re.findall(r"\((1\.\w+)\)", markdown.partition("See ")[2]) == ["1.1", "1.1a", "1.1c"]
