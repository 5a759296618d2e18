"""Insert calls to a `Recorder` into a template's syntax tree, and define the `claim` tag.

The fingerprints and qualified variable names computed here determine ids that are stored in
records, so changing them makes `diff` report edits between otherwise equal builds.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from jinja2 import nodes, pass_context
from jinja2.ext import Extension
from jinja2.parser import Parser
from jinja2.runtime import Context
from jinja2.visitor import NodeTransformer

from vcreport.cache.fingerprints import compute_checksum
from vcreport.templating.sentinels import END, SentinelKind, encode_sentinel

RECORDER = "_recorder"
_VERDICT_BY_KEYWORD = {"claim": "holds", "else": "fails", "undecided": "undecided"}


def _build_recorder_call(method: str, line: int, *arguments: Any) -> nodes.Expr:
    """Build a call of a recorder method. In `arguments`, expressions precede constants."""
    expressions = [argument for argument in arguments if isinstance(argument, nodes.Expr)]
    # Compile time grows with the node count, and a filter compiles much faster than a call.
    method_and_constants = nodes.Const((method, *arguments[len(expressions) :]))
    return nodes.Filter(method_and_constants, RECORDER, expressions, [], None, None, lineno=line)


@pass_context
def call_recorder(context: Context, method_and_constants: tuple[Any, ...], *values: Any) -> Any:
    """Run a call that `_build_recorder_call` built. This is registered as a Jinja filter."""
    method = getattr(context.parent[RECORDER], method_and_constants[0])
    return method(*values, *method_and_constants[1:])


def _wrap_in_event(enter_call: nodes.Expr, body: list[nodes.Node]) -> list[nodes.Node]:
    """Return `body` between the sentinel that `enter_call` prints and an END sentinel."""
    end = nodes.TemplateData(encode_sentinel(SentinelKind.EVENT, END))
    return [nodes.Output([enter_call], lineno=enter_call.lineno), *body, nodes.Output([end])]


def _find_names(node: nodes.Node) -> list[nodes.Name]:
    """Return the `Name` nodes in the tree under `node`, including `node` itself."""
    return [node] if isinstance(node, nodes.Name) else list(node.find_all(nodes.Name))


def _is_collection_literal(node: nodes.Node) -> bool:
    if isinstance(node, nodes.Call):
        return getattr(node.node, "name", "") in ("dict", "namespace") and not node.args
    return isinstance(node, nodes.List | nodes.Tuple | nodes.Dict)


def _strip_literal_items(node: Any) -> Any:
    """Return the structure of `node` without the items of its collection literals.

    A literal may contain an answer next to public values, so each item is tracked separately.
    """
    if isinstance(node, list):
        return [_strip_literal_items(child) for child in node]
    if not isinstance(node, nodes.Node) or isinstance(node, nodes.Mod):
        return node
    fields = [] if _is_collection_literal(node) else [value for _, value in node.iter_fields()]
    return type(node).__name__, _strip_literal_items(fields)


class ClaimTag(Extension):
    """Parses `{% claim %}` as a `with` that stores the claim id, around one `if` per verdict."""

    tags = {"claim"}  # noqa: RUF012

    def parse(self, parser: Parser) -> nodes.Node:
        line = next(parser.stream).lineno
        claim_id = parser.parse_expression()
        branches: list[nodes.Node] = []
        keyword = "claim"
        while keyword != "endclaim":
            body = parser.parse_statements(("name:else", "name:undecided", "name:endclaim"))
            verdict = nodes.Const(_VERDICT_BY_KEYWORD[keyword])
            branches.append(nodes.If(verdict, body, [], [], lineno=line))
            keyword = next(parser.stream).value
        scope = nodes.With([nodes.Name("c", "param")], [], branches, lineno=line)
        vars(scope)["claim"] = claim_id
        return scope


class Instrumenter(NodeTransformer):
    """Rewrites a template so that it reports its outputs, assignments, branches and loops."""

    def __init__(self) -> None:
        # For each loop variable, a fingerprint of the iterable.
        self._iterable_ids: dict[str, str] = {}
        # For each variable, its name prefixed with its scope.
        self._qualified_names: dict[str, str] = {}
        self._scope = ""
        self._macro_parameters: dict[str, list[str]] = {"caller": []}
        self._enclosing_if_ids: tuple[str, ...] = ()
        # The qualified name to which the expression being visited is assigned, if any.
        self._target_name = ""

    def _compute_id(self, *expressions: nodes.Node, include_items: bool = True) -> str:
        """Return a fingerprint of `expressions`, which must not be instrumented yet.

        While it is unchanged, only the sources that the recorder tracks can change their values.
        """
        iterable_ids: list[str | None] = []
        if include_items:
            structure = list(expressions)
            for expression in expressions:
                iterable_ids += [
                    self._iterable_ids.get(node.name) for node in _find_names(expression)
                ]
        else:
            structure = _strip_literal_items(list(expressions))
        return compute_checksum(repr((structure, iterable_ids)).encode())[:8]

    def _declare_variables(self, target: nodes.Node, iterable_id: str = "") -> None:
        for variable in _find_names(target):
            self._iterable_ids.pop(variable.name, None)
            if iterable_id:
                self._iterable_ids[variable.name] = iterable_id
            self._qualified_names[variable.name] = self._scope + variable.name

    @contextmanager
    def _enter_scope(self, scope: str) -> Iterator[None]:
        saved_state = dict(self._iterable_ids), dict(self._qualified_names), self._scope
        self._scope = scope
        yield
        self._iterable_ids, self._qualified_names, self._scope = saved_state

    def visit_Template(self, node: nodes.Template) -> nodes.Node:
        for macro in node.find_all(nodes.Macro):
            self._macro_parameters[macro.name] = [parameter.name for parameter in macro.args]
        return self.generic_visit(node)

    def visit_Output(self, node: nodes.Output) -> nodes.Node:
        """Prefix each line with a sentinel for its line number, and record each expression."""
        children: list[nodes.Expr] = []
        for child in node.nodes:
            text = child.data if isinstance(child, nodes.TemplateData) else ""
            numbered_lines = [
                encode_sentinel(SentinelKind.LINE, line_number) + line
                for line_number, line in enumerate(text.split("\n"), child.lineno)
            ]
            children.append(nodes.TemplateData("\n".join(numbered_lines)))
            if not isinstance(child, nodes.TemplateData):
                expression_id = self._compute_id(child)
                children.append(self._wrap_expression("record_output", child, expression_id))
        return nodes.Output(children, lineno=node.lineno)

    def visit_Assign(self, node: nodes.Assign) -> nodes.Node:
        assert isinstance(node.node, nodes.Expr)
        name = self._get_qualified_name(node.target)
        node.node = self._wrap_assignment(
            "record_assignment", node.node, name, self._enclosing_if_ids
        )
        self._declare_variables(node.target)
        return node

    def visit_If(self, node: nodes.If) -> nodes.Node:
        branches = [node, *node.elif_]
        if_id = self._compute_id(*(branch.test for branch in branches))
        outer_if_ids = self._enclosing_if_ids
        self._enclosing_if_ids = (*outer_if_ids, if_id)
        for index, branch in enumerate(branches):
            assert isinstance(branch.test, nodes.Expr)
            branch.test = self._wrap_expression("record_condition", branch.test, index)
            enter_call = _build_recorder_call("enter_branch", node.lineno, if_id, index)
            branch.body = _wrap_in_event(enter_call, self._visit_body(branch.body))
        enter_call = _build_recorder_call("enter_branch", node.lineno, if_id, len(branches))
        node.else_ = _wrap_in_event(enter_call, self._visit_body(node.else_))
        self._enclosing_if_ids = outer_if_ids
        return node

    def visit_For(self, node: nodes.For) -> nodes.Node:
        assert isinstance(node.iter, nodes.Expr)
        iterable_id = self._compute_id(node.iter, include_items=False)
        header = [nodes.Const(iterable_id), node.target, *_find_names(node.iter)]
        if node.test:
            header.append(node.test)
        loop_id = self._compute_id(*header)
        variables = _find_names(node.target)
        item = nodes.Name(variables[0].name, "load") if variables else None
        text_length = sum(len(text.data) for text in node.find_all(nodes.TemplateData))
        with self._use_target_name(f"for {self._get_qualified_name(node.target)}"):
            node.iter = self._wrap_expression("record_loop", node.iter, loop_id)
        with self._enter_scope(f"{self._scope}for."):
            self._declare_variables(node.target, iterable_id)
            if isinstance(node.test, nodes.Expr):
                node.test = self._wrap_expression("record_loop_filter", node.test, loop_id)
            enter_call = _build_recorder_call(
                "enter_iteration", node.lineno, item, loop_id, text_length
            )
            node.body = _wrap_in_event(enter_call, self._visit_body(node.body))
            enter_call = _build_recorder_call("enter_iteration", node.lineno, None, loop_id, 0)
            node.else_ = _wrap_in_event(enter_call, self._visit_body(node.else_))
        return node

    def visit_Macro(self, node: nodes.Macro) -> nodes.Node:
        with self._enter_scope(f"{node.name}."):
            self._iterable_ids = {}
            for parameter in node.args:
                self._declare_variables(parameter)
            optional_parameters = node.args[len(node.args) - len(node.defaults) :]
            node.defaults = [
                self._wrap_element(default, self._get_qualified_name(parameter))
                for parameter, default in zip(optional_parameters, node.defaults, strict=True)
            ]
            node.body = self._visit_body(node.body)
        return node

    def visit_Call(self, node: nodes.Call) -> nodes.Node:
        """Track each argument of a macro, or of an assigned `dict()` or `namespace()`."""
        name = getattr(node.node, "name", "")
        if self._target_name and _is_collection_literal(node):
            name = self._target_name
            parameters = []
        elif name in self._macro_parameters:
            parameters = self._macro_parameters[name]
        else:
            return self.generic_visit(node)
        keys = [*parameters, *range(len(node.args))]
        arguments = zip(keys, node.args, strict=False)
        node.args = [self._wrap_element(value, f"{name}.{key}") for key, value in arguments]
        for keyword in node.kwargs:
            keyword.value = self._wrap_element(keyword.value, f"{name}.{keyword.key}")
        node.dyn_args = node.dyn_args and self._wrap_element(node.dyn_args, f"{name}.*")
        node.dyn_kwargs = node.dyn_kwargs and self._wrap_element(node.dyn_kwargs, f"{name}.**")
        return node

    def visit_List(self, node: nodes.List | nodes.Tuple) -> nodes.Node:
        name = self._target_name
        if not name:
            return self.generic_visit(node)
        node.items = [
            self._wrap_element(item, f"{name}.{index}") for index, item in enumerate(node.items)
        ]
        return _build_recorder_call("record_literal_size", node.lineno, node, name)

    visit_Tuple = visit_List

    def visit_Dict(self, node: nodes.Dict) -> nodes.Node:
        name = self._target_name
        if not name:
            return self.generic_visit(node)
        for index, pair in enumerate(node.items):
            key = getattr(pair.key, "value", index)
            pair.key = self._wrap_element(pair.key, f"{name} key {index}")
            pair.value = self._wrap_element(pair.value, f"{name}.{key}")
        return _build_recorder_call("record_literal_size", node.lineno, node, name)

    def visit_With(self, node: nodes.With) -> nodes.Node | list[nodes.Node]:
        claim_id = vars(node).get("claim")
        if claim_id is not None:
            return self._instrument_claim(node, claim_id)
        scope = f"{self._scope}with."
        node.values = [
            self._wrap_assignment(
                "record_assignment", value, self._get_qualified_name(target, scope)
            )
            for target, value in zip(node.targets, node.values, strict=True)
        ]
        with self._enter_scope(scope):
            for target in node.targets:
                self._declare_variables(target)
            node.body = self._visit_body(node.body)
        return node

    def _instrument_claim(self, node: nodes.With, claim_id: nodes.Expr) -> list[nodes.Node]:
        """Select the branch for the claim's verdict, and bind `c` to the claim's values."""
        line = node.lineno
        for branch in node.body:
            assert isinstance(branch, nodes.If)
            verdict = _build_recorder_call("get_verdict", line, claim_id)
            branch.test = nodes.Compare(branch.test, [nodes.Operand("eq", verdict)])
            with self._enter_scope(f"{self._scope}claim."):
                branch.body = self._visit_body(branch.body)
        claim = _build_recorder_call("get_claim", line, claim_id)
        node.values = [nodes.Getattr(claim, "values", "load")]
        return _wrap_in_event(_build_recorder_call("enter_claim", line, claim_id), [node])

    def visit_Name(self, node: nodes.Name | nodes.Getattr | nodes.Getitem) -> nodes.Node:
        """Record a use of the last value in a chain such as a.b[0], but not of its containers."""
        if node.ctx != "load":
            return node
        if isinstance(node, nodes.Name):
            name = self._qualified_names.get(node.name, "")
            return _build_recorder_call("record_use", node.lineno, node, name)
        lookup = node
        while True:
            if isinstance(lookup, nodes.Getitem):
                lookup.arg = self.visit(lookup.arg)
            if not isinstance(lookup.node, nodes.Getattr | nodes.Getitem):
                break
            lookup = lookup.node
        if not isinstance(lookup.node, nodes.Name):
            lookup.node = self.visit(lookup.node)
            return _build_recorder_call("record_use", node.lineno, node)
        name = self._qualified_names.get(lookup.node.name, "")
        lookup.node = _build_recorder_call("record_partial_use", node.lineno, lookup.node, name)
        attribute_name = f"{name}.{getattr(node, 'attr', '')}"
        return _build_recorder_call("record_use", node.lineno, node, attribute_name)

    visit_Getattr = visit_Getitem = visit_Name

    def _get_qualified_name(self, target: nodes.Node, scope: str = "") -> str:
        if isinstance(target, nodes.NSRef):
            return f"{self._qualified_names.get(target.name)}.{target.attr}"
        return (scope or self._scope) + ",".join(node.name for node in _find_names(target))

    @contextmanager
    def _use_target_name(self, name: str) -> Iterator[None]:
        outer_name = self._target_name
        self._target_name = name
        yield
        self._target_name = outer_name

    def _wrap_element(self, value: nodes.Expr, name: str) -> nodes.Expr:
        return self._wrap_assignment("record_element", value, name)

    def _wrap_assignment(
        self, method: str, value: nodes.Expr, name: str, *constants: Any
    ) -> nodes.Expr:
        """Pass `value` to the recorder's `method`, with its target `name` and its fingerprint."""
        # Loop variables are part of the fingerprint. Other variables carry their own definitions.
        variables = [] if _is_collection_literal(value) else _find_names(value)
        loop_variables = [node for node in variables if self._iterable_ids.get(node.name)]
        structure_id = nodes.Const(self._compute_id(value, include_items=False))
        expression_id = self._compute_id(structure_id, *loop_variables)
        with self._use_target_name(name):
            return self._wrap_expression(
                method, value, name, expression_id, value.lineno, *constants
            )

    def _wrap_expression(self, method: str, expression: nodes.Expr, *constants: Any) -> nodes.Expr:
        """Build `method(begin_expression(), expression, *constants)` on the recorder."""
        line = expression.lineno
        start = _build_recorder_call("begin_expression", line)
        return _build_recorder_call(method, line, start, self.visit(expression), *constants)

    def _visit_body(self, body: list[nodes.Node]) -> list[nodes.Node]:
        statements = []
        for statement in body:
            statements += self.visit_list(statement)
        return statements
