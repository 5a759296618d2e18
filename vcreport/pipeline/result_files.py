"""Write results.json and the tables."""

from collections.abc import Mapping, Sequence
from functools import partial

from msgspec.json import encode

from vcreport.executor.task import Task
from vcreport.output.artifacts import Artifact
from vcreport.pipeline.context import BuildContext
from vcreport.pipeline.public_results import PublicResults
from vcreport.results.files import RESULTS_FILE_NAME, serialize_results, serialize_tables
from vcreport.results.model import Json, Results
from vcreport.writers.base import WRITE_CHAPTERS
from vcreport.writers.resolved_document import ResolvedChapter, ResolvedDocument


def create_result_artifacts(
    context: BuildContext, documents: Sequence[ResolvedDocument], public: PublicResults
) -> list[Artifact]:
    claims = add_claim_sentences(
        public.results.claims, [document.chapters for document in documents]
    )
    results = Results(public.results.values, claims, public.results.metadata)
    key = (public.config, repr(results.metadata), encode([results.values, claims]))
    task = Task(partial(_write_results, public.config, results), list[Artifact], key)
    return context.executor.run_task(WRITE_CHAPTERS, task)


def add_claim_sentences(
    claims: Json, documents: Sequence[Mapping[str, list[ResolvedChapter]]]
) -> Json:
    """Add the text that each claim chose, by language. It is empty if no chapter has any."""
    languages = dict.fromkeys(language for document in documents for language in document)
    sentences = {claim_id: dict.fromkeys(languages, "") for claim_id in claims}
    for document in documents:
        for language, chapters in document.items():
            for chapter in chapters:
                for claim_id, sentence in chapter.claim_sentences.items():
                    if claim_id in sentences and not sentences[claim_id][language]:
                        sentences[claim_id][language] = sentence
    return {
        claim_id: {**claim, "sentence": sentences[claim_id]} for claim_id, claim in claims.items()
    }


def _write_results(config: Json, results: Results) -> list[Artifact]:
    content = serialize_results(config, results.values, results.claims, results.metadata)
    inputs = tuple(f"demos.{demo}" for demo in results.values)
    artifacts = [Artifact(RESULTS_FILE_NAME, "results", content, inputs=inputs)]
    for demo, contents in results.metadata.items():
        for path, table in serialize_tables(results.values, {demo: contents}).items():
            artifacts.append(Artifact(path, "table", table, inputs=(f"demos.{demo}",)))
    return artifacts
