"""Subset fonts to the characters that a page uses, and generate their @font-face rules."""

import base64
import struct
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING

from vcreport.fonts import (
    find_font_family,
    get_fallback_families,
    get_text_families,
    has_glyph,
    load_font,
)

if TYPE_CHECKING:
    import uharfbuzz as hb

# Chinese text uses the Chinese font's full-width glyphs for this punctuation. Every other
# character that the math font has comes from that font, so digits and Latin match the formulas.
_CHINESE_PUNCTUATION = set(map(ord, "“”‘’—…·"))
# The name table IDs of the trademark, licence and licence URL. The copyright is kept by default.
_LICENCE_NAME_IDS = (7, 13, 14)
# Page numbers, list markers, hyphens and radicals are rendered but do not appear in the HTML.
_IMPLICIT_CHARACTERS = {*map(chr, range(32, 127)), *"•◦▪‐…√"}

# A pseudo-family whose characters are all the characters of an HTML fragment.
ANY_FONT = ""
# The placeholder for a page's @font-face rules. User text cannot contain its control characters.
FONTS_PLACEHOLDER = "\x02fonts\x03"


def get_excluded_code_points(family: str) -> list[int]:
    """Return the code points that `family` has glyphs for but that another font must render."""
    if family == "vc-hei":
        return sorted(_CHINESE_PUNCTUATION)
    if family == "vc-song":
        shared_code_points = load_font("vc-math").face.unicodes.copy()
        shared_code_points.intersection_update(load_font(family).face.unicodes)
        return sorted(set(shared_code_points) - _CHINESE_PUNCTUATION - {ord(" ")})
    return []


def subset_font(family: str, characters: Iterable[str], *, mathml: bool = False) -> bytes | None:
    """Return the subset of `family` for `characters`, or None if it renders none of them.

    With `mathml`, the subset keeps the MATH table and the features that MathML layout needs.
    """
    import uharfbuzz as hb

    code_points = {ord(character) for character in characters if has_glyph(family, character)}
    code_points.difference_update(get_excluded_code_points(family))
    is_fallback = family in get_fallback_families()
    if not code_points:
        return None
    if is_fallback and family not in {
        find_font_family(chr(code_point)) for code_point in code_points
    }:
        return None
    features = ["kern", "mark", *(["ssty", "ss01", "ss04", "flac", "dtls"] if mathml else [])]
    # Fonts for other scripts need all their features, to join and reorder letters.
    subset_input = _create_subset_input(None if is_fallback else features)
    subset_input.unicode_set.update(code_points | {ord(" ")})
    if not mathml:
        subset_input.drop_table_tag_set.add(_encode_opentype_tag("MATH"))
    font = bytes(hb.subset(load_font(family).face, subset_input).blob.data)
    return _patch_arrowhead_connector(font) if mathml else font


def _patch_arrowhead_connector(font: bytes) -> bytes:
    """Give the arrowhead of → a start connector, so that Chromium stretches the arrow.

    In STIX Two Math, that connector has length 0.
    """
    # A glyph assembly part: start connector length, end connector length, advance and flags.
    return font.replace(struct.pack(">4H", 0, 200, 505, 0), struct.pack(">4H", 200, 0, 505, 0))


def subset_font_by_glyph_ids(family: str, glyph_ids: Iterable[int]) -> bytes:
    """Return the subset of `family` for `glyph_ids`, preserving the IDs.

    Text in a PDF is already shaped and refers to each glyph by its ID.
    """
    import uharfbuzz as hb

    subset_input = _create_subset_input([])
    subset_input.glyph_set.update(glyph_ids)
    # A PDF addresses the glyphs of a Chinese font by CID, which must equal the glyph number.
    subset_input.flags |= hb.SubsetFlags.RETAIN_GIDS | hb.SubsetFlags.CFF_IDENTITY_CHARSET
    subset_input.drop_table_tag_set.update(
        map(_encode_opentype_tag, ["MATH", "GSUB", "GPOS", "GDEF"])
    )
    return bytes(hb.subset(load_font(family).face, subset_input).blob.data)


def _create_subset_input(features: list[str] | None) -> "hb.SubsetInput":
    """Return HarfBuzz subset options that keep `features`, or its default features if None."""
    import uharfbuzz as hb

    subset_input = hb.SubsetInput()
    subset_input.flags = hb.SubsetFlags.NO_HINTING
    subset_input.name_id_set.update(_LICENCE_NAME_IDS)
    if features is not None:
        subset_input.layout_feature_tag_set.clear()
        subset_input.layout_feature_tag_set.update(map(_encode_opentype_tag, features))
    subset_input.drop_table_tag_set.update(
        map(_encode_opentype_tag, ["vhea", "vmtx", "VORG", "BASE"])
    )
    return subset_input


def _encode_opentype_tag(name: str) -> int:
    return int.from_bytes(name.encode())


def encode_data_url(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def build_font_face_rules(
    characters_by_family: dict[str, set[str]],
    create_url: Callable[[str, bytes], str] = encode_data_url,
    *,
    mathml: bool = False,
) -> str:
    """Return @font-face rules with a subset of each family in `characters_by_family`.

    `create_url` takes a media type and the font's bytes, and returns the URL for its rule.
    """
    rules = []
    for family, characters in characters_by_family.items():
        if font := subset_font(family, characters, mathml=mathml and family == "vc-math"):
            url = create_url("font/otf" if font.startswith(b"OTTO") else "font/ttf", font)
            rules.append(f"@font-face{{font-family:{family};src:url({url})}}")
    return "\n".join(rules)


def collect_required_characters(usages: Iterable[Mapping[str, str]]) -> dict[str, set[str]]:
    """Merge `usages` into the set of characters that a page requires from each family.

    The text families are the fallback for all others, so they get the `ANY_FONT` characters.
    """
    required = {family: set(_IMPLICIT_CHARACTERS) for family in (*get_text_families(), "vc-hei")}
    for text_by_font in usages:
        for font, text in text_by_font.items():
            for family in get_text_families() if font == ANY_FONT else [font]:
                required.setdefault(family, set()).update(text)
    return required
