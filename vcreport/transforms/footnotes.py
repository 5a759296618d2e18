"""Move the text of each footnote definition into the nodes that reference it."""

from copy import deepcopy

from vcreport.document.nodes import Chapter, LineBreak, Node, Note, Paragraph
from vcreport.document.solutions import iter_solution_nodes
from vcreport.document.visitor import transform_tree
from vcreport.errors import InputError, VcreportError, raise_errors
from vcreport.parser.tree_builder.blocks import NoteDefinition


def attach_footnotes(chapter: Chapter, invalid_source: str = "") -> None:
    """Copy each footnote definition into the `Note` nodes with its label, and remove it.

    Raise `InputError` for the footnotes that are duplicated, nested, undefined or unreferenced.
    If the chapter has other errors, `invalid_source` is its text, where a missing part may be.
    """
    errors: list[VcreportError] = []

    def add_error(node: Node, message: str) -> None:
        errors.append(InputError(message, chapter.file, node.line))

    solution_nodes = set(iter_solution_nodes(chapter))
    definitions: dict[str, NoteDefinition] = {}
    for definition in chapter.find_all(NoteDefinition):
        first = definitions.setdefault(definition.label, definition)
        if first is not definition:
            message = f"the footnote [^{first.label}] is already defined at line {first.line}"
            add_error(definition, message)
    for note in chapter.find_all(Note):
        for child in note.children:
            if nested_note := next(child.find_all(Note), None):
                raise InputError(
                    "a footnote cannot contain a footnote", chapter.file, nested_note.line
                )
    transform_tree(chapter, lambda node: [] if isinstance(node, NoteDefinition) else [node])

    labeled_notes = [note for note in chapter.find_all(Note) if note.label]
    for note in labeled_notes:
        if note.label not in definitions:
            if f"[^{note.label}]:" not in invalid_source:
                add_error(note, f"this footnote has no text; add a line [^{note.label}]: its text")
            continue
        definition = definitions[note.label]
        if definition in solution_nodes and note not in solution_nodes:
            add_error(note, f"the text of [^{note.label}] is in a solution; move it out")
        for block in definition.children:
            if not isinstance(block, Paragraph):
                add_error(block, "a footnote can contain only paragraphs")
            note.children += [LineBreak(line=block.line), *deepcopy(block.children)]
        # Remove the line break before the first paragraph.
        del note.children[:1]
    for label in sorted(definitions.keys() - {note.label for note in labeled_notes}):
        if invalid_source.count(f"[^{label}]") < 2:
            message = f"this footnote is never referenced; write [^{label}] in the text"
            add_error(definitions[label], message)
    raise_errors(errors)
