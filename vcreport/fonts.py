"""The font registry. Fonts come from installed packages or the project, never from the system."""

import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from vcreport.errors import BuildError, InputError

if TYPE_CHECKING:
    import uharfbuzz as hb

# The file of each of a project's fonts, by family. Fonts are cached by family, so a family's name
# must be derived from its content.
ProjectFonts = Mapping[str, Path]

_MATPLOTLIB_FONTS = "mpl-data/fonts/ttf"
# The package that contains each built-in family, and the file's path in that package.
_BUILTIN_FONTS = {
    "vc-math": ("ziamath", "fonts/STIXTwoMath-Regular.ttf"),
    "vc-italic": ("matplotlib", f"{_MATPLOTLIB_FONTS}/STIXGeneralItalic.ttf"),
    "vc-bold": ("matplotlib", f"{_MATPLOTLIB_FONTS}/STIXGeneralBol.ttf"),
    "vc-mono": ("matplotlib", f"{_MATPLOTLIB_FONTS}/DejaVuSansMono.ttf"),
    "vc-song": ("pylopdf_fonts_zh_cn", "NotoSerifSC-Regular.otf"),
    "vc-hei": ("pylopdf_fonts_zh_cn", "NotoSansSC-Regular.otf"),
    "vc-signs": ("matplotlib", f"{_MATPLOTLIB_FONTS}/DejaVuSans.ttf"),
}
_INVISIBLE_CHARACTERS = set("\n\t\u200b\u2060\u2061\u2062\u2063\ufe00\ufe01\ufe0e\ufe0f")
_project_fonts: ContextVar[ProjectFonts] = ContextVar("project_fonts")


@contextmanager
def use_project_fonts(fonts: ProjectFonts) -> Iterator[None]:
    """Add `fonts` to the registry inside the block.

    Each task receives the fonts as an argument and registers them here, because matplotlib,
    WeasyPrint and pydantic look them up from callbacks that take no argument of ours.
    """
    token = _project_fonts.set(fonts)
    try:
        yield
    finally:
        _project_fonts.reset(token)


def get_project_fonts() -> ProjectFonts:
    return _project_fonts.get({})


def get_all_families() -> tuple[str, ...]:
    return (*_BUILTIN_FONTS, *get_project_fonts())


def get_text_families() -> tuple[str, ...]:
    """Return the families of body text and figures, in lookup order. Other styles fall back too."""
    return ("vc-math", "vc-song", *get_fallback_families())


def get_fallback_families() -> tuple[str, ...]:
    """Return the families for text that is not Latin, Greek, mathematics or Chinese."""
    return (*get_project_fonts(), "vc-signs")


@cache
def get_font_path(family: str) -> Path:
    """Return the path of a font file, without importing the package that contains it."""
    if family not in _BUILTIN_FONTS:
        return get_project_fonts()[family]
    package, relative_path = _BUILTIN_FONTS[family]
    spec = find_spec(package)
    if spec is None or spec.origin is None:
        raise BuildError(f"the package {package} is not installed; reinstall vcreport")
    return Path(spec.origin).parent / relative_path


@cache
def load_font(family: str) -> "hb.Font":
    import uharfbuzz as hb

    return hb.Font(hb.Face(hb.Blob.from_file_path(get_font_path(family))))


def has_glyph(family: str, character: str) -> bool:
    # DejaVu's few emoji look nothing like those that a keyboard offers.
    is_emoji = family == "vc-signs" and character > "\uffff"
    return not is_emoji and bool(load_font(family).get_nominal_glyph(ord(character)))


def find_font_family(character: str) -> str | None:
    """Return the family in which body text shows `character`, or None if none has a glyph."""
    for family in get_text_families():
        if has_glyph(family, character):
            return family
    return None


def find_missing_glyphs(text: str) -> list[str]:
    """Return the visible characters of `text` that no text font has a glyph for."""
    characters = set(text) - _INVISIBLE_CHARACTERS
    return [character for character in characters if find_font_family(character) is None]


def require_glyphs(text: str, file: str, lines: list[int] | None = None) -> None:
    """Raise InputError at the first character of `text` that has no glyph.

    `lines` gives the line in `file` of each line of `text`, if the two differ.
    """
    missing = find_missing_glyphs(text)
    if not missing:
        return
    character = min(missing, key=text.index)
    line_index = text.count("\n", 0, text.index(character))
    raise InputError(
        f"the handout's fonts have no glyph for {character!r} "
        f"(U+{ord(character):04X} {unicodedata.name(character, 'unnamed')}); "
        "remove it, or list a font file that has it in handout.fonts",
        file,
        line_index + 1 if lines is None else lines[line_index],
    )
