"""Select the counter that numbers each kind of target."""

from vcreport.document.names import UNNUMBERED_KINDS, is_statement
from vcreport.document.nodes import Box, Equation, Heading, Note, Target


def get_counter_name(target: Target) -> str:
    """Return the name of the counter that numbers `target`, or "" if it is unnumbered."""
    match target:
        case Heading():
            return "section" if target.level == 2 and not target.unnumbered else ""
        case Equation():
            return "equation" if target.numbered else ""
        case Box() if target.kind not in UNNUMBERED_KINDS:
            return "statement" if is_statement(target.kind) else target.kind
        case Note():
            return "note"
    return ""
