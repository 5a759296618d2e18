"""Record each value that a running template prints and each branch that it takes.

A value's sources are key paths of two kinds. A data path leads into the settings or results. A
definition path stands for the template code that defined a variable, an argument or an item:
(TYPED, a fingerprint of the assignment target, a fingerprint of the assigned expression).
"""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

from markupsafe import Markup
from msgspec import Struct

from vcreport.cache.fingerprints import compute_checksum
from vcreport.document.nodes import Choice
from vcreport.errors import InputError
from vcreport.project.toml_files import suggest_name
from vcreport.results.model import Json
from vcreport.results.tracing import LITERAL_KEY, SIZE_KEY, KeyPath, Tracer, get_key_path
from vcreport.templating import filters
from vcreport.templating.sentinels import (
    BUILTIN_EVENTS,
    END,
    RESERVED,
    SENTINEL,
    SentinelKind,
    encode_sentinel,
    mask_text,
)
from vcreport.templating.traced_values import TracedValue, attach_sources

MAX_STEPS = 200_000
MAX_CHARACTERS = 2_000_000
_SIZE_SUFFIX = "-size"


class ExpressionOutput(Struct):
    """The provenance of what one `{{ … }}` printed.

    `is_markdown` is true if the output is to be parsed, as after `| safe`.
    """

    expression_id: str
    data_paths: list[KeyPath]
    is_markdown: bool
    definition_paths: list[KeyPath]
    # The line of the assignment or argument that Markdown comes from, or 0.
    definition_line: int = 0


class _LoopState(Struct):
    """The dependencies of a running loop.

    The pending sources from index `start` that no expression consumes are those of its filter.
    """

    start: int
    field_paths: list[KeyPath]
    definition_paths: list[KeyPath]
    iteration_count: int = 0


Event = ExpressionOutput | Choice | None


class Recorder(Tracer):
    """Receives the calls that `Instrumenter` inserts into a template, which name these methods.

    `begin_expression` returns an index into the pending sources. The method that ends the
    expression receives that index as `start`, and consumes the sources added since.
    """

    def __init__(self, values: dict[str, Json]) -> None:
        super().__init__()
        self.events: list[Event] = [None for _ in BUILTIN_EVENTS]
        self._values = values
        self._pending_sources: list[KeyPath] = []
        self._condition_sources: list[KeyPath] = []
        # The lists and tables that the current expression used: `in` may leave no other trace.
        self._container_paths: list[KeyPath] = []
        # Booleans, None and the like cannot store their sources, so these are stored by variable.
        self._sources_by_name: dict[str, tuple[Any, list[KeyPath]]] = {}
        # The sources of the result tables and lists that are assigned to variables, by `id()`.
        self._sources_by_id: dict[int, tuple[Any, list[KeyPath]]] = {}
        # The line on which each definition of a string last ran.
        self._definition_lines: dict[KeyPath, int] = {}
        self._branches: dict[str, Choice] = {}
        self._loops: dict[str, _LoopState] = {}
        self._step_count = 0
        self._character_count = 0

    def record_read(self, key_path: KeyPath, value: Json = None) -> None:
        super().record_read(key_path)
        if not isinstance(value, dict | list):
            self._pending_sources.append(key_path)

    def wrap_scalar(self, value: Json, key_path: KeyPath) -> Any:
        return attach_sources(value, [key_path], partial(self._record_item_read, ""))

    def begin_expression(self) -> int:
        self._consume_budget(1)
        self._container_paths = []
        return len(self._pending_sources)

    def record_use(self, value: Any, name: str = "") -> Any:
        """Record that the current expression depends on all of `value`."""
        if key_path := get_key_path(value):
            self._container_paths.append(key_path)
        self._pending_sources += self._get_sources(value, name)
        return value

    def record_partial_use(self, value: Any, name: str = "") -> Any:
        """Record only the definition of `value`, since the part that is read has its own path."""
        for path in _filter_definition_paths(self._get_sources(value, name)):
            if not str(path[1]).endswith(_SIZE_SUFFIX):
                self._pending_sources.append(path)
        return value

    def record_literal_size(self, items: Any, name: str) -> Any:
        """Record the length of a collection literal, on which any use of all its items depends."""
        self._pending_sources.append((LITERAL_KEY, _hash_strings(name) + _SIZE_SUFFIX, len(items)))
        return items

    def record_assignment(
        self,
        start: int,
        value: Any,
        name: str,
        expression_id: str,
        line: int,
        enclosing_if_ids: Sequence[str] = (),
    ) -> Any:
        """Return `value` with its sources attached, to be assigned to the variable `name`.

        If data decided an enclosing `if`, each of its branches is a separate assignment target.
        """
        if isinstance(value, str | list) and len(value) > MAX_CHARACTERS:
            raise InputError(f"this value is longer than the limit of {MAX_CHARACTERS:,}")
        enclosing_choices = [self._branches[if_id] for if_id in enclosing_if_ids]
        data_choices = [choice for choice in enclosing_choices if choice.sources]
        target_hash = _hash_strings(name, *(choice.branch for choice in data_choices))
        expression_hash = _hash_strings(expression_id, *(choice.id for choice in data_choices))
        sources = [*self._pop_sources(start), (LITERAL_KEY, target_hash, expression_hash)]
        if isinstance(value, str):
            self._definition_lines[sources[-1]] = line
        for choice in data_choices:
            sources += choice.typed
        key_path = get_key_path(value)
        if not isinstance(value, int | float | str | list | None) or key_path:
            sources = _filter_definition_paths(sources)
        if key_path:
            container: Json = self._values
            for key in key_path:
                container = container[key]
            traced = self.trace_value(container, key_path)
            self._sources_by_id[id(traced)] = traced, sources
        else:
            traced = attach_sources(value, sources, partial(self._record_item_read, name))
            if not isinstance(traced, TracedValue):
                self._sources_by_name[name] = value, sources
        del self._pending_sources[start:]
        return traced

    def record_element(
        self, start: int, value: Any, name: str, expression_id: str, line: int
    ) -> Any:
        """Record a collection item or a call argument as an assignment to `name`.

        The enclosing expression depends on the element's data, but not on its definition.
        """
        data_paths = _filter_data_paths(self._pending_sources[start:])
        traced = self.record_assignment(start, value, name, expression_id, line)
        self._pending_sources += data_paths
        return traced

    def record_output(self, start: int, value: Any, expression_id: str) -> Markup:
        """Return the text of `value` between the sentinels that identify its sources."""
        is_markdown = isinstance(value, Markup)
        text = value if is_markdown else mask_text(_require_printable(filters.format_value(value)))
        sources = self._pop_sources(start)
        self._consume_budget(0, len(text))
        if is_markdown and SENTINEL.search(text):
            # This is a macro's output, whose values already have sentinels.
            return Markup(text)
        lines = filter(None, map(self._definition_lines.get, sources if is_markdown else ()))
        output = ExpressionOutput(
            expression_id,
            _filter_data_paths(sources),
            is_markdown,
            _filter_definition_paths(sources),
            next(lines, 0),
        )
        return Markup(f"{self._add_event(output)}{text}{encode_sentinel(SentinelKind.EVENT, END)}")

    def record_condition(self, start: int, value: Any, branch_index: int) -> bool:
        """Record the sources of an `if` condition. An `elif` also depends on those before it."""
        is_true = bool(value)
        earlier_sources = self._condition_sources if branch_index else []
        self._condition_sources = [*earlier_sources, *self._pop_sources(start)]
        return is_true

    def enter_branch(self, if_id: str, branch_index: int) -> Markup:
        choice = Choice(
            "if",
            if_id,
            str(branch_index),
            _filter_data_paths(self._condition_sources),
            hidden_sources=_get_field_paths(self._container_paths),
            typed=_filter_definition_paths(self._condition_sources),
        )
        self._branches[if_id] = choice
        return self._add_event(choice)

    def record_loop(self, start: int, iterable: Iterable[Any], loop_id: str) -> list[Any]:
        """Record a loop's sources. An item's definition counts only where an iteration uses it."""
        items = list(iterable)
        sources = self._pop_sources(start)
        item_definitions: set[KeyPath] = set()
        for item in items:
            item_definitions.update(_filter_definition_paths(self._get_sources(item)))
        definition_paths = [
            path for path in _filter_definition_paths(sources) if path not in item_definitions
        ]
        self._loops[loop_id] = _LoopState(start, _get_field_paths(sources), definition_paths)
        self._consume_budget(len(items))
        return items

    def record_loop_filter(self, start: int, value: Any, loop_id: str) -> Any:
        """Add the definitions that a loop's `if` filter used to those of the loop."""
        loop_paths = self._loops[loop_id].definition_paths
        filter_paths = _filter_definition_paths(self._pending_sources[start:])
        loop_paths += [path for path in filter_paths if path not in loop_paths]
        return value

    def enter_iteration(self, item: Any, loop_id: str, text_length: int) -> Markup:
        """Record one iteration. `text_length` is the length of the static text in the loop."""
        self._consume_budget(0, text_length)
        loop = self._loops[loop_id]
        start = len(self._pending_sources)
        loop.iteration_count += 1
        field_paths = _get_field_paths([*loop.field_paths, *self._pending_sources[loop.start :]])
        key_path = get_key_path(self.record_use(item))
        # A row that is listed in a literal is present regardless of the size of its table.
        if key_path is not None and not self._get_sources(item):
            branch = str(key_path[-1])
            item_paths = [key_path]
        else:
            branch = str(item)[:80] if isinstance(item, str | int | float) else ""
            item_paths = _filter_data_paths(self._pop_sources(start))[:1]
        loop.field_paths = field_paths
        loop.start = len(self._pending_sources)
        size_paths: list[KeyPath] = [(*path[:-1], SIZE_KEY) for path in item_paths]
        choice = Choice(
            "for",
            loop_id,
            branch,
            size_paths,
            loop.iteration_count,
            field_paths,
            loop.definition_paths,
        )
        return self._add_event(choice)

    def get_claim(self, claim_id: str) -> Any:
        claims = self._values["claims"]
        if claim_id not in claims:
            raise InputError(
                f"there is no claim {claim_id!r}; {suggest_name(claim_id, list(claims))}"
            )
        return self.trace_value(claims[claim_id], ("claims", str(claim_id)))

    def get_verdict(self, claim_id: str) -> str:
        """Return "holds", "fails" or "undecided", without adding to the pending sources."""
        claim = self.get_claim(claim_id)
        start = len(self._pending_sources)
        if claim["holds"]:
            verdict = "holds"
        elif claim["decided"]:
            verdict = "fails"
        else:
            verdict = "undecided"
        self._pop_sources(start)
        return verdict

    def enter_claim(self, claim_id: str) -> Markup:
        sources: list[KeyPath] = [("claims", str(claim_id), "holds")]
        return self._add_event(Choice("claim", str(claim_id), self.get_verdict(claim_id), sources))

    def _consume_budget(self, step_count: int, character_count: int = 0) -> None:
        """Count steps and output characters, and raise an error if either exceeds its limit."""
        self._step_count += step_count
        self._character_count += character_count
        if self._step_count > MAX_STEPS or self._character_count > MAX_CHARACTERS:
            raise InputError(
                f"a chapter is limited to {MAX_STEPS:,} Jinja steps and "
                f"{MAX_CHARACTERS:,} characters of output; compute this in a demo"
            )

    def _get_sources(self, value: Any, name: str = "") -> list[KeyPath]:
        if isinstance(value, TracedValue):
            return value._sources
        entry = self._sources_by_id.get(id(value)) or self._sources_by_name.get(name, (None, []))
        assigned_value, sources = entry
        return sources if assigned_value is value else []

    def _record_item_read(self, name: str, key: object, item: Any) -> Any:
        if isinstance(item, bool | None):
            return self.record_use(item, f"{name}.{key}")
        return self.record_partial_use(item)

    def _pop_sources(self, start: int) -> list[KeyPath]:
        """Remove the pending sources from index `start`, and return them without duplicates."""
        sources = list(dict.fromkeys(self._pending_sources[start:]))
        del self._pending_sources[start:]
        return sources

    def _add_event(self, event: Event) -> Markup:
        """Store `event`, and return the sentinel that opens it in the output."""
        self.events.append(event)
        return Markup(encode_sentinel(SentinelKind.EVENT, len(self.events) - 1))


def _hash_strings(*strings: str) -> str:
    return compute_checksum(repr(strings).encode())[:8]


def _filter_data_paths(paths: Iterable[KeyPath]) -> list[KeyPath]:
    return [path for path in paths if path[0] != LITERAL_KEY]


def _filter_definition_paths(paths: Iterable[KeyPath]) -> list[KeyPath]:
    return [path for path in paths if path[0] == LITERAL_KEY]


def _get_field_paths(paths: Iterable[KeyPath]) -> list[KeyPath]:
    """Truncate the data paths to their field, as in demos.NAME.FIELD, and drop duplicates."""
    return list(dict.fromkeys(tuple(path[:3]) for path in _filter_data_paths(paths)))


def _require_printable(text: str) -> str:
    if reserved := RESERVED.search(SENTINEL.sub("", text)):
        raise InputError(f"this value contains the control character U+{ord(reserved[0]):04X}")
    return text
