"""Recognize the labels of typed solutions, such as "Solution:", and what each one would solve."""

import re
from collections.abc import Iterable
from enum import Enum, auto

from vcreport.document import nodes
from vcreport.document.nodes import Box, Chapter, Heading, Node, Paragraph, Styled, Text
from vcreport.document.patterns import compile_lazily
from vcreport.document.solutions import is_solution
from vcreport.document.spacing import HAN_RANGE

# These stand for a reference, and for any other node without text, in a flattened block.
_REFERENCE = "\ufff9"
_OBJECT = "\ufffc"
_TO_SIMPLIFIED = str.maketrans(
    "\xa0參題習練詳標準確業問課測與錄點評務", " 参题习练详标准确业问课测与录点评务"
)

_NUMBER = r"(?:[A-Z]?\d[\d.]{0,8}(?<!\.)[a-z]?|[一二三四五六七八九十]{1,3})"
_PART = r"[(（]\w{1,4}[)）]"
_EXERCISE = (
    r"(?:exercises?|problems?(?: set| sheet)?|questions?|homework|assignment|quiz|self-checks?"
    r"|(?:task|任务)(?= ?\d)|ex\.|q(?=\d)"
    r"|(?:课后|本章)?(?:练习题?|习题|作业题?|思考题|自测题|问题|题目?))"
)
_NAMED_EXERCISE = rf"(?:{_EXERCISE} ?{_NUMBER}?|第 ?{_NUMBER} ?题|{_REFERENCE})"
_KEYWORD = (
    r"(?:(?:model|sample|suggested|worked|full|final|correct|short|official|detailed|complete) )?"
    r"(?P<keyword>solutions?|answers?|sol(?:'?n)?|ans|proof \(solution\))"
    r"(?: key| sketch| outline)?"
    r"|(?:参考|标准|正确)?(?P<han_keyword>答案[与及和]?解析|解答|答案|解析|[详略题]解|解法|解|答"
    r"|(?<=[【〖])(?:分析|点睛|点评|思路))"
)
_PHRASE = (
    rf"(?:(?P<prefix>{_NAMED_EXERCISE})[ 的:：]{{0,2}})?(?:{_KEYWORD})"
    rf"(?P<suffix> (?:to|of|for) (?:the |selected )*(?:{_NAMED_EXERCISE}|{_NUMBER})"
    rf"| ?{_REFERENCE})?"
    rf"(?P<part>(?: (?:to|of|for)(?: part)?)? ?(?:{_NUMBER}|{_PART}| ?\([^()]{{1,30}}\)))?"
)
_MARKER = rf"(?P<marker>(?:{_PART}|\d\d?[.、)]|[^\w\s\[【(（{_OBJECT}{_REFERENCE}]) ?)?"
_LABEL = compile_lazily(
    rf"\s*{_MARKER}(?P<bracket>[\[【〖(（])? ?{_PHRASE}"
    r"(?(bracket) ?(?:[\]】〗][:：]?|[)）](?:[:：]|(?! ?(?-i:[a-z])))|[:：])"
    r"|(?:\.? ?[:：︰∶]|[.．](?!(?-i:[a-z\d]))|\u3000| ?[—–]| - |如下[:：]?|。?\s*$"
    rf"|(?<=[解答]) +(?=[{HAN_RANGE}])))\s*",
    re.IGNORECASE,
)
_TITLE = compile_lazily(
    rf"[\W\d_]*?(?:(?:appendix|附录) ?\w?\W+)?(?:the |selected |hints and |部分)*{_PHRASE}"
    r"(?: and (?:hints|answers|solutions)|[与及和]提示)?"
    r"(?:[\W\d]|\b(?:of|in|from|for|and|to|the|this|chapter|section|week|lecture)\b)*",
    re.IGNORECASE,
)
_INNER_LABEL = compile_lazily(
    rf"(?:[.?!。？！;；)）_{_OBJECT}]\s*|[(（])(?:(?:Solution|Answer|Sol\.|Ans\.?) ?:"
    r"|(?:参考)?(?:解答|答案|解析|解|答)[:：])|【(?:参考)?(?:解答|答案|解析|详解|分析|解|答)】"
)
_BLANK = compile_lazily(r"[\s_＿.。…()（）]*|\s*[_＿]{3,}.{0,12}")
_EXERCISE_START = compile_lazily(
    rf"(?i)[\W\d]*(?:{_EXERCISE} ?{_NUMBER}|第 ?{_NUMBER} ?题"
    r"|(?:exercise|练习题?|习题|思考题)(?: ?[.:：】(（]|$))"
)
_EXERCISE_HEADING = compile_lazily(
    r"(?i)\b(?:exercises?|homework|quiz|self-checks?|problem (?:set|sheet))\b"
    r"|练习|习题|作业|思考题|自测|^\W*(?:(?:practice|review) )?(?:problems|questions)\W*$"
)
# These start a question that may be an exercise or a worked example.
_QUESTION_START = compile_lazily(
    r"(?i)\W*(?:problem|question|task|q|问题?|题目|任务) ?(?:[.:：】(（]|$)"
)
_EXAMPLE_START = compile_lazily(
    rf"(?i)[\W\d]*(?:(?:worked )?example|例题?|示例) ?(?:{_NUMBER}|[.:：】(（]|$)"
)
_EXAMPLE_HEADING = compile_lazily(r"(?i)\b(?:examples?|worked)\b|例题|示例|^例")
_EXERCISE_TITLE = compile_lazily(
    rf"(?i)exercise|homework|assignment|quiz|check|problems|questions|answers|key|{_REFERENCE}"
    r"|(?:problem|question|set|sheet|q) ?\d|[习练作]|题(?!解)|参考|标准"
)
_TITLE_SEPARATOR = compile_lazily(r"[:：(（—–]| - ")
_SOLUTION_WORD = compile_lazily(
    r"(?i)\b(?:solutions?|answers?)\b|解答|答案|题的?(?:解析|详?解(?!决))"
)
_COURSE_WORD = compile_lazily(
    r"(?i)\b(?:exercises?|homework|assignments?|quiz(?:zes)?|exams?|midterm|worksheets?|weeks?|tas"
    r"|instructors?|numbered|problem (?:set|sheet)s?|(?:problem|question) (?:solutions|answers)"
    r"|(?:problem|question|task|lab|chapter|section|lecture|tutorial|sheet|unit|hw|ps|q)s? ?\d+"
    r"|(?:solutions|answers) (?:to|for) .{0,60}(?:problems|questions|tasks))\b"
    rf"|[练作]|(?<!问)题|参考|考试|试卷|测验|第.{{1,4}}[章节周讲次]|{_REFERENCE}"
)
_MARKING_TITLE = compile_lazily(r"(?i)\bmark(?:ing)? scheme|\banswer key|\bsolutions? manual")
_PLURAL_TITLE = compile_lazily(
    r"(?i)^\W*(?:solutions|answers)\b|(?:solutions|answers|解答|答案)\W*$"
)
_FORMULA_TEXT = compile_lazily(r"\\(?:text\w*|math(?:rm|bf|it|sf)|mbox)\s*\{([^{}]*)\}+\s*([:：]?)")
_FORMULA_BLANK = compile_lazily(r"(?:\\(?:underline|q?quad|[hv]?(?:space|phantom)\{\w*\})|[\W_])*")
_COMMENT = compile_lazily(r"\s*(?:#+|//+|%+|--|/\*+) *(?:@title)?(.*)")


class Context(Enum):
    """What a solution would solve, at one position in a chapter."""

    # A worked example.
    PUBLIC = auto()
    EXERCISE = auto()
    # Any other text. A solution here is neither removed nor published.
    UNKNOWN = auto()


def flatten_inlines(inlines: Iterable[Node]) -> str:
    """Return the text of `inlines`, with one character for each node that has no text."""
    parts = []
    for node in inlines:
        match node:
            case Text():
                parts.append(node.text.translate(_TO_SIMPLIFIED))
            case nodes.Reference() | nodes.Citation(narrative=True):
                parts.append(_REFERENCE)
            case Styled() | nodes.Link():
                parts.append(flatten_inlines(node.children))
            case nodes.SoftBreak() | nodes.LineBreak():
                parts.append(" ")
            case _:
                parts.append(_OBJECT)
    return "".join(parts)


def match_label(inlines: list[Node]) -> re.Match[str] | None:
    """Match a solution's label at the start of `inlines`, unless a blank to fill in follows it."""
    text = flatten_inlines(inlines)
    label = _LABEL.match(text)
    if not label and inlines and isinstance(inlines[0], Styled):
        # A styled label needs no punctuation, unless the sentence continues: "**Answer** both".
        styled_text = flatten_inlines(inlines[:1])
        if re.match(rf"\s+[^a-z\s]|{_OBJECT}", text[len(styled_text) :]):
            label = _LABEL.fullmatch(styled_text)
    if label and text[label.end() :] and is_blank(text[label.end() :]):
        return None
    return label


def match_block_label(block: Node) -> re.Match[str] | None:
    return match_label(block.children) if isinstance(block, Paragraph) else None


def match_title(block: Node) -> re.Match[str] | None:
    """Match a heading that only announces solutions, such as "Answers to the exercises"."""
    return _TITLE.fullmatch(flatten_inlines(block.children)) if isinstance(block, Heading) else None


def may_announce_solutions(heading: Heading, *, is_sheet: bool) -> bool:
    """Return whether `heading` is like "Week 3 solutions", and not "Week 3: sparse solutions"."""
    title = flatten_inlines(heading.children)
    parts = [part.strip() for part in _TITLE_SEPARATOR.split(title)]
    return bool(
        _MARKING_TITLE.search(title)
        or (is_sheet and _PLURAL_TITLE.search(parts[0]) and not _EXERCISE_START.match(title))
        or any(_SOLUTION_WORD.search(part) and _COURSE_WORD.search(part) for part in parts)
        or any(_SOLUTION_WORD.search(part) and _TITLE.fullmatch(part) for part in parts)
    )


def find_label_reference(block: Node, label: re.Match[str]) -> nodes.Reference | None:
    """Return the reference in the `label` of `block`, as in "Solution to [](#name)."."""
    return next(block.find_all(nodes.Reference), None) if _REFERENCE in label[0] else None


def get_keyword(label: re.Match[str]) -> str:
    return (label["keyword"] or label["han_keyword"]).lower()


def is_blank(text: str) -> bool:
    return bool(_BLANK.fullmatch(text))


def has_inner_label(block: Node) -> bool:
    """Return whether `block` has a label and its answer anywhere, as in "Add them. (Answer: 2)"."""
    text = flatten_inlines(block.children)
    labels = [*_INNER_LABEL.finditer(text), match_label(block.children)]
    return any(label and not is_blank(text[label.end() :]) for label in labels)


def has_embedded_label(node: Node) -> bool:
    """Return whether a footnote, formula, image, caption or fold starts a labelled solution."""
    match node:
        case nodes.Formula():
            source = flatten_inlines(node.children)
            for text in _FORMULA_TEXT.finditer(source):
                label = _LABEL.match(flatten_inlines([Text(text[1] + text[2])]))
                if label and re.search(r"[:：】]|[A-Z].*\.", label[0]):
                    answer = label.string[label.end() :] + source[text.end() :]
                    if not _FORMULA_BLANK.fullmatch(answer):
                        return True
        case nodes.Note() | nodes.Picture() | nodes.Title() | nodes.Step():
            label = match_label(node.children)
            return bool(label and label.string[label.end() :])
        case nodes.Fold():
            return bool(match_label([Text(node.summary)]))
    return False


def has_answer_column(table: nodes.Table) -> bool:
    """Return whether a column of `table` is titled like "Answer", and is filled in."""
    header, *rows = table.children
    return any(
        match_label(title.children) and not is_blank(flatten_inlines(cell.children))
        for row in rows
        for title, cell in zip(header.children, row.children, strict=False)
    )


def find_label_comment(code: str, *, ignores_case: bool = False) -> int:
    """Return the line number of a comment such as "# Solution:" that content follows, or 0."""
    lines = code.rstrip().split("\n")
    for number, line in enumerate(lines, 1):
        comment = _COMMENT.match(line)
        label = comment and match_label([Text(comment[1].strip())])
        if not label or (label[0].islower() and not ignores_case):
            continue
        if number < len(lines) or label.string[label.end() :]:
            return number
    return 0


def is_question(block: Node) -> bool:
    return _starts_with(_QUESTION_START, block)


def is_exercise(block: Node) -> bool:
    """Return whether `block` is an exercise, or a paragraph that starts like "Exercise 2."."""
    if isinstance(block, Box):
        return block.kind in ("exercise", "prediction")
    return _starts_with(_EXERCISE_START, block) and not match_block_label(block)


def is_example(block: Node) -> bool:
    if isinstance(block, Box):
        return block.kind in ("example", "lab")
    return _starts_with(_EXAMPLE_START, block)


def _starts_with(pattern: re.Pattern[str], block: Node) -> bool:
    """Match `pattern` against a paragraph, and against its styled start alone."""
    if not isinstance(block, Paragraph):
        return False
    styled_start = [node for node in block.children[:1] if isinstance(node, Styled)]
    return any(pattern.match(flatten_inlines(part)) for part in (block.children, styled_start))


def assign_contexts(chapter: Chapter, *, is_sheet: bool) -> dict[Node, Context]:
    """Return the context of each block outside the solution boxes, in document order."""
    tracker = _ContextTracker(chapter, is_sheet)
    tracker.visit_blocks(chapter.children)
    return tracker.contexts


class _ContextTracker:
    """Walks a chapter, and tracks whether an exercise or a worked example came last."""

    def __init__(self, chapter: Chapter, is_sheet: bool) -> None:
        self.contexts: dict[Node, Context] = {}
        self._example_names = {box.name for box in chapter.find_all(Box) if is_example(box)}
        # The level of each open section, and the context that its title gives to all its content.
        self._sections = [(0, Context.EXERCISE if is_sheet else None)]
        self._current = Context.EXERCISE if is_sheet else Context.UNKNOWN
        # Whether the last exercise or example is a box, which contains all of its question.
        self._is_after_box = False
        # The labels that the last example has used.
        self._example_keywords: set[tuple[str, str | None]] = set()

    def visit_blocks(self, blocks: list[Node], box_context: Context | None = None) -> None:
        """Visit `blocks`. `box_context` is set inside the box of an exercise or an example."""
        for block in blocks:
            if is_solution(block):
                continue
            label = match_block_label(block) or match_title(block)
            if not box_context:
                self._update_context(block, label)
            context = box_context or self._current
            self.contexts[block] = (
                Context.EXERCISE if label and self._names_exercise(block, label) else context
            )
            if isinstance(block, Box) and (is_exercise(block) or is_example(block)):
                inner_context = Context.EXERCISE if is_exercise(block) else Context.PUBLIC
                self.visit_blocks(block.body, inner_context)
                continue
            if isinstance(block, Box | nodes.ItemList | nodes.Item | nodes.Quote | nodes.Fold):
                self.visit_blocks(block.children, box_context)
            if self._is_after_box and isinstance(block, Paragraph) and not box_context:
                if not (label or block.continues):
                    self._current, self._is_after_box = Context.UNKNOWN, False
                elif label and self._current is Context.PUBLIC:
                    self._is_after_box = False

    def _names_exercise(self, block: Node, label: re.Match[str]) -> bool:
        """Return whether `label` says that it solves an exercise, as "Solution to Exercise 2"."""
        reference = find_label_reference(block, label)
        if reference and reference.name in self._example_names:
            return False
        if isinstance(block, Heading):
            return bool(_EXERCISE_TITLE.search(label[0]))
        return bool(_EXERCISE_TITLE.search(label["prefix"] or label["suffix"] or ""))

    def _update_context(self, block: Node, label: re.Match[str] | None) -> None:
        section_context = self._sections[-1][1]
        if isinstance(block, Heading):
            if not label:
                self._enter_section(block)
        elif is_exercise(block):
            self._current = Context.EXERCISE
            self._is_after_box = isinstance(block, Box) and section_context is not Context.EXERCISE
        elif is_example(block):
            self._current = Context.PUBLIC
            self._is_after_box = isinstance(block, Box) and section_context is not Context.PUBLIC
            labels = filter(None, map(match_block_label, block.children))
            self._example_keywords = {(get_keyword(label), label["part"]) for label in labels}
        elif self._current is Context.PUBLIC and section_context is not Context.PUBLIC:
            # A second solution may belong to a question after the example.
            key = (get_keyword(label), label["part"]) if label else None
            if key in self._example_keywords or is_question(block):
                self._current = Context.UNKNOWN
            if key:
                self._example_keywords.add(key)

    def _enter_section(self, heading: Heading) -> None:
        while self._sections[-1][0] >= heading.level:
            self._sections.pop()
        title = flatten_inlines(heading.children)
        context = self._sections[-1][1]
        if _EXERCISE_HEADING.search(title) or _EXERCISE_START.match(title):
            context = Context.EXERCISE
        elif heading.level > 1 and _EXAMPLE_HEADING.search(title):
            context = Context.PUBLIC
        self._sections.append((heading.level, context))
        self._current = context or Context.UNKNOWN
        self._is_after_box = False
