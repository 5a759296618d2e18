"""Find a project's images, and convert them to look the same in every format."""

import base64
import re
from collections.abc import Callable
from pathlib import PurePosixPath

from msgspec import Struct

from vcreport.cache.fingerprints import compute_checksum
from vcreport.errors import InputError
from vcreport.project.source_file import SourceFile
from vcreport.project.sources import MAX_FILE_BYTES, Sources
from vcreport.project.toml_files import suggest_name

# By the suffix of a copy in the output.
IMAGE_TYPES = {
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".gif": "image/gif",
    ".webp": "image/webp",
    ".svg": "image/svg+xml",
}
SUFFIXES = (*IMAGE_TYPES, ".avif", ".tif", ".tiff", ".bmp")
_SUGGESTED_FORMATS = {".pdf": "SVG", ".eps": "SVG", ".emf": "SVG", ".heic": "JPEG", ".heif": "JPEG"}
_SUFFIX_BY_FIRST_BYTE = {b"\x89": ".png", b"\xff": ".jpg", b"R": ".webp", b"<": ".svg"}


class PreparedImage(Struct, frozen=True):
    """`content` is the copy that the Markdown editions link to as `name`."""

    name: str
    content: bytes
    # Renditions for the formats that cannot use `content`.
    screen_override: bytes | None = None
    print_override: bytes | None = None

    @property
    def for_screen(self) -> bytes:
        return self.screen_override or self.content

    @property
    def for_print(self) -> bytes:
        return self.print_override or self.content


# Takes an image's path, and the file and line that refer to it.
ImageLoader = Callable[[str, str, int | None], PreparedImage]


def get_media_type(rendition: bytes) -> str:
    return IMAGE_TYPES[_SUFFIX_BY_FIRST_BYTE[rendition[:1]]]


def to_data_url(rendition: bytes) -> str:
    return f"data:{get_media_type(rendition)};base64,{base64.b64encode(rendition).decode()}"


def find_image(path: str, sources: Sources, file: str, line: int | None) -> SourceFile:
    """Return the image at `path`. `file` and `line` locate the reference, for errors."""
    suffix = PurePosixPath(path).suffix.lower()
    if not path.startswith(("report/", "templates/")):
        message = f"an image must be under the project's report/, not at {path}; move it there"
    elif suffix in _SUGGESTED_FORMATS:
        message = f"a browser cannot show {path}; export it as {_SUGGESTED_FORMATS[suffix]}"
    elif suffix not in SUFFIXES:
        message = f"{path} is not one of {', '.join(SUFFIXES)}"
    elif path not in sources:
        known = [name for name in sources.list_files("report") if name.lower().endswith(SUFFIXES)]
        message = f"there is no image {path}; {suggest_name(path, known)}"
    else:
        return sources.get_file(path)
    raise InputError(message, file, line)


def prepare_image(image: SourceFile, file: str, line: int | None) -> PreparedImage:
    """Decode and convert `image`. `file` and `line` locate the reference, for errors."""
    from vcreport.writers.images import raster, svg

    content = image.read_bytes(MAX_FILE_BYTES)
    print_override: bytes | None
    try:
        if image.name.lower().endswith(".svg") and not raster.is_raster(content):
            copy, print_override = svg.create_renditions(content)
        else:
            copy, print_override = raster.create_renditions(content)
    except InputError as error:
        raise InputError(f"{image.name} {error.message}", file, line) from None
    return PreparedImage(_create_output_path(image.name, copy), copy, print_override=print_override)


def _create_output_path(path: str, content: bytes) -> str:
    """Return a unique path that is safe in any URL."""
    source = PurePosixPath(path)
    stem = re.sub(r"[^a-z0-9]+", "-", source.stem.lower()).strip("-")[:40] or "image"
    suffix = source.suffix.lower()
    if IMAGE_TYPES.get(suffix) != get_media_type(content):
        suffix = _SUFFIX_BY_FIRST_BYTE[content[:1]]
    return f"images/{stem}-{compute_checksum(path.encode())[:8]}{suffix}"
