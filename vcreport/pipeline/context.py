"""The state that all stages of a build share."""

from collections.abc import Collection
from typing import Self

from msgspec import Struct, field
from msgspec.structs import replace

from vcreport.diagnostics import DiagnosticCollector
from vcreport.executor.executor import Executor
from vcreport.project.documents import DocumentSpec, list_released_solutions
from vcreport.project.labels import Labels
from vcreport.project.model import Project
from vcreport.project.options import Options
from vcreport.project.sources import Sources
from vcreport.project.variants import Variant
from vcreport.results.model import Results


class BuildContext(Struct, frozen=True):
    """The inputs of a build. A sheet's variant, and its key, are built with modified copies."""

    sources: Sources
    options: Options
    executor: Executor
    project: Project
    # By language.
    labels: dict[str, Labels]
    results: Results
    variant: Variant | None = None
    # A key shows every solution, whatever `options` says.
    is_key: bool = False
    # Whether chapters are parsed for their notebooks.
    is_notebook: bool = False
    # The chapters whose solutions have reached their date, for `vcreport publish`.
    released_solutions: Collection[str] = ()
    diagnostics: DiagnosticCollector = field(default_factory=DiagnosticCollector)
    # Collects the paths of the sources that templates request.
    used_paths: set[str] = set()

    def for_document(self, spec: DocumentSpec) -> Self:
        """Return a copy that shows the solutions that `spec` may show on its publish date."""
        if not self.options.publish_date:
            return self
        released = list_released_solutions(spec, self.project.documents, self.options.publish_date)
        return replace(self, released_solutions=released)

    def is_sheet_chapter(self, name: str) -> bool:
        sheets = (spec for spec in self.project.documents if spec.kind == "sheet")
        return any(name in sheet.chapters for sheet in sheets)

    def should_show_solutions(self, chapter_name: str) -> bool:
        """Return whether a chapter shows its solutions. One on a sheet does only in the key."""
        is_allowed = self.options.solutions or chapter_name in self.released_solutions
        return self.is_key or (is_allowed and not self.is_sheet_chapter(chapter_name))
