"""Make a stylesheet self-contained by embedding or rejecting the files that it refers to."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

from vcreport.errors import InputError
from vcreport.fonts import get_fallback_families, require_glyphs
from vcreport.parser.link_targets import is_external_address, resolve_project_path
from vcreport.project.sources import Sources
from vcreport.writers.comments import strip_css_comments
from vcreport.writers.images import ImageLoader, to_data_url

_BASE_STYLESHEET = "templates/base.css"


def load_self_contained_css(css_path: str, sources: Sources, find_picture: ImageLoader) -> str:
    """Return the stylesheet at `css_path` with its images and no comments, escaped for <style>."""
    css = sources.read_text(css_path)
    require_glyphs(css, css_path)
    if _has_url_tokens(css, css_path):
        css = _embed_images(css, css_path, find_picture)
    if css_path == _BASE_STYLESHEET:
        css = f":root {{ --more-fonts: {', '.join(get_fallback_families())}; }}\n{css}"
    return strip_css_comments(css).replace("</", "<\\/")


@lru_cache(maxsize=32)
def _has_url_tokens(css: str, css_path: str) -> bool:
    # Only a function, an at-rule or an escape can refer to a file, and tinycss2 is slow to import.
    if not re.search(r"url|src\(|image|@import|\\", css, re.IGNORECASE):
        return False
    import tinycss2

    return any(True for _ in _iter_url_tokens(tinycss2.parse_component_value_list(css), css_path))


def _embed_images(css: str, css_path: str, find_picture: ImageLoader) -> str:
    """Replace each image URL in `css` with a data URL. Raise InputError for an external URL."""
    import tinycss2

    tokens = tinycss2.parse_component_value_list(css)
    for token in _iter_url_tokens(tokens, css_path):
        if not token.value.startswith(("data:", "#")):
            image_path = resolve_project_path(token.value, css_path)
            if is_external_address(token.value):
                message = f"external URLs are not allowed; copy {token.value[:80]} into report/"
                raise InputError(message, css_path, token.source_line)
            url = to_data_url(find_picture(image_path, css_path, token.source_line).content)
            token.representation = f"url({url})" if token.type == "url" else f'"{url}"'
    return str(tinycss2.serialize(tokens))


def _iter_url_tokens(
    tokens: Iterable[Any], css_path: str, *, in_url_function: bool = False
) -> Iterator[Any]:
    """Yield every token that contains a URL, at any depth. Raise InputError for @import."""
    for token in tokens:
        if token.type == "at-keyword" and token.lower_value == "import":
            message = "@import is not allowed; paste in the contents of the imported file"
            raise InputError(message, css_path, token.source_line)
        if token.type == "url" or (token.type == "string" and in_url_function):
            yield token
        elif token.type == "function":
            is_url_function = token.lower_name.endswith(("url", "src", "image", "image-set"))
            yield from _iter_url_tokens(token.arguments, css_path, in_url_function=is_url_function)
        elif token.type.endswith("block"):
            yield from _iter_url_tokens(token.content, css_path)
