"""Hold what the writers of one document share, and fill in the text that depends on later input."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from vcreport.diagnostics import Diagnostic
from vcreport.importer.citations import CitationCollector, parse_bibliographies
from vcreport.importer.document import ImportedDocument
from vcreport.importer.escaping import escape_text, format_code_span
from vcreport.importer.images import ImageCollector
from vcreport.importer.pandoc import Node
from vcreport.importer.targets import Target, TargetRegistry

# A placeholder is an index between two noncharacters, which no text contains.
_DEFERRED_TEXT = re.compile("\ufdd0(\\d+)\ufdd0")
PROBLEM_MARKER = re.compile("\ufdd1(\\d+)\ufdd1")


class SharedState(NamedTuple):
    """What all documents of an import share."""

    targets: TargetRegistry
    images: ImageCollector
    citations: CitationCollector
    # The block kinds that the project has, and the labels of those that the import adds to it.
    block_kinds: list[str]
    new_kind_labels: dict[str, str]
    can_add_kinds: bool


class WriterState:
    def __init__(self, document: ImportedDocument, shared: SharedState) -> None:
        self.document = document
        self.shared = shared
        self.images = shared.images
        self.citations = shared.citations
        self.entries = parse_bibliographies(document.bibliographies)
        # The current heading's target, then those of the enclosing boxes and list items.
        self.target_stack = [Target()]
        self.postponed_blocks: list[Node] = []
        self.source_offset = 0
        self.caption_text = ""
        self.is_in_subfigure = False
        self._deferred_texts: list[Callable[[], str]] = []
        self._problems: list[tuple[str, str]] = []

    @contextmanager
    def enter_target(self, target: Target) -> Iterator[None]:
        self.target_stack.append(target)
        yield
        self.target_stack.pop()

    def track_offset(self, node: Node) -> None:
        self.source_offset = node.get("offset", self.source_offset)

    def add_label(self, label: str) -> None:
        """Make `label`, unless it is empty, refer to the innermost target."""
        if label:
            self.shared.targets.add_label(label, self.document.path, self.target_stack[-1])

    def report_unconverted(self, source: str, reason: str, location: str = "") -> str:
        """Record a problem with `source`, and return a marker for its line in the chapter."""
        if not location and self.document.source:
            location = str(self.document.source.find_origin(source, self.source_offset))
        self._problems.append((reason, location))
        return f"\ufdd1{len(self._problems) - 1}\ufdd1"

    def defer_text(self, get_text: Callable[[], str]) -> str:
        """Return a placeholder for text that is computed once every label is known."""
        self._deferred_texts.append(get_text)
        return f"\ufdd0{len(self._deferred_texts) - 1}\ufdd0"

    def defer_reference(
        self, label: str, command: str, text: str = "", *, is_in_formula: bool = False
    ) -> str:
        source_offset = self.source_offset

        def format_reference() -> str:
            self.source_offset = source_offset
            target = self.shared.targets.find_target(label, self.document.path)
            if target is None:
                source = f"\\{command}{{{label}}}"
                reason = f"no converted text has the label {label}"
                marker = self.report_unconverted(label, reason)
                if is_in_formula:
                    return marker + "\\text{" + re.sub(r"[^\w:.-]|_", "-", label) + "?}"
                return marker + (text or format_code_span(source))
            name = (target.parent or target).name
            if text:
                return f"[{text}](#{name})" if name else text
            reference = f"\\{'eqref' if command == 'eqref' else 'ref'}{{{name}}}" if name else ""
            if is_in_formula and target.text:
                return f"{reference}\\text{{{target.text}}}"
            return reference + escape_text(target.text)

        return self.defer_text(format_reference)

    def resolve_placeholders(self, markdown: str, file: str) -> tuple[str, list[Diagnostic]]:
        """Return the final text of the chapter `file`, and a warning for each problem in it."""
        while _DEFERRED_TEXT.search(markdown):
            markdown = _DEFERRED_TEXT.sub(
                lambda match: self._deferred_texts[int(match[1])](), markdown
            )
        diagnostics = []
        for number, line in enumerate(markdown.split("\n"), 1):
            for index in PROBLEM_MARKER.findall(line):
                reason, location = self._problems[int(index)]
                origin = f"from {location or self.document.path}"
                diagnostics.append(Diagnostic(f"{reason} ({origin})", file, number))
        return PROBLEM_MARKER.sub("", markdown), diagnostics
