"""Format citations and entries by GB/T 7714—2015, in its numeric and its author-year system.

The standard's terms follow the language of each work, which citeproc-py cannot do.
"""

import re
from collections.abc import Mapping, Sequence
from itertools import groupby

from msgspec.structs import replace

from vcreport.bibliography.citations import Bibliography, make_sort_key
from vcreport.bibliography.entries import CitationLabels
from vcreport.bibliography.model import (
    ET_AL,
    CitationItem,
    Name,
    Run,
    Work,
    is_east_asian,
    join_runs,
    merge_runs,
)
from vcreport.bibliography.tex_text import make_link

_MAX_NAMES = 3
# The codes of the standard's appendix B, by entry kind or `entrysubtype`.
_TYPE_CODES = {
    **dict.fromkeys(("book", "mvbook", "inbook", "incollection", "booklet", "manual"), "M"),
    **dict.fromkeys(("bookinbook", "reference", "inreference"), "M"),
    **dict.fromkeys(("proceedings", "mvproceedings", "inproceedings"), "C"),
    **dict.fromkeys(("collection", "mvcollection"), "G"),
    **dict.fromkeys(("article", "periodical"), "J"),
    **dict.fromkeys(("thesis", "phdthesis", "mastersthesis"), "D"),
    **dict.fromkeys(("report", "techreport"), "R"),
    **dict.fromkeys(("archive", "legislation"), "A"),
    **{"newspaper": "N", "standard": "S", "patent": "P", "database": "DB", "software": "CP"},
    **{"online": "EB", "map": "CM", "dataset": "DS"},
}
_TERMS = {
    "zh": {"et_al": "等", "translator": "译", "anonymous": "佚名", "no_date": "[日期不详]"},
    "en": {"et_al": "et al.", "translator": "trans.", "anonymous": "Anon", "no_date": "[n.d.]"},
}
_ORDINAL_WORDS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth")
# Characters that have another reading as a surname, each with a homophone of that reading.
_SURNAME_HOMOPHONES = dict(zip("曾单解仇区查朴乐翟盖缪覃", "增善谢求欧渣瓢月宅葛妙秦", strict=True))
_PAGE_LOCATOR = re.compile(r"(?:pp?\.|pages?|第)?\s*(\d[\d\s,–-]*?)\s*页?")


class Gbt7714Bibliography(Bibliography):
    """Formats cited works by GB/T 7714—2015."""

    def __init__(
        self,
        works: Sequence[Work],
        style: str,
        language: str,
        labels_by_language: Mapping[str, CitationLabels],
    ) -> None:
        super().__init__(works, style, language, labels_by_language)
        self._labels = {**self._labels, "before_year": self._labels["within"]}

    def _make_sort_key(self, work: Work) -> list[list[str]]:
        """Sort Chinese works first, by pinyin, as section 9.2 prescribes."""
        is_chinese = _get_language(work) == "zh"
        key = make_sort_key(work)
        if not _get_creators(work):
            key[0] = [_get_term(work, "anonymous").lower()]
        if is_chinese:
            from pypinyin import lazy_pinyin

            names = [_SURNAME_HOMOPHONES.get(name[:1], name[:1]) + name[1:] for name in key[0]]
            key[0] = [" ".join(lazy_pinyin(name)) for name in names]
        return [["0" if is_chinese else "1"], *key]

    def _format_entry(self, work: Work, year_suffix: str) -> list[Run]:
        year = None if self._is_numeric else self._format_year(work) + year_suffix
        return _format_entry(work, year)

    def _format_year(self, work: Work) -> str:
        return work.get_text("year") or _get_term(work, "no_date")

    def format_authors(self, work: Work) -> list[Run]:
        names = _get_creators(work)
        if not names:
            return [Run(_get_term(work, "anonymous"))]
        if len(names) == 1:
            return [Run(names[0].family)]
        separator = "" if _is_east_asian_text(names[0].family) else " "
        return [Run(names[0].family + separator + _get_term(work, "et_al"))]

    def _format_bracketed(self, items: Sequence[CitationItem]) -> list[Run]:
        """Format `items` with a page number as a superscript after the closing bracket."""
        if not self._is_numeric:
            page = _PAGE_LOCATOR.fullmatch(items[0].locator) if len(items) == 1 else None
            if not page:
                return super()._format_bracketed(items)
            runs = super()._format_bracketed([replace(items[0], locator="")])
            return [*runs, Run(page[1].replace("–", "-"), script="sup")]
        runs = []
        for has_affix, group in groupby(items, lambda item: bool(item.prefix or item.locator)):
            if not has_affix:
                runs += self._format_numbers([item.key for item in group])
                continue
            for item in group:
                page = _PAGE_LOCATOR.fullmatch(item.locator)
                locator = page[1].replace("–", "-") if page else item.locator
                prefix = Run(item.prefix and f"{item.prefix} ")
                runs += [prefix, *self._format_numbers([item.key]), Run(locator)]
        return [replace(run, script="sup") for run in runs]

    def _format_numbers(self, keys: list[str]) -> list[Run]:
        """Format the numbers of `keys` in ascending order, with ranges: [1-3,7]."""
        keys_by_number = {int(self._numbers[key]): key for key in keys}
        ranges = []
        for _, group in groupby(enumerate(sorted(keys_by_number)), lambda pair: pair[1] - pair[0]):
            numbers = [number for _, number in group]
            bounds = dict.fromkeys((numbers[0], numbers[-1]))
            links = [[Run(str(number), key=keys_by_number[number])] for number in bounds]
            ranges.append(join_runs(*links, separator="-"))
        return [Run("["), *join_runs(*ranges, separator=","), Run("]")]


def _is_east_asian_text(text: str) -> bool:
    return any(map(is_east_asian, text))


def _get_language(work: Work) -> str:
    names = "".join(name.family for name in work.get_names("author", "editor"))
    return "zh" if _is_east_asian_text(work.get_text("title") + names) else "en"


def _get_term(work: Work, name: str) -> str:
    return _TERMS[_get_language(work)][name]


def _get_creators(work: Work) -> list[Name]:
    """Return the primary names. The editors of a containing volume are not among them."""
    if "booktitle" in work.fields:
        return work.get_names("author")
    return work.get_names("holder", "author", "editor")


def _get_type_code(work: Work) -> str:
    is_online = "link" in work.fields or any(run.url for run in work.fields.get("howpublished", []))
    code = (
        work.get_text("mark")
        or _TYPE_CODES.get(work.get_text("entrysubtype"))
        or _TYPE_CODES.get(work.kind, "EB" if is_online else "Z")
    )
    medium = work.get_text("medium") or ("OL" if is_online else "")
    return f"{code}/{medium}" if medium else code


def _format_entry(work: Work, leading_year: str | None) -> list[Run]:
    """Format `work`. The author-year system has `leading_year` after the names."""

    def get_field(name: str) -> list[Run]:
        return work.fields.get(name, [])

    type_code = _get_type_code(work)
    code = type_code.partition("/")[0]
    creators = _format_names(work, _get_creators(work))
    if leading_year is not None:
        creators = f"{creators or _get_term(work, 'anonymous')}, {leading_year}"
    is_part = "booktitle" in work.fields and "journal" not in work.fields
    volume = [] if "journal" in work.fields or code == "J" else _format_volume(work)
    number = get_field("number") if code in ("S", "P", "R", "A") else []
    title = join_runs(get_field("title"), [] if is_part else volume, number, separator=": ")
    title.append(Run(f"[{type_code}]"))
    translators = _format_names(work, work.get_names("translator"))
    translation = [Run(f"{translators}, {_get_term(work, 'translator')}")] if translators else []
    sentences = [[Run(creators)], title, translation]
    if is_part:
        editors = _format_names(work, work.get_names("bookauthor", "editor"))
        container = join_runs(get_field("booktitle"), volume, separator=": ")
        source = _join_sentences([[Run(editors)], container])
        sentences[1:] = [[*_join_sentences(sentences[1:]), Run("//"), *source]]
    year = work.get_text("year").replace("–", "-") if leading_year is None else ""
    publication = _format_publication(work, code, year)
    if access_date := "link" in work.fields and work.get_text("urldate"):
        publication.append(Run(f"[{access_date}]"))
    issues = get_field("volume") if work.kind == "periodical" else []
    sentences += [issues, _format_edition(work), publication, get_field("howpublished")]
    if url := work.get_text("url"):
        is_printed = any(run.text == url for run in get_field("howpublished"))
        sentences.append([] if is_printed else [make_link(url, url)])
    # Section 8.7: a DOI that the URL contains is not repeated.
    if (doi := work.get_text("doi")) and doi not in url:
        sentences.append([replace(get_field("link")[0], text=f"DOI:{doi}")])
    elif not url:
        sentences.append([make_link(run.url, run.url) for run in get_field("link")])
    if "title" not in work.fields:
        sentences.append(get_field("note"))
    runs = _join_sentences(sentences)
    return runs if runs[-1].text.endswith(".") else merge_runs([*runs, Run(".")])


def _format_publication(work: Work, code: str, year: str) -> list[Run]:
    """Format where and when `work` appeared. `year` is empty if it is printed elsewhere."""
    date = work.get_text("date")
    full_date = date if re.fullmatch(r"\d{4}-\d\d-\d\d", date) else ""
    pages = work.get_text("pages").replace("–", "-")
    if "journal" in work.fields:
        issue = work.get_text("number")
        if code == "N":
            year, issue, pages = full_date or year, issue or pages, ""
        volume = work.fields.get("volume", [])
        runs = join_runs(work.fields["journal"], merge_runs([Run(year)]), volume)
        runs.append(Run(f"({issue})" if issue else ""))
    elif code == "P":
        runs = [Run(full_date or year)]
    else:
        imprint = [work.fields.get(name, []) for name in ("address", "publisher")]
        runs = join_runs(*imprint, separator=": ")
        if code == "EB" or (full_date and not runs and "link" in work.fields):
            update_date = full_date or year
            return join_runs(runs, [Run(f"({update_date})")] if update_date else [], separator=" ")
        runs = join_runs(runs, merge_runs([Run(year)]))
    return join_runs(merge_runs(runs), merge_runs([Run(pages)]), separator=": ")


def _format_volume(work: Work) -> list[Run]:
    volume = work.get_text("volume")
    if not volume.isdecimal():
        return work.fields.get("volume", [])
    return [Run(f"第{volume}卷" if _get_language(work) == "zh" else f"Vol. {volume}")]


def _format_edition(work: Work) -> list[Run]:
    """Format the edition, which is omitted if it is the first."""
    text = work.get_text("edition").lower()
    if text in _ORDINAL_WORDS:
        number = _ORDINAL_WORDS.index(text) + 1
    elif match := re.fullmatch(r"(\d{1,3})(?:st|nd|rd|th)?", text):
        number = int(match[1])
    else:
        return work.fields.get("edition", [])
    if number == 1:
        return []
    if _get_language(work) == "zh":
        return [Run(f"{number}版")]
    last_digit = 0 if number % 100 in (11, 12, 13) else number % 10
    suffix = {1: "st", 2: "nd", 3: "rd"}.get(last_digit, "th")
    return [Run(f"{number}{suffix} ed.")]


def _format_names(work: Work, names: list[Name]) -> str:
    texts = [_format_name(name) for name in names[:_MAX_NAMES] if name != ET_AL]
    if len(texts) < len(names):
        texts.append(_get_term(work, "et_al"))
    return ", ".join(texts)


def _format_name(name: Name) -> str:
    """Format a person as "EINSTEIN A". An institution or a Chinese name is unchanged."""
    if not name.given:
        return name.family
    initials = []
    for word in re.findall(r"[^\W\d_]+", name.given):
        # Google Scholar writes two initials as "VN".
        initials += word if word.isupper() and len(word) <= 3 else word[0].upper()
    text = " ".join([name.family.upper(), *initials])
    return f"{text}, {name.suffix.removesuffix('.')}" if name.suffix else text


def _join_sentences(sentences: list[list[Run]]) -> list[Run]:
    """Join the non-empty `sentences` with periods, without doubling one."""
    runs: list[Run] = []
    for sentence in filter(None, map(merge_runs, sentences)):
        if runs:
            runs.append(Run(" " if runs[-1].text.endswith(".") else ". "))
        runs += sentence
    return merge_runs(runs)
