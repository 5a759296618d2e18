"""Render a chapter's template, and map each segment of the output to its origin."""

from bisect import bisect_right
from collections.abc import Collection, Iterator
from functools import cache, lru_cache
from typing import Any

from jinja2 import DictLoader, Template
from jinja2.nodes import Const, Name
from msgspec import Struct

from vcreport.cache.fingerprints import compute_fingerprint
from vcreport.document.nodes import Choice
from vcreport.document.patterns import compile_lazily
from vcreport.errors import InputError
from vcreport.results.model import Json
from vcreport.results.tracing import KeyPath
from vcreport.templating import filters
from vcreport.templating.delimiters import escape_literal_delimiters
from vcreport.templating.instrument import RECORDER, ClaimTag, Instrumenter, call_recorder
from vcreport.templating.recorder import Event, ExpressionOutput, Recorder
from vcreport.templating.sandbox import Sandbox, translate_template_errors
from vcreport.templating.sentinels import (
    DROPPED_LINE,
    END,
    RESERVED,
    SENTINEL,
    UNCOUNTED_NEWLINE,
    SentinelKind,
    decode_sentinel,
)

_EMPTY_LIST_ITEM = compile_lazily(r"\n *[-+*] +\Z")
_SURROGATE = compile_lazily("[\ud800-\udfff]")


class Origin(Struct):
    """The source line of an output segment, its enclosing choices, and its expression, if any."""

    line: int
    choice_keys: list[str]
    value: ExpressionOutput | None


class RenderedTemplate(Struct):
    """A template's output `text` and its source map.

    `origins[i]` applies to `text` from offset `segment_starts[i]`. Each of `guesses` is the offset
    of an ambiguous delimiter in `text` and its offset in the source.
    """

    file: str
    variables: dict[str, Any]
    reads: list[KeyPath]
    text: str = ""
    segment_starts: list[int] = []
    origins: list[Origin] = []
    choices: dict[str, Choice] = {}
    guesses: list[tuple[int, int]] = []

    def get_origin(self, offset: int) -> Origin:
        return self.origins[bisect_right(self.segment_starts, offset) - 1]

    def iter_segments(self, start: int, end: int) -> Iterator[tuple[int, int, Origin]]:
        """Yield the start, end and origin of each segment of `text[start:end]`."""
        index = bisect_right(self.segment_starts, start)
        while start < end:
            stop = min(end, self.segment_starts[index]) if index < len(self.segment_starts) else end
            yield start, stop, self.origins[index - 1]
            start = stop
            index += 1

    def get_error_line(self, offset: int) -> int:
        """Return the line on which `text[offset]` was typed, which may be a macro's argument."""
        origin = self.get_origin(offset)
        return (origin.value and origin.value.definition_line) or origin.line

    def create_error(self, message: str, offset: int) -> InputError:
        """Return an error at the source line that produced `text[offset]`."""
        return InputError(message, self.file, self.get_error_line(offset))


def render_template(
    source: str, file: str, values: dict[str, Json], reversed_guesses: Collection[int] = ()
) -> RenderedTemplate:
    """Render `source` with the variables in `values`, and record what it reads and prints."""
    if reserved := RESERVED.search(source):
        raise InputError(
            f"found the control character U+{ord(reserved[0]):04X}; save the file as UTF-8 text",
            file,
            source.count("\n", 0, reserved.start()) + 1,
        )
    try:
        escaped_source = escape_literal_delimiters(
            source, [*values, *get_jinja_environment().globals], reversed_guesses
        )
    except InputError as error:
        error.file = file
        raise
    recorder = Recorder(values)
    variables = {name: recorder.trace_value(value, (name,)) for name, value in values.items()}
    with translate_template_errors([file]):
        template, referenced_names = _compile_template(escaped_source, file)
        try:
            module = template.make_module({**variables, RECORDER: recorder})
        except Exception:
            # Unlike render(), make_module() leaves Python's line numbers in the traceback.
            template.environment.handle_exception()
    reads = [
        path for path in recorder.get_key_paths() if len(path) > 1 or path[0] in referenced_names
    ]
    rendered = RenderedTemplate(file, vars(module), reads)
    _build_source_map(str(module), recorder.events, rendered)
    return rendered


@cache
def get_jinja_environment() -> Sandbox:
    """Return the Jinja environment that all chapters share."""
    sandbox = Sandbox(
        extensions=[ClaimTag], keep_trailing_newline=True, optimized=False, loader=DictLoader({})
    )
    sandbox.filters.update(filters.FILTERS, **{RECORDER: call_recorder})
    return sandbox


@lru_cache(maxsize=128)
def _compile_template(source: str, file: str) -> tuple[Template, set[str]]:
    """Return the instrumented template, and the variable names that occur in `source`."""
    sandbox = get_jinja_environment()
    syntax_tree = sandbox.parse(source, file, file)
    for constant in syntax_tree.find_all(Const):
        if isinstance(constant.value, str) and _SURROGATE.search(constant.value):
            message = "this \\u escape is half of a surrogate pair; type the character itself"
            raise InputError(message, file, constant.lineno)
    referenced_names = {node.name for node in syntax_tree.find_all(Name)}
    instrumented = Instrumenter().visit(syntax_tree).set_environment(sandbox)
    code = sandbox.compile(instrumented, file, file)
    return Template.from_code(sandbox, code, sandbox.make_globals(None)), referenced_names


def _build_source_map(output: str, events: list[Event], rendered: RenderedTemplate) -> None:
    """Decode the sentinels in `output`, and store the text and its source map in `rendered`."""
    parts = SENTINEL.split(output)
    line = 1
    offset = 0
    recent_text = ""
    texts = []
    # For each open choice or value: the keys of the enclosing choices, and the innermost value.
    stack: list[tuple[list[str], ExpressionOutput | None]] = [([], None)]
    for sentinel, text in zip(["", *parts[1::2]], parts[::2], strict=True):
        number, kind = decode_sentinel(sentinel) if sentinel else (line, SentinelKind.LINE)
        choice_keys, value = stack[-1]
        if kind == SentinelKind.LINE:
            line = number
        elif kind == SentinelKind.GUESS:
            rendered.guesses.append((offset, number))
        elif number == END:
            if len(stack) > 1:
                stack.pop()
        elif number == DROPPED_LINE and _EMPTY_LIST_ITEM.search(recent_text):
            # The newline that ends the list item was in a branch that was not taken.
            text = f"\n{text}"
        elif isinstance(event := events[number], Choice):
            key = compute_fingerprint(event)[:12]
            rendered.choices[key] = event
            stack.append(([*choice_keys, key], value))
        elif isinstance(event, ExpressionOutput):
            stack.append((choice_keys, event))
        origin = Origin(line, *stack[-1])
        if not rendered.origins or (text and not _is_same_origin(origin, rendered.origins[-1])):
            if rendered.segment_starts[-1:] == [offset]:
                del rendered.segment_starts[-1], rendered.origins[-1]
            rendered.segment_starts.append(offset)
            rendered.origins.append(origin)
        texts.append(text)
        offset += len(text)
        recent_text = (recent_text + text[-20:])[-20:]
    rendered.text = "".join(texts).replace(UNCOUNTED_NEWLINE, "\n")


def _is_same_origin(first: Origin, second: Origin) -> bool:
    return (
        first.line == second.line
        and first.choice_keys == second.choice_keys
        and first.value is second.value
    )
