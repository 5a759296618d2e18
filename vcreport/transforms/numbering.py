"""Compute each target's number and reference text from the outlines of one language."""

from collections import Counter
from collections.abc import Mapping, Sequence
from string import ascii_uppercase
from typing import Any

from msgspec import Struct

from vcreport.document.names import make_slug
from vcreport.document.nodes import Node, Text
from vcreport.document.outline import Outline, TargetInfo
from vcreport.errors import InputError, VcreportError, raise_errors


class Referent(Struct):
    """The generated text and the destination of a reference. An omitted target has no `address`."""

    text_nodes: list[Node]
    number: str = ""
    address: str = ""


class NumberedChapter(Struct):
    """A chapter with its targets' numbers. `part` is the heading of the part it starts, if any."""

    outline: Outline
    part: str
    numbers: dict[str, str] = {}


class Numbering:
    """The numbers of all targets in one document, and the lookup of references to them."""

    def __init__(
        self,
        outlines: Sequence[Outline],
        labels: Mapping[str, Any],
        handout: "Numbering | None" = None,
        *,
        restart_numbers: bool = False,
    ) -> None:
        """Number the chapters in `outlines`. A fully stripped one is counted but not listed.

        For a selection of chapters, `handout` is the numbering of the whole handout. A chapter
        that is in it keeps its numbers, unless `restart_numbers` is set. Any other chapter is
        unnumbered, and counts its blocks from 1.
        """
        raise_errors(find_duplicate_names(outlines))
        self._labels = labels
        self._outlines = outlines
        self._handout = handout
        self.chapters: list[NumberedChapter] = []
        self._targets: dict[str, tuple[NumberedChapter, TargetInfo]] = {}
        handout_chapters: dict[str, NumberedChapter] = {}
        if handout and not restart_numbers:
            handout_chapters = {chapter.outline.name: chapter for chapter in handout.chapters}
        # By chapter prefix and counter name.
        counts: Counter[tuple[str, str]] = Counter()
        listed_outlines = [outline for outline in outlines if outline.targets]
        part_headings = _format_part_headings(listed_outlines, labels)
        for outline in outlines:
            counts["", outline.numbering] += 1
            position = counts["", outline.numbering]
            prefix = "" if handout else _format_chapter_number(outline.numbering, position)
            if outline.targets:
                chapter = NumberedChapter(
                    outline, "" if handout else part_headings[len(self.chapters)]
                )
                self._add_chapter(chapter, prefix, counts)
                if handout_chapter := handout_chapters.get(outline.name):
                    chapter.part = handout_chapter.part
                    chapter.numbers |= handout_chapter.numbers
                    continue
            for counter, total in outline.counter_totals.items():
                counts[prefix, counter] += total

    def _add_chapter(
        self, chapter: NumberedChapter, prefix: str, counts: Counter[tuple[str, str]]
    ) -> None:
        """Register and number the targets of `chapter`, whose number is `prefix`."""
        self.chapters.append(chapter)
        for target in chapter.outline.targets:
            self._targets[target.name] = chapter, target
            number = prefix if target.kind == "chapter" else target.tag
            if target.ordinal and (prefix or target.counter != "section"):
                # Unnumbered chapters have the prefix "", so they share their counters.
                number = f"{prefix}.{counts[prefix, target.counter] + target.ordinal}".lstrip(".")
                number += target.tag
            chapter.numbers[target.name] = number

    def list_explicit_names(self) -> list[str]:
        """Return the target names that authors chose. Generated names contain "--"."""
        explicit_names = [name for name in self._targets if "--" not in name]
        if self._handout:
            explicit_names += self._handout.list_explicit_names()
        return list(dict.fromkeys(explicit_names))

    def summarize_targets(self) -> list[object]:
        """Return all data that a reference from outside these chapters can depend on."""
        items: list[object] = [chapter.numbers for chapter in self.chapters]
        items += [outline.aliases for outline in self._outlines]
        for outline in self._outlines:
            for target in (*outline.targets, *outline.stripped_targets):
                items.append((target.name, target.kind, target.title))
        return items

    def find_referent(self, name: str, referrer: Outline) -> Referent | None:
        """Look up the target `name` for a reference in the chapter `referrer`."""
        if name not in self._targets:
            omitted_referent = self.find_omitted_referent(name, self._outlines)
            if omitted_referent is not None:
                return omitted_referent
            name = self._resolve_alias(name, referrer)
        if name not in self._targets:
            return self._handout.find_referent(name, referrer) if self._handout else None
        chapter, target = self._targets[name]
        number = chapter.numbers[name]
        return Referent(self._format_reference(target, number), number, f"#{name}")

    def find_omitted_referent(self, name: str, outlines: Sequence[Outline]) -> Referent | None:
        """Describe the target `name`, which `outlines` may define but this document omits."""
        labels = self._labels
        for outline in outlines:
            all_targets = [*outline.targets, *outline.stripped_targets]
            target = next((target for target in all_targets if target.name == name), None)
            if target is None:
                continue
            kind = labels["kinds"].get(target.kind, labels["kinds"]["section"]).lower()
            if target.kind == "chapter":
                template = labels["omitted_chapter"]
            elif outline.targets and outline.targets[0].name in self._targets:
                template = labels["omitted_here"]
            else:
                template = labels["omitted_item"]
            title = next(target.title for target in all_targets if target.kind == "chapter")
            return Referent(_format_with_title(template, title, kind=kind), "?")
        return None

    def _resolve_alias(self, name: str, referrer: Outline) -> str:
        """Return the target that `name` or its slug is an alias of, or else `name`."""
        for alias in (name, make_slug(name)):
            for outline in (referrer, *self._outlines):
                if alias in outline.aliases:
                    return outline.aliases[alias]
        return name

    def _format_reference(self, target: TargetInfo, number: str) -> list[Node]:
        templates = self._labels["references"]
        if not number and target.title:
            return _format_with_title(templates["unnumbered"], target.title)
        kind = "appendix" if target.kind == "chapter" and number.isalpha() else target.kind
        if kind in templates:
            return [Text(templates[kind].format(number=number).replace(" ", "\xa0"))]
        return [Text(f"{self._labels['kinds'].get(kind, '')}\xa0{number}".strip())]


def find_duplicate_names(outlines: Sequence[Outline]) -> list[VcreportError]:
    """Return an error for each target whose name an earlier one in `outlines` has."""
    locations: dict[str, str] = {}
    errors: list[VcreportError] = []
    for outline in outlines:
        for target in outline.targets:
            if target.name in locations:
                message = f"the name {target.name!r} is already defined at {locations[target.name]}"
                errors.append(InputError(message, outline.file, target.line))
            else:
                locations[target.name] = f"{outline.file}:{target.line}"
    return errors


def _format_with_title(template: str, title: list[Node], **fields: str) -> list[Node]:
    """Format `template` as nodes, with the nodes of `title` substituted for each {title}."""
    first_text, *other_texts = template.format(title="\0", **fields).split("\0")
    text_nodes: list[Node] = [Text(first_text)]
    for text in other_texts:
        text_nodes += [*title, Text(text)]
    return text_nodes


def _format_chapter_number(numbering: str, position: int) -> str:
    """Format the 1-based `position`: 1, 2, … for chapters, and A to Z, AA, BB, … for appendices."""
    letters = ascii_uppercase[(position - 1) % 26] * ((position + 25) // 26)
    return {"chapter": str(position), "appendix": letters, "none": ""}[numbering]


def _format_part_headings(outlines: Sequence[Outline], labels: Mapping[str, Any]) -> list[str]:
    """Return, for each chapter, the heading of the part that it starts, or ""."""
    headings = []
    current_part = ""
    part_count = 0
    for outline in outlines:
        if outline.part in ("", current_part):
            headings.append("")
            continue
        current_part = outline.part
        part_count += 1
        numerals = labels["part_numbers"]
        number = numerals[part_count - 1] if part_count <= len(numerals) else part_count
        headings.append(f"{labels['part'].format(number=number)}\u2003{current_part}")
    return headings
