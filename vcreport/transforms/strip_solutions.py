"""Remove solutions from a student's chapter, with every record of the values only they read."""

from collections.abc import Collection, Iterator

from vcreport.document.nodes import Chapter, CodeBlock, Listing, Node, Reference, Value
from vcreport.document.solutions import is_solution
from vcreport.document.visitor import transform_tree
from vcreport.errors import InputError
from vcreport.project.options import SOLUTIONS_NAME
from vcreport.results.tracing import KeyPath
from vcreport.transforms.prune_empty import prune_empty_nodes
from vcreport.transforms.solution_code import find_solution_parts
from vcreport.transforms.typed_solutions import reject_typed_solutions_of, strip_solution_sections


def strip_solutions(chapter: Chapter, *, is_sheet: bool) -> None:
    """Remove all solutions. Raise `InputError` if the rest may contain one."""

    def strip_node(node: Node) -> list[Node]:
        if isinstance(node, Listing):
            node.omits_solutions = True
        if isinstance(node, CodeBlock) and (parts := set(find_solution_parts(node, chapter.file))):
            node.children = [part for part in node.children if part not in parts]
            return [node] if node.children else []
        return [] if is_solution(node) else [node]

    strip_solution_sections(chapter, is_sheet=is_sheet)
    transform_tree(chapter, strip_node)
    prune_empty_nodes(chapter)
    # A claim that selected one of two solutions would reveal which is correct.
    chapter.prune_choices()
    for node, key_path in iter_read_key_paths(chapter):
        is_answer = key_path[0] in ("demos", "claims") and len(key_path) > 1
        if is_answer and str(key_path[1]).partition(".")[0] == SOLUTIONS_NAME:
            message = (
                f"this shows {'.'.join(map(str, key_path[:3]))} to students; "
                "put it in ::: solution, or in {% if solutions %}"
            )
            raise InputError(message, chapter.file, node.line)


def strip_solutions_of(chapter: Chapter, exercise_names: Collection[str]) -> bool:
    """Remove the solutions whose titles reference `exercise_names`. Return whether any did."""
    solutions = {
        node
        for node in filter(is_solution, chapter.walk())
        if any(title.name in exercise_names for title in node.children[0].find_all(Reference))
    }
    if solutions:
        transform_tree(chapter, lambda node: [] if node in solutions else [node])
        chapter.prune_choices()
    reject_typed_solutions_of(chapter, exercise_names)
    return bool(solutions)


def iter_read_key_paths(chapter: Chapter) -> Iterator[tuple[Node, KeyPath]]:
    """Yield each node with each key path that its value, or a choice that produced it, read."""
    seen_choice_keys: set[str] = set()
    for node in chapter.walk():
        if isinstance(node, Value):
            yield from ((node, key_path) for key_path in node.sources)
        for key in node.under:
            if key not in seen_choice_keys:
                seen_choice_keys.add(key)
                yield from ((node, key_path) for key_path in chapter.choices[key].sources)
