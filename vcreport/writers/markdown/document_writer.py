"""Write a document as one Markdown file for each language."""

from collections.abc import Mapping, Sequence
from functools import partial

from vcreport.document.outline import Outline
from vcreport.document.serialization import EncodedTree, decode_tree
from vcreport.executor.task import Task, Workflow, request_results
from vcreport.results.model import Json
from vcreport.writers.base import WRITE_CHAPTERS_IN_PROCESS, DocumentWriter
from vcreport.writers.markdown.writer import MarkdownWriter, escape_markdown
from vcreport.writers.resolved_document import ResolvedDocument


class MarkdownDocumentWriter(DocumentWriter):
    suffix = "md"

    def list_editions(self, document: ResolvedDocument) -> Sequence[str]:
        return list(document.chapters) if super().list_editions(document) else ()

    def write_edition(self, document: ResolvedDocument, edition: str) -> Workflow[bytes]:
        chapters = document.chapters[edition]
        labels = document.renderer.labels[edition]["page"]
        image_paths = {path: image.name for path, image in document.images.items()}
        tasks = []
        for chapter in chapters:
            urls = get_picture_urls(chapter.outline, edition, image_paths)
            tasks.append(Task(partial(write_markdown, chapter.tree, labels, urls), str))
        texts = yield from request_results(WRITE_CHAPTERS_IN_PROCESS, tasks)

        front_matter = document.renderer.get_front_matter(edition)
        blocks = [f"# {escape_markdown(front_matter['title'])}"]
        details = (escape_markdown(front_matter[key]) for key in ("course", "author", "date"))
        blocks += filter(None, details)
        for chapter, text in zip(chapters, texts, strict=True):
            blocks.append(f"<!-- chapter: {chapter.outline.targets[0].name} -->")
            if chapter.part_heading:
                blocks.append(f"**{escape_markdown(chapter.part_heading)}**")
            blocks.append(text)
        return ("\n\n".join(blocks) + "\n").encode()


def get_picture_urls(
    outline: Outline, language: str, image_paths: Mapping[str, str]
) -> dict[str, str]:
    """Return the output path of each figure and image that a chapter shows."""
    urls = {name: f"figures/{name}.{language}.svg" for name in outline.figures}
    return urls | {path: image_paths[path] for path in outline.images}


def write_markdown(tree: EncodedTree, labels: Json, picture_urls: dict[str, str]) -> str:
    return MarkdownWriter(decode_tree(tree), labels, picture_urls).write_chapter()
