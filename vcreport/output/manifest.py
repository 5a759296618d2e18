"""The paths that a manifest may list. An unchanged build needs this, but not `manifest_schema`."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from vcreport.cache.fingerprints import compute_pseudonym
from vcreport.errors import InputError
from vcreport.project.options import Options

MANIFEST = "manifest.json"
MANIFEST_FORMAT = 2
GENERATOR = "vcreport"
RECORD_DIRECTORY = "record"

_OUTPUT_PATH = re.compile(
    r"index\.html|(results|manifest)\.json|answers\.csv|\w[\w-]*\.links\.csv|handout\.(zh|en)\.md"
    r"|\w[\w-]*(/\w[\w-]*)?\.(zh|en|zh-en)\.(html|pdf)"
    r"|record/\w[\w-]*(/\w[\w-]*)?\.(zh|en)\.json"
    r"|(figures|images)/\w[\w.-]*\.(svg|png|pdf|jpg|jpeg|gif|webp)"
    r"|tables/\w[^\x00-\x1f/\\:]*\.csv"
    r"|files/\w[\w.-]*"
    r"|(notebooks|data)(/\w[^\x00-\x1f/\\:]*)+"
    r"|\w[\w-]*/(index\.htm|[0-9a-f]{24}(\.[\w-]+)?)"
)
_PATH_ALIAS = re.compile(r"[\w-]+/#[0-9a-f]+")


def is_valid_output_path(path: object) -> bool:
    """Return whether a build could write `path`. A manifest is not trusted beyond that."""
    return isinstance(path, str) and bool(_OUTPUT_PATH.fullmatch(path))


def get_path_alias(path: str) -> str:
    """Return the name under which a manifest lists a student's file, whose path is secret."""
    return f"{path.rpartition('/')[0]}/#{compute_pseudonym(path)}"


def is_path_alias(path: object) -> bool:
    return isinstance(path, str) and bool(_PATH_ALIAS.fullmatch(path))


def resolve_path_aliases(listed_paths: Iterable[object], directory: Path) -> dict[str, str]:
    """Map each alias among `listed_paths` to the file in `directory` that it stands for."""
    aliases = {str(path) for path in listed_paths if is_path_alias(path)}
    paths_by_alias = {}
    for subdirectory in {path.partition("/")[0] for path in aliases}:
        for file in (directory / subdirectory).glob("*"):
            path = f"{subdirectory}/{file.name}"
            if get_path_alias(path) in aliases:
                paths_by_alias[get_path_alias(path)] = path
    return paths_by_alias


def reject_wider_build(directory: Path, options: Options, *, is_default_directory: bool) -> None:
    """Raise InputError if a build would add to `directory` what was kept from its students.

    --only is also a way to build less while writing, so it does not protect output/.
    """
    previous = _read_previous_options(directory)
    if options.publish_date:
        return
    if previous.get("publish_date"):
        origin, addition = "vcreport publish", "what is not due yet"
    elif previous.get("solutions") is False and options.solutions:
        origin, addition = "--no-solutions", "the solutions"
    elif previous.get("only") and not options.only and not is_default_directory:
        origin, addition = "--only", "every document"
    else:
        return
    raise InputError(
        f"this directory was built with {origin}, and this build could show students {addition}, "
        "so nothing was written; choose another directory with -o, or overwrite it with --force",
        str(directory),
    )


def _read_previous_options(directory: Path) -> dict[str, Any]:
    """Return the options of the build in `directory`, or {} if its manifest is unreadable."""
    with suppress(OSError, ValueError, LookupError, TypeError, RecursionError):
        # Reading a pipe of that name would never end.
        if (directory / MANIFEST).is_file():
            return dict(json.loads((directory / MANIFEST).read_bytes())["options"])
    return {}
