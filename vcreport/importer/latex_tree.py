"""Replace the markers and the raw LaTeX in Pandoc's tree with boxes, labels and references."""

import re
from collections.abc import Sequence
from typing import Any

from vcreport.importer.document import SOLUTION_NAME, create_box, create_label, create_reference
from vcreport.importer.latex_definitions import BUILTIN_SUFFIX
from vcreport.importer.pandoc import (
    Node,
    create_node,
    create_unconverted,
    extract_text,
    iter_nodes,
)

_REFERENCE = re.compile(r"\\(ref|eqref|autoref|[cC]ref|vref|nameref|label)\*?\s*\{([^{}]+)\}\s*")
_SPACING = re.compile(r"\\(?:q?quad|hfill?|hspace\*?\s*\{[^{}]*\}|enspace|hskip[^{}]*|[;:>])\s*")
_LAYOUT = re.compile(
    r"\\(?:[be]group|(?:begin|end)group|relax|sc|sf|rm|tt|(?:sc|up)shape|[a-z]+family|hline|[!/@-]"
    r"|(?:no|small|med|big)break|linebreak|strut|null|vskip[^{}]*|(?:item|top|par)(?:sep|skip|indent)[^{}]*"
    r"|(?:vspace\*?|color|[hv]?phantom|newcounter|(?:ref)?stepcounter|theoremstyle|graphicspath"
    r"|hypersetup|captionsetup|lstset|tikzset|pgfplotsset|usetikzlibrary|numberwithin|definecolor"
    r"|fontsize|linespread|setlist|addbibresource|usepackage|documentclass)(?:\s*[\[{].*)?"
    r"|(?:(?:re)?new(?:command|environment|theorem)|providecommand|Declare\w+|[gex]?def|let)\b.*)"
    r"\s*",
    re.DOTALL,
)
_TEXT_BY_COMMAND = {"\\checkmark": "✓", "\\textemdash": "—", "\\textendash": "–"}
# A speaker's note in beamer, and the answer to a blank in the exam class.
_PRIVATE_COMMANDS = ("note", "fillin")
_EXCERPT_MARKER = re.compile(r"\\href\{vcreport:excerpt:(\d+)\}\{\}")
_RENAMED_ENVIRONMENT = re.compile(
    r"\\begin\{quote\}\\href\{vcreport:block:\w+:([^{}]*)\}\{\}\\par|\\href\{vcreport:[^{}]*\}"
)
_EMPTY_COMMENT = re.compile(r"(?<!\\)((?:\\\\)*)%\n")


class TreeNormalizer:
    """`excerpts` are the Unconverted nodes whose source was replaced by numbered markers."""

    def __init__(self, excerpts: Sequence[Node]) -> None:
        self._excerpts = excerpts

    def normalize(self, value: Any) -> Any:
        """Return a normalized copy of `value`, which is any part of a tree."""
        if isinstance(value, list):
            return [self.normalize(item) for item in value]
        if not isinstance(value, dict) or "c" not in value:
            return value
        if value["t"] == "Cite":
            # Its second part repeats the command as raw LaTeX.
            return value | {"c": [value["c"][0], []]}
        node = value | {"c": self.normalize(value["c"])}
        return node | self._normalize_node(node)

    def _normalize_node(self, node: Node) -> Node:
        match node["t"], node["c"]:
            case "RawInline" | "RawBlock", [_, latex]:
                return self._convert_raw_latex(self._restore_source(latex))
            case "Math", [math_type, latex]:
                latex = self._restore_source(latex).replace("\\textrm{", "\\text{")
                return create_node("Math", [math_type, latex])
            case "Link", [_, inlines, [address, _]] if address.startswith("vcreport:"):
                name, *arguments = address.split(":")[1:]
                if name == "excerpt":
                    return self._excerpts[int(arguments[0])]
                if name == "correct":
                    return create_box("solution", [], [create_node("Str", "✓")])
                return create_node("Marker", [name, arguments, inlines])
            case "Para" | "Plain", [{"t": "Box"} as correct_choice, *inlines]:
                return create_node("Para", [*inlines, correct_choice])
            case "Para" | "Plain", [{"t": "Marker", "c": [name, _, inlines]}]:
                return create_node(name.capitalize(), inlines) if name != "block" else node
            case "BlockQuote", [{"c": [{"t": "Marker", "c": ["block", arguments, _]}]}, *blocks]:
                return _create_block(arguments[0], arguments[-1], blocks)
        return node

    def _restore_source(self, latex: str) -> str:
        latex = _EXCERPT_MARKER.sub(lambda match: self._excerpts[int(match[1])]["c"][0], latex)
        return remove_empty_comments(latex).replace(BUILTIN_SUFFIX, "")

    def _convert_raw_latex(self, latex: str) -> Node:
        if reference := _REFERENCE.fullmatch(latex):
            command, labels = reference.groups()
            if command == "label":
                return create_label(labels)
            inlines = []
            for label in labels.split(",") if command.lower() == "cref" else [labels]:
                inlines += [create_node("Str", ", "), create_reference(label.strip(), command)]
            return create_node("Span", [["", [], []], inlines[1:]]) if inlines[2:] else inlines[1]
        if _SPACING.fullmatch(latex):
            # In algorithm2e, \; ends a line.
            return {"t": "StepEnd" if latex.startswith("\\;") else "Space"}
        if _LAYOUT.fullmatch(latex) or latex.strip() in _TEXT_BY_COMMAND:
            return create_node("Str", _TEXT_BY_COMMAND.get(latex.strip(), ""))
        name = re.match(r"\\begin\{[^{}]*\}|\\?\w*", latex)
        reason = f"{name[0] if name else latex} is not converted"
        if name and name[0] == "\\input":
            reason = "this included file is missing"
        return create_latex_excerpt(latex, reason)


def remove_empty_comments(latex: str) -> str:
    """Remove each % that remains of a comment, and blank lines."""
    lines = _EMPTY_COMMENT.sub("\\1\n", latex).split("\n")
    return "\n".join(line for line in lines if line.strip())


def create_latex_excerpt(latex: str, reason: str, location: str = "") -> Node:
    """Return an Unconverted node. It is private if `latex` has a solution environment or flag."""
    names = re.findall(r"\\(?:begin\{|boolean\{|href\{vcreport:block:)?(\w+)", latex)
    node = create_unconverted(_RENAMED_ENVIRONMENT.sub("", latex).strip(), reason, location)
    node["is_private"] = any(
        SOLUTION_NAME.search(name) or name in _PRIVATE_COMMANDS for name in names
    )
    return node


def _create_block(kind: str, environment: str, blocks: list[Node]) -> Node:
    titles = [block["c"] for block in blocks if block["t"] == "Title"]
    title = titles[0] if titles else []
    blocks = [block for block in blocks if block["t"] != "Title"]
    if kind == "unknown":
        opening = f"\\begin{{{environment}}}"
        unconverted_marker = create_unconverted(
            opening, f"{opening} is unknown; its content is kept"
        )
        blocks = [create_node("Para", [unconverted_marker, {"t": "Space"}, *title]), *blocks]
    if kind in ("unknown", "wrapper"):
        return create_node("Div", [["", [], []], blocks])
    if kind in ("figure", "table", "subfigure", "algorithm"):
        return _create_float(kind, _flatten_wrappers(blocks))
    # The exam class takes the height of the answer space in place of a title.
    if kind == "solution" and re.fullmatch(r"[\d.]+ ?(?:in|cm|mm|pt|em)", extract_text(title)):
        title = []
    return create_box(kind, title, blocks)


def _flatten_wrappers(blocks: list[Node]) -> list[Node]:
    flattened = []
    for block in blocks:
        is_steps = block["t"] == "Box" and block["c"][0] == "steps"
        if block["t"] == "Div" or is_steps:
            flattened += _flatten_wrappers(block["c"][2 if is_steps else 1])
        else:
            flattened.append(block)
    return flattened


def _create_float(kind: str, blocks: list[Node]) -> Node:
    """Return a box for each caption in `blocks`. Without a caption, a float has no number."""
    captions = [block for block in blocks if block["t"] == "Caption"]
    if len(captions) > 1:
        # Side-by-side minipages: the next float starts at the first content after a caption.
        index = blocks.index(captions[0]) + 1
        if not _has_content(blocks[: index - 1]):
            index = blocks.index(captions[1], index)
        while blocks[index]["t"] != "Caption" and not _has_content([blocks[index]]):
            index += 1
        floats = [_create_float(kind, part) for part in (blocks[:index], blocks[index:])]
        return create_node("Div", [["", [], []], floats])
    body = [block for block in blocks if block["t"] != "Caption"]
    if not captions and kind in ("figure", "table"):
        return create_node("Div", [["", [], []], body])
    return create_box(kind, captions[0]["c"] if captions else [], body)


def _has_content(blocks: list[Node]) -> bool:
    node_types = {node["t"] for node in iter_nodes(blocks)}
    return bool(extract_text(blocks) or node_types & {"Image", "Unconverted"})
