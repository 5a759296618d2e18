"""Test the conversion of Word and reStructuredText files."""

import pypandoc
import pytest
from PIL import Image

from vcreport.errors import InputError

RESTRUCTURED_TEXT = """\
Bounds
======

.. SECRET comment

.. _start:

Start
-----

See :ref:`start`, :eq:`gap`, :ref:`this figure <plot>` and :unknown:`role`.

.. math::
   :label: gap

   x = 1

.. _plot:

.. figure:: plot.png
   :width: 50%

   A plot

.. warning:: Careful.

.. admonition:: Solution

   PRIVATE one.

.. solution::

   PRIVATE two.
"""
WORD_SOURCE = """\
# 界

公式 $x^2$ 与**重点**。[^1]

![图示](plot.png)

| a | b |
|---|---|
| 1 | 2 |

::: {custom-style="Solution"}
PRIVATE one.

PRIVATE two.
:::

[SECRET]{.comment-start id="0" author="A"}结束。[]{.comment-end id="0"}

内容`<w:r><w:rPr><w:b/><w:vanish/></w:rPr><w:t>PRIVATE hidden</w:t></w:r>`{=openxml}在此。

[^1]: 脚注。
"""


def test_restructured_text_keeps_labels_figures_and_private_solutions(course):
    path = course.write("bounds.rst", RESTRUCTURED_TEXT)
    Image.new("RGB", (9, 9)).save(path.with_name("plot.png"))
    chapter = course.import_files("bounds.rst")
    assert "SECRET" not in chapter and chapter.count("PRIVATE") == 2
    assert "::: figure {#plot} A plot\n![A plot](../images/plot.png){width=50%}" in chapter
    assert course.warnings == [
        "en/bounds.md:5: the role :unknown: is not converted (from bounds.rst:11)"
    ]
    text = course.build(solutions=False)
    assert "See Section 1.1, (1.1), this figure and" in text
    assert "Careful." in text and "PRIVATE" not in text


def test_word_file_keeps_formulas_images_and_private_solutions(course):
    path = course.write("讲义.docx", "")
    Image.new("RGB", (9, 9)).save(path.with_name("plot.png"))
    arguments = [f"--resource-path={path.parent}"]
    pypandoc.convert_text(WORD_SOURCE, "docx", "markdown", arguments, outputfile=path)
    chapter = course.import_files("讲义.docx", language="zh")
    assert "$x^{2}$" in chapter and "^[脚注。]" in chapter and "| 1 | 2 |" in chapter
    assert "::: solution\nPRIVATE one.\n\nPRIVATE two.\n:::" in chapter and "SECRET" not in chapter
    assert "PRIVATE hidden" in chapter
    text = course.build("zh", solutions=False)
    assert "images/" in text and "PRIVATE" not in text and course.warnings == []


def test_corrupt_word_file_is_rejected(course):
    course.write("notes.docx", "not an archive")
    with pytest.raises(InputError, match=r"notes.docx: this is not a Word file"):
        course.import_files("notes.docx")
