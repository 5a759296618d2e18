"""Complete an entry with the fields that it inherits through `crossref` and `xdata`."""

from collections.abc import Callable
from typing import Any

from vcreport.errors import InputError

# An entry as `parse_bibtex_entries` yields it.
Entry = dict[str, Any]
# Returns the entry with a key, ignoring case, or None.
EntryLookup = Callable[[str], Entry | None]

_MAX_DEPTH = 10
_TITLE_FIELDS = ("title", "subtitle", "titleaddon")
# These identify or describe the parent, and would be false of a paper in it.
_UNINHERITED_FIELDS = (*_TITLE_FIELDS, "doi", "url", "note", "sortkey", "sortname", "key")
# An entry that has one field of a group inherits no other field of that group.
_SYNONYM_GROUPS = ({"year", "date"}, {"address", "location"}, {"journal", "journaltitle"})
_STANDALONE_KINDS = ("book", "collection", "proceedings", "reference")


def resolve_inherited_fields(entry: Entry, find_entry: EntryLookup, depth: int = 0) -> Entry:
    """Return `entry` with its inherited fields. Its own take precedence, then those of `xdata`."""
    fields = dict(entry["fields"])
    links = [("xdata", key.strip()) for key in fields.pop("xdata", "").split(",") if key.strip()]
    # Of several xdata entries, the last one wins.
    links.reverse()
    if "crossref" in fields:
        links.append(("crossref", fields.pop("crossref")))
    for link_field, parent_key in links:
        prefix = f"{entry['key']}, {link_field}"
        if depth == _MAX_DEPTH:
            message = f"{prefix}: the chain through {parent_key} is circular; remove one link"
            raise InputError(message, entry["file"], entry["line"])
        parent = find_entry(parent_key)
        if parent is None:
            if link_field == "crossref" and _is_self_contained(fields):
                continue
            message = f"{prefix}: no entry has the key {parent_key}; add it, or remove the field"
            raise InputError(message, entry["file"], entry["line"])
        parent = resolve_inherited_fields(parent, find_entry, depth + 1)
        inherited = parent["fields"]
        if link_field == "crossref":
            inherited = _map_parent_fields(parent, entry["kind"])
        defined_names = set(fields).union(
            *(group for group in _SYNONYM_GROUPS if group & set(fields))
        )
        fields |= {name: value for name, value in inherited.items() if name not in defined_names}
    return entry | {"fields": fields}


def _is_self_contained(fields: dict[str, str]) -> bool:
    """Return whether `fields` has a container and a year, as DBLP's exports with crossref do."""
    names = fields.keys()
    return bool(names & {"booktitle", "journal", "journaltitle"} and names & {"year", "date"})


def _map_parent_fields(parent: Entry, child_kind: str) -> dict[str, str]:
    """Rename the titles of `parent` by biblatex's default inheritance rules."""
    fields = parent["fields"]
    if parent["kind"] == "periodical":
        prefix = "journal"
    elif parent["kind"].startswith("mv"):
        prefix = "main"
    elif parent["kind"] == child_kind:
        prefix = ""
    else:
        # BibTeX's form of a multi-volume work is a book whose parent is a book.
        prefix = "main" if child_kind in _STANDALONE_KINDS else "book"
    inherited = {prefix + name: fields[name] for name in _TITLE_FIELDS if name in fields}
    if parent["kind"] == child_kind and child_kind in _STANDALONE_KINDS and "title" in fields:
        inherited["maintitle"] = fields["title"]
    if prefix == "book" and "author" in fields:
        inherited["bookauthor"] = fields["author"]
    return inherited | {name: fields[name] for name in fields if name not in _UNINHERITED_FIELDS}
