"""Render the HTML view: a short summary, followed by the documents with tracked changes."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import chain, count, groupby, product
from pathlib import Path

from jinja2 import Environment, Template
from markupsafe import Markup

from vcreport.diff.model import (
    CHAPTER_ORDER,
    WHOLE_DOCUMENT,
    Causes,
    Changes,
    FileChange,
    MergedDocument,
    PictureKey,
    PictureVersions,
)
from vcreport.diff.report.causes import format_causes
from vcreport.diff.report.excerpts import iter_excerpts
from vcreport.diff.report.sections import (
    CONCLUSIONS_TITLE,
    CONSEQUENCES_TITLE,
    NOTES_TITLE,
    PROSE_TITLE,
    SETTINGS_TITLE,
    build_sections,
    format_group_title,
    format_setting_values,
)
from vcreport.diff.report.tracked_changes import DocumentTreeBuilder, TrackedChangesWriter
from vcreport.diff.snapshots.legacy_format import parse_paragraph
from vcreport.diff.text import escape_control_characters, format_count
from vcreport.diff.tree import (
    LEAF_KINDS,
    ORIGIN_OTHER_CHANGES,
    PICTURE_KINDS,
    Change,
    DiffNode,
    MergedItem,
    create_text_node,
    find_heading,
    format_box_name,
    get_children,
    get_merged_children,
    has_edit,
    iter_changes,
    iter_edits,
    walk_nodes,
)
from vcreport.fonts import get_fallback_families, get_text_families
from vcreport.output.record_schema import TITLE_CHAPTER
from vcreport.project.documents import HANDOUT_NAME
from vcreport.project.labels import Labels, load_labels
from vcreport.project.sources import Sources, get_defaults_directory, read_sources
from vcreport.writers.fonts import (
    FONTS_PLACEHOLDER,
    build_font_face_rules,
    collect_required_characters,
)
from vcreport.writers.html.writer import ChapterContext
from vcreport.writers.templates import LANGUAGE_TAGS

_STYLESHEETS = ("base.css", "math.css", "mathml.css", "screen.css")
_MAX_VARIANTS = 3
# The sections that view.html lays out itself, instead of listing their lines.
_CUSTOM_SECTION_TITLES = (
    CONCLUSIONS_TITLE,
    PROSE_TITLE,
    SETTINGS_TITLE,
    CONSEQUENCES_TITLE,
    NOTES_TITLE,
)


@dataclass
class _BlockGroup:
    """Rendered blocks. They are collapsed if `collapsed_count`, their number, is not 0."""

    html: Markup
    anchor: str = ""
    collapsed_count: int = 0


@dataclass(frozen=True)
class _Edit:
    """An edit's excerpt, and the anchor of its block. `key` is the same in every pane."""

    excerpt: Markup
    anchor: str
    key: tuple[str, ...]


@dataclass
class _ChapterView:
    """A rendered chapter. `status` is "added", "removed" or "" for a changed chapter."""

    anchor: str
    title: Markup
    document: str
    name: str
    status: str = ""
    block_groups: list[_BlockGroup] = field(default_factory=list)
    edits: list[_Edit] = field(default_factory=list)
    # The label and anchor of each location that has a derived change, by its causes.
    derived_anchors: dict[Causes, dict[str, str]] = field(default_factory=dict)


class _LanguagePane:
    """The content of the page in one language."""

    def __init__(self, language: str, changes: Changes, labels: Labels, show_all: bool) -> None:
        self.language = language
        self.language_tag = LANGUAGE_TAGS[language]
        self._changes = changes
        documents = [
            document for document in changes.merged_documents if document.language == language
        ]
        self._box_labels = dict(labels["page"]["kinds"])
        for document in documents:
            for kind, label in document.box_labels.items():
                self._box_labels[kind] = escape_control_characters(label)
        page_labels = labels["page"] | {"kinds": self._box_labels}
        self._tree_builder = DocumentTreeBuilder(page_labels, changes.includes_noise)
        context = ChapterContext(language, page_labels, {}, {})
        self.writer = TrackedChangesWriter(context, _clear_ignored_picture_changes(changes))
        self._anchors = (f"{language}-{number}" for number in count(1))
        # The anchor and chapter of each claim that selected different text, by claim id.
        self.claim_locations: dict[str, tuple[str, _ChapterView]] = {}
        self._renumbered_chapters: set[str] = set()
        # The changes shown so far for each chapter, which several documents may contain.
        self._reported_changes: dict[str, set[tuple[str, ...]]] = {}
        self._causes_by_group = {
            (derived.follows, derived.noise): derived.causes for derived in changes.folded
        }

        visible_documents = documents if show_all else _deduplicate_variants(documents)
        self.omitted_variant_count = len(documents) - len(visible_documents)
        self.chapters: list[_ChapterView] = []
        for document in visible_documents:
            for chapter in document.chapters:
                if chapter_view := self._render_chapter(chapter, document):
                    self.chapters.append(chapter_view)

    @property
    def renumbered_chapter_count(self) -> int:
        return len(self._renumbered_chapters - self._reported_changes.keys())

    def list_locations(self, causes: Causes) -> list[tuple[_ChapterView, dict[str, str]]]:
        """Return each chapter with changes that have `causes`, and their labels and anchors."""
        return [
            (chapter, chapter.derived_anchors[causes])
            for chapter in self.chapters
            if causes in chapter.derived_anchors
        ]

    def render_sentence(self, markdown: str) -> Markup:
        """Render one line of Markdown, with its formulas typeset."""
        return self._render_items([*get_children(DiffNode(parse_paragraph(markdown)))])

    def _render_items(self, items: list[MergedItem], *, is_quoted: bool = False) -> Markup:
        content = self._tree_builder.convert_items(items)
        return Markup(
            self.writer.write_without_links(content)
            if is_quoted
            else self.writer.write_all(content)
        )

    def _render_chapter(self, item: MergedItem, document: MergedDocument) -> _ChapterView | None:
        """Render a merged chapter, or return None if it has no visible change that is new."""
        chapter = _get_first_node(item)
        name = chapter.get_field("name")
        blocks = get_merged_children(chapter)
        status = ""
        if isinstance(item, Change):
            status = "added" if item.new else "removed"
        elif chapter.field_changes:
            blocks = [*chapter.field_changes, *blocks]
        signatures = {(status,)} if status else self._collect_signatures(blocks)
        if not signatures:
            if any(iter_changes(chapter)):
                self._renumbered_chapters.add(name)
            return None
        # A sheet's variants, and each document's title, are different text under one name.
        is_shared = document.name == document.base_name and name != TITLE_CHAPTER
        reported_changes = self._reported_changes.setdefault(name, set())
        if is_shared and signatures <= reported_changes:
            return None
        reported_changes |= signatures
        view = _ChapterView(
            next(self._anchors),
            self._render_title(chapter),
            "" if document.name == HANDOUT_NAME else document.name,
            name,
            status,
        )
        blocks = [
            block for block in blocks if not _is_title(block) or self._has_visible_change(block)
        ]
        if isinstance(item, Change):
            collapsed_count = 0 if item.new else len(blocks)
            view.block_groups = [_BlockGroup(self._render_items(blocks), "", collapsed_count)]
            return view
        expanded_indexes = self._find_expanded_indexes(blocks)
        for is_expanded, indexes in groupby(range(len(blocks)), expanded_indexes.__contains__):
            run = [blocks[index] for index in indexes]
            if is_expanded:
                view.block_groups += [self._render_block(block, view) for block in run]
            else:
                view.block_groups.append(_BlockGroup(self._render_items(run), "", len(run)))
        return view

    def _collect_signatures(self, blocks: list[MergedItem]) -> set[tuple[str, ...]]:
        """Return a key for each visible change in `blocks`."""
        signatures: set[tuple[str, ...]] = set()
        for block in blocks:
            changes = (*iter_edits(block), *self._get_visible_derived_changes(block))
            signatures.update(map(_get_signature, changes))
            signatures.update((picture.name,) for picture in self._get_picture_changes(block))
        return signatures

    def _render_title(self, chapter: DiffNode) -> Markup:
        heading = find_heading(chapter)
        inlines: list[MergedItem] = []
        if heading:
            prefix = f"{heading.get_field('number')} ".lstrip()
            inlines += get_children(heading)
        else:
            prefix = chapter.get_field("name")
        return escape_control_characters(prefix) + self._render_items(inlines, is_quoted=True)

    def _find_expanded_indexes(self, blocks: list[MergedItem]) -> set[int]:
        """Return the indexes of the changed `blocks` and of their context.

        The context is the section's heading, and for a display formula also the preceding block.
        """
        indexes = set()
        heading_index = None
        for index, block in enumerate(blocks):
            kind = _get_first_node(block).kind
            if kind == "Heading":
                heading_index = index
            if not self._has_visible_change(block):
                continue
            indexes.add(index)
            if heading_index is not None:
                indexes.add(heading_index)
            if kind == "Display":
                indexes.add(index - 1)
        return indexes

    def _has_visible_change(self, block: MergedItem) -> bool:
        return bool(
            has_edit(block)
            or self._get_visible_derived_changes(block)
            or self._get_picture_changes(block)
        )

    def _get_visible_derived_changes(self, block: MergedItem) -> list[Change]:
        """Return the derived changes in `block`. Renumbering counts only if nothing was edited."""
        has_source_edits = self._changes.prose or self._changes.templates
        return [
            change
            for change in iter_changes(block)
            if change.cause
            and (self._changes.includes_noise or not change.cause.is_noise)
            and (change.cause.origin != ORIGIN_OTHER_CHANGES or not has_source_edits)
        ]

    def _get_picture_changes(self, block: MergedItem) -> list[FileChange]:
        if isinstance(block, Change) or not self._changes.figures:
            return []
        picture_changes = []
        for node in walk_nodes(block):
            if node.kind in PICTURE_KINDS:
                versions = self.writer.find_picture_versions(node.get_field("source"))
                if versions and versions.change:
                    picture_changes.append(versions.change)
        return picture_changes

    def _render_block(self, block: MergedItem, chapter: _ChapterView) -> _BlockGroup:
        """Render an expanded block, and add links to its changes to the summary of `chapter`."""
        anchor = next(self._anchors)
        box_name = ""
        if isinstance(block, DiffNode) and block.kind == "Box" and block.get_field("number"):
            box_name = escape_control_characters(format_box_name(block, self._box_labels))
        for excerpt in iter_excerpts(block):
            prefix = create_text_node(f"{box_name}: " if box_name else "")
            html = self._render_items([prefix, *excerpt], is_quoted=True)
            edits = [edit for part in excerpt for edit in iter_edits(part)]
            key = tuple(text for edit in edits for text in _get_signature(edit))
            if (edit := _Edit(html, anchor, key)) not in chapter.edits:
                chapter.edits.append(edit)

        derived_changes = self._get_visible_derived_changes(block)
        for change in derived_changes:
            for claim_id in _iter_claim_ids(change):
                self.claim_locations.setdefault(claim_id, (anchor, chapter))
        groups = [
            self._causes_by_group.get(change.cause.group_key, ())
            for change in derived_changes
            if change.cause
        ]
        groups += [picture.causes for picture in self._get_picture_changes(block)]
        for causes in [causes for causes in groups if causes] or groups:
            chapter.derived_anchors.setdefault(causes, {}).setdefault(
                box_name or "the text", anchor
            )
        return _BlockGroup(self._render_items([block]), anchor)


def _get_first_node(item: MergedItem) -> DiffNode:
    """Return `item`, or for a change its first new node, or else its first old node."""
    return (item.new or item.old)[0] if isinstance(item, Change) else item


def _get_signature(change: Change) -> tuple[str, ...]:
    """Return the old and new text of `change`, without generated text such as references."""

    def format_typed_text(nodes: list[DiffNode]) -> str:
        return " ".join(
            node.text
            if node.kind in LEAF_KINDS
            else node.kind + format_typed_text(get_children(node))
            for node in nodes
            if node.kind != "Citation" and not node.get_field("automatic")
        )

    return format_typed_text(change.old), format_typed_text(change.new)


def _is_title(block: MergedItem) -> bool:
    return isinstance(block, DiffNode) and (block.kind == "Part" or block.get_field("level") == "1")


def _iter_claim_ids(change: Change) -> Iterator[str]:
    """Yield the ids of the claims that printed the old or new content of `change`."""
    for node in walk_nodes(*change.old, *change.new):
        for branch in node.branches:
            if branch.statement_kind == "claim":
                yield branch.statement_id


def _clear_ignored_picture_changes(changes: Changes) -> Mapping[PictureKey, PictureVersions]:
    """Return the pictures, marking as unchanged those whose change was ignored as noise."""
    return {
        key: picture if picture.change in changes.figures else replace(picture, change=None)
        for key, picture in changes.pictures.items()
    }


def _deduplicate_variants(documents: list[MergedDocument]) -> list[MergedDocument]:
    """Keep the first _MAX_VARIANTS variants of a sheet, and any later one that has a new edit."""
    selected_documents = []
    seen_edits: set[tuple[str, ...]] = set()
    for sheet_name, variants in groupby(documents, lambda document: document.base_name):
        for index, variant in enumerate(variants):
            edits = {(sheet_name, *texts) for texts in _iter_edit_texts(variant)}
            if index < _MAX_VARIANTS or not edits <= seen_edits:
                selected_documents.append(variant)
                seen_edits |= edits
    return selected_documents


def _iter_edit_texts(document: MergedDocument) -> Iterator[list[str]]:
    """Yield the old and new literal text of each edit in `document`."""
    for chapter in document.chapters:
        for edit in iter_edits(chapter):
            yield [node.text for node in walk_nodes(*edit.old, *edit.new) if node.kind == "Text"]


def render_html_view(changes: Changes, show_all: bool) -> str:
    """Render `changes` as one self-contained HTML page."""
    builtin_sources = read_sources(get_defaults_directory())
    labels = load_labels(builtin_sources)
    panes = [
        _LanguagePane(language, changes, labels[language], show_all)
        for language in _select_languages(changes, set(labels))
    ]
    edits = list(_iter_distinct_edits(panes))
    document_changes = {
        (prose.title, prose.remark): None
        for prose in changes.prose
        if prose.chapter in (WHOLE_DOCUMENT, CHAPTER_ORDER)
    }
    # The panes show the wording that new values selected.
    folded = [replace(derived, passages=[]) for derived in changes.folded]
    sections = build_sections(replace(changes, folded=folded), show_all)
    cause_groups = [
        (causes, title, sections.pop(title, []))
        for causes in changes.list_cause_groups()
        for title in [format_group_title(causes)]
    ]
    for title in _CUSTOM_SECTION_TITLES:
        sections.pop(title, None)
    page = _load_template().render(
        changes=changes,
        panes=panes,
        edits=edits,
        document_changes=document_changes,
        edit_count=len(edits) + len(document_changes),
        settings=[
            (setting.key, *format_setting_values(setting, show_all)) for setting in changes.settings
        ],
        sections=sections,
        cause_groups=cause_groups,
        chapter_rows=_align_chapters(panes),
        format_causes=format_causes,
        stylesheet=_build_stylesheet(builtin_sources),
        format_count=format_count,
    )
    return _embed_fonts(page, panes)


def _select_languages(changes: Changes, supported_languages: set[str]) -> list[str]:
    """Return the page's languages, edited ones first, since the page opens in the first."""
    languages = {document.language for document in changes.merged_documents}
    for conclusion in changes.conclusions:
        languages.update(conclusion.sentences)
    edited_languages = {prose.language for prose in changes.prose}
    return sorted(
        languages & supported_languages,
        key=lambda language: (language not in edited_languages, language),
    )


def _iter_distinct_edits(
    panes: list[_LanguagePane],
) -> Iterator[tuple[_LanguagePane, _ChapterView, _Edit | None]]:
    """Yield each edit once, although several panes and documents may show it.

    None stands for the addition or removal of the chapter.
    """
    seen_keys: set[tuple[str, ...]] = set()
    for pane, chapter in chain.from_iterable(product([item], item.chapters) for item in panes):
        edits: list[_Edit | None] = [None] if chapter.status else [*chapter.edits]
        keys = [(chapter.name, *(edit.key if edit else [chapter.status])) for edit in edits]
        for edit, key in zip(edits, keys, strict=True):
            if key not in seen_keys:
                yield pane, chapter, edit
        seen_keys.update(keys)


def _align_chapters(panes: list[_LanguagePane]) -> list[list[tuple[_LanguagePane, _ChapterView]]]:
    """Group the versions of each chapter, so that switching the language keeps the position."""
    rows: dict[tuple[str, str], list[tuple[_LanguagePane, _ChapterView]]] = {}
    order: list[tuple[str, str]] = []
    for pane in panes:
        next_index = 0
        for chapter in pane.chapters:
            key = chapter.document, chapter.name
            if key not in rows:
                order.insert(next_index, key)
            next_index = order.index(key) + 1
            rows.setdefault(key, []).append((pane, chapter))
    return [rows[key] for key in order]


def _load_template() -> Template:
    environment = Environment(
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        finalize=lambda value: escape_control_characters(value) if type(value) is str else value,
    )
    source = Path(__file__).with_name("view.html").read_text(encoding="utf-8")
    return environment.from_string(source)


def _build_stylesheet(builtin_sources: Sources) -> Markup:
    """Concatenate the placeholder for the fonts, the handout's stylesheets and view.css."""
    parts = [FONTS_PLACEHOLDER, f":root {{ --more-fonts: {', '.join(get_fallback_families())}; }}"]
    parts += [builtin_sources.read_text(f"templates/{name}") for name in _STYLESHEETS]
    parts.append(Path(__file__).with_name("view.css").read_text(encoding="utf-8"))
    return Markup("\n".join(parts))


def _embed_fonts(page: str, panes: list[_LanguagePane]) -> str:
    """Replace the placeholder in `page` with font subsets for the characters that it uses."""
    page_families = (*get_text_families(), "vc-hei", "vc-bold", "vc-mono")
    font_usages = [dict.fromkeys(page_families, "".join(set(page)))]
    for pane in panes:
        usage = {
            font: "".join(characters) for font, characters in pane.writer.characters_by_font.items()
        }
        font_usages.append(usage)
    font_css = build_font_face_rules(collect_required_characters(font_usages), mathml=True)
    return page.replace(FONTS_PLACEHOLDER, font_css, 1)
