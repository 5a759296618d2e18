"""Render index.html, which lists the documents and the data files."""

from collections.abc import Sequence

from vcreport.output.artifacts import Artifact
from vcreport.pipeline.context import BuildContext
from vcreport.pipeline.documents import create_template_renderer
from vcreport.project.documents import HANDOUT_NAME, DocumentSpec, collect_languages
from vcreport.results.model import Json
from vcreport.writers.html.page_shell import render_page
from vcreport.writers.templates import get_localized_text


def create_home_page(
    context: BuildContext, titles: Sequence[tuple[str, Json]], artifacts: Sequence[Artifact]
) -> Artifact:
    """`titles` pairs each published document's name with its title, once for each variant.

    The page names no student: the template does not receive the files of a roster.
    """
    # Their content is not part of the page, and must not be part of its cache key.
    artifacts = [
        artifact._replace(content=b"") for artifact in artifacts if artifact.kind != "record"
    ]
    titles_by_name: dict[str, list[Json]] = {}
    for name, title in titles:
        titles_by_name.setdefault(name, []).append(title)
    specs = [spec for spec in context.project.documents if spec.name in titles_by_name]
    languages = collect_languages(
        [edition for spec in specs for edition in spec.select_editions(context.options)]
    )
    # Before the first date of publication, there is no document.
    languages = languages or collect_languages(
        context.project.documents[0].select_editions(context.options)
    )
    public = [artifact for artifact in artifacts if not artifact.private]
    public.sort(key=lambda artifact: artifact.name)
    variables = {
        "artifacts": public,
        "files": [artifact.name for artifact in public],
        "documents": [
            _describe_document(spec, titles_by_name[spec.name], languages, artifacts)
            for spec in specs
            if spec.name != HANDOUT_NAME
        ],
    }
    renderer, executor = create_template_renderer(context), context.executor
    workflow = render_page(renderer, "index.html", languages, (), variables, executor.cache)
    return Artifact("index.html", "index", executor.run_workflows([workflow])[0])


def _describe_document(
    spec: DocumentSpec, titles: list[Json], languages: list[str], artifacts: Sequence[Artifact]
) -> Json:
    files = [
        artifact
        for artifact in artifacts
        if artifact.document == spec.name and artifact.kind in ("page", "pdf")
    ]
    # A title that is not the same for several students may contain a student's name.
    is_one_student = len(titles) == 1 and any(file.private for file in files) and not spec.title
    title = (
        titles[0] if titles.count(titles[0]) == len(titles) and not is_one_student else spec.name
    )
    return {
        "name": spec.name,
        "kind": spec.kind,
        "titles": [get_localized_text(title, language) for language in languages],
        "dates": [get_localized_text(spec.date, language) for language in languages],
        "files": [file for file in files if not file.private],
        "students_files": sorted({(file.edition, file.kind) for file in files if file.private}),
    }
