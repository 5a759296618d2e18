"""Summarise a diff in one line."""

from vcreport.diff.model import Changes
from vcreport.diff.text import format_count


def format_change_counts(changes: Changes) -> str:
    """Return the number of changes of each type, as in "42 exact values, 1 figure"."""
    if not changes.differs:
        return "no difference"
    figure_sources = {
        source
        for (source, _), picture in changes.pictures.items()
        if picture.change in changes.figures
    }
    count_by_noun = {
        "verification error": len(changes.faults),
        "conclusion": len(changes.conclusions),
        "chapter": len({prose.chapter for prose in changes.prose}),
        "setting": len(changes.settings),
        "code change": sum(change.has_effect for change in changes.code),
        "data file": sum(change.has_effect for change in changes.data),
        "answer": len(changes.answers),
        "exact value": len(changes.values),
        "simulated value": len(changes.simulated),
        "figure": len(figure_sources) or len(changes.figures),
        "template or label file": len(changes.templates),
        "other file": sum(not file.follows for file in changes.files),
    }
    summary = ", ".join(format_count(count, noun) for noun, count in count_by_noun.items() if count)
    return summary or format_count(sum(derived.count for derived in changes.folded), "location")


def format_headline(changes: Changes) -> str:
    return f"{changes.old} → {changes.new}: {format_change_counts(changes)}"
