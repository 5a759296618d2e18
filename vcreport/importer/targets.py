"""Give each label of the imported files a unique name, and resolve the references to it."""

from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct

from vcreport.document.names import make_anchor


class Target(Struct):
    """Something that a label can name.

    A list item or a subfigure has no name in a chapter. A reference to it prints `text`, after a
    reference to its `parent` if it has one.
    """

    name: str = ""
    text: str = ""
    parent: "Target | None" = None


class TargetRegistry:
    """`existing_names` are those of the project's other chapters."""

    def __init__(self, existing_names: Iterable[str]) -> None:
        self._existing_names = set(existing_names)
        self._used_names = set(self._existing_names)
        self._targets: dict[str, dict[Path, Target]] = {}

    def add_label(self, label: str, path: Path, target: Target) -> None:
        """Make `label` refer to `target`. As in LaTeX, the last of a file's duplicates wins."""
        self._targets.setdefault(label.strip(), {})[path] = target
        named_target = target.parent or target
        if named_target.name or named_target.text:
            return
        name = base_name = make_anchor(label.strip())
        number = 1
        while name in self._used_names:
            number += 1
            name = f"{base_name}-{number}"
        self._used_names.add(name)
        named_target.name = name

    def find_target(self, label: str, path: Path) -> Target | None:
        """Look up `label` in the file at `path`, then in the other files, then in the project."""
        if targets := self._targets.get(label.strip()):
            return targets.get(path) or next(iter(targets.values()))
        name = make_anchor(label.strip())
        return Target(name) if name in self._existing_names else None
