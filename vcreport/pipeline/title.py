"""Keep the built-in handout's title off a project on another subject."""

from collections.abc import Sequence

from msgspec.structs import replace

from vcreport.document.visitor import extract_plain_text
from vcreport.pipeline.parsed_chapter import ChaptersByLanguage
from vcreport.project.model import Project
from vcreport.project.sources import Sources
from vcreport.results.model import Json


def clear_foreign_title(project: Project, sources: Sources) -> Project:
    """Clear the default title, unless the handout consists of built-in chapters or has one."""
    handout = project.config["handout"]
    paths = [f"report/en/{name}.md" for name in handout["chapters"]]
    builtin_paths = [path for path in paths if path in sources.builtin_files]
    # A chapter of the project may share a common name, such as overfitting, with a built-in one.
    has_builtin_subject = 2 * len(builtin_paths) >= len(paths) or any(
        path not in sources.user_files for path in builtin_paths
    )
    if has_builtin_subject or handout["title"] != project.defaults["handout"]["title"]:
        return project
    return _set_title(project, {})


def fill_missing_title(project: Project, documents: Sequence[ChaptersByLanguage]) -> Project:
    """Replace a cleared title by that of the first chapter in `documents`."""
    if project.config["handout"]["title"] != {}:
        return project
    titles: dict[str, str] = {}
    for document in documents:
        for language, chapters in document.items():
            for outline in (chapter.outline for chapter in chapters if chapter.outline.targets):
                titles.setdefault(language, extract_plain_text(outline.targets[0].title))
    return _set_title(project, titles or "")


def _set_title(project: Project, title: Json) -> Project:
    config = {**project.config, "handout": {**project.config["handout"], "title": title}}
    return replace(project, config=config)
