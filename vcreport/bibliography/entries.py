"""Format a work as a bibliography entry: Authors (year). Title. Publication details. Link."""

from collections.abc import Mapping

from msgspec.structs import replace

from vcreport.bibliography.model import ET_AL, Name, Run, Work, is_east_asian, join_runs, merge_runs

# One language's table in labels/citations.toml.
CitationLabels = Mapping[str, str]

_MAX_NAMES = 10
# The kinds whose label, such as "PhD thesis", is printed in the entry.
_LABELED_KINDS = ("phdthesis", "mastersthesis", "techreport", "patent")
_BOOK_KINDS = (
    "book",
    "mvbook",
    "collection",
    "mvcollection",
    "proceedings",
    "manual",
    "phdthesis",
    "mastersthesis",
)


def format_entry(
    work: Work, year_suffix: str, labels_by_language: Mapping[str, CitationLabels]
) -> list[Run]:
    """Format `work` in the language of its title, so that every edition has the same entry."""
    is_chinese = any(map(is_east_asian, work.get_text("title")))
    labels = labels_by_language["zh" if is_chinese else "en"]
    year = Run(f" ({work.get_text('year') or labels['no_date']}{year_suffix})")
    title = work.fields.get("title", [])
    if not is_chinese and work.kind in _BOOK_KINDS:
        title = _toggle_emphasis(title)
    if authors := work.get_names("author"):
        sentences = [[Run(_format_names(authors, labels, inverted=True)), year], title]
    elif work.get_names("editor"):
        sentences = [[Run(_format_editors(work, labels, inverted=True)), year], title]
    else:
        sentences = [[*title, year]]
    if translators := work.get_names("translator"):
        names = _format_names(translators, labels, inverted=False)
        sentences.append([Run(labels["translator"].format(names=names))])
    sentences += _format_publication(work, labels, is_chinese)
    sentences += [work.fields.get(name, []) for name in ("howpublished", "note", "addendum")]
    if state := work.get_text("pubstate"):
        sentences.append(_capitalize_runs([Run(labels.get(f"state_{state}", state))]))
    runs = []
    for sentence in filter(None, sentences):
        last_run = sentence[-1]
        is_terminated = last_run.text.endswith(tuple(".?!。？！")) and not last_run.math
        runs += [*sentence, Run(" " if is_terminated else ". ")]
    if link := work.fields.get("link"):
        return merge_runs(runs + link)
    return merge_runs([*runs[:-1], Run(runs[-1].text.strip())])


def _format_publication(work: Work, labels: CitationLabels, is_chinese: bool) -> list[list[Run]]:
    """Format the sentences that say where `work` was published. Some may be empty."""

    def get_field(name: str) -> list[Run]:
        return work.fields.get(name, [])

    def format_labeled_field(name: str) -> list[Run]:
        return [Run(labels[name].format(number=work.get_text(name)))] if get_field(name) else []

    container_title = get_field("journal") or get_field("booktitle")
    if not is_chinese:
        container_title = _toggle_emphasis(container_title)
    if get_field("journal"):
        volume, number = work.get_text("volume"), work.get_text("number")
        issue = f"{volume}({number})" if volume and number else volume or number
        journal = [*container_title, Run(f" {issue}".rstrip())]
        return [merge_runs(join_runs(journal, get_field("pages")))]
    has_both_roles = work.get_names("author") and work.get_names("editor")
    editors = [Run(_format_editors(work, labels))] if has_both_roles else []
    edition = get_field("edition")
    edition_text = work.get_text("edition")
    if edition_text.isdigit():
        edition = format_labeled_field("edition")
    elif edition_text.isalnum() and edition_text.isascii():
        edition = [Run(labels["named_edition"].format(name=edition_text))]
    kind = get_field("type")
    if type_label := labels.get(f"type_{work.get_text('type')}"):
        kind = [Run(type_label)]
    elif not kind and work.kind in _LABELED_KINDS:
        kind = [Run(labels[work.kind])]
    if kind:
        kind_and_number = join_runs(kind, get_field("number"), separator=" ")
    else:
        kind_and_number = format_labeled_field("number")
    details = join_runs(
        [Run(labels["in"]), *container_title] if container_title else [],
        editors,
        edition,
        format_labeled_field("version"),
        get_field("series"),
        format_labeled_field("volume"),
        kind_and_number,
        format_labeled_field("chapter"),
        [] if work.kind in _BOOK_KINDS else format_labeled_field("pages"),
    )
    publisher = join_runs(get_field("address"), get_field("publisher"), separator=": ")
    return [_capitalize_runs(details), publisher]


def _capitalize_runs(runs: list[Run]) -> list[Run]:
    if not runs or runs[0].math:
        return runs
    text = runs[0].text
    return [replace(runs[0], text=text[:1].upper() + text[1:]), *runs[1:]]


def _toggle_emphasis(runs: list[Run]) -> list[Run]:
    return [run if run.math else replace(run, emphasis=not run.emphasis) for run in runs]


def _format_editors(work: Work, labels: CitationLabels, *, inverted: bool = False) -> str:
    editors = work.get_names("editor")
    template = labels["editor" if len(editors) == 1 else "editors"]
    return template.format(names=_format_names(editors, labels, inverted=inverted))


def _format_names(names: list[Name], labels: CitationLabels, *, inverted: bool) -> str:
    """Format a list of names. If `inverted`, the first is "Family, Given", as the sort key."""
    printed_names = [name for name in names[:_MAX_NAMES] if name != ET_AL]
    texts = [
        _format_name(name, inverted=inverted and index == 0)
        for index, name in enumerate(printed_names)
    ]
    if len(printed_names) < len(names):
        return labels["comma"].join(texts) + labels["list_et_al"]
    if len(texts) == 1:
        return texts[0]
    return labels["comma"].join(texts[:-1]) + labels["list_and"] + texts[-1]


def _format_name(name: Name, *, inverted: bool) -> str:
    if inverted:
        return ", ".join(filter(None, (name.family, name.given, name.suffix)))
    return " ".join(filter(None, (name.given, name.family, name.suffix)))
