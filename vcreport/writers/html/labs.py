"""The interactive labs of a web page, and the values and files that they need."""

from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from vcreport.cache.store import Cache
from vcreport.executor.task import Task, Traced
from vcreport.results.tracing import KeyPath, Tracer
from vcreport.writers.resolved_document import ResolvedDocument
from vcreport.writers.templates import LANGUAGE_TAGS, TemplateRenderer

_NAME_PREFIX = "lab-"
_TEMPLATE = "labs.html"


class LabInputs(Struct):
    """The values that labs read, and the paths of their scripts and labels."""

    key_paths: list[KeyPath] = []
    used_paths: list[str] = []


def get_lab_variables(document: ResolvedDocument, edition: str) -> dict[str, list[str]]:
    """Return the template variables with the names of an edition's labs and their languages."""
    names: dict[str, None] = {}
    language_tags: dict[str, None] = {}
    # On a sheet, a lab's script and data would work out the answers.
    chapters = document.iter_chapters(edition) if document.spec.kind == "notes" else ()
    for chapter in chapters:
        for target in chapter.outline.targets:
            name = target.name.removeprefix(_NAME_PREFIX)
            is_lab = target.kind == "lab" and name != target.name
            if is_lab and f"templates/labs/{name}.js" in document.renderer.sources:
                names[name] = None
                language_tags[LANGUAGE_TAGS[chapter.outline.language]] = None
    return {"labs": list(names), "lab_tags": list(language_tags)}


def create_lab_tasks(document: ResolvedDocument, cache: Cache) -> list[Task[Traced[LabInputs]]]:
    """Trace the labs in each language, even if no web page is built.

    That keeps results.json and the manifest independent of the formats.
    """
    renderer = document.renderer
    tasks = []
    for language in document.chapters:
        variables = get_lab_variables(document, language)
        if variables["labs"]:
            call = partial(_trace_labs, renderer, language, variables, cache)
            key = (renderer.fingerprint, language, variables)
            get_state = partial(renderer.get_source_state, cache)
            tasks.append(Task(call, Traced[LabInputs], key, get_state))
    return tasks


def _trace_labs(
    renderer: TemplateRenderer, language: str, variables: dict[str, list[str]], cache: Cache
) -> Traced[LabInputs]:
    renderer = replace(renderer, used_paths=set())
    tracer = Tracer()
    demos = tracer.trace_value(renderer.demos, ("demos",))
    config = tracer.trace_value(renderer.config, ("config",))
    renderer.render_template(
        _TEMPLATE, [language], demos=demos, config=config, chapters=[], **variables
    )
    # Fetching a table of settings is no read of its content.
    key_paths = [path for path in tracer.get_key_paths() if path[0] == "demos" or len(path) > 2]
    inputs = LabInputs(key_paths, sorted(renderer.used_paths))
    return renderer.attach_used_sources(inputs, _TEMPLATE, cache)
