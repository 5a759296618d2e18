"""Convert a `Work` to a CSL item in the metadata of Pandoc's syntax tree."""

import re
from typing import Any

from vcreport.bibliography.model import ET_AL, Name, Run, Work, is_east_asian
from vcreport.executor.pandoc import PandocNode, create_node

_TYPES_BY_KIND = {
    **dict.fromkeys(("book", "mvbook", "collection", "proceedings", "manual", "reference"), "book"),
    **dict.fromkeys(("inbook", "incollection", "bookinbook"), "chapter"),
    **dict.fromkeys(("thesis", "phdthesis", "mastersthesis"), "thesis"),
    **dict.fromkeys(("report", "techreport"), "report"),
    **{kind: kind for kind in ("patent", "dataset", "software", "standard", "periodical", "map")},
    "article": "article-journal",
    "newspaper": "article-newspaper",
    "magazine": "article-magazine",
    "inproceedings": "paper-conference",
    "inreference": "entry-encyclopedia",
    "legislation": "legislation",
    "online": "webpage",
    "booklet": "pamphlet",
    "unpublished": "manuscript",
}
_VARIABLES_BY_FIELD = {
    **{name: name for name in ("title", "volume", "edition", "version", "note", "number")},
    "howpublished": "publisher",
    "publisher": "publisher",
    "address": "publisher-place",
    "booktitle": "container-title",
    "journal": "container-title",
    "series": "collection-title",
    "chapter": "chapter-number",
    "type": "genre",
    "pages": "page",
    "pubstate": "status",
    "doi": "DOI",
    "url": "URL",
    "isbn": "ISBN",
}
_VARIABLES_BY_ROLE = {role: role for role in ("author", "editor", "translator")}
_VARIABLES_BY_ROLE["bookauthor"] = "container-author"


def make_csl_item(work: Work, item_id: str, labels: dict[str, Any]) -> PandocNode:
    """Return the CSL item of `work`. `labels` has the citation labels of each language."""
    language = "zh" if any(map(is_east_asian, work.get_text("title"))) else "en"
    item: dict[str, Any] = {
        variable: create_node("MetaInlines", convert_runs(work.fields[field]))
        for field, variable in _VARIABLES_BY_FIELD.items()
        if field in work.fields
    }
    if "journal" in work.fields and "number" in item:
        item["issue"] = item.pop("number")
    # An arXiv number or a link in howpublished is the URL of a work that has no other.
    links = [*work.fields.get("link", []), *work.fields.get("howpublished", [])]
    if "doi" not in work.fields and (url := next((run.url for run in links if run.url), "")):
        item.setdefault("URL", url)
        if work.get_text("howpublished") == url and "publisher" not in work.fields:
            del item["publisher"]
    if genre := labels[language].get(f"type_{work.get_text('type')}"):
        item["genre"] = genre
    elif work.kind in ("phdthesis", "mastersthesis"):
        item.setdefault("genre", labels[language][work.kind])
    for role, variable in _VARIABLES_BY_ROLE.items():
        if names := work.get_names(role):
            item[variable] = list(map(_convert_name, names))
    if date := work.get_text("date") or work.get_text("year"):
        item["issued"] = date if re.fullmatch(r"\d{4}[\d/-]*", date) else {"literal": date}
    if access_date := work.get_text("urldate"):
        item["accessed"] = access_date
    default_type = "webpage" if "URL" in item else "document"
    item["type"] = _TYPES_BY_KIND.get(work.get_text("entrysubtype")) or _TYPES_BY_KIND.get(
        work.kind, default_type
    )
    return convert_metadata(item | {"id": item_id, "language": language})


def convert_metadata(value: Any) -> PandocNode:
    """Convert strings, booleans, lists and dicts to metadata nodes. A node is kept."""
    if isinstance(value, bool):
        return create_node("MetaBool", value)
    if isinstance(value, str):
        return create_node("MetaString", value)
    if isinstance(value, list):
        return create_node("MetaList", list(map(convert_metadata, value)))
    if "t" in value:
        return dict(value)
    return create_node("MetaMap", {name: convert_metadata(item) for name, item in value.items()})


def convert_runs(runs: list[Run]) -> list[PandocNode]:
    inlines = []
    for run in runs:
        if run.math:
            inlines.append(create_node("Math", [{"t": "InlineMath"}, run.text]))
            continue
        words: list[PandocNode] = [
            {"t": "Space"} if word == " " else create_node("Str", word)
            for word in re.findall(" |[^ ]+", run.text)
        ]
        inlines += [create_node("Emph", words)] if run.emphasis else words
    return inlines


def _convert_name(name: Name) -> dict[str, str]:
    if name == ET_AL or not name.given:
        return {"literal": name.family}
    parts = {"family": name.family, "given": name.given, "suffix": name.suffix}
    return {part: text for part, text in parts.items() if text}
