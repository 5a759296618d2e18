"""A computed figure, in every form that a writer or the manifest needs."""

from msgspec import Struct


class RenderedFigure(Struct, frozen=True):
    # The standalone file in each format. Its SVG embeds the fonts.
    files: dict[str, bytes]
    # SVGs without fonts, to embed in a page. A layout is None if it was not requested, if the
    # figure cannot be made that narrow, or if it is already as low as it can be.
    inline_svg: bytes
    narrow_svg: bytes | None
    slide_svg: bytes | None
    # Of what it shows. Unlike its bytes, this stays the same under another matplotlib.
    fingerprint: str
    # Fingerprints of its text and its line styles, which stay when its values change.
    wording: tuple[str, ...]
    styles: tuple[str, ...]
