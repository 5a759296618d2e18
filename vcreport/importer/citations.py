"""Select the BibTeX entries that the imported chapters cite."""

from collections.abc import Iterable, Mapping
from typing import Any

from vcreport.bibliography.bibtex import parse_bibtex_entries
from vcreport.bibliography.inheritance import resolve_inherited_fields
from vcreport.bibliography.works import make_work
from vcreport.errors import InputError

Entries = dict[str, dict[str, Any]]


def parse_bibliographies(bibliographies: Iterable[tuple[str, str]]) -> Entries:
    """Return the entries by lowercase key, from pairs of file name and text. The first one wins."""
    entries: Entries = {}
    for file, text in bibliographies:
        for entry in parse_bibtex_entries(text, file):
            entries.setdefault(entry["key"].lower(), entry)
    return entries


class CitationCollector:
    """Collects the cited entries that are not among the project's `existing_entries`."""

    def __init__(self, existing_entries: Entries) -> None:
        self._existing_entries = existing_entries
        self._new_entries: Entries = {}

    def add_citation(self, key: str, entries: Mapping[str, dict[str, Any]]) -> str:
        """Return the key to cite. Raise InputError if a build would reject its entry."""
        entry = entries.get(key.lower())
        known_entry = (self._existing_entries | self._new_entries).get(key.lower())
        if entry is None and known_entry is None:
            raise InputError(f"no bibliography has the entry {key}")
        if entry is None:
            return str(known_entry and known_entry["key"])
        entry = resolve_inherited_fields(entry, lambda name: entries.get(name.lower()))
        fields = entry["fields"]
        if known_entry and _describe_work(known_entry["fields"]) == _describe_work(fields):
            return str(known_entry["key"])
        if known_entry:
            # Another document uses this key for another work.
            other_key = f"{entry['key']}-2"
            return self.add_citation(other_key, {other_key.lower(): entry | {"key": other_key}})
        make_work(**entry)
        self._new_entries[key.lower()] = entry
        return str(entry["key"])

    def has_unstructured_entries(self) -> bool:
        r"""Return whether an entry comes from a \bibitem, and so has no author or year."""
        return any(set(entry["fields"]) == {"note"} for entry in self._new_entries.values())

    def format_entries(self) -> str:
        lines = []
        for entry in self._new_entries.values():
            lines.append(f"@{entry['kind']}{{{entry['key']},")
            lines += [f"  {name} = {{{value}}}," for name, value in sorted(entry["fields"].items())]
            lines.append("}\n")
        return "\n".join(lines)


def _describe_work(fields: dict[str, str]) -> list[str]:
    title = fields.get("title") or fields.get("note", "")
    return [character for character in title.lower() if character.isalnum()]
