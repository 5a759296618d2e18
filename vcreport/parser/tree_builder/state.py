"""Hold the tree builder's shared state, and map rendered text to source lines and values."""

from collections.abc import Callable
from functools import cached_property

from msgspec import Struct, field

from vcreport.diagnostics import DiagnosticCollector
from vcreport.document.nodes import NodeT, Text, Value
from vcreport.errors import InputError
from vcreport.latex.converter import FormulaConverter
from vcreport.templating.render import RenderedTemplate
from vcreport.templating.sentinels import unmask_text


class TreeBuilderState(Struct, dict=True):
    """The state of building one chapter's tree.

    `centring_stack` has a flag for each open <div> or <center>: whether it centres its content.
    """

    rendered: RenderedTemplate
    converter: FormulaConverter
    diagnostics: DiagnosticCollector = field(default_factory=DiagnosticCollector)
    centring_stack: list[bool] = []
    has_formulas: bool = False
    errors: list[InputError] = []
    # The commands that invalid formulas may define.
    failed_definitions: set[str] = set()

    @cached_property
    def has_escaped_subscripts(self) -> bool:
        """Whether the author escaped each _ for a Markdown parser without math support."""
        return "\\_{" in self.rendered.text.replace("\\_{}", "")

    def set_origin(self, offset: int, node: NodeT) -> NodeT:
        """Return `node` with the source line and the enclosing choices of the text at `offset`."""
        origin = self.rendered.get_origin(offset)
        node.line, node.under = origin.line, origin.choice_keys
        return node

    def build_text_nodes(
        self, text: str, offset: int, escape: Callable[[str], str] = str
    ) -> list[Text]:
        """Split `text`, which starts at `offset`, into `Text` and `Value` nodes.

        `escape` is applied to the text of each value that is not Markdown.
        """
        parts = []
        for start, end, origin in self.rendered.iter_segments(offset, offset + len(text)):
            part = Text(unmask_text(text[start - offset : end - offset]))
            if output := origin.value:
                value_text = part.text if output.is_markdown else escape(part.text)
                part = Value(
                    value_text, output.expression_id, output.data_paths, output.definition_paths
                )
            part.line, part.under = origin.line, origin.choice_keys
            parts.append(part)
        return parts

    def add_error(self, offset: int, message: str) -> None:
        self.errors.append(self.rendered.create_error(message, offset))

    def add_warning(self, offset: int, message: str, hint: str = "") -> None:
        """Report a warning at `offset`, unless the same `message` was already reported."""
        if not any(reported.message == message for reported in self.diagnostics):
            line = self.rendered.get_origin(offset).line
            self.diagnostics.add_warning(message, self.rendered.file, line, hint=hint)
