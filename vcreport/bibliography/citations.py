"""Format the citations and the bibliography of the works that a document cites."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from string import ascii_lowercase
from unicodedata import normalize

from msgspec.structs import replace

from vcreport.bibliography.entries import CitationLabels, format_entry
from vcreport.bibliography.model import (
    ET_AL,
    CitationItem,
    FormattedEntry,
    Run,
    Work,
    is_east_asian,
    merge_runs,
)


class Bibliography:
    """Formats a set of cited works in one citation style and language."""

    def __init__(
        self,
        works: Sequence[Work],
        style: str,
        language: str,
        labels_by_language: Mapping[str, CitationLabels],
    ) -> None:
        """Sort and number `works`, which must be in order of first citation."""
        self._is_numeric = style.endswith("numeric")
        self._labels_by_language = labels_by_language
        self._labels = labels_by_language[language]
        sorted_works = works if self._is_numeric else sorted(works, key=self._make_sort_key)
        self._works = {work.key: work for work in sorted_works}
        self._numbers = {key: str(number) for number, key in enumerate(self._works, 1)}
        self._year_suffixes = {} if self._is_numeric else self._assign_year_suffixes()

    def format_entries(self) -> list[FormattedEntry]:
        """Format the entry of each work, in bibliography order."""
        return [
            FormattedEntry(
                work,
                f"[{self._numbers[key]}]" if self._is_numeric else "",
                self._format_entry(work, self._year_suffixes.get(key, "")),
            )
            for key, work in self._works.items()
        ]

    def format_citation(
        self, items: Sequence[CitationItem], *, narrative: bool = False
    ) -> list[Run]:
        """Format a citation as (Sauer 1972, p. 3) or [2, p. 3].

        A `narrative` one is Sauer (1972, p. 3) or Sauer [2, p. 3].
        """
        if not narrative:
            return merge_runs(self._format_bracketed(items))
        runs = []
        for index, item in enumerate(items):
            if index:
                runs.append(Run(self._labels["and" if index == len(items) - 1 else "comma"]))
            bracketed = self._format_bracketed([replace(item, suppress_author=True)])
            separator = " " if self._is_numeric else self._labels["before_bracket"]
            runs += self.format_authors(self._works[item.key])
            runs += [Run("" if bracketed[0].script else separator), *bracketed]
        return merge_runs(runs)

    def _make_sort_key(self, work: Work) -> list[list[str]]:
        return make_sort_key(work)

    def _format_entry(self, work: Work, year_suffix: str) -> list[Run]:
        return format_entry(work, year_suffix, self._labels_by_language)

    def _format_year(self, work: Work) -> str:
        return work.get_text("year") or self._labels["no_date"]

    def _format_bracketed(self, items: Sequence[CitationItem]) -> list[Run]:
        labels = self._labels
        opening, closing = "[]" if self._is_numeric else (labels["open"], labels["close"])
        runs = [Run(opening)]
        for index, item in enumerate(items):
            is_collapsed = index > 0 and self._can_collapse(items[index - 1], item)
            if is_collapsed:
                runs.append(Run(", " if self._is_numeric else labels["within"]))
            elif index:
                runs.append(Run(labels["between"]))
            if item.prefix:
                runs.append(Run(f"{item.prefix} "))
            runs += self._format_item(item, with_author=not (item.suppress_author or is_collapsed))
            if item.locator:
                runs.append(Run(labels["within"] + item.locator))
        return [*runs, Run(closing)]

    def _can_collapse(self, previous: CitationItem, item: CitationItem) -> bool:
        """Return whether a comma is enough to separate two items, as in 2020a, 2020b."""
        if previous.locator or item.prefix:
            return False
        if self._is_numeric:
            return not item.locator
        previous_authors = self.format_authors(self._works[previous.key])
        return previous_authors == self.format_authors(self._works[item.key])

    def _format_item(self, item: CitationItem, *, with_author: bool) -> list[Run]:
        """Format the number, or the author and year, as a link to the entry of `item`."""
        if self._is_numeric:
            return [Run(self._numbers[item.key], key=item.key)]
        work = self._works[item.key]
        runs = [Run(self._format_year(work) + self._year_suffixes.get(item.key, ""))]
        if with_author:
            runs = [*self.format_authors(work), Run(self._labels["before_year"]), *runs]
        return [replace(run, key=item.key, url="") for run in runs]

    def format_authors(self, work: Work) -> list[Run]:
        """Format the family names for a citation, or the title if `work` has no names."""
        names = work.get_names("author", "editor")
        if not names:
            return work.fields.get("title") or [Run(work.key)]
        first_name = names[0].family
        if len(names) == 1:
            return [Run(first_name)]
        if len(names) == 2 and names[1] != ET_AL:
            return [Run(_join_text(first_name, self._labels["and"], names[1].family))]
        return [Run(_join_text(first_name, self._labels["et_al"]))]

    def _assign_year_suffixes(self) -> dict[str, str]:
        """Return, by key, the a, b, … that disambiguate works with identical citations."""
        keys_by_citation = defaultdict(list)
        for key, work in self._works.items():
            keys_by_citation[tuple(self.format_authors(work)), work.get_text("year")].append(key)
        suffixes = {}
        for (_, year), keys in keys_by_citation.items():
            if len(keys) == 1:
                continue
            separator = "" if year[-1:].isdigit() else "-"
            for index, key in enumerate(keys):
                suffixes[key] = separator + ascii_lowercase[index % 26] * (index // 26 + 1)
        return suffixes


def _join_text(*parts: str) -> str:
    """Concatenate `parts`, dropping the space at a boundary between two Chinese characters."""
    text = parts[0]
    for part in parts[1:]:
        left, right = text.rstrip(), part.lstrip()
        is_chinese_boundary = left and right and is_east_asian(left[-1]) and is_east_asian(right[0])
        text = left + right if is_chinese_boundary else text + part
    return text


def make_sort_key(work: Work) -> list[list[str]]:
    """Return a key that sorts by names, year and title, ignoring case, accents and punctuation."""

    def normalize_text(text: str) -> str:
        return "".join(filter(str.isalnum, normalize("NFKD", text.casefold())))

    names = [name.family for name in work.get_names("author", "editor")]
    if sort_key := work.get_text("sortkey"):
        names = [sort_key]
    names = names or [work.get_text("key") or work.get_text("title")]
    tie_breakers = (work.get_text("year"), work.get_text("title"), work.key)
    return [list(map(normalize_text, names)), list(map(normalize_text, tie_breakers))]
