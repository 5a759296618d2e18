"""Format a document's citations and entries in the style that the project selects."""

from collections.abc import Sequence

from vcreport.bibliography.citations import Bibliography
from vcreport.bibliography.model import CitationContext, CitationItem, FormattedEntry, Run
from vcreport.document.outline import CitationGroup


def apply_style(
    context: CitationContext, groups: Sequence[CitationGroup]
) -> tuple[list[list[Run]], list[FormattedEntry]]:
    """Return the text of each of `groups`, and the entries of all works in `context`."""
    if context.style.endswith(".csl"):
        from vcreport.bibliography.csl import format_with_csl

        return format_with_csl(context, groups)
    bibliography_class = Bibliography
    if context.style.startswith("gbt7714"):
        from vcreport.bibliography.gbt7714 import Gbt7714Bibliography

        bibliography_class = Gbt7714Bibliography
    bibliography = bibliography_class(
        context.works, context.style, context.language, context.labels
    )
    texts = []
    for group in groups:
        items = [
            CitationItem(work.key, work.prefix, work.locator, suppress_author=not work.with_author)
            for work in group.works
        ]
        texts.append(bibliography.format_citation(items, narrative=group.narrative))
    return texts, bibliography.format_entries()
