"""Render and tokenize a chapter, repeating until each ambiguous delimiter is resolved."""

from bisect import bisect_right
from collections.abc import Collection, Iterator

from markdown_it.token import Token

from vcreport.errors import InputError, combine_errors
from vcreport.parser.rules.registry import get_markdown_parser
from vcreport.parser.rules.state import MAX_NESTING, ParserEnv
from vcreport.results.model import Json
from vcreport.templating.delimiters import is_indented_comment
from vcreport.templating.recovery import TemplateRecovery
from vcreport.templating.render import RenderedTemplate, render_template

# Reversing a guess can expose further wrong guesses, but rarely does.
_MAX_PASSES = 4


def tokenize_chapter(
    source: str, file: str, values: dict[str, Json], block_kinds: Collection[str]
) -> tuple[RenderedTemplate, list[Token], list[InputError]]:
    """Render `source` with `values`. Return the result, its markdown-it tokens, and any errors.

    The invalid parts are omitted. An error is raised only if the rest cannot be rendered.
    """
    recovery = TemplateRecovery(source)
    while True:
        try:
            parser_env, tokens = _resolve_guesses(recovery.source, file, values, block_kinds)
            break
        except InputError as error:
            if not recovery.remove_cause(error):
                raise combine_errors(recovery.errors) from None
    _validate_nesting_depth(parser_env.rendered, tokens)
    return parser_env.rendered, tokens, recovery.errors + parser_env.errors


def _resolve_guesses(
    source: str, file: str, values: dict[str, Json], block_kinds: Collection[str]
) -> tuple[ParserEnv, list[Token]]:
    reversed_guesses: set[int] = set()
    for _ in range(_MAX_PASSES):
        rendered = render_template(source, file, values, reversed_guesses)
        parser_env = ParserEnv(rendered, block_kinds)
        tokens = get_markdown_parser().parse(rendered.text, {"parser_env": parser_env})
        wrong_guesses = set(_find_wrong_guesses(source, rendered, tokens))
        if not wrong_guesses:
            return parser_env, tokens
        reversed_guesses |= wrong_guesses
    message = (
        "cannot tell whether this is code or Jinja; put {% raw %} and {% endraw %} around code"
    )
    raise InputError(message, file, source.count("\n", 0, min(wrong_guesses)) + 1)


def _find_wrong_guesses(
    source: str, rendered: RenderedTemplate, tokens: list[Token]
) -> Iterator[int]:
    """Yield the source offset of each delimiter that `templating.delimiters` guessed wrongly.

    Braces were assumed to be literal, which is wrong outside formulas and code. An HTML comment
    was removed, which is wrong in code, where it is an example. An indented one was kept instead.
    """
    if not rendered.guesses:
        return
    ranges = sorted(_iter_verbatim_ranges(tokens, 0, len(rendered.text)))
    starts = [start for start, _, _ in ranges]
    for text_offset, source_offset in rendered.guesses:
        index = bisect_right(starts, text_offset) - 1
        is_verbatim = index >= 0 and text_offset <= ranges[index][1]
        if source[source_offset] == "<":
            token_type = ranges[index][2] if is_verbatim else ""
            if is_indented_comment(source, source_offset):
                is_wrong = token_type not in ("code", "fence", "indented_code")
            else:
                # A removed line between or after lines of indented code is not part of it.
                line_prefix = source[source.rfind("\n", 0, source_offset) + 1 : source_offset]
                is_in_code = token_type == "indented_code" and line_prefix.startswith(
                    ("    ", "\t")
                )
                is_wrong = token_type in ("code", "fence") or is_in_code
        else:
            is_wrong = not is_verbatim
        if is_wrong:
            yield source_offset


def _iter_verbatim_ranges(
    tokens: list[Token], base_offset: int, end: int
) -> Iterator[tuple[int, int, str]]:
    """Yield the start, end and token type of each formula, code span, code block and error."""
    for token in tokens:
        start = base_offset + token.meta.get("offset", 0)
        if token.type in ("inline", "image"):
            content_start = start if token.type == "inline" else start + 2
            yield from _iter_verbatim_ranges(
                token.children or [], content_start, content_start + len(token.content)
            )
        elif token.type in ("code", "formula"):
            yield start + token.meta["body"][0], start + token.meta["body"][1], token.type
        elif token.type in ("fence", "math_fence", "indented_code", "skipped"):
            yield start, max((stop for _, stop in token.meta["ranges"]), default=start), token.type
        elif token.type == "error":
            yield start, end, token.type


def _validate_nesting_depth(rendered: RenderedTemplate, tokens: list[Token]) -> None:
    """Reject blocks that nest too deeply, since markdown-it would discard their content."""
    for token in tokens:
        if token.level >= MAX_NESTING - 2:
            preceding_lines = rendered.text.split("\n")[: token.map[0]] if token.map else []
            offset = token.meta.get("offset", sum(map(len, preceding_lines)) + len(preceding_lines))
            raise rendered.create_error("lists and blocks nest too deeply here", offset)
