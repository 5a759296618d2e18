"""Register the handout's fonts with Pango, unsubsetted so glyph IDs match across fragments."""

import os
from html import escape
from typing import Any

from weasyprint.pdf.fonts import Font, build_fonts_dictionary
from weasyprint.text.ffi import ffi, fontconfig, pango, pangoft2
from weasyprint.text.fonts import FontConfiguration, get_pango_font_key

from vcreport.errors import BuildError
from vcreport.fonts import get_all_families, get_font_path
from vcreport.writers.fonts import get_excluded_code_points

# Fontconfig rules that rename a font and remove the characters that another font must render.
_FONTCONFIG_TEMPLATE = """<fontconfig>
<match target="scan">
  <test name="file"><string>{file}</string></test>
  <edit name="family" mode="prepend"><string>{family}</string></edit>
  <edit name="slant"><const>roman</const></edit>
  <edit name="weight"><const>regular</const></edit>
  <edit name="charset"><minus><name>charset</name><charset>{hidden}</charset></minus></edit>
</match>
<match target="font">
  <test name="file"><string>{file}</string></test>
  <edit name="fontfeatures"><string>liga 0</string><string>locl 0</string></edit>
</match>
</fontconfig>"""


def create_font_configuration() -> Any:
    """Return a FontConfiguration with the handout's fonts added directly to Fontconfig.

    An @font-face rule would copy each font to a temporary file.
    """
    configuration = FontConfiguration()
    for family in get_all_families():
        path = get_font_path(family).as_posix()
        excluded = "".join(
            f"<int>{code_point}</int>" for code_point in [0, *get_excluded_code_points(family)]
        )
        rules = _FONTCONFIG_TEMPLATE.format(file=escape(path), family=family, hidden=excluded)
        fontconfig.FcConfigParseAndLoadFromMemory(configuration._config, rules.encode(), True)
        fontconfig.FcConfigAppFontAddFile(configuration._config, os.fsencode(path))
    pangoft2.pango_fc_font_map_config_changed(ffi.cast("PangoFcFontMap *", configuration.font_map))
    return configuration


class HandoutFont:
    """Record the glyphs painted in a handout font. WeasyPrint's `Font` would copy the file."""

    bitmap = png = svg = colr = False

    def __init__(self, family: str) -> None:
        # WeasyPrint uses `hash` as the font's resource name.
        self.family = self.hash = family
        self.widths: dict[int, int] = {}
        self.to_unicode: dict[int, str] = {}

    def get_unused_glyph_id(self, code_point: int) -> int:
        raise BuildError(
            f"the PDF's fonts have no glyph for {chr(code_point)!r} (U+{code_point:04X})"
        )


def add_font(stream: Any, pango_font: Any) -> tuple[Any, float]:
    """Replace `Stream.add_font`, using `HandoutFont` for the handout's families."""
    key, description, size = get_pango_font_key(pango_font)
    family = ffi.string(pango.pango_font_description_get_family(description)).decode()
    if family in get_all_families():
        return stream._fonts.setdefault(family, HandoutFont(family)), size
    if key not in stream._fonts:
        stream._fonts[key] = Font(pango_font, description, size)
    return stream._fonts[key], size


def embed_external_fonts(pdf: Any, fonts: dict[Any, Any], *options: Any) -> Any:
    """Replace `build_fonts_dictionary`, skipping the handout's fonts, which merging embeds.

    WeasyPrint still embeds any other font, such as a system font that custom.css selects.
    """
    external_fonts = {key: font for key, font in fonts.items() if not isinstance(font, HandoutFont)}
    return build_fonts_dictionary(pdf, external_fonts, *options)
