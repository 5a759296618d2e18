"""The interface of an output format."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar

from vcreport.cache.store import Cache
from vcreport.diagnostics import DiagnosticCollector
from vcreport.executor.task import Stage, Workflow
from vcreport.writers.resolved_document import ResolvedDocument

WRITE_CHAPTERS = Stage("Writing the chapters")
# For tasks that take less time than starting a worker.
WRITE_CHAPTERS_IN_PROCESS = WRITE_CHAPTERS._replace(min_parallel_tasks=None)


class DocumentWriter(ABC):
    """Writes each edition of a document as one file.

    A writer describes its work as tasks and runs none itself: the pipeline schedules them.
    """

    suffix: ClassVar[str]

    def __init__(self, cache: Cache, diagnostics: DiagnosticCollector) -> None:
        self.cache = cache
        self.diagnostics = diagnostics

    def list_editions(self, document: ResolvedDocument) -> Sequence[str]:
        """Return the editions of `document` that this format writes."""
        renderer = document.renderer
        return renderer.editions if self.suffix in renderer.formats else ()

    def get_output_path(self, document: ResolvedDocument, edition: str) -> str:
        return f"{document.stem}.{edition}.{self.suffix}"

    @abstractmethod
    def write_edition(self, document: ResolvedDocument, edition: str) -> Workflow[bytes]:
        """Request the tasks that `edition` needs, and return the content of its file."""
