"""Convert a BibTeX or biblatex entry to a `Work`."""

import re
from urllib.parse import quote, unquote

from pybtex.bibtex.utils import split_name_list

from vcreport.bibliography.bibtex import UNDEFINED_STRING, parse_month
from vcreport.bibliography.model import Run, Work
from vcreport.bibliography.names import parse_name_list
from vcreport.bibliography.tex_text import convert_latex_to_runs, make_link, unescape_url
from vcreport.errors import InputError

_NAME_FIELDS = ("author", "editor", "translator", "bookauthor", "holder")
# Each field of text, with its alternative names in order of preference.
_FIELD_ALIASES = {
    "title": (),
    "booktitle": ("maintitle", "eventtitle"),
    "journal": ("journaltitle", "shortjournal"),
    "series": (),
    "volume": (),
    "number": ("issue",),
    "chapter": (),
    "edition": (),
    "version": (),
    "type": (),
    "publisher": ("school", "institution", "organization"),
    "address": ("location",),
    "howpublished": (),
    "note": (),
    "addendum": (),
    "year": (),
    "pages": ("eid", "articleno"),
}
# These are not LaTeX.
_VERBATIM_FIELDS = (
    *("date", "urldate", "url", "doi", "arxiv", "isbn", "langid", "language"),
    *("entrysubtype", "pubstate", "mark", "medium", "sortkey", "key"),
)
# biblatex uses the `type` field where BibTeX uses the entry kind.
_KINDS_BY_TYPE = {kind: kind for kind in ("phdthesis", "mastersthesis", "techreport")}
_KINDS_BY_TYPE["mathesis"] = "mastersthesis"
_KIND_ALIASES = {"conference": "inproceedings", "electronic": "online", "www": "online"}


def make_work(key: str, kind: str, file: str, line: int, fields: dict[str, str]) -> Work:
    """Convert the LaTeX `fields` of an entry. Errors are reported at `file` and `line`."""
    fields = _normalize_fields(fields)
    kind = _KIND_ALIASES.get(kind, kind)
    if fields.get("type") in _KINDS_BY_TYPE:
        kind = _KINDS_BY_TYPE[fields.pop("type")]
    names_by_role = {}
    runs_by_field = {}
    for name, value in fields.items():
        try:
            if match := UNDEFINED_STRING.search(value):
                raise InputError(
                    f"the string {match[1]} is not defined; put braces around the text, or add "
                    f"@string{{{match[1]} = {{…}}}} above the entry"
                )
            if name in _NAME_FIELDS:
                names_by_role[name] = parse_name_list(value)
            elif name in _FIELD_ALIASES:
                runs_by_field[name] = convert_latex_to_runs(value)
            else:
                runs_by_field[name] = [Run(unescape_url(value))]
        except InputError as error:
            raise InputError(f"{key}, {name}: {error.message}", file, line) from None
    if not fields.keys() & {"author", "editor", "title", "howpublished", "note"}:
        raise InputError(f"{key} has no author and no title; add one", file, line)
    runs_by_field["link"] = _select_link(fields)
    runs_by_field = {name: runs for name, runs in runs_by_field.items() if runs}
    return Work(key, kind, file, line, names_by_role, runs_by_field)


def _normalize_fields(raw_fields: dict[str, str]) -> dict[str, str]:
    """Select the fields that a style may print, by their BibTeX names."""
    fields = {
        name: raw_fields[name] for name in (*_NAME_FIELDS, *_VERBATIM_FIELDS) if name in raw_fields
    }
    for name, aliases in _FIELD_ALIASES.items():
        if source := next(filter(raw_fields.get, (name, *aliases)), None):
            fields[name] = raw_fields[source]
            if source.endswith("title"):
                stem = source.removesuffix("title")
                if subtitle := raw_fields.get(f"{stem}subtitle"):
                    fields[name] += f": {subtitle}"
                if addon := raw_fields.get(f"{stem}titleaddon"):
                    fields[name] += f". {addon}"
    if "location" in raw_fields and "address" not in raw_fields:
        fields["address"] = "; ".join(split_name_list(raw_fields["location"]))
    # BibTeX's @proceedings repeats its title as booktitle, for the papers that inherit it.
    if fields.get("booktitle") == fields.get("title"):
        fields.pop("booktitle", None)
    if "year" not in fields and (years := re.findall(r"\d{4}", fields.get("date", ""))):
        is_open_range = fields["date"].endswith(("/", "/.."))
        fields["year"] = "--".join(dict.fromkeys(years)) + "--" * is_open_range
    if re.fullmatch(r"\d{4}", fields.get("year", "")) and "date" not in fields:
        month = parse_month(raw_fields.get("month", ""))
        fields["date"] = fields["year"] + (f"-{month:02}" if month else "")
    archive = raw_fields.get("eprinttype", raw_fields.get("archiveprefix", ""))
    if "eprint" in raw_fields and unescape_url(archive).lower() == "arxiv":
        fields["arxiv"] = raw_fields["eprint"]
    if fields.get("number", "").startswith("arXiv:"):
        fields.setdefault("arxiv", fields.pop("number"))
    if "pages" in fields:
        fields["pages"] = re.sub(r" *(?:-+|–) *", "–", fields["pages"])
    if "doi" in fields:
        doi = unquote(unescape_url(fields["doi"])).rpartition("doi.org/")[2]
        if not UNDEFINED_STRING.search(fields["doi"]):
            fields["doi"] = doi.removeprefix("doi:").removeprefix("DOI:").strip()
    return fields


def _select_link(fields: dict[str, str]) -> list[Run]:
    """Return a link to the most persistent identifier: DOI, then arXiv id, then URL."""
    if doi := fields.get("doi"):
        return [make_link(f"doi:{doi}", f"https://doi.org/{quote(doi, safe='/:;()')}")]
    if "arxiv" in fields:
        arxiv_id = unescape_url(fields["arxiv"]).removeprefix("arXiv:").partition(" ")[0]
        return [make_link(f"arXiv:{arxiv_id}", f"https://arxiv.org/abs/{arxiv_id}")]
    url = unescape_url(fields.get("url", ""))
    is_already_printed = url in unescape_url(
        fields.get("howpublished", "") + fields.get("note", "")
    )
    return [] if is_already_printed else [make_link(url, url)]
