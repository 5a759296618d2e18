"""Find the published document that contains a target, for references between documents."""

from collections.abc import Iterable, Sequence
from urllib.parse import quote

from msgspec import Struct

from vcreport.project.options import PAIRED_EDITION


class TargetIndex(Struct, frozen=True):
    """If the index is empty, no target has a URL, and every reference is its plain number."""

    # By language and then by URL fragment: the first document that contains the target.
    documents: dict[str, dict[str, str]] = {}
    # The editions of each document.
    editions: dict[str, Sequence[str]] = {}

    def add_targets(
        self, document: str, editions: Sequence[str], language: str, fragments: Iterable[str]
    ) -> None:
        self.editions[document] = editions
        documents = self.documents.setdefault(language, {})
        for fragment in fragments:
            documents.setdefault(fragment, document)

    def get_url(self, fragment: str, language: str, edition: str, suffix: str) -> str:
        """Return a URL relative to the output directory, in `edition` if possible, or ""."""
        document = self.documents.get(language, {}).get(fragment)
        if document is None:
            return ""
        candidates = (edition, language, PAIRED_EDITION)
        target_edition = next(name for name in candidates if name in self.editions[document])
        return f"{quote(document)}.{target_edition}.{suffix}{fragment}"
