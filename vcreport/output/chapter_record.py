"""Convert a chapter's tree to its record: typed text, printed values, and the choices made.

A record is committed, and students may get it. So it contains only what a reader of the chapter
sees or could find in results.json, and nothing that depends on a machine, a library or a line.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from msgspec import Struct

from vcreport.cache.fingerprints import compute_pseudonym
from vcreport.document import nodes
from vcreport.document.nodes import Chapter, Node
from vcreport.output.record_schema import TITLE_CHAPTER, Element
from vcreport.results.tracing import KeyPath, find_common_prefix

# The fields of each node type that a reader sees. Class and field names are stored as they are.
_VISIBLE_FIELDS: dict[type, tuple[str, ...]] = {
    nodes.Styled: ("style",),
    nodes.Link: ("address", "title"),
    nodes.Reference: ("name", "automatic"),
    nodes.Note: ("number",),
    nodes.Image: ("source", "width", "title"),
    nodes.Drawing: ("source", "width", "title"),
    nodes.Paragraph: ("centred",),
    nodes.Heading: ("level", "number", "optional"),
    nodes.Box: ("kind", "number"),
    nodes.ItemList: ("start",),
    nodes.Item: ("marker",),
    nodes.CodeBlock: ("language",),
    nodes.Step: ("number", "depth"),
    nodes.Cell: ("align",),
    nodes.Entry: ("name", "number"),
}
_RECORDED_VARIABLES = ("config", "demos", "claims", "chapters", "solutions")
_HIDDEN_ATTRIBUTES = ("slides", "from")
# The fields that cannot contain what a template printed.
_STRUCTURAL_FIELDS = {
    *("style", "automatic", "number", "centred", "level", "optional", "kind", "start", "marker"),
    *("depth", "align", "points"),
}
_MAX_SOURCE_COUNT = 4
_WHITESPACE = re.compile(r"[ \t\n]+")

# The keys of nested choices, outermost first.
_ChoiceKeys = tuple[str, ...]


class _Conditional(Struct):
    """Content with the choices that printed all of it. Its parent wraps it in `When` elements."""

    content: str | Element
    choice_keys: _ChoiceKeys


def record_chapter(chapter: Chapter, student_token: str = "") -> Element:
    """Return the record of `chapter`.

    The manifest lists every record, so that of a student's sheet contains only typed text. All
    that a template could have printed is masked with `student_token`.
    """
    recorder = _ChapterRecorder(chapter, student_token)
    blocks = recorder.wrap_in_choices(recorder.convert_nodes(chapter.children), depth=0)
    if chapter.part and not student_token:
        blocks.insert(0, Element("Part", {}, [chapter.part]))
    fields = {"name": next(chapter.find_all(nodes.Heading)).name, "language": chapter.language}
    if not student_token:
        fields["anchors"] = " ".join(_list_typed_anchors(chapter, fields["name"]))
    if chapter.has_every_choice and not student_token:
        # A test or a loop that printed nothing is not new when it later prints something.
        choice_ids = set()
        for choice in chapter.choices.values():
            choice_ids.add(choice.id)
            choice_ids.update(f"{choice.id}/{path}" for path in _format_literals(choice.typed))
        fields["choices"] = " ".join(sorted(choice_ids))
    return Element("Chapter", fields, blocks)


def _list_typed_anchors(chapter: Chapter, title_name: str) -> list[str]:
    """Return the ids that the author typed as {#name}, except where values decide on them."""
    names = [chapter.alias]
    for target in chapter.find_all(nodes.Target):
        if not target.under and target.name != title_name and "--" not in target.name:
            names.append(target.name)
    return list(filter(None, names))


def mask_text(student_token: str, text: str) -> str:
    """Return a checksum of `text` that cannot be tested against guesses without the token."""
    return f"#{compute_pseudonym(student_token + text)}"


def record_title(lines: Iterable[str], language: str) -> Element:
    """Return a document's title and date as one more chapter."""
    paragraphs = (Element("Paragraph", {}, [line]) for line in lines if line)
    return Element("Chapter", {"name": TITLE_CHAPTER, "language": language}, list(paragraphs))


class _ChapterRecorder:
    def __init__(self, chapter: Chapter, student_token: str) -> None:
        self._choices = chapter.choices
        self._student_token = student_token
        self._choice_sources: dict[str, list[str]] = {}
        self._branch_names: dict[str, str] = {}
        self._iteration_counts: Counter[tuple[object, ...]] = Counter()
        # For each choice: the text of the values under it, and the keys that they were read by.
        self._visible_texts: defaultdict[str, set[str]] = defaultdict(set)
        for value in chapter.find_all(nodes.Value):
            for choice_key in value.under:
                self._visible_texts[choice_key].add(value.text)
                for key_path in value.sources:
                    self._visible_texts[choice_key].update(map(str, key_path))

    def convert_nodes(
        self, siblings: Iterable[Node], is_verbatim: bool = False
    ) -> list[_Conditional]:
        """Convert `siblings`, and merge adjacent text that the same choices printed."""
        items: list[_Conditional] = []
        for node in _unfold_nodes(siblings):
            item = self._convert_node(node, is_verbatim)
            last = items[-1] if items and items[-1].choice_keys == item.choice_keys else None
            if last and isinstance(last.content, str) and isinstance(item.content, str):
                last.content += item.content
            elif item.content != "":
                items.append(item)
        for item in items:
            if isinstance(item.content, str) and not is_verbatim:
                item.content = _WHITESPACE.sub(" ", item.content)
        return items

    def wrap_in_choices(self, items: Iterable[_Conditional], depth: int) -> list[str | Element]:
        """Put a `When` around what each choice printed. `depth` choices are open already."""
        children: list[str | Element] = []
        for keys, group in groupby(items, lambda item: item.choice_keys[depth : depth + 1]):
            if not keys:
                children += (item.content for item in group)
                continue
            choice = self._choices[keys[0]]
            fields = {"by": choice.kind, "of": choice.id, "branch": self._branch_names[keys[0]]}
            sources = (*self._choice_sources[keys[0]], *_format_literals(choice.typed))
            if self._student_token:
                # A key path or a claim's id may be built from the student's name.
                fields["of"], sources = mask_text(self._student_token, choice.id), ("variant",)
            children.append(
                Element("When", fields, self.wrap_in_choices(group, depth + 1), sources)
            )
        return children

    def _convert_node(self, node: Node, is_verbatim: bool) -> _Conditional:
        choice_keys = self._get_relevant_choices(node.under)
        match node:
            case nodes.Value():
                return _Conditional(self._convert_value(node, choice_keys), choice_keys)
            case nodes.Text():
                return _Conditional(node.text, choice_keys)
            case nodes.SoftBreak():
                return _Conditional(" " if node.space else "", choice_keys)
            case nodes.Formula():
                return self._convert_formula("Formula", node, {}, choice_keys)
            case nodes.Display():
                formula = next(node.find_all(nodes.Formula))
                return self._convert_formula(
                    "Display", formula, self._mask_fields(_get_row_fields(node)), choice_keys
                )
        is_code = isinstance(node, nodes.Code | nodes.CodeBlock)
        items = self.convert_nodes(node.children, is_verbatim or is_code)
        if isinstance(node, nodes.Citation) or getattr(node, "automatic", False):
            # Generated text belongs to the node that requested it, and is no value of this chapter.
            children = list(_strip_provenance(item.content for item in items))
        else:
            choice_keys = _get_common_choices(items, choice_keys)
            children = self.wrap_in_choices(items, len(choice_keys))
        element = Element(
            type(node).__name__, self._mask_fields(_get_visible_fields(node)), children
        )
        return _Conditional(element, choice_keys)

    def _convert_value(self, value: nodes.Value, choice_keys: _ChoiceKeys) -> str | Element:
        fields = {"of": value.expression}
        if self._student_token:
            masked_text = mask_text(self._student_token, value.text)
            return Element("Value", fields, [masked_text], ("variant",))
        if sources := _format_sources(value.sources) or self._get_loop_sources(choice_keys):
            return Element(
                "Value", fields, [value.text], (*sources, *_format_literals(value.typed))
            )
        return value.text

    def _mask_fields(self, fields: dict[str, str]) -> dict[str, str]:
        if not self._student_token:
            return fields
        return {
            name: text if name in _STRUCTURAL_FIELDS else mask_text(self._student_token, text)
            for name, text in fields.items()
        }

    def _convert_formula(
        self, kind: str, formula: nodes.Formula, fields: dict[str, str], choice_keys: _ChoiceKeys
    ) -> _Conditional:
        """Record the LaTeX with its macros expanded, and its parts unless all of it was typed."""
        parts = self.convert_nodes(formula.children)
        source = "".join(map(str, _strip_provenance(part.content for part in parts))).strip()
        latex = _WHITESPACE.sub(" ", formula.math.latex).strip()
        if self._student_token and any(formula.find_all(nodes.Value)):
            latex = source
        choice_keys = _get_common_choices(parts, choice_keys)
        is_all_typed = all(
            isinstance(part.content, str) and part.choice_keys == choice_keys for part in parts
        )
        if is_all_typed and "ref{" not in source:
            return _Conditional(Element(kind, fields, [latex]), choice_keys)
        if latex != source:
            fields = {"latex": latex, **fields}
        children = self.wrap_in_choices(parts, len(choice_keys))
        return _Conditional(Element(kind, fields, children), choice_keys)

    def _get_relevant_choices(self, keys: Sequence[str]) -> _ChoiceKeys:
        """Drop the choices that no value decided: what they printed counts as typed."""
        relevant: _ChoiceKeys = ()
        for key in keys:
            if key not in self._choice_sources:
                choice = self._choices[key]
                sources = _format_sources([*choice.sources, *choice.hidden_sources])
                self._choice_sources[key] = sources or self._get_loop_sources(relevant)
                self._branch_names[key] = self._create_branch_name(key, relevant)
            if self._choice_sources[key]:
                relevant += (key,)
        return relevant

    def _get_loop_sources(self, choice_keys: _ChoiceKeys) -> list[str]:
        """Return the sources of the innermost loop, on which `loop.last` and its like depend."""
        for key in reversed(choice_keys):
            if self._choices[key].kind == "for":
                return self._choice_sources[key]
        return []

    def _create_branch_name(self, key: str, outer_keys: _ChoiceKeys) -> str:
        """Name a branch. A loop's item may be an answer, so it is used only if it is visible."""
        choice = self._choices[key]
        if choice.kind != "for":
            return choice.branch
        if self._student_token or choice.branch not in self._visible_texts[key]:
            return f"#{choice.iteration}"
        self._iteration_counts[outer_keys, choice.id, choice.branch] += 1
        count = self._iteration_counts[outer_keys, choice.id, choice.branch]
        return choice.branch if count == 1 else f"{choice.branch} #{count}"


def _unfold_nodes(siblings: Iterable[Node]) -> Iterator[Node]:
    for node in siblings:
        yield from _unfold_nodes(node.children) if isinstance(node, nodes.Fold) else [node]


def _get_row_fields(display: nodes.Display) -> dict[str, str]:
    fields = {}
    rows = display.rows
    if any(row.number for row in rows):
        fields["number"] = "\n".join(row.number for row in rows)
    if any(row.tag for row in rows):
        fields["tag"] = " ".join(row.tag for row in rows).strip()
    return fields


def _get_visible_fields(node: Node) -> dict[str, str]:
    values = {name: getattr(node, name) for name in _VISIBLE_FIELDS.get(type(node), ())}
    if isinstance(node, nodes.Box):
        values |= {k: value for k, value in node.attributes.items() if k not in _HIDDEN_ATTRIBUTES}
    elif isinstance(node, nodes.Reference) and (node.automatic or not node.address):
        # The reader sees only its text. The name may reveal a week that is not yet published.
        values["name"] = compute_pseudonym(node.name)
    elif isinstance(node, nodes.Citation):
        citations = (f"{work.prefix} @{work.key} {work.locator}".strip() for work in node.works)
        values["works"] = "; ".join(citations)
    elif isinstance(node, nodes.ItemList) and node.start == 0:
        values["start"] = "0"
    return {name: "yes" if value is True else str(value) for name, value in values.items() if value}


def _get_common_choices(items: Sequence[_Conditional], default: _ChoiceKeys) -> _ChoiceKeys:
    return tuple(find_common_prefix([item.choice_keys for item in items])) if items else default


def _strip_provenance(children: Iterable[str | Element]) -> Iterator[str | Element]:
    """Replace each `Value` and `When` by its children, at any depth."""
    for child in children:
        if isinstance(child, str):
            yield child
        elif child.kind in ("Value", "When"):
            yield from _strip_provenance(child.children)
        else:
            yield Element(child.kind, child.fields, list(_strip_provenance(child.children)))


def _format_sources(key_paths: Iterable[KeyPath]) -> list[str]:
    """Join `key_paths` with slashes. Many are cut to their fields, and nested ones are dropped."""
    key_lists = []
    for key_path in key_paths:
        if key_path[0] in _RECORDED_VARIABLES:
            key_lists.append([str(key) for key in key_path if key is not None])
    paths = sorted({"/".join(keys) for keys in key_lists})
    if len(paths) > _MAX_SOURCE_COUNT:
        paths = sorted({"/".join(keys[:3]) for keys in key_lists})
    return [path for path in paths if not any(path.startswith(f"{other}/") for other in paths)]


def _format_literals(key_paths: Iterable[KeyPath]) -> list[str]:
    """Join the key paths that stand for literals typed in the template."""
    return sorted({"/".join(map(str, key_path)) for key_path in key_paths})
