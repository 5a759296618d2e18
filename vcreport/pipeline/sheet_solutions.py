"""Reject a build that publishes the solution of an exercise that a sheet includes."""

from collections.abc import Sequence

from vcreport.errors import InputError
from vcreport.pipeline.chapters import Selection
from vcreport.pipeline.context import BuildContext
from vcreport.pipeline.parsed_chapter import iter_all_chapters
from vcreport.pipeline.sheet_exercises import has_included_chapters
from vcreport.pipeline.sheets import SheetOutput, inspect_sheet
from vcreport.project.documents import DocumentSpec, collect_languages


def reject_published_solutions(
    context: BuildContext,
    published: Sequence[Selection],
    built_specs: Sequence[DocumentSpec],
    built: SheetOutput,
) -> None:
    """Check every sheet in every published language, also if this build omits the sheet."""
    locations = {}
    for chapter in iter_all_chapters(*(selection.chapters for selection in published)):
        for solution, line in chapter.visible_solutions.items():
            locations[solution] = f"{chapter.outline.file}:{line}"
    if not locations:
        return
    published_languages = {language for _, chapters in published for language in chapters}
    included_solutions = list(built.included_solutions)
    exercise_names = set(built.exercise_names)
    unmatched_solutions = _find_unmatched_solutions(context, published)
    for spec in context.project.documents:
        if spec.kind != "sheet":
            continue
        if not (unmatched_solutions or has_included_chapters(context, spec.chapters)):
            continue
        editions = spec.select_editions(context.options) if spec in built_specs else ()
        if languages := sorted(published_languages.difference(collect_languages(editions))):
            sheet = inspect_sheet(context, spec, languages)
            included_solutions += sheet.included_solutions
            exercise_names.update(sheet.exercise_names)
    for name, (file, line) in unmatched_solutions.items():
        if name in exercise_names:
            message = (
                f"students would see this solution of a sheet's exercise, whose name {name!r} is "
                "computed; move the solution to the sheet"
            )
            raise InputError(message, file, line)
    for solution, file, line in included_solutions:
        if solution in locations:
            hint = (
                "set no solutions_date"
                if context.options.publish_date
                else "build with --no-solutions"
            )
            raise InputError(
                "students could read this exercise's solution, word for word, at "
                f"{locations[solution]}; let a demo vary its numbers, move its solution here, "
                f"or {hint}",
                file,
                line,
            )


def _find_unmatched_solutions(
    context: BuildContext, published: Sequence[Selection]
) -> dict[str, tuple[str, int]]:
    """Return the file and line of a published solution, for each exercise that may be a sheet's."""
    locations = {}
    public_names: set[str] = set()
    for chapter in iter_all_chapters(*(selection.chapters for selection in published)):
        outline = chapter.outline
        is_builtin = outline.file not in context.sources.user_files
        if is_builtin or not context.is_sheet_chapter(outline.name):
            public_names.update(target.name for target in outline.targets)
        for target in outline.targets:
            if (name := outline.exercise_by_solution.get(target.name)) and not is_builtin:
                locations[name] = outline.file, target.line
    return {name: location for name, location in locations.items() if name not in public_names}
