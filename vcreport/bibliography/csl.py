"""Format citations and entries in a project's CSL style, with Pandoc's citation processor.

citeproc-py does not collapse citations such as [1–3], and takes quadratic time.
"""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from xml.etree import ElementTree

from msgspec.structs import replace

from vcreport.bibliography.citations import Bibliography
from vcreport.bibliography.csl_items import (
    convert_metadata,
    convert_runs,
    make_csl_item,
)
from vcreport.bibliography.model import (
    CitationContext,
    FormattedEntry,
    Run,
    Work,
    join_run_text,
    merge_runs,
)
from vcreport.bibliography.tex_text import make_link
from vcreport.document.nodes import CitedWork
from vcreport.document.outline import CitationGroup
from vcreport.errors import InputError
from vcreport.executor.pandoc import PandocNode, create_node, execute_pandoc

_PANDOC_API_VERSION = [1, 23]
_LOCALES = {"zh": "zh-CN", "en": "en-US"}
_ENTRY_ID_PREFIX = "ref-"
_RUN_STYLES: dict[str, dict[str, Any]] = {
    "Strong": {"strong": True},
    "Superscript": {"script": "sup"},
    "Subscript": {"script": "sub"},
}


def format_with_csl(
    context: CitationContext, groups: Sequence[CitationGroup]
) -> tuple[list[list[Run]], list[FormattedEntry]]:
    """Return the text of each of `groups`, and the entries of all works in `context`."""
    style = _parse_style(context.csl_text, context.style)
    # Pandoc reads some keys specially, such as "*", so each work is identified by its index.
    works_by_id = {f"w{index}": work for index, work in enumerate(context.works)}
    builder = _CitationBuilder(context, style, works_by_id)
    all_groups = {group.get_id(): group for group in (*context.groups, *groups)}
    blocks = []
    for group in all_groups.values():
        # Documents show different subsets of the citations, so none may become "ibid.". Each is
        # followed by a discarded one of several works, which rules that position out.
        separator = CitationGroup([CitedWork(group.works[0].key)] * 2)
        blocks += [builder.build_paragraph(group), builder.build_paragraph(separator)]
    items = [make_csl_item(work, item_id, context.labels) for item_id, work in works_by_id.items()]
    locale = style.get("default-locale", _LOCALES[context.language])
    metadata = {"references": items, "link-citations": True, "lang": locale}
    document = {
        "pandoc-api-version": _PANDOC_API_VERSION,
        "meta": convert_metadata(metadata)["c"],
        "blocks": blocks,
    }
    output = _run_citeproc(document, style, context.style)
    converter = _InlineConverter(works_by_id)
    texts = {
        group_id: converter.convert_inlines(block["c"])
        for group_id, block in zip(all_groups, output[::2], strict=False)
    }
    entry_blocks = [entry for block in output[len(blocks) :] for entry in block["c"][1]]
    entries = list(map(converter.convert_entry, entry_blocks))
    return [texts[group.get_id()] for group in groups], entries


def _parse_style(text: str, file: str) -> ElementTree.Element:
    """Parse the style in `text`, and reject one that vcreport cannot print."""
    try:
        style = ElementTree.fromstring(text)
    except ElementTree.ParseError as error:
        raise InputError(f"this is not a CSL style: {error}", file, error.position[0]) from None
    # Pandoc would download the parent.
    parent = style.find(".//{*}link[@rel='independent-parent']")
    if parent is not None:
        message = f"this style only refers to {parent.get('href')}; save that style here instead"
        raise InputError(message, file)
    bibliography = style.find("{*}bibliography")
    if style.get("class") == "note" or bibliography is None:
        message = 'the style must have class="in-text" and a <bibliography>; choose another style'
        raise InputError(message, file)
    macro_names = {macro.get("name") for macro in style.iterfind("{*}macro")}
    for call in style.iterfind(".//*[@macro]"):
        # Pandoc would print nothing for it.
        if (name := call.get("macro")) not in macro_names:
            raise InputError(f"the macro {name} is not defined; add it, or correct the name", file)
    # The dash for a repeated author would be false in a document that omits the previous entry.
    bibliography.attrib.pop("subsequent-author-substitute", None)
    for element in style.iter():
        element.tag = element.tag.rpartition("}")[2]
    return style


class _CitationBuilder:
    """Builds Pandoc's citations, and adds the text that `style` would omit from them."""

    def __init__(
        self, context: CitationContext, style: ElementTree.Element, works_by_id: dict[str, Work]
    ) -> None:
        self._ids_by_key = {work.key: item_id for item_id, work in works_by_id.items()}
        self._labels = context.labels[context.language]
        self._bibliography = Bibliography(
            context.works, "numeric", context.language, context.labels
        )
        self._works_by_id = works_by_id
        self._is_numeric = _uses_variable(style, "citation-number")
        # After {}, Pandoc prints a locator as plain text.
        self._locator_prefix = ", " if _uses_variable(style, "locator") else "{}, "

    def build_paragraph(self, group: CitationGroup) -> PandocNode:
        if not group.narrative:
            citations = [
                self._build_item(work, "NormalCitation" if work.with_author else "SuppressAuthor")
                for work in group.works
            ]
            return create_node("Para", [create_node("Cite", [citations, []])])
        inlines = []
        for index, work in enumerate(group.works):
            if index:
                separator = self._labels["and" if index == len(group.works) - 1 else "comma"]
                inlines += convert_runs([Run(separator)])
            mode = "AuthorInText"
            if self._is_numeric:
                # Pandoc would print only the number, and the sentence would lose its subject.
                cited_work = self._works_by_id[self._ids_by_key[work.key]]
                inlines += convert_runs([*self._bibliography.format_authors(cited_work), Run(" ")])
                mode = "NormalCitation"
            inlines.append(create_node("Cite", [[self._build_item(work, mode)], []]))
        return create_node("Para", inlines)

    def _build_item(self, work: CitedWork, mode: str) -> dict[str, Any]:
        suffix = work.locator and self._locator_prefix + work.locator
        return {
            "citationId": self._ids_by_key[work.key],
            "citationPrefix": convert_runs([Run(work.prefix)]),
            "citationSuffix": convert_runs([Run(suffix)]),
            "citationMode": {"t": mode},
            "citationNoteNum": 0,
            "citationHash": 0,
        }


def _uses_variable(style: ElementTree.Element, name: str) -> bool:
    """Return whether the citation layout of `style`, or a macro that it calls, prints `name`."""
    macros = {macro.get("name"): macro for macro in style.iterfind("macro")}
    pending = style.findall("citation/layout")
    while pending:
        for element in pending.pop().iter():
            if element.tag in ("text", "number") and element.get("variable") == name:
                return True
            if element.get("macro") in macros:
                pending.append(macros.pop(element.get("macro")))
    return False


def _run_citeproc(document: Any, style: ElementTree.Element, file: str) -> list[PandocNode]:
    """Return the blocks of `document` with formatted citations, followed by the bibliography."""
    arguments = ["--sandbox", "--from=json", "--to=json", "--citeproc", "--csl=style.csl"]
    content = json.dumps(document).encode()
    with TemporaryDirectory() as name:
        directory = Path(name)
        (directory / "style.csl").write_bytes(ElementTree.tostring(style))
        process = execute_pandoc(arguments, content, directory, feature="a CSL style", file=file)
    if process.returncode:
        reason = re.sub(r"\s+", " ", process.stderr.decode(errors="replace")).strip()[:200]
        raise InputError(f"Pandoc cannot use this style: {reason}", file)
    return list(json.loads(process.stdout)["blocks"])


class _InlineConverter:
    """Converts Pandoc's output to runs."""

    def __init__(self, works_by_id: dict[str, Work]) -> None:
        self._works_by_id = works_by_id

    def convert_entry(self, block: PandocNode) -> FormattedEntry:
        (entry_id, _, _), paragraphs = block["c"]
        inlines = [inline for paragraph in paragraphs for inline in paragraph["c"]]
        label = ""
        if inlines and inlines[0]["t"] == "Span" and "csl-left-margin" in inlines[0]["c"][0][1]:
            label = join_run_text(self.convert_inlines([inlines.pop(0)])).strip()
        return FormattedEntry(self._get_work(entry_id), label, self.convert_inlines(inlines))

    def convert_inlines(self, inlines: list[PandocNode]) -> list[Run]:
        return merge_runs(list(self._iter_runs(inlines, Run(""))))

    def _get_work(self, entry_id: str) -> Work:
        return self._works_by_id[entry_id.removeprefix(_ENTRY_ID_PREFIX)]

    def _iter_runs(self, inlines: list[PandocNode], style: Run) -> Iterator[Run]:
        for inline in inlines:
            content: Any = inline.get("c")
            match inline["t"]:
                case "Str":
                    yield replace(style, text=content)
                case "Space" | "SoftBreak" | "LineBreak":
                    yield replace(style, text=" ")
                case "Math":
                    yield replace(style, text=content[1], math=True, emphasis=False)
                case "Emph":
                    yield from self._iter_runs(content, replace(style, emphasis=not style.emphasis))
                case "Quoted":
                    quotes = "“”" if content[0]["t"] == "DoubleQuote" else "‘’"
                    yield replace(style, text=quotes[0])
                    yield from self._iter_runs(content[1], style)
                    yield replace(style, text=quotes[1])
                case "Link":
                    target = content[2][0]
                    if target.startswith(f"#{_ENTRY_ID_PREFIX}"):
                        linked = replace(style, key=self._get_work(target[1:]).key)
                    else:
                        linked = replace(style, url=make_link("", target).url)
                    yield from self._iter_runs(content[1], linked)
                case "Span" | "Cite":
                    yield from self._iter_runs(content[1], style)
                case name:
                    yield from self._iter_runs(content, replace(style, **_RUN_STYLES.get(name, {})))
