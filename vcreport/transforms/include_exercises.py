"""Include exercises from other chapters by name, and fetch the solutions of a sheet's exercises."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import deepcopy

from msgspec import Struct

from vcreport.document.names import make_anchor
from vcreport.document.nodes import Box, Chapter, Node, Note, Reference
from vcreport.document.patterns import compile_lazily
from vcreport.document.solutions import is_solution
from vcreport.errors import InputError
from vcreport.project.options import SOLUTIONS_NAME
from vcreport.project.toml_files import suggest_name

_FROM_ATTRIBUTE = compile_lazily(r"""from(?<!\wfrom)\s*=\s*["']?([^\s#"'{}]+)#""")

# Takes a chapter name and a substring. Returns the chapter's tree, or None if there is no such
# chapter or its source does not contain the substring.
ChapterLookup = Callable[[str, str], Chapter | None]


class IncludeSources(Struct, frozen=True):
    """The chapters from which a chapter may include exercises or solutions."""

    # Maps each chapter name to its file and source text.
    chapters: Mapping[str, tuple[str, str]] = {}
    # Whether the including chapter's exercises fetch from the solutions chapter, as on a sheet.
    fetch_solutions: bool = False
    # The chapters that are on a sheet. Only a sheet may include their solutions.
    stripped_chapters: Sequence[str] = ()
    # The names of the sheets' exercises whose solutions belong in a key alone.
    private_exercises: Sequence[str] = ()
    # For a sheet, the chapters that may contain such solutions.
    solving_chapters: Sequence[str] = ()


def find_included_chapters(source: str) -> list[str]:
    """Return the names of the chapters that `source` may include from, without parsing it."""
    return sorted(set(_FROM_ATTRIBUTE.findall(source)))


def include_exercises(
    chapter: Chapter, find_chapter: ChapterLookup, includes: IncludeSources
) -> list[Node]:
    """Fill each exercise that has `from=CHAPTER#NAME`, and fetch solutions from other chapters.

    Return the included nodes that their own chapter may publish too.
    """
    included_nodes: list[Node] = []
    solving_chapters = [find_chapter(name, "") for name in includes.solving_chapters]
    for box in list(_iter_exercises(chapter)):
        solutions: list[Node] = []
        is_private = box.name in includes.private_exercises
        is_solved = any(map(is_solution, box.walk()))
        if address := box.attributes.pop("from", ""):
            source_chapter, exercise = _find_exercise(address, find_chapter, chapter.file, box.line)
            exercise_copy = _copy_block(exercise, source_chapter, box, chapter)
            box.attributes = exercise_copy.attributes | box.attributes
            title = box.children[0] if box.title else exercise_copy.children[0]
            box.children[:1] = [title, *exercise_copy.body]
            appendix = find_chapter(SOLUTIONS_NAME, exercise.name)
            candidates = [source_chapter, appendix, *solving_chapters]
            solutions = _copy_solutions(exercise.name, candidates, box, chapter)
            included_nodes += [*exercise_copy.body, *solutions]
            is_private &= box.name != exercise.name
        elif includes.fetch_solutions and box.name and not (is_private or is_solved):
            appendix = find_chapter(SOLUTIONS_NAME, box.name)
            solutions = _copy_solutions(box.name, [appendix], box, chapter)
            included_nodes += solutions
        if is_private:
            solutions += _copy_solutions(box.name, solving_chapters, box, chapter)
        if address or solutions:
            # Move an included solution after the parts that this chapter added to the exercise.
            box.children = sorted([*box.children, *solutions], key=is_solution)
    return included_nodes


def _copy_solutions(
    exercise_name: str,
    source_chapters: Sequence[Chapter | None],
    destination: Box,
    destination_chapter: Chapter,
) -> list[Node]:
    """Return a copy, without its title, of each solution of an exercise in `source_chapters`."""
    copies: list[Node] = []
    for source_chapter in dict.fromkeys(filter(None, source_chapters)):
        for solution in _iter_solutions(exercise_name, source_chapter):
            solution_copy = _copy_block(solution, source_chapter, destination, destination_chapter)
            solution_copy.title.clear()
            copies.append(solution_copy)
    return copies


def _iter_exercises(chapter: Chapter) -> Iterator[Box]:
    return (box for box in chapter.find_all(Box) if box.kind == "exercise")


def _find_exercise(
    address: str, find_chapter: ChapterLookup, file: str, line: int
) -> tuple[Chapter, Box]:
    """Return the chapter and exercise at `address`, which is CHAPTER#NAME."""
    chapter_name, _, exercise_name = address.partition("#")
    chapter = find_chapter(chapter_name, "") if exercise_name else None
    if chapter is None:
        message = f"found from={address}; name a chapter and its exercise: from=CHAPTER#NAME"
        raise InputError(message, file, line)
    exercises = {box.name: box for box in _iter_exercises(chapter) if box.name}
    exercise = exercises.get(make_anchor(exercise_name))
    if exercise is None:
        hint = suggest_name(exercise_name, list(exercises))
        raise InputError(f"{chapter.file} has no exercise {exercise_name!r}; {hint}", file, line)
    if "from" in exercise.attributes:
        message = f"{address} is itself included; name the chapter that defines it"
        raise InputError(message, file, line)
    return chapter, exercise


def _iter_solutions(exercise_name: str, parent: Node) -> Iterator[Box]:
    """Yield the solutions of an exercise that are outside its box.

    A solution belongs to the exercises that its title references, or else to the preceding box.
    """
    preceding_name = ""
    for block in parent.children:
        if isinstance(block, Box) and is_solution(block):
            solved_names = [reference.name for reference in block.children[0].find_all(Reference)]
            if exercise_name in (solved_names or [preceding_name]):
                yield block
            preceding_name = "" if solved_names else preceding_name
        else:
            preceding_name = block.name if isinstance(block, Box) else ""
            if preceding_name != exercise_name:
                yield from _iter_solutions(exercise_name, block)


def _copy_block(
    block: Box, source_chapter: Chapter, destination: Box, destination_chapter: Chapter
) -> Box:
    """Copy `block` for insertion into `destination`, and add the choices that produced it."""
    block_copy = deepcopy(block)
    block_copy.name = ""
    for node in block_copy.walk():
        destination_chapter.choices |= {key: source_chapter.choices[key] for key in node.under}
        node.line = destination.line
        node.under = [*destination.under, *node.under]
        if isinstance(node, Note) and node.label:
            node.label = f"{source_chapter.name} {node.label}"
    return block_copy
