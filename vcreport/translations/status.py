"""Define the result of `vcreport translations`, and format it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from vcreport.translations.edits import OutdatedBlock

if TYPE_CHECKING:
    from vcreport.translations.mismatches import Mismatch

_LANGUAGE_NAMES = {"zh": ("Chinese", "English"), "en": ("English", "Chinese")}


@dataclass(frozen=True)
class ChapterStatus:
    """The state of one bilingual chapter. `mismatches` omits those accepted as deliberate."""

    name: str
    has_baseline: bool
    outdated: list[OutdatedBlock]
    mismatches: "list[Mismatch]"

    @property
    def is_outdated(self) -> bool:
        """Whether a block is out of date. Without a baseline, only a mismatch shows that."""
        return bool(self.outdated if self.has_baseline else self.mismatches)


def format_headline(block: OutdatedBlock) -> str:
    language, other_language = _LANGUAGE_NAMES[block.language]
    action = "removed" if not block.new else "edited" if block.old else "added"
    return (
        f"{_format_location(block.counterpart_file, block.counterpart_line)}: "
        f"the {other_language} is out of date; a block was {action} in {language} only "
        f"({_format_location(block.file, block.line)})"
    )


def list_labelled_texts(block: OutdatedBlock) -> list[tuple[str, str]]:
    """Return the old text, the new text and the counterpart of `block`, unless they are empty."""
    _, other_language = _LANGUAGE_NAMES[block.language]
    texts = ("old", block.old), ("new", block.new), (other_language, block.counterpart)
    return [(label, text) for label, text in texts if text]


def _format_location(file: str, line: int) -> str:
    return f"{file}:{line}" if line else file
