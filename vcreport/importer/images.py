"""Find the images of a document, and collect their copies for report/images/."""

import io
import re
from collections.abc import Sequence
from pathlib import Path

from vcreport.cache.fingerprints import compute_checksum
from vcreport.errors import InputError
from vcreport.project.source_file import SourceFile
from vcreport.project.sources import MAX_FILE_BYTES
from vcreport.writers.images import SUFFIXES

_PDF_IMAGE_PIXELS = 1600


def read_image_file(directories: Sequence[Path], address: str) -> tuple[Path, bytes] | None:
    """Return the path and content of an image. As in LaTeX, `address` may omit the suffix."""
    address = re.sub(r'[{}"]', "", address).strip()
    stem = re.sub(r"\.(?:e?ps|\*)$", "", address)
    names = [address, *(stem + suffix for suffix in (".svg", *SUFFIXES, ".PNG", ".JPG", ".pdf"))]
    # An EPS file is usable only through a copy in another format.
    names.sort(key=lambda name: name.endswith("ps"))
    for path in (directory / name for name in (*names, f"{stem}.eps") for directory in directories):
        if path.is_file():
            return path, SourceFile.from_path(path, str(path)).read_bytes(MAX_FILE_BYTES)
    return None


class ImageCollector:
    """`files` has the content of each image that is to be written, by its path."""

    def __init__(self, directory: Path) -> None:
        self.files: dict[Path, bytes] = {}
        self._directory = directory

    def add_image(self, source_path: Path, content: bytes) -> str:
        """Return the file name of the copy. Raise InputError if a chapter cannot show the image."""
        suffix = source_path.suffix.lower()
        if suffix == ".pdf":
            suffix, content = ".png", _render_pdf(content, source_path)
        elif suffix not in SUFFIXES:
            raise InputError(f"the image {source_path.name} is not converted; export it as SVG")
        stem = re.sub(r"[^\w-]+", "-", source_path.stem).strip("-") or "image"
        path = self._directory / f"{stem}{suffix}"
        existing_content = path.read_bytes() if path.is_file() else self.files.get(path, content)
        if existing_content != content:
            path = path.with_stem(f"{stem}-{compute_checksum(content)[:8]}")
        if not path.is_file():
            self.files[path] = content
        return path.name


def _render_pdf(content: bytes, path: Path) -> bytes:
    """Return the first page as a PNG."""
    try:
        import pypdfium2
    except ImportError:
        raise InputError(f"converting {path.name} needs: pip install pypdfium2") from None
    output = io.BytesIO()
    try:
        with pypdfium2.PdfDocument(content) as document:
            page = document[0]
            page.render(scale=_PDF_IMAGE_PIXELS / max(page.get_size())).to_pil().save(output, "PNG")
    except pypdfium2.PdfiumError:
        raise InputError(f"the image {path.name} is not a valid PDF") from None
    return output.getvalue()
