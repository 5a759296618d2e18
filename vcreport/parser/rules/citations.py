"""Parse Pandoc citations, `[see @key, p. 3]` and `@key`. Quarto references use this syntax too."""

import re

from markdown_it.rules_inline import StateInline

from vcreport.document.nodes import CitedWork
from vcreport.document.patterns import compile_lazily
from vcreport.parser.rules.state import emit_token
from vcreport.templating.sentinels import unmask_text

_KEY = r"@(?:\{([^{}\s]+)\}|([0-9A-Za-z_\ue000-\ue07f]+(?:[-:./+][0-9A-Za-z_\ue000-\ue07f]+)*|\w+))"
_BRACKETED_CITATION = compile_lazily(r"\[([^\[\]]{2,600})\](?![(\[])")
_CITED_WORK = compile_lazily(rf"([^@]*?)(?<![0-9A-Za-z\\])(-?){_KEY}[,，]?([^@]*)")
_NARRATIVE_CITATION = compile_lazily(
    rf"(?<![0-9A-Za-z_./@-]){_KEY}(?: \[([^\[\]@^]{{1,80}})\](?![(\[]))?"
)


def normalize_affix(text: str | None) -> str:
    """Convert a citation's prefix or locator to plain text."""
    return unmask_text(" ".join((text or "").split()).replace("--", "–").replace("~", "\xa0"))


def bracketed_citation(state: StateInline, silent: bool) -> bool:
    """Parse `[see @key, p. 3; -@other]`."""
    match = _BRACKETED_CITATION.match(state.src, state.pos, state.posMax)
    if match is None or "@" not in match[1]:
        return False
    works = []
    for item in re.split("[;；]", match[1]):
        work_match = _CITED_WORK.fullmatch(item)
        if work_match is None:
            return False
        prefix, suppress_author, braced_key, key, locator = work_match.groups()
        works.append(
            CitedWork(
                unmask_text(braced_key or key),
                normalize_affix(prefix),
                normalize_affix(locator),
                not suppress_author,
            )
        )
    return emit_token(state, silent, "citation", match.end(), works=works, narrative=False)


def narrative_citation(state: StateInline, silent: bool) -> bool:
    """Parse `@key` or `@key [p. 3]`."""
    match = _NARRATIVE_CITATION.match(state.src, state.pos, state.posMax)
    if match is None or state.linkLevel:
        return False
    work = CitedWork(unmask_text(match[1] or match[2]), locator=normalize_affix(match[3]))
    return emit_token(state, silent, "citation", match.end(), works=[work], narrative=True)
