"""Test with seeded random chapters that no word is dropped from the output or leaked into it."""

import html
import random
import re
from itertools import count

import cmarkgfm
import pytest
from chapter_bench import link_chapter
from support import read_directory, read_pdf_pages

INLINE_TEMPLATES = [
    *("{}", "*{}*", "**{}**", "`{}`", "~~{}~~", "<b>{}</b>", "\\emph{{{}}}", "``{}''", "({})"),
    *("$\\text{{{}}}$", "$x_1 + \\textbf{{{}}}$", "\\(\\frac{{\\text{{{}}}}}{{2}}\\)"),
    *("[{}](https://example.org)", "{{{{ '{}' }}}}", "{{% if true %}}{}{{% endif %}}", "5$ {}"),
    '{{% claim "hoeffding.vacuous" %}}{}{{% endclaim %}}',
]
INDENTS = ["", "", "  ", "    ", "\t", "\u3000", "\xa0"]


class ChapterGenerator:
    """Generates a chapter of unique words, and records which readers may see each word."""

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.word_ids = count(100)
        self.public_words = []
        self.solution_words = []
        # The public words and the solution words, in order.
        self.instructor_words = []
        self.comment_words = []
        self.is_in_solution = False

    def generate_word(self):
        word = f"w{next(self.word_ids)}q"
        self.instructor_words.append(word)
        (self.solution_words if self.is_in_solution else self.public_words).append(word)
        return word

    def generate_comment(self):
        self.comment_words.append(f"w{next(self.word_ids)}q")
        return self.rng.choice(["<!-- {} $ -->", "{{# {} #}}"]).format(self.comment_words[-1])

    def generate_line(self):
        fragments = [
            self.rng.choice(INLINE_TEMPLATES).format(self.generate_word()) for _ in range(3)
        ]
        if self.rng.random() < 0.3:
            fragments.insert(self.rng.randint(1, 3), self.generate_comment())
        return " ".join(fragments)

    def generate_block(self, depth=0):
        def generate_body():
            return "\n\n".join(
                self.generate_block(depth + 1) for _ in range(self.rng.randint(1, 2))
            )

        def generate_solution():
            was_in_solution = self.is_in_solution
            self.is_in_solution = True
            indent = self.rng.choice(INDENTS)
            body = generate_body()
            self.is_in_solution = was_in_solution
            return f"{indent}::: solution\n{body}\n{indent}:::"

        leaf_generators = [
            lambda: f"{self.generate_line()}\n{self.generate_line()}",
            lambda: (
                f"{self.generate_line()}\n$$\n\\text{{{self.generate_word()}}}\n- 1\n$$\n"
                f"{self.generate_line()}"
            ),
            lambda: f"5. {self.generate_line()}\n6. {self.generate_line()}",
            lambda: f"(a) {self.generate_line()}\n(b) {self.generate_line()}",
            lambda: f"| {self.generate_word()} |\n|-|\n| {self.generate_line()} |",
            lambda: f"```python\n{self.generate_word()} = {{{{1: 2}}}}\n```",
            lambda: f"> {self.generate_line()}\n> {self.generate_line()}",
            lambda: f"### {self.generate_word()}",
        ]
        container_generators = [
            lambda: f"::: lemma {self.generate_word()}\n{generate_body()}\n:::",
            generate_solution,
            generate_solution,
        ]
        return self.rng.choice(
            leaf_generators + container_generators if depth < 2 else leaf_generators
        )()

    def generate_chapter(self):
        return "\n\n".join(self.generate_block() for _ in range(14))


def find_words(text):
    return re.findall(r"w\d+q", text)


def read_words_by_format(project):
    """Return the generated words in the HTML, Markdown and PDF editions."""
    page = project.read("handout.en.html").partition("<main")[2].partition("</main>")[0]
    markdown = cmarkgfm.github_flavored_markdown_to_html(project.read("handout.en.md"))
    pdf_text = "".join(read_pdf_pages(project.output / "handout.en.pdf"))
    texts = [html.unescape(re.sub("<[^>]*>", "", text)) for text in (page, markdown)]
    # A formula's bold letters are separate code points.
    bold_to_ascii = {0x1D41A + i: 97 + i for i in range(26)} | {
        0x1D7CE + i: 48 + i for i in range(10)
    }
    return [
        find_words("".join(text.translate(bold_to_ascii).split())) for text in (*texts, pdf_text)
    ]


@pytest.mark.parametrize("seed", range(4))
def test_random_chapter_preserves_words_in_all_formats_without_leaks(project, seed):
    generator = ChapterGenerator(seed)
    project.write_chapter(generator.generate_chapter())
    assert generator.solution_words and generator.comment_words

    project.build(formats="html,pdf")
    assert read_words_by_format(project) == [generator.instructor_words] * 3
    published = find_words(
        b"".join(read_directory(project.output).values()).decode(errors="ignore")
    )
    assert not set(published) & set(generator.comment_words)

    project.build(formats="html,pdf", solutions=False)
    assert read_words_by_format(project) == [generator.public_words] * 3
    published = find_words(
        b"".join(read_directory(project.output).values()).decode(errors="ignore")
    )
    assert set(published) & set(generator.instructor_words) == set(generator.public_words)


@pytest.mark.parametrize("seed", range(4, 40))
def test_random_chapter_preserves_words_in_markdown(seed):
    generator = ChapterGenerator(seed)
    source = f"# Mine\n\n{generator.generate_chapter()}"
    assert find_words(link_chapter(source).markdown) == generator.instructor_words
    assert find_words(link_chapter(source, solutions=False).markdown) == generator.public_words
