"""Analyze the sources of both builds without running them: their inputs and changed lines."""

import ast
import io
import tokenize
from collections.abc import Iterable
from contextlib import suppress
from difflib import SequenceMatcher
from functools import lru_cache
from pathlib import PurePosixPath

from vcreport.cache.fingerprints import compute_checksum
from vcreport.diff.model import SourceLine
from vcreport.diff.snapshots.source_tree import SourceTree, read_python_file
from vcreport.output.manifest_schema import InputsEntry, Provenance, get_demo_key, get_figure_key
from vcreport.project.model import DATA_DIRECTORY, DEMOS_DIRECTORY
from vcreport.provenance.call_graph import BUILTIN_DEMOS_PATH, CallGraph
from vcreport.provenance.definitions import index_source, is_docstring, parse_source

_CONTEXT_LINE_COUNT = 1
# A line number and the line's code.
_NumberedLine = tuple[int, str]

_index_source = lru_cache(maxsize=256)(index_source)


def derive_provenance(
    tree: SourceTree, demos: Iterable[str], figures: dict[str, str]
) -> Provenance:
    """Approximate what a build of `tree` records, for `demos` and the project's own demos.

    `figures` maps a figure to its demo. Data counts as read if the code contains its file name.
    """
    user_files = {path for path in tree.list_files() if path.endswith(".py")}
    data_files = [path for path in tree.list_files() if path.startswith(f"{DATA_DIRECTORY}/")]
    graph = CallGraph(user_files, lambda file: _index_source(read_python_file(tree, file) or b""))
    file_by_demo = {demo: f"{BUILTIN_DEMOS_PATH}/{demo}.py" for demo in demos}
    for path in map(PurePosixPath, sorted(user_files)):
        if str(path.parent) == DEMOS_DIRECTORY and not path.stem.startswith("_"):
            file_by_demo[path.stem] = str(path)
    entry_points = {
        get_demo_key(demo): [(file, "Settings"), (file, "run")]
        for demo, file in file_by_demo.items()
    }
    for figure, demo in figures.items():
        if file := file_by_demo.get(demo):
            names = [name for name in graph.get_index(file).definitions if name.startswith("draw")]
            function = "draw" + figure.removeprefix(demo).replace("-", "_", 1)
            functions = [function] if function in names else names
            entry_points[get_figure_key(figure)] = [(file, name) for name in functions]

    provenance = Provenance({}, {}, {})
    for key, references in entry_points.items():
        code = graph.find_definitions(references)
        for file in code.keys() - provenance.code.keys():
            definitions = graph.get_index(file).definitions
            provenance.code[file] = {name: item.fingerprint for name, item in definitions.items()}
        text = b"".join(tree.read_file(file) or b"" for file in user_files.intersection(code))
        data = [path for path in data_files if PurePosixPath(path).name.encode() in text]
        provenance.data |= {path: compute_checksum(tree.read_file(path) or b"") for path in data}
        provenance.inputs[key] = InputsEntry(code, data)
    return provenance


def read_definition_lines(
    tree: SourceTree, file: str, name: str, fingerprint: str
) -> list[_NumberedLine] | None:
    """Return the code of a definition, or None unless `tree` has it with `fingerprint`."""
    source = read_python_file(tree, file)
    definition = (
        _index_source(source, not file.endswith(".py")).definitions.get(name) if source else None
    )
    if not source or definition is None or definition.fingerprint != fingerprint:
        return None
    lines = _strip_comments(source)
    numbers = {
        number for first, last in definition.line_ranges for number in range(first, last + 1)
    }
    return [(number, lines[number]) for number in sorted(numbers) if lines.get(number)]


def compare_lines(old: list[_NumberedLine], new: list[_NumberedLine]) -> list[SourceLine]:
    """Return the removed and added lines, with some unchanged lines around them."""
    matcher = SequenceMatcher(None, [text for _, text in old], [text for _, text in new])
    lines = []
    for hunk in matcher.get_grouped_opcodes(_CONTEXT_LINE_COUNT):
        for operation, old_start, old_end, new_start, new_end in hunk:
            if operation == "equal":
                lines += [SourceLine("unchanged", *line) for line in new[new_start:new_end]]
            else:
                lines += [SourceLine("removed", *line) for line in old[old_start:old_end]]
                lines += [SourceLine("added", *line) for line in new[new_start:new_end]]
    return lines


@lru_cache(maxsize=16)
def _strip_comments(source: bytes) -> dict[int, str]:
    """Return the lines of `source` by number, without its private comments and docstrings."""
    tree = parse_source(source)
    with suppress(SyntaxError, ValueError, tokenize.TokenError):
        encoding, _ = tokenize.detect_encoding(io.BytesIO(source).readline)
        text = source.decode(encoding).replace("\r\n", "\n").replace("\r", "\n")
        lines = dict(enumerate(text.split("\n"), start=1))
        for token in tokenize.generate_tokens(io.StringIO(text).readline):
            if token.type == tokenize.COMMENT:
                number, column = token.start
                lines[number] = lines[number][:column]
        for node in filter(is_docstring, ast.walk(tree) if tree else ()):
            assert isinstance(node, ast.Expr) and node.end_lineno
            # The columns of a node count UTF-8 bytes.
            before = lines[node.lineno].encode()[: node.col_offset]
            after = lines[node.end_lineno].encode()[node.end_col_offset :]
            lines |= dict.fromkeys(range(node.lineno, node.end_lineno + 1), "")
            lines[node.lineno] = (before + after).decode(errors="ignore")
        return {number: line.rstrip().expandtabs(4) for number, line in lines.items()}
    return {}
