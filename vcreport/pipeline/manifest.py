"""Create the manifest, which records what each file is and how the build was made."""

from collections.abc import Collection, Sequence
from functools import partial

from msgspec.structs import asdict, replace

from vcreport.cache.fingerprints import compute_checksum, compute_fingerprint, compute_pseudonym
from vcreport.executor.task import Stage, Task
from vcreport.output.artifacts import Artifact
from vcreport.output.embedded_checksum import KINDS_WITH_CHECKSUM, embed_checksum
from vcreport.output.manifest import GENERATOR, MANIFEST, MANIFEST_FORMAT, get_path_alias
from vcreport.output.manifest_schema import (
    DemoEntry,
    FileEntry,
    Manifest,
    Provenance,
    encode_manifest,
)
from vcreport.pipeline.context import BuildContext
from vcreport.pipeline.public_results import PublicResults
from vcreport.project.labels import LABELS_DIRECTORY, Labels
from vcreport.project.options import get_edition_languages
from vcreport.project.sources import Sources

_WRITE_MANIFEST = Stage("Writing the manifest")
# Other versions of these give other bytes for the same content.
_RECORDED_LIBRARIES = (
    "math-core",
    "matplotlib",
    "pillow",
    "pygments",
    "pylopdf-fonts-zh-cn",
    "resvg-py",
    "uharfbuzz",
    "weasyprint",
    "ziamath",
)


def create_output_files(
    context: BuildContext,
    artifacts: Sequence[Artifact],
    languages: Sequence[str],
    public: PublicResults,
    visible_sources: Collection[str],
    provenance: Provenance,
) -> dict[str, bytes]:
    """Return the output directory's files: the artifacts, with checksums, and the manifest.

    It lists a label file or a lab's script only if that is among `visible_sources`.
    """
    # The bytes of pages and PDFs vary by machine, so those contain their checksums themselves.
    checksums = {
        _get_listed_path(artifact): compute_checksum(artifact.content)
        for artifact in artifacts
        if artifact.kind not in KINDS_WITH_CHECKSUM
    }
    record_checksums = {
        (artifact.document, artifact.variant, artifact.edition): checksums[artifact.name]
        for artifact in artifacts
        if artifact.kind == "record"
    }
    files, entries = {}, {}
    for artifact in artifacts:
        content, entry = artifact.content, _describe_artifact(artifact)
        if artifact.kind in KINDS_WITH_CHECKSUM:
            records = [
                record_checksums.get((artifact.document, artifact.variant, language))
                for language in get_edition_languages(artifact.edition)
            ]
            entry = replace(entry, stamp=compute_fingerprint(records)[:16])
            content = embed_checksum(artifact.kind, content, entry.stamp)
        files[artifact.name] = content
        entries[_get_listed_path(artifact)] = entry

    document_names = {artifact.document for artifact in artifacts}
    versions_task = Task(partial(_get_library_versions), dict[str, str])
    manifest = Manifest(
        format=MANIFEST_FORMAT,
        generator=GENERATOR,
        options=context.options._replace(overrides=public.overrides),
        files=sorted([*entries, MANIFEST]),
        checksums=dict(sorted(checksums.items())),
        about={path: entries[path] for path in sorted(entries)},
        libraries=context.executor.run_task(_WRITE_MANIFEST, versions_task),
        templates=_compute_template_fingerprints(context.sources, visible_sources),
        labels={
            language: _compute_label_fingerprints(context.labels[language], visible_sources)
            for language in languages
        },
        demos={demo: _describe_demo(demo, public) for demo in public.results.values},
        documents=[spec.name for spec in context.project.documents if spec.name in document_names],
        **asdict(provenance),
    )
    return {**files, MANIFEST: encode_manifest(manifest)}


def _get_listed_path(artifact: Artifact) -> str:
    """Return the path, or an alias for a student's file. A record has no such path."""
    return (
        get_path_alias(artifact.name)
        if artifact.private and artifact.kind != "record"
        else artifact.name
    )


def _describe_artifact(artifact: Artifact) -> FileEntry:
    variant = compute_pseudonym(artifact.variant) if artifact.private else artifact.variant
    entry = FileEntry(artifact.kind, artifact.edition, artifact.document, variant)
    if artifact.kind in ("figure", "table"):
        entry = replace(entry, demo=artifact.inputs[0].removeprefix("demos."))
    elif artifact.kind == "image":
        entry = replace(entry, source=artifact.inputs[0])
    return replace(entry, **artifact.drawn._asdict()) if artifact.drawn else entry


def _describe_demo(demo: str, public: PublicResults) -> DemoEntry:
    contents = public.results.metadata[demo]
    return DemoEntry(
        settings=sorted(
            public.config.keys() & {path[0] for path in contents.setting_paths if path}
        ),
        claims=[claim_id for claim_id in contents.claim_ids if claim_id in public.results.claims],
        partial=demo in public.partial_demos,
    )


def _compute_template_fingerprints(
    sources: Sources, visible_sources: Collection[str]
) -> dict[str, str]:
    fingerprints = {}
    for path in sources.list_files("templates"):
        if path.startswith("templates/labs/") and path not in visible_sources:
            continue
        is_text = path.endswith((".html", ".css", ".js"))
        content = sources.read_text(path).encode() if is_text else sources.read_bytes(path)
        fingerprints[path.removeprefix("templates/")] = compute_checksum(content)[:16]
    return fingerprints


def _compute_label_fingerprints(labels: Labels, visible_sources: Collection[str]) -> dict[str, str]:
    return {
        topic: compute_fingerprint(texts)[:16]
        for topic, texts in labels.items()
        if f"{LABELS_DIRECTORY}/{topic}.toml" in visible_sources
    }


def _get_library_versions() -> dict[str, str]:
    from importlib.metadata import version

    return {name: version(name) for name in _RECORDED_LIBRARIES}
