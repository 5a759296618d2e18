"""Create the keys directory, whose answers.csv has a row for each exercise of each variant."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from msgspec import Struct

from vcreport.document import nodes
from vcreport.document.nodes import Box, Node, Value
from vcreport.document.serialization import decode_tree
from vcreport.document.solutions import is_solution
from vcreport.document.visitor import extract_plain_text
from vcreport.output.artifacts import Artifact
from vcreport.output.keys import ANSWERS, LINKS_SUFFIX
from vcreport.project.variants import Variant
from vcreport.results.files import serialize_text_table
from vcreport.writers.resolved_document import ResolvedChapter, ResolvedDocument

COLUMNS = ("sheet", "variant", "file", "exercise", "points", "answers")
_TEXT_BLOCKS = (
    nodes.Paragraph,
    nodes.Cell,
    nodes.Formula,
    nodes.CodeBlock,
    nodes.Step,
    nodes.Title,
)


class _ExerciseKey(Struct):
    """An exercise, with the values and solutions that belong to it in a key."""

    exercise: Box
    values: list[Value] = []
    solutions: list[Box] = []


def create_key_files(
    keys: Sequence[Artifact], answers: Sequence[dict[str, str]]
) -> dict[str, bytes]:
    files = {artifact.name: artifact.content for artifact in keys}
    return {**files, ANSWERS: serialize_text_table(answers, COLUMNS)}


def create_links_file(
    sheet_name: str, students: Sequence[Variant], artifacts: Sequence[Artifact]
) -> Artifact:
    """List each student's files for a mail merge. `path` is the first, a web page if possible."""
    paths_by_token = defaultdict[str, list[str]](list)
    for artifact in artifacts:
        if artifact.kind in ("page", "pdf"):
            paths_by_token[artifact.variant].append(artifact.name)
    rows = []
    for student in students:
        paths = paths_by_token[student.token]
        row = {"id": student.id, "name": student.name, "path": paths[0] if paths else ""}
        rows.append(row | {path.partition(".")[2]: path for path in paths})
    return Artifact(sheet_name + LINKS_SUFFIX, "table", serialize_text_table(rows, ()))


def list_answers(key: ResolvedDocument, sheet: ResolvedDocument) -> list[dict[str, str]]:
    """Return one variant's rows. `answers` has the values that the key prints and the sheet not."""
    variant = key.named_variant
    rows: dict[str, dict[str, str]] = {}
    for language, chapters in key.chapters.items():
        sheet_nodes = _iter_nodes(sheet.chapters[language])
        sheet_values = {_get_value_id(node) for node in sheet_nodes if isinstance(node, Value)}
        for group in _group_by_exercise(chapters):
            exercise = group.exercise
            answers = [value for value in group.values if _get_value_id(value) not in sheet_values]
            cells = (
                key.spec.name,
                variant.name if variant else "",
                key.stem,
                exercise.number,
                exercise.attributes.get("points", ""),
                _format_named_values(answers),
            )
            row = rows.setdefault(exercise.number, dict(zip(COLUMNS, cells, strict=True)))
            blocks = (block for solution in group.solutions for block in solution.body)
            row[f"solution_{language}"] = " ".join(map(_flatten_block, blocks))
    return list(rows.values())


def _iter_nodes(chapters: Sequence[ResolvedChapter]) -> Iterator[Node]:
    for chapter in chapters:
        yield from decode_tree(chapter.tree).walk()


def _group_by_exercise(chapters: Sequence[ResolvedChapter]) -> list[_ExerciseKey]:
    """Assign a solution to the exercise that its title refers to, or else to the last one."""
    current = preamble = _ExerciseKey(Box(kind="exercise"))
    groups: dict[str, _ExerciseKey] = {}
    for node in _iter_nodes(chapters):
        if isinstance(node, Box) and node.kind == "exercise":
            current = groups[node.name] = _ExerciseKey(node)
        elif isinstance(node, Box) and is_solution(node):
            for reference in node.children[0].find_all(nodes.Reference):
                if reference.name in groups:
                    current = groups[reference.name]
                    break
            current.solutions.append(node)
        elif isinstance(node, Value):
            current.values.append(node)
    return [preamble, *groups.values()] if preamble.solutions else list(groups.values())


def _flatten_block(block: Node) -> str:
    """Return the text of `block` on one line, with the markers of lettered items."""
    if isinstance(block, _TEXT_BLOCKS):
        return extract_plain_text([block])
    marker = [block.marker] if isinstance(block, nodes.Item) and block.marker else []
    return " ".join([*marker, *map(_flatten_block, block.children)])


def _get_value_id(value: Value) -> str:
    return repr((value.text, value.sources))


def _format_named_values(values: list[Value]) -> str:
    """Format as "count = 14; labelings = 0000, 0001". A value from several fields has no name."""
    texts_by_name = defaultdict[str, list[str]](list)
    for value in {_get_value_id(value): value for value in values}.values():
        names = set()
        for key_path in value.sources:
            if key_path[0] in ("demos", "claims"):
                names.add(".".join(key for key in key_path[2:] if isinstance(key, str)))
        if names:
            name = names.pop() if len(names) == 1 else ""
            texts_by_name[name].append(value.text.replace("\xa0", " "))
    return "; ".join(
        f"{name} = {', '.join(texts)}".removeprefix(" = ") for name, texts in texts_by_name.items()
    )
