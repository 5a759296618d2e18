"""Test solutions that are typed as text or marked in code. Private text contains SECRET."""

import pytest
from chapter_bench import render_simplified_html

from vcreport import InputError
from vcreport.transforms.solution_code import strip_solution_code

EXERCISE = "::: exercise\nASKED\n:::\n\n"
LABELS = [
    *("解：", "解:", "答：", "【答案】", "【解析】", "解答：", "参考答案：", "**解** ", "**解：**"),
    *("解法一：", "[答案] ", "（解）", "Solution: ", "**Solution.** ", "**Solution**: ", "Sol. "),
    *("參考答案：", "【分析】", "*Proof (solution).* "),
    *("*Answer:* ", "ANSWER: ", "Ans. ", "Solution (a): ", "Model answer: ", "**Solution** "),
    *("Solution to Exercise 1. ", "Solution — ", "**Solution.**\n\n", "> Solution: ", "- 答："),
]
TITLES = [
    *("Week 3 solutions", "Week 3: solutions", "Answers to odd-numbered exercises", "第三周答案"),
    *("Solutions to last week's exercises", "Solutions to the extra exercises", "Marking scheme"),
    *("Solutions: do not share", "Answers to the review questions"),
]


def render(body, solutions=False):
    return "".join(render_simplified_html(f"# Mine\n\n{body}\n", solutions=solutions)[1:])


def assert_only_secret_is_removed(body):
    student_html = render(body)
    assert "SECRET" not in student_html
    assert student_html.count("ASKED") == body.count("ASKED")
    assert render(body, solutions=True).count("SECRET") == body.count("SECRET")


@pytest.mark.parametrize("label", LABELS)
@pytest.mark.parametrize(
    "template",
    [
        "::: exercise\nASKED\n\n@SECRET\n:::\n\nASKED",
        "::: exercise\nASKED\n@SECRET\n:::",
        f"{EXERCISE}@SECRET\n\n{EXERCISE}",
    ],
)
def test_labelled_paragraph_near_exercise_is_removed(template, label):
    assert_only_secret_is_removed(template.replace("@", label))


@pytest.mark.parametrize(
    "body",
    [
        "::: exercise\nASKED\n\n解：SECRET\n\nSECRET\n\n答：SECRET\n:::",
        "::: exercise\n(a) ASKED\n\n(b) ASKED\n\nSolution:\n\n(a) SECRET\n\n(b) SECRET\n:::",
        "::: exercise\n(a) ASKED\n\n(b) ASKED\n\nSolution: (a) SECRET\n\n(b) SECRET\n:::",
        "::: exercise\n(a) ASKED\n\n解：SECRET\n\n(b) ASKED\n\n解：SECRET\n:::",
        "::: exercise\n(a) ASKED\n    Answer: SECRET\n(b) ASKED\n    Answer: SECRET\n:::",
        "::: exercise\nASKED\n\n(a) 解：SECRET\n(b) 解：SECRET\n:::",
        "::: exercise\nASKED\n\n(a) Solution: SECRET\n:::",
        "::: exercise\n- ASKED\n- Answer: SECRET\n:::",
        "::: exercise\nASKED\n\n### Solution\n\nSECRET\n:::\n\nASKED",
        f"{EXERCISE}Solution: SECRET\n$$x$$\nSECRET\n\n---\n\n## ASKED",
        f"{EXERCISE}【答案】SECRET\n【解析】SECRET",
        f"{EXERCISE}> **Solution.** SECRET\n>\n> SECRET\n\nASKED",
        f"{EXERCISE}Solution: SECRET[^a]\n\n[^a]: SECRET",
        f"{EXERCISE}### Solution\n\nSECRET\n\nSECRET\n\n## ASKED",
        f"{EXERCISE}ASKED\n\n## Solutions to the exercises\n\nSECRET\n\n### SECRET\n\n## ASKED",
        "## 习题解答\n\nSECRET\n\n## ASKED",
        "## 参考答案\n\nSECRET",
        "## Task 1\n\nASKED\n\n**Solution:** SECRET\n\n## Task 2\n\nASKED",
        f"{EXERCISE}ASKED\n\n## Solutions\n\n{EXERCISE}::: solution\nSECRET\n:::",
        "## Solutions to Exercises 1–3 of Chapter 2\n\n**Exercise 1.** SECRET\n\n## ASKED",
        f"{EXERCISE}解 由此 SECRET\n\n::: example\nASKED\n:::",
        "## Answer key\n\n1. SECRET",
        "## Exercises\n\n1. ASKED\n\n## Solutions\n\n1. SECRET",
        "## Exercises\n\n1. ASKED\n\nAnswer: SECRET\n\n2. ASKED\n\nAnswer: SECRET",
        "**Exercise 1.** ASKED\n\n**Solution.** SECRET\n\n**Exercise 2.** ASKED",
        "```{.python .solution}\nSECRET\n```\n\nASKED",
        "```{.solution .python}\nSECRET\n```",
        "``` python solution\nSECRET\n```",
        '- ASKED\n\n  ~~~python {class="solution"}\n  SECRET\n  ~~~',
        "```python\nASKED\n  ### BEGIN SOLUTION\n  {{ 'SECRET' }}\n  ### END SOLUTION\nASKED\n```",
        "```html\nASKED\n<!-- BEGIN SOLUTION -->\nSECRET\n<!-- END SOLUTION -->\n```",
        "```c\n/* BEGIN HIDDEN TESTS */\nSECRET\n/* END HIDDEN TESTS */\n```",
    ],
)
def test_solution_with_clear_end_is_removed(body):
    assert_only_secret_is_removed(body)


@pytest.mark.parametrize(
    ("body", "line"),
    [
        (f"{EXERCISE}Solution: SECRET\n\nMore of it, or not.", 7),
        (f"{EXERCISE}解：SECRET\n\n### Step 2\n\nSECRET", 7),
        (f"{EXERCISE}Some prose.\n\nSolution: SECRET", 9),
        (f"{EXERCISE}> **Solution**\n\nSECRET", 7),
        (f"{EXERCISE}## Solution\n\nSECRET\n\n{EXERCISE}", 7),
        ("::: exercise\nAdd them. (Answer: SECRET)\n:::", 4),
        ("::: exercise\n(a) One\n\n解：SECRET\n\n(b) Two\n:::", 6),
        ("::: exercise\nOne\n\n解：SECRET\n\nTwo\n\n解：SECRET\n:::", 6),
        ("::: exercise\nOne\n\nAnswer: SECRET\n\nHint: add.\n:::", 6),
        ("::: exercise\n1. One\n   Answer: SECRET\n\nSECRET\n:::", 5),
        ("::: exercise\n| a |\n|---|\n| 答案：SECRET |\n:::", 4),
        *((f"## Exercises\n\n1. Add.\n\n## {title}\n\n1. SECRET", 7) for title in TITLES),
        ("**Problem.** Add.\n\n**Solution.** SECRET", 5),
        ("**Problem.** Add. Solution: SECRET", 3),
        ("1. Add.\n\n   Solution: SECRET", 5),
        ("1. Add. Answer: SECRET", 3),
        ("::: example\nAdd.\n:::\n\nNow divide.\n\nSolution: SECRET", 9),
        ("Example 1. Add.\n\nSolution: Two.\n\nNow divide.\n\nSolution: SECRET", 9),
        ("Example 1. Add.\n\n**Problem.** Divide.\n\nSolution: SECRET", 7),
        ("::: exercise\nAdd.[^1]\n\n[^1]: Solution: SECRET\n:::", 4),
        ("::: exercise\nAdd.\n\n$$\\text{Solution: } \\text{SECRET}$$\n:::", 6),
        ("::: exercise\n| n | Answer |\n|-|-|\n| 1 | SECRET |\n:::", 4),
        ("```python\nx = 1\n# Solution:\nSECRET\n```", 3),
        ("### BEGIN SOLUTION\n\nSECRET\n\n### END SOLUTION", 3),
        ("<!-- BEGIN SOLUTION -->\nSECRET\n<!-- END SOLUTION -->", 3),
        ("::: exercise\n1. One\n   Answer:\n\nSECRET\n:::", 5),
    ],
)
def test_solution_with_unclear_end_is_rejected_for_students_only(body, line):
    with pytest.raises(InputError, match="::: solution") as raised:
        render(body)
    assert (raised.value.file, raised.value.line) == ("report/en/mine.md", line)
    assert "SECRET" in render(body, solutions=True)


@pytest.mark.parametrize(
    "body",
    [
        f"{EXERCISE}::: example\nAdd.\n\n**Solution.** Two.\n:::",
        f"{EXERCISE}::: example\nAdd.\n:::\n\n解：Two.\n\nMore.",
        f"{EXERCISE}**例 1** Add.\n\n解：Two.\n\n答：Two.",
        f"{EXERCISE}## A worked example\n\nAdd.\n\n### Solution\n\nTwo.",
        f"{EXERCISE}Solutions of this equation are real.\n\n解决这个问题。\n\n解方程：$x=1$",
        f"{EXERCISE}解析函数是光滑的。\n\n答案不唯一。\n\n## Solutions of linear systems\n\nText.",
        "::: exercise\n**Answer** both parts.\n\nAnswer the following: why?\n:::",
        "::: exercise\nFind the\nsolution. Then check it.\n\n解 $x^2=1$。\n:::",
        "::: exercise\nAdd.\n\nAnswer: \\_\\_\\_\\_\\_ cm\n\n答：\n:::",
        "::: exercise\n1. Add.\n   Answer:\n2. Divide.\n   Answer:\n:::\n\n## Next",
        "::: exercise\n求方程的\n解。再验证。\n:::",
        "Use `### BEGIN SOLUTION`.\n\n```python\nprint('BEGIN SOLUTION')\n```",
        "Why does it overfit? Answer: too little data.\n\n## Solutions in water\n\nSalt.",
        f"{EXERCISE}## Week 3: sparse solutions\n\nText.\n\n## 问题的解析解\n\nText.",
        "## Exercise 3: solutions of ODEs\n\nText.\n\n## Solutions to overfitting\n\nText.",
        "## Examples\n\n**Problem.** Add.\n\n**Solution.** Two.\n\nAdd.\n\nSolution: Two.",
        "**例 1** Add.\n\n【分析】Count.\n\n解法一：Two.\n\n解法二：Two.",
        "::: exercise\n$$\\text{Answer: }\\underline{\\hspace{2cm}}$$\n:::",
        "::: exercise\nIs $x_{\\text{sol}} = 1$?\n\n| n | Answer |\n|-|-|\n| 1 | |\n:::",
        "::: exercise\n```python\nx = 1\n# Answer:\n```\n:::",
        "```python\n# solution\nx = solve(a, b)\n```\n\n```\n<!-- a comment -->\n```",
        '```python title="my solution here"\n# start solution search\nsolution = 1\n```',
    ],
)
def test_worked_example_and_prose_stay_published(body):
    assert render(body) == render(body, solutions=True)
    assert "<solution>" not in render(body, solutions=True)


def test_typed_solution_is_written_as_solution_block():
    typed = render(f"{EXERCISE}**Solution.** It is *two*.", solutions=True)
    assert typed == render(f"{EXERCISE}::: solution\nIt is *two*.\n:::", solutions=True)


def test_indented_comment_is_rejected_for_students_only():
    body = "Text.\n\n    x = 1\n    <!-- SECRET -->"
    with pytest.raises(InputError, match=r"mine.md:6: .*remove the indentation"):
        render(body)
    assert "SECRET" in render(body, solutions=True)


def test_chapter_titled_as_solutions_is_rejected_for_students():
    with pytest.raises(InputError, match="chapter of solutions"):
        render_simplified_html("# Solutions to the exercises\n\n1. Two.\n", solutions=False)


@pytest.mark.parametrize(
    ("begin", "end"),
    [
        ("### BEGIN SOLUTION", "### END SOLUTION"),
        ("    #BEGIN SOLUTION NO PROMPT", "    #END SOLUTION\r"),
        ("// begin solution", "// end solution"),
        ("%% BEGIN HIDDEN TESTS", "%% END HIDDEN TESTS"),
        ("<!-- BEGIN SOLUTION -->", "<!-- END SOLUTION -->"),
        ("-- SOLUTION START", "-- SOLUTION END"),
        ("x = 1  # SOLUTION", "y = 2  # SOLUTION"),
    ],
)
def test_strip_solution_code_removes_marked_lines(begin, end):
    code = f"a\n{begin}\nSECRET # SOLUTION\n{end}\nb"
    assert strip_solution_code(code, "cell") == "a\nb"


@pytest.mark.parametrize(
    ("code", "line"),
    [
        ("a\n### BEGIN SOLUTION\nb", 5),
        ("a\nb\n### END SOLUTION", 6),
        ("### BEGIN SOLUTION\n### END HIDDEN TESTS", 5),
        ("# SOLUTION\nb", 4),
    ],
)
def test_unbalanced_code_marker_is_rejected_at_its_line(code, line):
    with pytest.raises(InputError) as raised:
        render(f"```python\n{code}\n```")
    assert raised.value.line == line
