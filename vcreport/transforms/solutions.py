"""Name each solution that is detached from its exercise, so that the exercise can link to it."""

from collections import Counter
from collections.abc import Iterator

from vcreport.document.names import make_anchor
from vcreport.document.nodes import Box, Chapter, Node, Reference


def name_detached_solutions(chapter: Chapter) -> None:
    """Set `solves` and a default name on each detached solution.

    A solution solves the first target that its title references.
    """
    solution_counts: Counter[str] = Counter()
    for solution, exercise_name in _iter_detached_solutions(chapter):
        solution_counts[exercise_name] += 1
        solution.solves = exercise_name
        ordinal = solution_counts[exercise_name]
        default_name = f"{make_anchor(chapter.name)}--solution-{ordinal}-of-{exercise_name}"
        solution.name = solution.name or default_name


def _iter_detached_solutions(parent: Node) -> Iterator[tuple[Box, str]]:
    """Yield each solution with the exercise that it references, unless that one precedes it."""
    preceding_exercise = ""
    for node in parent.children:
        if isinstance(node, Box) and node.kind == "solution":
            reference = next(node.children[0].find_all(Reference), None)
            if reference and reference.name != preceding_exercise:
                yield node, reference.name
        elif isinstance(node, Box) and node.kind == "exercise":
            preceding_exercise = node.name
        else:
            preceding_exercise = ""
            yield from _iter_detached_solutions(node)
