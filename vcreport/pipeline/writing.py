"""Schedule the writers, and turn their output and the pictures into artifacts."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from vcreport.output.artifacts import Artifact, FigureMetadata, Kind
from vcreport.output.record_writer import RecordWriter
from vcreport.pipeline.chapters import Selection
from vcreport.pipeline.context import BuildContext
from vcreport.pipeline.documents import ResolvedDocuments
from vcreport.pipeline.numbering import NumberingByLanguage
from vcreport.pipeline.public_results import PublicResults
from vcreport.project.options import NOTEBOOK_FORMAT
from vcreport.writers.base import WRITE_CHAPTERS_IN_PROCESS, DocumentWriter
from vcreport.writers.html.document_writer import HtmlDocumentWriter
from vcreport.writers.html.labs import LabInputs, create_lab_tasks
from vcreport.writers.markdown.document_writer import MarkdownDocumentWriter
from vcreport.writers.pdf.document_writer import PdfDocumentWriter
from vcreport.writers.resolved_document import ResolvedDocument

# The writer of each kind of artifact.
_WRITERS: dict[Kind, type[DocumentWriter]] = {
    "markdown": MarkdownDocumentWriter,
    "page": HtmlDocumentWriter,
    "pdf": PdfDocumentWriter,
    "record": RecordWriter,
}


def write_documents(context: BuildContext, documents: Sequence[ResolvedDocument]) -> list[Artifact]:
    """Write each edition of each document in each format that it has."""
    executor = context.executor
    artifacts = []
    with executor.reuse_pool():
        for kind, writer_type in _WRITERS.items():
            if kind == "record" and context.options.publish_date:
                continue
            writer = writer_type(executor.cache, context.diagnostics)
            editions = [
                (document, edition)
                for document in documents
                for edition in writer.list_editions(document)
            ]
            workflows = [writer.write_edition(document, edition) for document, edition in editions]
            contents = executor.run_workflows(workflows)
            for (document, edition), content in zip(editions, contents, strict=True):
                path = writer.get_output_path(document, edition)
                artifacts.append(_create_artifact(document, edition, kind, path, content))
    return artifacts


def write_with_notebooks(
    context: BuildContext,
    documents: Sequence[ResolvedDocument],
    selections: Sequence[Selection],
    numbering: NumberingByLanguage,
) -> list[Artifact]:
    """Write `documents`, and if requested the notebooks that their pages link to."""
    if NOTEBOOK_FORMAT not in context.options.formats:
        return write_documents(context, documents)
    from vcreport.pipeline.notebooks import create_notebooks

    notebooks = create_notebooks(context, selections, numbering)
    documents = [replace(document, downloads=notebooks.downloads) for document in documents]
    return write_documents(context, documents) + notebooks.artifacts


def trace_labs(context: BuildContext, documents: Sequence[ResolvedDocument]) -> LabInputs:
    cache = context.executor.cache
    tasks = [task for document in documents for task in create_lab_tasks(document, cache)]
    inputs = LabInputs()
    for result in context.executor.run_tasks(WRITE_CHAPTERS_IN_PROCESS, tasks):
        inputs.key_paths += result.value.key_paths
        inputs.used_paths += result.value.used_paths
    context.used_paths.update(inputs.used_paths)
    return inputs


def create_picture_artifacts(
    context: BuildContext, resolved: ResolvedDocuments, public: PublicResults
) -> Iterator[Artifact]:
    for path, image in resolved.images.items():
        yield Artifact(image.name, "image", image.content, inputs=(path,))
    for (name, language), figure in resolved.figures.items():
        rendered = figure.rendered
        fields = {str(path[0]) for path in figure.key_paths if path and path[0] is not None}
        if figure.demo in public.partial_demos:
            fields.intersection_update(public.results.values.get(figure.demo, ()))
        for format in context.options.figure_formats:
            metadata = FigureMetadata(
                name,
                format,
                rendered.fingerprint,
                tuple(sorted(fields)),
                rendered.wording,
                rendered.styles,
            )
            yield Artifact(
                f"figures/{name}.{language}.{format}",
                "figure",
                rendered.files[format],
                language,
                (f"demos.{figure.demo}",),
                drawn=metadata,
            )


def _create_artifact(
    document: ResolvedDocument, edition: str, kind: Kind, path: str, content: bytes
) -> Artifact:
    variant = document.named_variant
    source_paths = (chapter.outline.file for chapter in document.iter_chapters(edition))
    return Artifact(
        path,
        kind,
        content,
        edition,
        inputs=tuple(dict.fromkeys(source_paths)),
        document=document.spec.name,
        variant=document.student_token or (variant.name if variant else ""),
        private=bool(document.student_token),
    )
