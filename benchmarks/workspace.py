"""Create a temporary vcreport project with a separate cache, and edit one of its chapters."""

import os
import secrets
import string
import sys
from pathlib import Path

from benchmarks.timing import Measurement, require_condition, run_command

VCREPORT_COMMAND = (sys.executable, "-m", "vcreport")
EDITED_CHAPTER = "finite-class"
# A word is inserted after this text, in the first paragraph of the English EDITED_CHAPTER.
_INSERTION_PREFIX = "A learner "


class Workspace:
    """A project with a copy of every built-in chapter, and an empty cache, in `root_directory`."""

    def __init__(self, root_directory: Path) -> None:
        self.directory = root_directory / "project"
        self.chapter_path = self.directory / "report" / "en" / f"{EDITED_CHAPTER}.md"
        self.environment = {**os.environ, "VCREPORT_CACHE_DIR": str(root_directory / "cache")}
        self.directory.mkdir(parents=True)
        self.run_vcreport("init", ".", "--chapter", "all")

    def run_vcreport(self, *arguments: str, expected_status: int = 0) -> Measurement:
        command = [*VCREPORT_COMMAND, *arguments]
        return run_command(command, self.directory, self.environment, expected_status)


def insert_random_word(*paths: Path) -> str:
    """Insert the same random word into each file, to force a cache miss, and return the word."""
    word = "".join(secrets.choice(string.ascii_lowercase) for _ in range(9))
    for path in paths:
        before, prefix, after = path.read_text("utf-8").partition(f"\n{_INSERTION_PREFIX}")
        require_condition(bool(prefix), f"no line of {path.name} starts with {_INSERTION_PREFIX!r}")
        path.write_text(f"{before}{prefix}{word} {after}", "utf-8")
    return word
