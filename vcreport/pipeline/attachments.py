"""Load the files that chapters link to, which are published beside the handout."""

import re
from pathlib import PurePosixPath

from vcreport.cache.fingerprints import compute_checksum
from vcreport.errors import InputError
from vcreport.pipeline.file_solutions import strip_file_solutions
from vcreport.project.sources import SETTINGS_FILE, Sources
from vcreport.project.toml_files import suggest_name
from vcreport.project.variants import WINDOWS_DEVICE_NAME

_PRIVATE_DIRECTORIES = ("report/demos/", "report/classes/", "report/labels/")
_CHAPTER_DIRECTORIES = ("report/zh/", "report/en/")
_CHAPTER_SUFFIXES = {".md", ".markdown", ".qmd"}
_COPY_HINT = "to publish it, put a copy in report/files/"


def load_attachment(
    path: str, sources: Sources, file: str, line: int | None, *, keeps_solutions: bool = False
) -> tuple[str, bytes]:
    """Return the file's path in the output, not yet quoted for a URL, and its content."""
    if message := _describe_privacy_error(path) or _describe_missing_file(path, sources):
        raise InputError(message, file, line)
    source = sources.get_file(path)
    content = sources.read_bytes(path)
    if sources.directory and source.name in sources.user_files:
        target_path = source.path.resolve().relative_to(sources.directory).as_posix()
        if message := _describe_privacy_error(target_path):
            raise InputError(f"{path} is a link, and {message}", file, line)
    if content.startswith(b"\xff\xd8") and (b"Exif\0" in content or b"<x:xmpmeta" in content):
        from vcreport.writers.images.raster import strip_jpeg_metadata

        content = strip_jpeg_metadata(content)
    if not keeps_solutions:
        content = strip_file_solutions(content, path)
    return f"files/{_create_unique_name(source.name, sources)}", content


def _describe_privacy_error(path: str) -> str | None:
    """Return why `path` must not be published, if so: sources contain solutions and comments."""
    lowercase_path = path.lower()
    is_markdown = bool(_CHAPTER_SUFFIXES.intersection(PurePosixPath(lowercase_path).suffixes))
    if not path.startswith("report/"):
        return f"{path} is outside report/; {_COPY_HINT}"
    if is_markdown and (
        lowercase_path.startswith(_CHAPTER_DIRECTORIES) or lowercase_path.count("/") == 1
    ):
        return (
            f"{path} is a chapter's source, with its solutions and comments; "
            f"refer to a chapter as [](#name), or, {_COPY_HINT}"
        )
    if lowercase_path.startswith((SETTINGS_FILE, *_PRIVATE_DIRECTORIES)):
        return f"{path} is a source of the handout, and may give answers away; {_COPY_HINT}"
    return None


def _describe_missing_file(path: str, sources: Sources) -> str | None:
    if path in sources:
        return None
    if sources.list_files(path):
        return f"{path} is a directory; link to a file in it, or to a zip of it"
    public = [name for name in sources.user_files if not _describe_privacy_error(name)]
    return f"there is no file {path}; {suggest_name(path, public)}"


def _create_unique_name(path: str, sources: Sources) -> str:
    """Return the file's name, with a checksum if another could collide with it on some system."""
    name = _sanitize_file_name(path)
    other_paths = (other for other in sources.list_files("report") if other != path)
    is_taken = any(
        _sanitize_file_name(other).casefold() == name.casefold()
        and not _describe_privacy_error(other)
        for other in other_paths
    )
    if is_taken or WINDOWS_DEVICE_NAME.match(name):
        stem, dot, suffixes = name.partition(".")
        return f"{stem}-{compute_checksum(path.encode(errors='replace'))[:8]}{dot}{suffixes}"
    return name


def _sanitize_file_name(path: str) -> str:
    def replace_unsafe_characters(part: str) -> str:
        return re.sub(r"[^\w.]+", "-", part).strip("-.")

    source = PurePosixPath(path)
    stem = replace_unsafe_characters(source.stem[:60]) or "file"
    return f"{stem}.{replace_unsafe_characters(source.suffix[:12])}".removesuffix(".")
