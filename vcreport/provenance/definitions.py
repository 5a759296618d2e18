"""Split a Python source into definitions, and fingerprint each by its syntax tree.

Comments, docstrings, formatting and the annotations of functions do not count. Manifests store the
fingerprints, so they must be equal on every Python version, which `ast.dump` is not.
"""

import ast
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import Struct

from vcreport.cache.fingerprints import compute_checksum

# The name of the top-level statements that define no name. They run when the file is imported.
MODULE_BODY = "<module>"
STAR_IMPORT = "*"
FINGERPRINT_LENGTH = 12

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_IGNORED_FIELDS = {"ctx", "kind", "type_comment", "returns"}


class Definition(Struct, array_like=True):
    """A function, method, class or global variable. `references` are dotted global names."""

    fingerprint: str
    references: list[str]
    # Those of `references` that decorate it. A decorator may register it for a later call.
    decorators: list[str]
    # The first and last line of each statement that the fingerprint covers, with its imports.
    line_ranges: list[tuple[int, int]]


class ModuleIndex(Struct):
    """The definitions of one file. A method is named CLASS.METHOD."""

    definitions: dict[str, Definition]
    # The dotted targets that each name is imported from. A relative one starts with dots.
    imports: dict[str, list[str]]


def parse_source(source: str | bytes) -> ast.Module | None:
    """Return the syntax tree, or None if `source` is invalid in this Python version."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError):
        return None


def index_source(source: str | bytes, is_script: bool = False) -> ModuleIndex:
    """Index `source` without running it. An invalid source is one definition.

    In a script the order of assignments matters, so they are all part of MODULE_BODY.
    """
    tree = parse_source(source)
    if tree is None:
        content = source.encode(errors="replace") if isinstance(source, str) else source
        fingerprint = compute_checksum(content)[:FINGERPRINT_LENGTH]
        return ModuleIndex({MODULE_BODY: Definition(fingerprint, [], [], [])}, {})

    global_imports = defaultdict[str, list[tuple[str, ast.stmt]]](list)
    statements_by_name = defaultdict[str, list[ast.stmt]](list)
    for statement in tree.body:
        for name, target in _iter_bindings(statement):
            global_imports[name].append((target, statement))
        for name, part in _split_statement(statement):
            is_definition = isinstance(part, (*_FUNCTIONS, ast.ClassDef))
            statements_by_name[MODULE_BODY if is_script and not is_definition else name].append(
                part
            )

    index = ModuleIndex({}, {})
    for name, bindings in global_imports.items():
        index.imports[name] = [target for target, _ in bindings]
    for name, statements in statements_by_name.items():
        serializer = _Serializer(index.imports)
        for statement in statements:
            serializer.add_node(statement)
        line_ranges = [span for statement in statements for span in _get_line_ranges(statement)]
        roots = {reference.partition(".")[0] for reference in serializer.references}
        # Another import can give the same text another meaning.
        for root in sorted(roots.intersection(global_imports)):
            for target, statement in global_imports[root]:
                serializer.tokens.append(ascii(target))
                line_ranges += _get_line_ranges(statement)
        index.definitions[name] = Definition(
            compute_checksum(" ".join(serializer.tokens).encode())[:FINGERPRINT_LENGTH],
            sorted(serializer.references),
            list(_iter_decorator_names(statements)),
            sorted(set(line_ranges)),
        )
    return index


def is_docstring(node: object) -> bool:
    """Return whether `node` is a statement that consists of a string."""
    if type(node) is not ast.Expr or type(node.value) is not ast.Constant:
        return False
    return isinstance(node.value.value, str)


def _split_statement(statement: ast.stmt) -> Iterator[tuple[str, ast.stmt]]:
    """Yield the name of each definition that a top-level statement is part of, and that part."""
    match statement:
        case ast.Import() | ast.ImportFrom():
            if any(alias.name == STAR_IMPORT for alias in statement.names):
                yield MODULE_BODY, statement
        case ast.If(ast.Compare(ast.Name("__name__"), [ast.Eq()], [ast.Constant("__main__")])):
            yield from ((MODULE_BODY, part) for part in statement.orelse)
        case ast.FunctionDef() | ast.AsyncFunctionDef():
            yield statement.name, statement
        case ast.ClassDef():
            methods = [part for part in statement.body if isinstance(part, _FUNCTIONS)]
            statement.body = [part for part in statement.body if part not in methods]
            yield statement.name, statement
            yield from ((f"{statement.name}.{method.name}", method) for method in methods)
        case ast.Assign(targets):
            yield from ((name, statement) for name in _list_assigned_names(targets))
        case ast.AnnAssign(target) | ast.AugAssign(target):
            yield from ((name, statement) for name in _list_assigned_names([target]))
        case _ if not is_docstring(statement):
            yield MODULE_BODY, statement


def _list_assigned_names(targets: Iterable[ast.expr]) -> list[str]:
    """Return the names in `targets`. Setting an item or attribute is an effect of the module."""
    names = []
    for target in targets:
        if isinstance(target, ast.Tuple | ast.List):
            names += _list_assigned_names(target.elts)
        else:
            names.append(target.id if isinstance(target, ast.Name) else MODULE_BODY)
    return list(dict.fromkeys(names))


def _iter_bindings(node: ast.AST) -> Iterator[tuple[str, str]]:
    """Yield each name that an import statement binds, and its dotted target."""
    if isinstance(node, ast.Import):
        for alias in node.names:
            package = alias.name.partition(".")[0]
            yield (alias.asname, alias.name) if alias.asname else (package, package)
    elif isinstance(node, ast.ImportFrom):
        prefix = "." * node.level + (f"{node.module}." if node.module else "")
        for alias in node.names:
            yield alias.asname or alias.name, prefix + alias.name


def _get_line_ranges(statement: ast.stmt) -> list[tuple[int, int]]:
    decorators = getattr(statement, "decorator_list", [])
    start = min(node.lineno for node in (statement, *decorators))
    if not isinstance(statement, ast.ClassDef):
        return [(start, statement.end_lineno or start)]
    header: list[ast.stmt | ast.expr | ast.keyword] = [statement, *statement.bases]
    header += statement.keywords
    ranges = [(start, max(node.lineno for node in header))]
    return ranges + [span for part in statement.body for span in _get_line_ranges(part)]


def _iter_decorator_names(statements: list[ast.stmt]) -> Iterator[str]:
    for statement in statements:
        for decorator in getattr(statement, "decorator_list", []):
            function = decorator.func if isinstance(decorator, ast.Call) else decorator
            if name := _get_dotted_name(function):
                yield name


def _get_dotted_name(node: ast.expr) -> str:
    """Return "a.b.c" for such an expression, and "" for any other."""
    attributes = []
    while isinstance(node, ast.Attribute):
        attributes.append(node.attr)
        node = node.value
    return ".".join([node.id, *reversed(attributes)]) if isinstance(node, ast.Name) else ""


class _Serializer:
    """Converts nodes to tokens, collects their references, and adds nested imports to `imports`."""

    def __init__(self, imports: dict[str, list[str]]) -> None:
        self.tokens: list[str] = []
        self.references: set[str] = set()
        self._imports = imports

    def add_node(self, root: ast.AST) -> None:
        """Serialize `root` iteratively, since a long sum nests deeper than the recursion limit."""
        add_token = self.tokens.append
        stack: list[Any] = [root]
        while stack:
            node = stack.pop()
            node_type = type(node)
            if node_type is list:
                items = [item for item in node if not is_docstring(item)]
                add_token(f"[{len(items)}")
                stack += items
            elif node_type is ast.Constant:
                add_token(hex(node.value) if type(node.value) is int else ascii(node.value))
            elif node_type in (ast.Name, ast.Attribute) and (name := _get_dotted_name(node)):
                add_token(name)
                self.references.add(name)
            elif node_type is ast.arg:
                add_token(node.arg)
            elif node_type is ast.JoinedStr:
                add_token("(JoinedStr")
                stack.append(_normalize_string_parts(node))
            elif isinstance(node, ast.AST):
                # Newer versions add fields, which are empty in older syntax.
                field_names = [
                    name
                    for name in node._fields
                    if getattr(node, name, None) and name not in _IGNORED_FIELDS
                ]
                if node_type is ast.ClassDef and all(map(is_docstring, node.body)):  # type: ignore[attr-defined]
                    field_names = [name for name in field_names if name != "body"]
                add_token(f"({node_type.__name__}:{','.join(field_names)}")
                stack += [getattr(node, name) for name in field_names]
                if node_type in (ast.Import, ast.ImportFrom):
                    for name, target in _iter_bindings(node):
                        self._imports.setdefault(name, []).append(target)
            else:
                add_token(ascii(node))


def _normalize_string_parts(node: ast.JoinedStr) -> list[ast.expr | str]:
    """Join the adjacent literals of an f-string, and drop empty ones, on which versions differ."""
    parts: list[ast.expr | str] = []
    for part in node.values:
        if not isinstance(part, ast.Constant):
            parts.append(part)
        elif parts and isinstance(parts[-1], str):
            parts[-1] += str(part.value)
        elif part.value:
            parts.append(str(part.value))
    return parts
