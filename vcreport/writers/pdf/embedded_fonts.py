"""Embed one PDF font for the glyphs of a family that all fragments of a document use."""

import zlib
from functools import partial
from itertools import groupby

from msgspec import Struct
from pikepdf import Array, Dictionary, Name, Object, Pdf, Stream

from vcreport.cache.fingerprints import compute_checksum
from vcreport.cache.memo import get_or_compute
from vcreport.cache.store import Cache
from vcreport.fonts import load_font
from vcreport.writers.fonts import subset_font_by_glyph_ids

_TO_UNICODE = """/CIDInit /ProcSet findresource begin 12 dict begin begincmap
/CIDSystemInfo << /Registry (Adobe) /Ordering (UCS) /Supplement 0 >> def
/CMapName /Adobe-Identity-UCS def /CMapType 2 def
1 begincodespacerange <0000> <ffff> endcodespacerange
{}
endcmap CMapName currentdict /CMap defineresource pop end end"""
# A map may list this many glyphs at a time.
_MAX_GLYPHS_PER_BLOCK = 100
_SYMBOLIC_FLAG = 4


class _FontSubset(Struct):
    """Lengths are in thousandths of an em. `program` and `to_unicode_map` are compressed."""

    name: str
    ascent: int
    descent: int
    widths: list[int | list[int]]
    is_cff: bool
    program: bytes
    program_length: int
    to_unicode_map: bytes


def embed_font(pdf: Pdf, family: str, used_glyphs: set[tuple[int, str]], cache: Cache) -> Object:
    """Add a font to `pdf`. `used_glyphs` pairs each glyph with a text that it stood for."""
    call = partial(_create_font_subset, family, sorted(used_glyphs))
    subset = get_or_compute(cache, call, _FontSubset)
    program = Stream(pdf, subset.program, Filter=Name.FlateDecode)
    descriptor = Dictionary(
        Type=Name.FontDescriptor,
        FontName=Name(subset.name),
        Flags=_SYMBOLIC_FLAG,
        FontBBox=[0, subset.descent, 1000, subset.ascent],
        ItalicAngle=0,
        Ascent=subset.ascent,
        Descent=subset.descent,
        CapHeight=subset.ascent,
        StemV=80,
    )
    cid_font = Dictionary(
        Type=Name.Font,
        BaseFont=Name(subset.name),
        CIDSystemInfo=Dictionary(Registry="Adobe", Ordering="Identity", Supplement=0),
        W=Array(subset.widths),
        FontDescriptor=pdf.make_indirect(descriptor),
    )
    if subset.is_cff:
        program.Subtype, cid_font.Subtype = Name.OpenType, Name.CIDFontType0
        cid_font.FontDescriptor.FontFile3 = program
    else:
        program.Length1, cid_font.Subtype = subset.program_length, Name.CIDFontType2
        cid_font.FontDescriptor.FontFile2, cid_font.CIDToGIDMap = program, Name.Identity
    return pdf.make_indirect(
        Dictionary(
            Type=Name.Font,
            Subtype=Name.Type0,
            BaseFont=Name(subset.name),
            Encoding=Name("/Identity-H"),
            DescendantFonts=[pdf.make_indirect(cid_font)],
            ToUnicode=Stream(pdf, subset.to_unicode_map, Filter=Name.FlateDecode),
        )
    )


def _create_font_subset(family: str, used_glyphs: list[tuple[int, str]]) -> _FontSubset:
    font, texts = load_font(family), _map_glyphs_to_text(family, used_glyphs)
    program = subset_font_by_glyph_ids(family, texts)

    def to_thousandths(length: int) -> int:
        return round(length * 1000 / int(font.face.upem))

    widths: list[int | list[int]] = []
    for _, run in groupby(enumerate(texts), lambda numbered: numbered[1] - numbered[0]):
        glyphs = [glyph for _, glyph in run]
        widths += [glyphs[0], [to_thousandths(font.get_glyph_h_advance(glyph)) for glyph in glyphs]]
    # The name of a subset starts with six capitals that tell it from other subsets.
    tag = "".join(chr(ord("A") + int(digit, 16)) for digit in compute_checksum(program)[:6])
    extents = font.get_font_extents("ltr")
    return _FontSubset(
        f"/{tag}+{family}",
        to_thousandths(extents.ascender),
        to_thousandths(extents.descender),
        widths,
        program.startswith(b"OTTO"),
        zlib.compress(program),
        len(program),
        zlib.compress(_create_to_unicode_map(texts).encode()),
    )


def _map_glyphs_to_text(family: str, used_glyphs: list[tuple[int, str]]) -> dict[int, str]:
    """Return the text to copy for each glyph. A character's glyph drops any accent it had."""
    font = load_font(family)
    characters = sorted({" ", *"".join(text for _, text in used_glyphs)}, reverse=True)
    nominal_characters = {
        font.get_nominal_glyph(ord(character)): character for character in characters
    }
    return {glyph: nominal_characters.get(glyph, text) for glyph, text in used_glyphs}


def _create_to_unicode_map(texts: dict[int, str]) -> str:
    # A glyph that is only a part of a character copies as a word joiner: it must copy as something.
    rows = [
        f"<{glyph:04x}> <{text.encode('utf-16-be').hex() or '2060'}>"
        for glyph, text in texts.items()
    ]
    batches = (
        rows[start : start + _MAX_GLYPHS_PER_BLOCK]
        for start in range(0, len(rows), _MAX_GLYPHS_PER_BLOCK)
    )
    return _TO_UNICODE.format(
        "\n".join(f"{len(batch)} beginbfchar {' '.join(batch)} endbfchar" for batch in batches)
    )
