"""Justify lines by Chinese typesetting conventions.

WeasyPrint stretches only space characters, which leaves large gaps in Chinese text.
"""

from collections.abc import Iterator
from itertools import pairwise, takewhile
from typing import Any
from unicodedata import east_asian_width

from msgspec import Struct
from weasyprint.formatting_structure import boxes
from weasyprint.layout.inline import split_inline_box, text_align, trailing_whitespace_size
from weasyprint.text.ffi import TO_UNITS, ffi
from weasyprint.text.line_break import Layout

# A full-width punctuation glyph is half blank. Quotes are full-width only in the Chinese font.
_OPENING_PUNCTUATION = set("（「『【《〈〔“‘")
_CLOSING_PUNCTUATION = set("，。、；：！？）」』】》〉〕”’")
_QUOTES = set("“‘”’")
_PUNCTUATION = _OPENING_PUNCTUATION | _CLOSING_PUNCTUATION
# The widths of the spaces in formulas, in ems. The quarter em surrounds relations and operators.
_FIXED_SPACE_WIDTHS = {"\u2003": 1, "\u2002": 1 / 2, "\u2005": 1 / 4, "\u2006": 1 / 6, "\u200b": 0}
# The stretch weight of each kind of space, where the gap between two characters has weight 1.
_STRETCH_WEIGHTS = {" ": 3, "\xa0": 2, "\u2005": 1.5}
_PUNCTUATION_STRETCH_WEIGHT = 2
# The maximum added space, in ems. PDF readers copy a gap of 0.1 em or more as a space character.
_MAX_ADDED_GAP = 0.09
_MAX_ADDED_SPACE = 0.75
# In ems: the slack above which a line is loose, and how far punctuation shrinks to tighten it.
_LOOSE_LINE_SLACK = 1.2
_PUNCTUATION_SHRINK = 0.4


class _Character(Struct):
    """Hold a character, or "" for an image, and the space added on each side of it."""

    text: str
    box: Any
    space_before: float = 0
    space_after: float = 0

    @property
    def em(self) -> float:
        return float(self.box.style["font_size"])

    def is_full_width(self) -> bool:
        if self.text in _QUOTES:
            return bool(self.box.style["font_family"][0] == "vc-song")
        return self.text > "\u2e7f" and east_asian_width(self.text) in "WF"

    def is_punctuation(self, punctuation: set[str]) -> bool:
        return self.text in punctuation and self.is_full_width()


def break_line(context: Any, box: Any, left: float, right: float, *arguments: Any) -> Any:
    """Replace `split_inline_box`, fitting more text on a line by shrinking its punctuation.

    This applies if the line is loose, or if it would leave one character on the last line.
    """
    original_split = split_inline_box(context, box, left, right, *arguments)
    line, resume_at, is_forced_break, *_ = original_split
    if (
        not isinstance(box, boxes.LineBox)
        or not resume_at
        or is_forced_break
        or not _is_justified(line)
    ):
        return original_split
    is_loose = right - line.position_x - line.width > _LOOSE_LINE_SLACK * line.style["font_size"]
    # Breaking the line again would lay out its floats or markers twice.
    *_, placeholders, _, children, _, _ = arguments
    if placeholders or context.excluded_shapes:
        return original_split
    if not (is_loose or _is_last_line_one_character(box, resume_at)) or not _has_punctuation(line):
        return original_split
    punctuation = _get_untrimmed_punctuation(_get_characters(line))
    shrinkable_width = sum(_PUNCTUATION_SHRINK * character.em for character in punctuation)
    children.clear()
    extended_split = split_inline_box(context, box, left, right + shrinkable_width, *arguments)
    fits = extended_split[0].position_x + extended_split[0].width <= right + shrinkable_width
    return extended_split if fits and extended_split[0].width > line.width else original_split


def align_line(context: Any, line: Any, width: float, last: bool) -> float:
    """Replace `text_align`: adjust the spacing of `line`, and return its horizontal offset."""
    should_justify = _is_justified(line) and (not last or line.width > width)
    has_punctuation = _has_punctuation(line)
    if should_justify or has_punctuation:
        characters = _get_characters(line)
        slack = width - line.width
        if has_punctuation:
            slack += _trim_punctuation(characters, should_justify)
        if should_justify:
            for space in _iter_trailing_fixed_spaces(characters):
                space.space_after = -_FIXED_SPACE_WIDTHS[space.text] * space.em
                slack -= space.space_after
        if should_justify and slack < 0:
            _shrink_punctuation(characters, -slack)
        elif should_justify and not last:
            _distribute_slack(characters, slack)
        _apply_spacing(line, iter(characters), 0)
    return 0 if should_justify else float(text_align(context, line, width, last))


def measure_trailing_space(context: Any, box: Any) -> float:
    """Replace `trailing_whitespace_size`, also counting fixed-width spaces.

    Pango lets any space overhang the margin. If WeasyPrint does not account for that, it moves
    the whole text back to an earlier break.
    """
    characters = [_Character(text, box) for text in getattr(box, "text", "")]
    fixed_width = sum(
        _FIXED_SPACE_WIDTHS[space.text] * space.em
        for space in _iter_trailing_fixed_spaces(characters)
    )
    return fixed_width + float(trailing_whitespace_size(context, box))


def _iter_trailing_fixed_spaces(characters: list[_Character]) -> Iterator[_Character]:
    return takewhile(lambda character: character.text in _FIXED_SPACE_WIDTHS, reversed(characters))


def _is_last_line_one_character(paragraph: Any, resume_at: dict[int, Any]) -> bool:
    """Return whether at most one distinct character follows `resume_at`, closing marks aside."""
    ((index, child_position),) = resume_at.items()
    last_child = paragraph.children[-1]
    if index != len(paragraph.children) - 1 or not isinstance(last_child, boxes.TextBox):
        return False
    byte_offset = min(child_position or [0])
    remaining_text = last_child.text.encode()[byte_offset:].decode()
    return len(set(remaining_text) - _CLOSING_PUNCTUATION) <= 1


def _is_justified(line: Any) -> bool:
    return _is_prose(line) and bool(line.style["text_align_all"] == "justify")


def _is_prose(line: Any) -> bool:
    """Return whether `line` is left-to-right text with normal whitespace handling."""
    return bool(line.style["direction"] == "ltr" and line.style["white_space"] == "normal")


def _has_punctuation(line: Any) -> bool:
    texts = (getattr(leaf, "text", "") for leaf in _iter_leaf_boxes(line))
    return _is_prose(line) and not all(map(_PUNCTUATION.isdisjoint, texts))


def _get_characters(line: Any) -> list[_Character]:
    characters: list[_Character] = []
    for leaf in _iter_leaf_boxes(line):
        characters += [_Character(text, leaf) for text in getattr(leaf, "text", [""])]
    return characters


def _iter_leaf_boxes(box: Any) -> Iterator[Any]:
    for child in box.children:
        if child.is_in_normal_flow():
            if isinstance(child, boxes.InlineBox):
                yield from _iter_leaf_boxes(child)
            else:
                yield child


def _trim_punctuation(characters: list[_Character], should_justify: bool) -> float:
    """Remove the blank half of punctuation at a margin or next to other punctuation.

    Return the total width removed.
    """
    neighbours = zip([None, *characters], characters, [*characters[1:], None], strict=False)
    for previous, character, following in neighbours:
        if character.is_punctuation(_OPENING_PUNCTUATION):
            if previous is None or previous.is_punctuation(_OPENING_PUNCTUATION):
                character.space_before = -character.em / 2
        elif character.is_punctuation(_CLOSING_PUNCTUATION):
            should_trim = following.is_punctuation(_PUNCTUATION) if following else should_justify
            if should_trim:
                character.space_after = -character.em / 2
    return -sum(character.space_before + character.space_after for character in characters)


def _get_untrimmed_punctuation(characters: list[_Character]) -> list[_Character]:
    """Return the full-width punctuation that still has its blank half."""
    return [
        character
        for character in characters
        if character.is_punctuation(_PUNCTUATION)
        and not (character.space_before or character.space_after)
    ]


def _shrink_punctuation(characters: list[_Character], excess_width: float) -> None:
    """Distribute a reduction of `excess_width` evenly over the untrimmed punctuation."""
    punctuation = _get_untrimmed_punctuation(characters)
    for character in punctuation:
        reduction = min(excess_width / len(punctuation), character.em / 2)
        if character.text in _OPENING_PUNCTUATION:
            character.space_before = -reduction
        else:
            character.space_after = -reduction


def _distribute_slack(characters: list[_Character], slack: float) -> None:
    """Add `slack` to the gaps between characters, and by weight to spaces and punctuation."""
    plain_gaps: list[_Character] = []
    weighted_gaps: list[tuple[_Character, float]] = []
    is_full_width = [character.is_full_width() for character in characters]
    for index, (character, following) in enumerate(pairwise(characters)):
        is_next_to_full_width = is_full_width[index] or is_full_width[index + 1]
        if character.text in _STRETCH_WEIGHTS:
            weighted_gaps.append((character, _STRETCH_WEIGHTS[character.text]))
        elif is_next_to_full_width and not _is_gap_fixed(character, following):
            is_after_closing = character.is_punctuation(_CLOSING_PUNCTUATION)
            if is_after_closing or following.is_punctuation(_OPENING_PUNCTUATION):
                weighted_gaps.append((character, _PUNCTUATION_STRETCH_WEIGHT))
            else:
                plain_gaps.append(character)
    if not (plain_gaps or weighted_gaps):
        return
    em = max(characters[0].em, characters[-1].em)
    total_weight = sum(weight for _, weight in weighted_gaps)
    gap_width = min(slack / (len(plain_gaps) + total_weight), _MAX_ADDED_GAP * em)
    width_per_weight = (slack - gap_width * len(plain_gaps)) / max(total_weight, 1)
    # Leave a Chinese line short if justifying it would need very wide spaces.
    if any(is_full_width) and width_per_weight * _STRETCH_WEIGHTS[" "] > _MAX_ADDED_SPACE * em:
        return
    for character in plain_gaps:
        character.space_after += gap_width
    for character, weight in weighted_gaps:
        character.space_after += width_per_weight * weight


def _is_gap_fixed(character: _Character, following: _Character) -> bool:
    """Return whether no space may be added between `character` and `following`."""
    return (
        character.text in _OPENING_PUNCTUATION
        or following.text in _CLOSING_PUNCTUATION
        or following.text in _STRETCH_WEIGHTS
    )


def _apply_spacing(box: Any, characters: Iterator[_Character], shift: float) -> float:
    """Move `box` by `shift` and apply its characters' spacing. Return the next box's shift."""
    initial_shift = shift
    if isinstance(box, boxes.TextBox):
        spacing_by_offset = {}
        offset = 0
        for text in box.text:
            character = next(characters)
            if character.space_before or character.space_after:
                spacing_by_offset[offset] = (character.space_before, character.space_after)
                shift += character.space_before + character.space_after
            offset += len(text.encode())
        if spacing_by_offset:
            box.pango_layout = _SpacedLayout(box.text, spacing_by_offset)
    elif isinstance(box, boxes.LineBox | boxes.InlineBox):
        for child in box.children:
            if child.is_in_normal_flow():
                shift = _apply_spacing(child, characters, shift)
    else:
        box.translate(dx=shift)
        return shift + next(characters).space_after
    box.position_x += initial_shift
    box.width += shift - initial_shift
    return shift


class _SpacedLayout(Layout):  # type: ignore[misc]
    """Extend a Pango layout with (before, after) spacing for the characters at byte offsets."""

    def __init__(self, text: str, spacing_by_offset: dict[int, tuple[float, float]]) -> None:
        self.text = text
        self.spacing_by_offset = spacing_by_offset
        self.justification_spacing = 0
        self.max_width = None

    def get_first_line(self) -> tuple[Any, int | None]:
        line, index = super().get_first_line()
        spacing_by_offset = dict(self.spacing_by_offset)
        run = line.runs
        while run != ffi.NULL:
            glyph_string = run.data.glyphs
            run_offset = run.data.item.offset
            cluster_offsets = glyph_string.log_clusters[0 : glyph_string.num_glyphs]
            for glyph_index, offset in enumerate(cluster_offsets):
                if spacing := spacing_by_offset.pop(run_offset + offset, None):
                    geometry = glyph_string.glyphs[glyph_index].geometry
                    geometry.x_offset += round(spacing[0] * TO_UNITS)
                    geometry.width += round(sum(spacing) * TO_UNITS)
            run = run.next
        return line, index
