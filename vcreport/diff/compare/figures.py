"""Determine why two versions of a figure differ."""

import re
from functools import partial

from vcreport.diff.compare.attribution import Attributor
from vcreport.diff.compare.causes import CauseIndex
from vcreport.diff.model import SEED_CAUSE, FileChange
from vcreport.diff.snapshots.snapshot import BuildSnapshot

_FONT_FACE = re.compile(r"@font-face\s*\{[^}]*\}")


def get_changed_libraries(old: BuildSnapshot, new: BuildSnapshot) -> dict[str, tuple[str, str]]:
    """Return the old and new version of each library whose version changed."""
    old_versions = old.manifest.libraries
    return {
        name: (old_versions[name], new_version)
        for name, new_version in new.manifest.libraries.items()
        if name in old_versions and old_versions[name] != new_version
    }


def describe_figure_change(
    name: str, old: BuildSnapshot, new: BuildSnapshot, causes: CauseIndex, attributor: Attributor
) -> FileChange:
    """Describe the change of the figure file `name`, which was edited after neither build."""
    old_entry, new_entry = old.entries[name], new.entries[name]
    has_same_data = bool(new_entry.drawing) and old_entry.drawing == new_entry.drawing
    libraries = get_changed_libraries(old, new)
    if has_same_data and libraries:
        only_fonts_differ = _read_svg_without_fonts(old, name) == _read_svg_without_fonts(new, name)
        if only_fonts_differ or "matplotlib" in libraries or "pillow" in libraries:
            reason = "the same data, drawn by another version of a library"
            return FileChange(name, reason, by_library=True)

    demo = new_entry.demo
    sources = [f"demos/{demo}/{field}" for field in (*old_entry.reads, *new_entry.reads)]
    cause = causes.find_cause(sources or [f"demos/{demo}"])
    inputs = attributor.find_figure_causes(new_entry, has_changed_values=cause is not None)
    create_change = partial(FileChange, name, causes=inputs)
    if cause is None:
        has_text_fingerprints = old.has_current_format and new.has_current_format
        if has_text_fingerprints and old_entry.wording != new_entry.wording:
            return create_change("its text changed")
        if inputs == (SEED_CAUSE,):
            return create_change(f"it follows the values of {demo}", demo, noise=True)
        return create_change("its style changed" if has_same_data else "it is drawn differently")
    for aspect, old_fingerprints, new_fingerprints in (
        ("text", set(old_entry.wording), set(new_entry.wording)),
        ("style", set(old_entry.styles), set(new_entry.styles)),
    ):
        # New values may add or omit a curve or a marker, but they never replace one with another.
        if old_fingerprints - new_fingerprints and new_fingerprints - old_fingerprints:
            return create_change(f"its {aspect} changed, as well as the values of {demo}")
    if set(attributor.find_drawing_causes(new_entry)) - set(attributor.find_demo_causes(demo)):
        return create_change(f"what draws it changed, as well as the values of {demo}")
    return create_change(f"it follows the values of {demo}", demo, cause.is_noise)


def _read_svg_without_fonts(snapshot: BuildSnapshot, name: str) -> str:
    """Return the SVG version of the figure file `name` without its fonts, or "" if missing."""
    figure = snapshot.entries[name]
    for svg_name, entry in snapshot.get_existing_entries("figure").items():
        if (entry.source, entry.edition, entry.format) == (figure.source, figure.edition, "svg"):
            return _FONT_FACE.sub("", snapshot.read_text(svg_name))
    return ""
