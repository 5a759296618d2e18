"""List and select a project's documents: the handout, and the notes, slides and sheets."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from vcreport.errors import InputError
from vcreport.project.options import LANGUAGES, PAIRED_EDITION, Options, get_edition_languages
from vcreport.project.toml_files import suggest_name
from vcreport.results.model import Json

HANDOUT_NAME = "handout"

DocumentKind = Literal["notes", "slides", "sheet"]


class DocumentSpec(Struct, frozen=True):
    """The definition of a document. `title` and `date` are a string, or one per language.

    The fields from `chapters` to `solutions_date` are the keys of a [documents.NAME] table.
    """

    name: str
    chapters: list[str]
    languages: list[str]
    kind: DocumentKind = "notes"
    title: Json = ""
    date: Json = ""
    # A list of names, a count, or the file name of a roster.
    variants: list[str] | int | str = ""
    # The roster columns that form a student's name.
    columns: list[str] = []
    # The roster columns that identify a student, if not the default ones.
    id_column: list[str] = []
    # Replaces the secret and the sheet's name in the random streams of its variants.
    seed: int | None = None
    # For `vcreport publish`, as YYYY-MM-DD. Empty means at once, and never for the solutions.
    publish_date: str = ""
    solutions_date: str = ""
    # Whether its table sets `languages`. If so, --lang can only narrow them.
    has_explicit_languages: bool = False

    def select_editions(self, options: Options) -> tuple[str, ...]:
        """Return the editions to build under `options`. Only notes have a paired edition."""
        requested = options.editions or (*LANGUAGES, PAIRED_EDITION)
        is_overridden = options.editions and not self.has_explicit_languages
        allowed_languages = set(LANGUAGES if is_overridden else self.languages)
        allowed_editions = tuple(
            edition
            for edition in requested
            if allowed_languages.issuperset(get_edition_languages(edition))
        )
        if self.kind == "notes" and allowed_editions:
            return allowed_editions
        return tuple(
            language for language in collect_languages(requested) if language in allowed_languages
        )

    def select_formats(self, options: Options) -> tuple[str, ...]:
        """Return the formats in `options` that this kind of document supports."""
        if self.name == HANDOUT_NAME:
            return options.formats
        supported_formats = ("pdf",) if self.kind == "slides" else ("html", "pdf")
        return tuple(name for name in options.formats if name in supported_formats)


def collect_languages(editions: Sequence[str]) -> list[str]:
    """Return the languages that `editions` use, in the order of `LANGUAGES`."""
    used_languages: set[str] = set()
    for edition in editions:
        used_languages.update(get_edition_languages(edition))
    return [language for language in LANGUAGES if language in used_languages]


def list_documents(handout_table: Json, document_tables: Json) -> tuple[DocumentSpec, ...]:
    """Create documents from validated settings: the handout, then the others in table order."""
    languages = handout_table["languages"]
    handout = DocumentSpec(
        HANDOUT_NAME,
        handout_table["chapters"],
        languages,
        title=handout_table["title"],
        date=handout_table["date"],
    )
    documents = [handout]
    for name, table in document_tables.items():
        fields = {"languages": languages, **table}
        documents.append(DocumentSpec(name, **fields, has_explicit_languages="languages" in table))
    return tuple(documents)


def select_documents(documents: Sequence[DocumentSpec], options: Options) -> list[DocumentSpec]:
    """Return the documents that `options` select. Raise `InputError` if --only selects none."""
    if options.publish_date:
        due = _select_due_documents(documents, options.publish_date)
        return [document for document in due if document.select_editions(options)]
    names = [document.name for document in documents]
    for name in options.only:
        if name not in names:
            raise InputError(f"--only: there is no document {name!r}; {suggest_name(name, names)}")
    requested = [document for document in documents if document.name in (options.only or names)]
    selected = [document for document in requested if document.select_editions(options)]
    if not selected:
        raise InputError("--only: none of these documents is in a language that --lang selects")
    return selected


def list_released_solutions(
    document: DocumentSpec, documents: Sequence[DocumentSpec], date: str
) -> set[str]:
    """Return the chapters whose solutions `document` shows when it is published on `date`.

    The handout shows those of a chapter once all notes that contain the chapter do.
    """
    released: set[str] = set()
    pending: set[str] = set()
    for notes in documents[1:] if document.name == HANDOUT_NAME else [document]:
        if notes.kind == "notes":
            is_due = notes.solutions_date and max(notes.publish_date, notes.solutions_date) <= date
            (released if is_due else pending).update(notes.chapters)
    return released - pending


def _select_due_documents(documents: Sequence[DocumentSpec], date: str) -> list[DocumentSpec]:
    """Return those whose date has come, with the handout if it reveals no chapter early."""
    handout, *others = documents
    due = [document for document in others if document.publish_date <= date]
    early_chapters: set[str] = set()
    for document in others:
        if document not in due:
            early_chapters.update(document.chapters)
    for document in due:
        if document.kind == "notes":
            early_chapters.difference_update(document.chapters)
    return [handout, *due] if early_chapters.isdisjoint(handout.chapters) else due
