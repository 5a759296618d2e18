"""Map the block keywords of other tools to block kinds, including each way to mark a solution."""

import re
from collections.abc import Collection

from vcreport.document.patterns import compile_lazily
from vcreport.errors import InputError
from vcreport.parser.rules.attributes import Attributes
from vcreport.project.toml_files import suggest_name

SOLUTION_KEYWORD = r"(?i:(?<![a-z])(?:solutions?|answers?|soln?)(?![a-z])|解答|参考答案|答案|解析)"
# The kind of a container that only groups blocks for layout and produces no node.
WRAPPER = "wrapper"

_KEYWORDS_BY_CALLOUT = {
    "note": "note info admonition abstract summary tldr seealso quote todo question faq help "
    "success check details dropdown toggle margin sidebar aside column-margin callout",
    "tip": "tip hint",
    "important": "important attention",
    "warning": "warning danger error failure bug",
    "caution": "caution",
}
_CALLOUT_BY_KEYWORD = {
    keyword: callout
    for callout, keywords in _KEYWORDS_BY_CALLOUT.items()
    for keyword in keywords.split()
}
_WRAPPER_KEYWORDS = ("columns", "column", "center", "panel-tabset", "incremental", "refs")
# Quarto derives a block's kind from the prefix of its name.
_KIND_BY_NAME_PREFIX = {
    "thm": "theorem",
    "lem": "lemma",
    "cor": "corollary",
    "prp": "proposition",
    "prop": "proposition",
    "cnj": "conjecture",
    "def": "definition",
    "exm": "example",
    "exr": "exercise",
    "sol": "solution",
    "rem": "remark",
    "alg": "algorithm",
    "fig": "figure",
    "tbl": "table",
    "refs": "refs",
}
# Matches titles such as "Show the answer", "Solution to Exercise 2" and "点击查看答案".
_SOLUTION_TITLE = compile_lazily(
    r"(?:click|here|to|for|show|see|reveal|view|the|model|sample|点击|查看|显示|展开|习题|[\W\d_])*"
    rf"(?:{SOLUTION_KEYWORD}|解)"
    r"(?:to|of|for|exercise|problem|question|key|与解析|\(\w\)|[\W\d_])*",
    re.IGNORECASE,
)
# Matches `.solution`, `solution=true`, `class="solution"`, `tags=[solution]` and a bare keyword.
_SOLUTION_CLASS = compile_lazily(
    rf"""(?:(?<![\w-])\.|(?<=[\s,])|(?<=\w)\.|\b(?:class|tags)\s*=[\["'\w\s,-]*?)"""
    rf"{SOLUTION_KEYWORD}(?![\w.-]|\s*=\s*\W?(?i:false))"
)
_FENCE_TITLE = compile_lazily(r"""\b(?!class|tags)[\w-]+\s*=\s*(?:"[^"]*"|'[^']*')""")


def remove_solution_class(info: str) -> tuple[str, bool]:
    """Return a fence's `info` string without a mark of a solution, and whether it had one."""
    untitled_info = _FENCE_TITLE.sub(
        lambda match: match[0] if re.match(SOLUTION_KEYWORD, match[0]) else "", info
    )
    remainder, count = _SOLUTION_CLASS.subn(" ", untitled_info)
    # Without a language, the content may be prose, for which the caller suggests ::: solution.
    is_marked_code = count and re.search(r"\w", remainder)
    return (remainder.strip(), True) if is_marked_code else (info, False)


def extract_keyword(raw_keyword: str, attributes: Attributes) -> str:
    """Return the keyword for a block's kind. If it is a class, remove it from `attributes`."""
    if not raw_keyword and attributes.classes:
        raw_keyword = attributes.classes.pop(0)
    keyword = raw_keyword.strip("{}").removeprefix("prf:").removeprefix("callout-")
    return keyword or _KIND_BY_NAME_PREFIX.get(attributes.name.partition("-")[0], "")


def is_block_keyword(keyword: str, block_kinds: Collection[str]) -> bool:
    return keyword in block_kinds or keyword.lower() in (*block_kinds, *_CALLOUT_BY_KEYWORD)


def get_callout_label(keyword: str) -> str:
    """Return the label key for a remark's heading, or "" for the default, "Remark"."""
    callout = _CALLOUT_BY_KEYWORD.get(keyword.lower(), "note")
    return "" if callout == "note" else callout


def is_solution_title(title: str) -> bool:
    """Return whether `title` consists only of a phrase that announces a solution."""
    return len(title) < 80 and bool(_SOLUTION_TITLE.fullmatch(title.strip()))


def resolve_block_kind(
    keyword: str, title: str, attributes: Attributes, block_kinds: Collection[str]
) -> str:
    """Return the kind of a block. Raise InputError if it is unknown or an ambiguous solution."""
    kind = keyword if keyword in block_kinds else keyword.lower()
    is_callout = kind in _CALLOUT_BY_KEYWORD and kind not in block_kinds
    if re.fullmatch(SOLUTION_KEYWORD, keyword) or "solution" in attributes.classes:
        return "solution"
    can_be_solution = is_callout or kind in ("proof", "remark", "example")
    if can_be_solution and (is_solution_title(title) or attributes.name.startswith("sol-")):
        return "solution"
    if is_callout and re.search(SOLUTION_KEYWORD, title):
        raise InputError("this may be a solution; open it with ::: solution, or with ::: remark")
    if kind in block_kinds:
        return kind
    if is_callout:
        return "remark"
    if kind in _WRAPPER_KEYWORDS and not title:
        return WRAPPER
    description = repr(keyword) if keyword else f"this ::: {attributes.name}".rstrip()
    raise InputError(
        f"{description} is not a block kind, unless you add it to report/labels/page.toml; "
        f"{suggest_name(keyword, list(block_kinds))}"
    )
