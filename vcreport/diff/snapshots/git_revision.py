"""Load the output committed at a git revision from git's object store, without a checkout."""

import io
import os
import subprocess
from dataclasses import replace
from functools import cache
from pathlib import Path

from vcreport.diff.snapshots.schema import validate_size
from vcreport.diff.snapshots.snapshot import BuildSnapshot, create_snapshot
from vcreport.diff.snapshots.source_tree import SourceTree
from vcreport.errors import InputError
from vcreport.output.manifest import is_valid_output_path
from vcreport.results.files import RESULTS_FILE_NAME

_REGULAR_FILE_MODE_PREFIX = "100"
# A git hook inherits these variables, which are valid only in the hook's initial directory.
_HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_PREFIX")


def load_revision_snapshot(name: str, project_directory: Path) -> BuildSnapshot:
    """Load `name`, which is REVISION or REVISION:DIRECTORY.

    DIRECTORY defaults to output/ in the project. An explicit DIRECTORY is looked up relative to
    the project, and then relative to the repository root.
    """
    git = _GitRepository(project_directory)
    revision, directory = name, "output"
    if not git.resolve_object(name, "commit") and ":" in name[1:]:
        revision, _, directory = name.rpartition(":")
    commit_id = git.resolve_object(revision, "commit")
    if not commit_id:
        detail = f" ({git.last_error})" if git.last_error else ""
        printable_name = name if name and name.isprintable() else repr(name)
        raise InputError(f"no such directory, results.json or git revision{detail}", printable_name)

    directory = directory.rstrip("/")
    tree_id = git.resolve_object(f"{commit_id}:./{directory}", "tree")
    if not tree_id and revision != name:
        tree_id = git.resolve_object(f"{commit_id}:{directory}", "tree")
    listing = b""
    if tree_id:
        listing = git.run_command("ls-tree", "-r", "-l", "-z", "--full-tree", tree_id)
    location = f"{revision}:{directory}"
    blob_ids, total_bytes = _parse_tree_listing(listing, location)
    if RESULTS_FILE_NAME not in blob_ids:
        hint = f"specify another directory as {revision}:DIRECTORY"
        raise InputError(
            f"this revision has no committed {directory}/{RESULTS_FILE_NAME}; {hint}", revision
        )
    validate_size(total_bytes, revision)

    files = git.read_blobs(blob_ids)
    snapshot = create_snapshot(name, location, files, files.__getitem__)
    return replace(snapshot, source_tree=create_revision_tree(commit_id, project_directory))


def create_revision_tree(revision: str, project_directory: Path) -> SourceTree:
    """Return the project's files at `revision`. Git runs only when a file is requested."""
    get_repository = cache(lambda: _GitRepository(project_directory))

    @cache
    def list_blob_ids() -> dict[str, str]:
        try:
            listing = get_repository().run_command("ls-tree", "-r", "-z", revision)
        except InputError:
            return {}
        blob_ids = {}
        for entry in filter(None, listing.decode(errors="replace").split("\0")):
            metadata, _, path = entry.partition("\t")
            if metadata.startswith(_REGULAR_FILE_MODE_PREFIX):
                blob_ids[path] = metadata.split()[2]
        return blob_ids

    @cache
    def read_file(path: str) -> bytes | None:
        blob_id = list_blob_ids().get(path)
        return get_repository().read_blobs({path: blob_id})[path] if blob_id else None

    return SourceTree(
        lambda: [path for path in list_blob_ids() if path.startswith("report/")], read_file
    )


def _parse_tree_listing(listing: bytes, location: str) -> tuple[dict[str, str], int]:
    """Return the blob id of each output file in the `git ls-tree` output, and their total size."""
    blob_ids = {}
    total_bytes = 0
    for entry in filter(None, listing.decode(errors="replace").split("\0")):
        metadata, _, path = entry.partition("\t")
        mode, _, blob_id, size = metadata.split()
        if not is_valid_output_path(path):
            continue
        if not mode.startswith(_REGULAR_FILE_MODE_PREFIX):
            raise InputError("the path is a symlink or is not a regular file", f"{location}/{path}")
        blob_ids[path] = blob_id
        total_bytes += int(size)
    return blob_ids, total_bytes


class _GitRepository:
    """The repository that contains `working_directory`."""

    def __init__(self, working_directory: Path) -> None:
        self.last_error = ""
        self._working_directory = working_directory
        self._environment = {
            name: value for name, value in os.environ.items() if name not in _HOOK_VARIABLES
        }
        if "GIT_DIR" in os.environ and not self.resolve_object("HEAD", "commit"):
            # The git directory is separate from the work tree, so only these variables locate it.
            self._environment = dict(os.environ)

    def resolve_object(self, name: str, object_type: str) -> str:
        """Return the id of the commit or tree `name`, or "" if there is none."""
        # git would parse a leading dash as an option, and a leading caret as a negation.
        if not name or not name.isprintable() or name.startswith(("-", "^")):
            return ""
        try:
            # Use two steps, since the type suffix would become part of a search like ":/subject".
            object_id = self._parse_revision(name)
            return self._parse_revision(f"{object_id}^{{{object_type}}}")
        except InputError as error:
            self.last_error = error.message
            return ""

    def _parse_revision(self, revision: str) -> str:
        return self.run_command("rev-parse", "--verify", "--quiet", revision).decode().strip()

    def read_blobs(self, blob_ids: dict[str, str]) -> dict[str, bytes]:
        """Return the content of each blob in `blob_ids`, under the same key."""
        output = self.run_command("cat-file", "--batch", stdin="\n".join(blob_ids.values()))
        stream = io.BytesIO(output)
        contents = {}
        for path in blob_ids:
            # Each blob is a line "ID TYPE SIZE", then the content and a newline.
            size = int(stream.readline().split()[2])
            contents[path] = stream.read(size + 1)[:-1]
        return contents

    def run_command(self, *arguments: str, stdin: str = "") -> bytes:
        """Run git and return its stdout. On failure, raise InputError with its first error line."""
        try:
            process = subprocess.run(
                ["git", *arguments],
                cwd=self._working_directory,
                env=self._environment,
                input=stdin.encode(),
                capture_output=True,
                check=False,
            )
        except OSError as error:
            raise InputError(f"git could not be run: {error.strerror}") from None
        if process.returncode:
            message = process.stderr.decode(errors="replace").partition("\n")[0]
            raise InputError(message.replace("fatal:", "git:", 1))
        return process.stdout
