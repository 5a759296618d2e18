"""Register the rules with markdown-it, in the order in which they are tried."""

from functools import cache

from markdown_it import MarkdownIt
from markdown_it.parser_inline import ParserInline
from markdown_it.rules_inline import StateInline
from mdit_py_cjk_friendly import cjk_friendly

from vcreport.parser.rules import (
    boxes,
    citations,
    code,
    commands,
    directives,
    environments,
    footnotes,
    headings,
    indented_code,
    lettered,
    listings,
    obsidian,
    pandoc,
    paragraphs,
    recovery,
    tables,
    tags,
    text,
)
from vcreport.parser.rules.state import MAX_NESTING, emit_error
from vcreport.templating.sentinels import unmask_text

_CAN_INTERRUPT = {"alt": ["paragraph", "reference", "blockquote", "list"]}


class _OffsetInlineParser(ParserInline):
    """Stores in each token the offset at which its rule started."""

    def tokenize(self, state: StateInline) -> None:
        rules = self.ruler.getRules("")
        end = state.posMax
        while state.pos < end:
            start = state.pos
            first_token_index = len(state.tokens)
            if state.level >= MAX_NESTING:
                emit_error(state, False, "brackets and styles nest too deeply here", end)
            elif not any(rule(state, False) for rule in rules):
                state.pending += state.src[start]
                state.pos += 1
            if state.pending:
                state.pushPending()
            for token in state.tokens[first_token_index:]:
                token.meta.setdefault("offset", start)


class _ChapterMarkdown(MarkdownIt):
    def normalizeLink(self, url: str) -> str:
        return super().normalizeLink(unmask_text(url))


@cache
def get_markdown_parser() -> MarkdownIt:
    """Return the shared markdown-it parser. Its `env` must contain a `ParserEnv`."""
    markdown = _ChapterMarkdown("commonmark", {"html": False, "maxNesting": MAX_NESTING})
    markdown.block = indented_code.ChapterBlockParser()
    markdown.inline = _OffsetInlineParser()
    markdown.use(cjk_friendly)
    # Joining text tokens would lose their offsets. The disabled block rules are replaced below.
    markdown.disable(["fragments_join", "text_join", "linkify", "html_inline", "html_block"])
    markdown.disable(["code", "lheading"])

    block = markdown.block.ruler
    block.before("table", "recover_from_error", recovery.recover_from_error)
    block.before("table", "indented_code", indented_code.indented_code)
    block.before("table", "front_matter", headings.front_matter)
    block.before("table", "listing", listings.listing, _CAN_INTERRUPT)  # type: ignore[arg-type]
    block.before("table", "box", boxes.box, _CAN_INTERRUPT)  # type: ignore[arg-type]
    block.before("table", "callout", boxes.callout)
    for block_rule in (
        directives.directive,
        directives.admonition,
        directives.heading_target,
        environments.latex_environment,
        environments.latex_section,
        pandoc.html_figure,
    ):
        block.before("table", block_rule.__name__, block_rule, _CAN_INTERRUPT)  # type: ignore[arg-type]
    block.before("table", "ignored_marker", directives.ignored_marker)
    block.at("table", tables.table, {"alt": ["paragraph", "reference"]})
    block.enable("table")
    block.at("fence", code.fence, _CAN_INTERRUPT)  # type: ignore[arg-type]
    block.before(
        "reference", "note", footnotes.footnote_definition, {"alt": ["paragraph", "reference"]}
    )
    block.before("reference", "lettered", lettered.lettered_list, {"alt": ["paragraph"]})
    block.before("reference", "description", paragraphs.term_description, {"alt": ["paragraph"]})
    block.at("reference", paragraphs.link_definition)
    block.at("heading", headings.heading, _CAN_INTERRUPT)  # type: ignore[arg-type]
    block.at("paragraph", paragraphs.paragraph)

    inline = markdown.inline.ruler
    inline.at("text", text.plain_text)
    inline.before("text", "attributes", text.trailing_attributes)
    inline.at("newline", text.newline)
    inline.at("image", text.image)
    inline.at("backticks", text.backticks)
    for rule in (
        text.verbatim_span,
        text.sub_or_superscript,
        text.smart_punctuation,
        text.bare_url,
        text.highlight,
        obsidian.percent_comment,
        obsidian.embedded_image,
        obsidian.wiki_link,
        commands.control_symbol,
        commands.latex_command,
        commands.sphinx_role,
        footnotes.footnote_reference,
        footnotes.inline_footnote,
        citations.bracketed_citation,
        citations.narrative_citation,
        pandoc.pandoc_reference,
        pandoc.bracketed_span,
        tags.embedded_media,
        tags.html_anchor,
        tags.html_tag,
    ):
        inline.before("escape", rule.__name__, rule)
    return markdown
