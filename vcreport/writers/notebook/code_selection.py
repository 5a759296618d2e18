"""Select the code of a student's notebook: the visible cells, and the hidden statements they need.

The analysis follows names, and runs nothing.
"""

import ast
import re
from collections.abc import Collection, Iterator, Sequence

from IPython.core.inputtransformer2 import TransformerManager
from msgspec import Struct

from vcreport.project.cells import CodeCell
from vcreport.transforms.solution_code import strip_solution_code

_WRAPPING_MAGIC = re.compile(r"\A%%(?:time|capture|prun)\b.*\n|(?m:(?<=^)%time +)")
_SETUP_MAGICS = ("run", "load_ext", "cd", "env", "writefile")
# A call of a module's function that affects later code.
_SETUP_CALL = re.compile(
    r"seed|chdir|\bpath\.(?:append|insert)|makedirs|mkdir|warnings|\.(?:use|rc|set|set_theme)$"
    r"|set_(?:printoptions|option|style|context|palette)|rcParams|environ|options|init_printing"
)
_MUTATING_METHOD = re.compile(
    r"(?:partial_)?fit\w*|append|extend|insert|pop\w*|update|add\w*|remove\w*|sort|reverse|shuffle"
    r"|set\w*|clear|train\w*|step|compile|load\w*|fill|execute\w*|commit|write\w*"
)
_PLOTTING_METHOD = re.compile(r"plot|hist|boxplot|scatter|show|info|bar|head|describe")
_FILE_NAME = re.compile(r"[^\n]{1,200}\.[a-z]\w{0,7}")
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Lambda)


class NotebookCode(Struct):
    """`may_fail` is true if the code demonstrates an error, or needs a removed solution."""

    code: str
    may_fail: bool = False


class _Statement(Struct):
    """A top-level statement. A file name in it counts as a name that it reads and changes."""

    node: ast.stmt
    reads: set[str]
    binds: set[str]
    # The names that it reads in functions, and so possibly later.
    deferred_reads: set[str]


def select_code(
    cells: Sequence[CodeCell], public_indexes: Collection[int], file: str
) -> dict[int, NotebookCode]:
    """Return the code of each cell that is in the notebook, by its index.

    `public_indexes` are those of the cells that remain when the solutions are removed.
    """
    codes = {
        index: strip_solution_code(cell.code, file, cell.code_line, placeholder="pass")
        for index, cell in enumerate(cells)
        if index in public_indexes and cell.is_python_code
    }
    statements = {index: _parse_statements(code) for index, code in codes.items()}
    modules = {
        name
        for statement in (statement for items in statements.values() for statement in items)
        if isinstance(statement.node, ast.Import | ast.ImportFrom)
        for name in statement.binds
    }
    hidden_indexes = {index for index in codes if not cells[index].is_code_visible}
    deferred_reads: set[str] = set()
    while True:
        kept = _select_statements(statements, hidden_indexes, modules, deferred_reads)
        all_reads = (statement.deferred_reads for items in kept.values() for statement in items)
        if (reads := deferred_reads.union(*all_reads)) == deferred_reads:
            break
        deferred_reads = reads
    for index in hidden_indexes:
        # This also removes the comments.
        codes[index] = "\n".join(ast.unparse(statement.node) for statement in kept[index])

    selected = {}
    missing_names: set[str] = set()
    for index, cell in enumerate(cells):
        may_fail = cell.has_solution_code or index not in codes
        for statement in kept.get(index, ()):
            may_fail |= not missing_names.isdisjoint(statement.reads)
            missing_names -= statement.binds
        if may_fail and cell.is_python_code:
            for statement in _parse_statements(cell.code):
                missing_names |= statement.binds | (_find_mutated_names(statement.node) - modules)
        if codes.get(index):
            selected[index] = NotebookCode(codes[index], may_fail or bool(cell.allowed_error))
    return selected


def _select_statements(
    statements: dict[int, list[_Statement]],
    hidden_indexes: Collection[int],
    modules: set[str],
    deferred_reads: set[str],
) -> dict[int, list[_Statement]]:
    """Go backwards, and keep each hidden statement that affects a name which is read later."""
    kept: dict[int, list[_Statement]] = {index: [] for index in statements}
    needed_names: set[str] = set()
    has_later_code = False
    for index in reversed(statements):
        for statement in reversed(statements[index]):
            node = statement.node
            if index in hidden_indexes:
                is_result = statement is statements[index][-1]
                changed = statement.binds | (_find_mutated_names(node, is_result) - modules)
                is_needed = changed & (needed_names | deferred_reads) or _is_setup(node, modules)
                if not (has_later_code and is_needed):
                    continue
            has_later_code = True
            kept[index].insert(0, statement)
            if isinstance(node, (ast.Assign, ast.Import, ast.ImportFrom, *_DEFINITIONS)):
                needed_names -= statement.binds
            needed_names |= statement.reads
    return kept


def _parse_statements(code: str) -> list[_Statement]:
    try:
        python_code = TransformerManager().transform_cell(_WRAPPING_MAGIC.sub("", code))  # type: ignore[no-untyped-call]
        return [_analyze_statement(node) for node in ast.parse(python_code).body]
    except (SyntaxError, ValueError, RecursionError):
        return []


def _analyze_statement(statement: ast.stmt) -> _Statement:
    result = _Statement(statement, set(_iter_reads(statement)), set(), set())
    pending: list[ast.AST] = [statement]
    while pending:
        node = pending.pop()
        if isinstance(node, _DEFINITIONS):
            result.deferred_reads.update(_iter_reads(node))
            result.binds.add(getattr(node, "name", ""))
            continue
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            result.binds.add(node.id)
        elif isinstance(node, ast.alias):
            result.binds.add((node.asname or node.name).partition(".")[0])
        if not isinstance(node, ast.comprehension):
            pending += ast.iter_child_nodes(node)
    return result


def _iter_reads(node: ast.AST) -> Iterator[str]:
    """Yield the global names and the file names that `node` reads."""
    reads = [name for child in ast.iter_child_nodes(node) for name in _iter_reads(child)]
    local_names = set()
    match node:
        case ast.Name(name, ast.Load()) | ast.AugAssign(ast.Name(name)):
            yield name
        case ast.Constant(str(text)) if _FILE_NAME.fullmatch(text):
            yield text
        case ast.Call(ast.Attribute(ast.Call(ast.Name("get_ipython"))), arguments):
            # The argument of a magic may be code.
            yield from re.findall(r"\w+", " ".join(map(ast.unparse, arguments)).replace("\\n", " "))
        case ast.FunctionDef(args=arguments) | ast.Lambda(args=arguments):
            local_names = {item.arg for item in ast.walk(arguments) if isinstance(item, ast.arg)}
            yield from _iter_reads(arguments)
        case ast.For(target, iterable):
            local_names = {item.id for item in ast.walk(target) if isinstance(item, ast.Name)}
            yield from _iter_reads(iterable)
    yield from (name for name in reads if name not in local_names)


def _find_mutated_names(statement: ast.stmt, is_result: bool = False) -> set[str]:
    """Return the names whose objects, or files, `statement` may change.

    If `is_result`, it is the last of its cell, where an expression usually only shows a value.
    """
    targets: list[ast.AST] = []
    names: set[str] = set()
    for node in () if isinstance(statement, _DEFINITIONS) else ast.walk(statement):
        match node:
            case (
                ast.Attribute(ctx=ast.Store() | ast.Del())
                | ast.Subscript(ctx=ast.Store() | ast.Del())
            ):
                targets.append(node)
            case ast.Call(function, arguments, keywords):
                method = getattr(function, "attr", getattr(function, "id", ""))
                is_in_place = any(keyword.arg == "inplace" for keyword in keywords)
                if is_in_place or _MUTATING_METHOD.fullmatch(method):
                    targets += [function, *arguments] if method == "shuffle" else [function]
                if re.fullmatch(r"to_\w+|save\w*|dump|write\w*", method):
                    names.update(name for name in _iter_reads(statement) if "." in name)
            case ast.Expr(ast.Call(ast.Name(name), arguments)):
                if name not in ("print", "display") and not (is_result and node is statement):
                    targets += arguments
            case ast.Expr(ast.Call(ast.Attribute(attr=method) as function)):
                if not _PLOTTING_METHOD.fullmatch(method) and not (is_result and node is statement):
                    targets.append(function)
    return names | set(filter(None, map(_get_base_name, targets)))


def _get_base_name(node: ast.AST) -> str:
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return node.id if isinstance(node, ast.Name) else ""


def _is_setup(statement: ast.stmt, modules: Collection[str]) -> bool:
    """Return whether `statement` has an effect that no name reveals."""
    match statement:
        case ast.ImportFrom(names=[ast.alias("*")]):
            return True
        case ast.Expr(
            ast.Call(ast.Attribute(ast.Call(ast.Name("get_ipython"))), [ast.Constant(magic), *_])
        ):
            return magic in _SETUP_MAGICS
        case ast.Expr(ast.Call(target)) | ast.Assign([ast.Attribute() | ast.Subscript() as target]):
            is_module = _get_base_name(target) in modules
            return is_module and bool(_SETUP_CALL.search(ast.unparse(target)))
    return False
