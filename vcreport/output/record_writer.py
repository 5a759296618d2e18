"""Write a document's record in each language, for `diff` to read."""

from collections.abc import Sequence
from functools import partial

from vcreport.cache.fingerprints import compute_pseudonym
from vcreport.document.nodes import Reference
from vcreport.document.serialization import EncodedTree, decode_tree
from vcreport.executor.task import Task, Workflow, request_results
from vcreport.output.chapter_record import mask_text, record_chapter, record_title
from vcreport.output.manifest import RECORD_DIRECTORY
from vcreport.output.record_schema import Record, encode_element, encode_record
from vcreport.project.documents import HANDOUT_NAME
from vcreport.writers.base import WRITE_CHAPTERS_IN_PROCESS, DocumentWriter
from vcreport.writers.resolved_document import ResolvedDocument
from vcreport.writers.templates import get_localized_text


class RecordWriter(DocumentWriter):
    suffix = "json"

    def list_editions(self, document: ResolvedDocument) -> Sequence[str]:
        return () if document.is_key else list(document.chapters)

    def get_output_path(self, document: ResolvedDocument, edition: str) -> str:
        token = document.student_token
        stem = f"{document.spec.name}/{compute_pseudonym(token)}" if token else document.stem
        return f"{RECORD_DIRECTORY}/{stem}.{edition}.{self.suffix}"

    def write_edition(self, document: ResolvedDocument, edition: str) -> Workflow[bytes]:
        external_urls = document.get_external_urls(edition, edition, "html")
        tasks = []
        for chapter in document.chapters[edition]:
            unpublished = [
                fragment
                for fragment in chapter.referenced_fragments
                if external_urls.get(fragment) == ""
            ]
            call = partial(_encode_chapter, chapter.tree, document.student_token, unpublished)
            tasks.append(Task(call, bytes))
        chapters = yield from request_results(WRITE_CHAPTERS_IN_PROCESS, tasks)

        spec = document.spec
        title_lines = [get_localized_text(text, edition) for text in (spec.title, spec.date)]
        if any(title_lines) and spec.name != HANDOUT_NAME:
            chapters.insert(0, encode_element(record_title(title_lines, edition)))
        header = Record(kinds=document.renderer.labels[edition]["page"]["kinds"], chapters=[])
        if spec.kind == "sheet":
            header.is_sheet = True
            header.pictures = self._compute_picture_fingerprints(document, edition)
        return encode_record(header, chapters)

    def _compute_picture_fingerprints(
        self, document: ResolvedDocument, language: str
    ) -> dict[str, str]:
        fingerprints = {}
        for chapter in document.chapters[language]:
            for name in chapter.outline.figures:
                fingerprints[name] = document.figures[name, language].fingerprint
            for path in chapter.outline.images:
                fingerprints[path] = document.renderer.sources.get_file(path).get_checksum(
                    self.cache
                )[:16]
        if token := document.student_token:
            return {
                mask_text(token, name): mask_text(token, fingerprint)
                for name, fingerprint in fingerprints.items()
            }
        return fingerprints


def _encode_chapter(tree: EncodedTree, student_token: str, unpublished: list[str]) -> bytes:
    """Record a chapter, without the addresses of its references to `unpublished` targets."""
    chapter = decode_tree(tree)
    for reference in chapter.find_all(Reference):
        if reference.address in unpublished:
            reference.address = ""
    return encode_element(record_chapter(chapter, student_token))
