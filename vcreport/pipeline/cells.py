"""Find the programs in a project's chapters, and look up the outputs of their cells."""

import posixpath
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from vcreport.document.names import make_anchor
from vcreport.errors import InputError
from vcreport.executor.executor import Executor
from vcreport.pipeline.chapter_sources import (
    find_chapter_file,
    has_cell_syntax,
    read_chapter_text,
    scan_chapter_file,
)
from vcreport.pipeline.context import BuildContext
from vcreport.project.cells import (
    CELLS_DEMO_PREFIX,
    CellOutput,
    CellProgram,
    ChapterCells,
    ProgramStep,
    list_picture_names,
)
from vcreport.project.model import Project
from vcreport.project.options import LANGUAGES, SOLUTIONS_NAME, Options
from vcreport.project.source_file import SourceFile
from vcreport.project.sources import CHAPTER_SUFFIXES, Sources, get_chapter_name
from vcreport.runtime.jobs import DrawnFigure
from vcreport.transforms.include_exercises import find_included_chapters
from vcreport.writers.images import SUFFIXES as IMAGE_SUFFIXES


def add_cell_programs(
    project: Project, sources: Sources, options: Options, executor: Executor
) -> Project:
    """Return `project` with a program for the code of each chapter that its documents use."""
    programs = {}
    for name, chapter_paths in _find_used_chapters(project, sources, executor).items():
        chapter_programs: list[CellProgram] = []
        for path in sorted(path for path in chapter_paths if has_cell_syntax(sources, path)):
            # The error is reported when the chapter is parsed.
            with suppress(InputError):
                if steps := scan_chapter_file(sources, executor, path).steps:
                    program = CellProgram(name, path, [path], steps, options.figure_formats)
                    chapter_programs.append(program)
        if len(chapter_programs) == 2:
            chapter_programs = _merge_translations(sources, executor, *chapter_programs)
        for index, program in enumerate(chapter_programs):
            suffix = f".{program.file.split('/')[1]}" if index else ""
            programs[f"{CELLS_DEMO_PREFIX}{make_anchor(name)}{suffix}"] = program
    return replace(project, cell_programs=programs)


def _find_used_chapters(
    project: Project, sources: Sources, executor: Executor
) -> dict[str, set[str]]:
    """Return the files of the listed chapters, and of those that they may include from."""
    listed_names = [name for spec in project.documents for name in spec.chapters]
    pending_names = [*listed_names, SOLUTIONS_NAME]
    paths_by_name: dict[str, set[str]] = {}
    for name in pending_names:
        if name not in paths_by_name:
            paths = paths_by_name[name] = set()
            for language in LANGUAGES:
                with suppress(InputError):
                    path = find_chapter_file(sources, name, language)
                    paths.add(path)
                    text = read_chapter_text(sources, executor, path)
                    pending_names += find_included_chapters(text)
    return paths_by_name


def _merge_translations(
    sources: Sources, executor: Executor, first: CellProgram, second: CellProgram
) -> list[CellProgram]:
    """Return one program for both languages, if it has their cells and can read their files."""
    first_groups, second_groups = _group_steps(first.steps), _group_steps(second.steps)
    if list(first_groups) != list(second_groups):
        return [first, second]
    first_files, second_files = (
        _list_local_files(sources, executor, program) for program in (first, second)
    )
    if second_files <= first_files:
        main, groups, other_groups = first, first_groups, second_groups
    elif first_files <= second_files:
        main, groups, other_groups = second, second_groups, first_groups
    else:
        return [first, second]
    steps = []
    positions: dict[str, object] = {}
    for cell, cell_steps in groups.items():
        cell_keys = {step.key for step in cell_steps}
        other_file = second.file if main is first else first.file
        other_steps = (step for step in other_groups[cell] if step.key not in cell_keys)
        for step in (
            *cell_steps,
            *(replace(step, file=step.file or other_file) for step in other_steps),
        ):
            if positions.setdefault(step.key, cell) != cell:
                # The languages evaluate this expression after different cells.
                return [first, second]
            steps.append(step)
    return [replace(main, paths=[first.file, second.file], steps=steps)]


def _group_steps(steps: Iterable[ProgramStep]) -> dict[tuple[str, str], list[ProgramStep]]:
    """Return each cell with the inline expressions after it, by what identifies its code."""
    group: list[ProgramStep] = []
    groups = {("", ""): group}
    for step in steps:
        if not step.is_inline:
            group = groups[step.key + step.code, step.allowed_error] = []
        group.append(step)
    return groups


def _list_local_files(
    sources: Sources, executor: Executor, program: CellProgram
) -> set[tuple[str, str]]:
    """Return the name and checksum of each file beside the chapter that its code may read."""
    directory = posixpath.dirname(program.file)
    files = set()
    for path in sources.list_files(directory):
        is_named = any(posixpath.basename(path) in step.code for step in program.steps)
        if is_named or not path.lower().endswith((*CHAPTER_SUFFIXES, *IMAGE_SUFFIXES)):
            checksum = sources.get_file(path).get_checksum(executor.cache)
            files.add((path.removeprefix(directory), checksum))
    return files


def list_cell_demos(project: Project, paths: Iterable[str]) -> list[str]:
    """Return the demos that run the cells of the chapter files at `paths`."""
    path_set = set(paths)
    programs = project.cell_programs.items()
    return [demo for demo, program in programs if path_set.intersection(program.paths)]


def get_chapter_cells(context: BuildContext, path: str) -> ChapterCells:
    """Return the cells of the file at `path` with their outputs."""
    scanned = scan_chapter_file(context.sources, context.executor, path)
    context.used_paths.update(scanned.included_paths)
    demos = list_cell_demos(context.project, [path])
    if not demos or demos[0] not in context.results.cell_runs:
        return ChapterCells(scanned.cells, diagnostics=scanned.diagnostics)
    run = context.results.cell_runs[demos[0]]
    cells = [
        replace(cell, outputs=run.outputs.get(cell.key, cell.outputs)) for cell in scanned.cells
    ]
    return ChapterCells(
        cells, demos[0], run.markdown_keys, run.omitted_variables, scanned.diagnostics
    )


def remove_image_contents(cells: ChapterCells) -> ChapterCells:
    """Return `cells` without the bytes of their images, which parsing does not need."""
    result = []
    for cell in cells.cells:
        outputs = [replace(output, content=b"") for output in cell.outputs]
        result.append(replace(cell, outputs=outputs))
    return replace(cells, cells=result)


def find_cell_figures(
    context: BuildContext, names: Iterable[str], language: str
) -> dict[str, DrawnFigure]:
    """Return the figures of each chapter whose cells drew one of `names`, by name."""
    anchors = {name.partition(".")[0] for name in names}
    chapters = {program.chapter for program in context.project.cell_programs.values()}
    figures = {}
    for chapter in (chapter for chapter in chapters if make_anchor(chapter) in anchors):
        path = find_chapter_file(context.sources, chapter, language)
        for demo in list_cell_demos(context.project, [path]):
            run = context.results.cell_runs.get(demo)
            for name, output in _iter_pictures(context, path) if run else ():
                if run and output.kind == "figure":
                    figures[name] = DrawnFigure(run.figures[int(output.text)], demo, [])
    return figures


def add_cell_images(context: BuildContext, image_paths: Iterable[str]) -> Sources:
    """Return the sources, with the images that cells or notebooks hold at `image_paths`."""
    sources = context.sources
    contents: dict[str, bytes] = {}
    for path in {posixpath.dirname(image_path) for image_path in image_paths}:
        if path in sources and has_cell_syntax(sources, path):
            contents |= scan_chapter_file(sources, context.executor, path).attachments
            contents |= {name: output.content for name, output in _iter_pictures(context, path)}
    images = {name: SourceFile(name, Path(name), content) for name, content in contents.items()}
    return Sources(sources.directory, sources.builtin_files, sources.user_files | images)


def _iter_pictures(context: BuildContext, path: str) -> Iterator[tuple[str, CellOutput]]:
    anchor = make_anchor(get_chapter_name(path))
    for index, cell in enumerate(get_chapter_cells(context, path).cells):
        names = list_picture_names(anchor, path, index, cell)
        yield from (pair for pair in zip(names, cell.outputs, strict=True) if pair[0])
