"""Read a LaTeX file with Pandoc, setting aside the parts that Pandoc cannot parse."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from vcreport.errors import InputError
from vcreport.importer.document import ImportedDocument
from vcreport.importer.images import read_image_file
from vcreport.importer.latex_definitions import (
    format_definitions,
    parse_definitions,
    select_formula_macros,
)
from vcreport.importer.latex_markers import EnvironmentKinds, insert_markers
from vcreport.importer.latex_source import (
    VERBATIM,
    read_latex_source,
    read_source_text,
)
from vcreport.importer.latex_tree import TreeNormalizer, create_latex_excerpt, remove_empty_comments
from vcreport.importer.locations import SourceText
from vcreport.importer.pandoc import Node, iter_nodes, run_pandoc
from vcreport.latex.macros import Macros

_DOCUMENT_START = "\\begin{document}"
_DOCUMENT_START_OR_CODE = re.compile(f"{VERBATIM}|{re.escape(_DOCUMENT_START)}")
_PICTURE = re.compile(
    r"\\begin\{(?P<name>tikzpicture|tikzcd|circuitikz|pspicture|picture|forest|asy)\}"
    rf"(?s:.*?)\\end\{{(?P=name)\}}|{VERBATIM}"
)
_BIBLIOGRAPHY_LIST = re.compile(r"\\begin\{thebibliography\}.*?\\end\{thebibliography\}", re.DOTALL)
_BIBLIOGRAPHY_FILES = re.compile(r"\\(?:bibliography|addbibresource)(?:\[[^\]]*\])?\{([^{}]+)\}")
_TITLE = re.compile(r"\\title\s*(?:\[[^\]]*\])?\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}")
_MAX_PANDOC_RUNS = 30


def read_latex(path: Path, project_macros: str) -> ImportedDocument:
    """Read the file at `path`. `project_macros` are the definitions that precede its own."""
    main_path, preamble_source, body_source = _read_preamble_and_body(path)
    preamble = preamble_source.text
    source_text = f"{preamble}\n{body_source.text}"
    try:
        macros = parse_definitions(project_macros, "report/macros.tex")
        macros.update(parse_definitions(preamble, ""))
    except InputError as error:
        if error.file:
            raise
        origin = preamble_source.origins[(error.line or 1) - 1]
        raise InputError(error.message, str(origin.path), origin.line) from None
    all_macros = macros.copy()
    # The body may define environments too. Pandoc deals with an error in it.
    with suppress(InputError):
        all_macros.update(parse_definitions(body_source.text, ""))
    kinds = EnvironmentKinds(project_macros + source_text, all_macros)
    title = _TITLE.search(preamble) if main_path == path else None
    reader = _BodyReader(body_source, path)
    tree = reader.read_tree(macros, kinds, title[0] if title else "", main_path.parent)

    body_source.add_offsets(tree["blocks"])
    normalizer = TreeNormalizer(reader.excerpts)
    # The level of a \section is 2 if the document has chapters.
    *blocks, last_section = normalizer.normalize(tree["blocks"])
    graphics_paths = re.findall(r"\\graphicspath\s*\{(.*)\}", source_text)
    image_directories = [main_path.parent, path.parent]
    for name in re.findall(r"\{([^{}]+)\}", "".join(graphics_paths)):
        image_directories.append(main_path.parent / name)
    return ImportedDocument(
        path,
        blocks,
        normalizer.normalize(tree["meta"].get("title", {}).get("c", [])),
        partial(read_image_file, image_directories),
        has_chapters=last_section["c"][0] == 2,
        macros=select_formula_macros(macros),
        bibliographies=_read_bibliographies(main_path),
        kind_labels=kinds.labels,
        source=body_source,
    )


def _read_preamble_and_body(path: Path) -> tuple[Path, SourceText, SourceText]:
    """Return the main file for `path`, which may be `path` itself, its preamble, and the body."""
    source = read_latex_source(path)
    if _DOCUMENT_START in source.text and "{subfiles}" not in read_source_text(path):
        return path, *_split_at_document_start(source)
    main_files = list(_iter_main_files(path))
    for main_path, main_source in main_files:
        main_source_paths = set(
            filter(path.samefile, {origin.path for origin in main_source.origins})
        )
        indices = [
            index
            for index, (file, _) in enumerate(main_source.origins)
            if file in main_source_paths
        ]
        if indices:
            preamble = main_source.select_lines(0, indices[0])
            return main_path, preamble, main_source.select_lines(indices[0], indices[-1] + 1)
    preamble, body = _split_at_document_start(source)
    for main_path, main_source in main_files:
        if main_path.parent == path.parent:
            return main_path, _split_at_document_start(main_source)[0], body
    return path, preamble, body


def _split_at_document_start(source: SourceText) -> tuple[SourceText, SourceText]:
    r"""Split `source` at its \begin{document}. Without one, all of it is the body."""
    matches = _DOCUMENT_START_OR_CODE.finditer(source.text)
    match = next((match for match in matches if match[0] == _DOCUMENT_START), None)
    preamble = source.text[: match.start() if match else 0]
    body = source.text[match.end() if match else 0 :]
    body_origins = source.origins[preamble.count("\n") :]
    return SourceText(preamble, source.origins), SourceText(body, body_origins)


def _iter_main_files(path: Path) -> Iterator[tuple[Path, SourceText]]:
    """Yield each whole document beside `path`, and each above it that mentions its name."""
    for directory in (path.parent, path.parent / "..", path.parent / "../.."):
        for candidate in sorted(
            directory.glob("*.tex"), key=lambda file: (file.stem != "main", file)
        ):
            # An unrelated file that cannot be read is no reason to fail.
            with suppress(InputError):
                text = read_source_text(candidate)
                is_main = _DOCUMENT_START in text and "{subfiles}" not in text
                if is_main and (directory == path.parent or path.stem in text):
                    yield candidate, read_latex_source(candidate)


def _read_bibliographies(main_path: Path) -> list[tuple[str, str]]:
    source = read_latex_source(main_path).text
    bibliographies = []
    for name in ",".join(_BIBLIOGRAPHY_FILES.findall(source)).split(","):
        path = main_path.parent / f"{name.strip().removesuffix('.bib')}.bib"
        if path.is_file():
            bibliographies.append((str(path), read_source_text(path)))
    for environment in _BIBLIOGRAPHY_LIST.findall(source):
        text = remove_empty_comments(environment).removesuffix("\\end{thebibliography}")
        _, *parts = re.split(r"\\bibitem\s*(?:\[[^\]]*\])?\s*\{([^{}]+)\}", text)
        for key, entry in zip(parts[::2], parts[1::2], strict=True):
            entry = entry.replace("\\newblock", "")
            bibliographies.append((str(main_path), f"@misc{{{key}, note = {{{entry}}}}}"))
    return bibliographies


class _BodyReader:
    def __init__(self, source: SourceText, path: Path) -> None:
        self.excerpts: list[Node] = []
        self._source = source
        self._path = path
        self._text = _BIBLIOGRAPHY_LIST.sub(lambda match: "%\n" * match[0].count("\n"), source.text)
        self._text = _PICTURE.sub(self._replace_picture, self._text)

    def read_tree(
        self, macros: Macros, kinds: EnvironmentKinds, title: str, directory: Path
    ) -> Node:
        """Run Pandoc until it parses the text, and no environment in it is unknown."""
        for _ in range(_MAX_PANDOC_RUNS):
            header = insert_markers(format_definitions(macros, self._text) + title, kinds) + "\n"
            text = f"{header}{insert_markers(self._text, kinds)}\n\n\\section{{}}"
            input_format = "latex+raw_tex-auto_identifiers"
            try:
                tree = run_pandoc(text.encode(), input_format, str(self._path), directory)
            except InputError as error:
                line_index = (error.line or 0) - 1 - header.count("\n")
                if not 0 <= line_index <= self._text.count("\n"):
                    raise InputError(error.message, str(self._path)) from None
                self._replace_unparsable_text(line_index, error.message)
                continue
            unknown_names = _list_raw_environments(tree) - kinds.unknown_names
            if not unknown_names:
                return tree
            kinds.unknown_names |= unknown_names
        message = f"Pandoc fails in over {_MAX_PANDOC_RUNS} places; check that LaTeX compiles it"
        raise InputError(message, str(self._path))

    def _replace_picture(self, match: re.Match[str]) -> str:
        if not match["name"]:
            return match[0]
        reason = f"{match['name']} is not converted; export it as SVG"
        return self._create_marker(match.start(), match.end(), reason)

    def _create_marker(self, start: int, end: int, reason: str) -> str:
        """Store a range of the text as an excerpt, and return a marker with as many lines."""
        latex = self._text[start:end]
        line_index = self._text.count("\n", 0, end - len(latex.lstrip()))
        source = re.sub(
            r"\\vcreportexcerpt\{(\d+)\}", lambda match: self.excerpts[int(match[1])]["c"][0], latex
        )
        location = str(self._source.origins[line_index])
        self.excerpts.append(create_latex_excerpt(remove_empty_comments(source), reason, location))
        return f"\\vcreportexcerpt{{{len(self.excerpts) - 1}}}" + "%\n" * latex.count("\n")

    def _replace_unparsable_text(self, line_index: int, reason: str) -> None:
        """Replace the innermost environment that spans a line, or else its paragraph."""
        lines = self._text.split("\n")
        line_start = sum(len(line) + 1 for line in lines[:line_index])
        line_end = line_start + len(lines[line_index])
        start = self._text.rfind("\n\n", 0, line_start) + 1
        end = (self._text + "\n\n").find("\n\n", line_end)
        openings = []
        for match in re.finditer(r"\\(begin|end)\s*\{([^{}]+)\}", self._text):
            if match[1] == "begin":
                openings.append(match)
            elif openings:
                opening = openings.pop()
                if opening.start() <= line_end and match.end() > line_start:
                    start, end = opening.start(), match.end()
                    break
        self._text = self._text[:start] + self._create_marker(start, end, reason) + self._text[end:]


def _list_raw_environments(tree: Node) -> set[str]:
    sources = (node["c"][1] for node in iter_nodes(tree["blocks"]) if node["t"] == "RawBlock")
    matches = (re.match(r"\\begin\{([^{}]+)\}", source) for source in sources)
    return {match[1] for match in matches if match}
