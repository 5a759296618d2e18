"""Select the demos and figures whose code and data the manifest fingerprints."""

from collections.abc import Collection, Mapping
from functools import partial
from pathlib import Path

from vcreport.cache.store import Cache
from vcreport.demos import STREAM_FUNCTION
from vcreport.executor.task import Stage, Task
from vcreport.output.manifest_schema import Provenance, get_demo_key, get_figure_key
from vcreport.pipeline.context import BuildContext
from vcreport.pipeline.public_results import PublicResults
from vcreport.project.options import SECRET_KEY
from vcreport.provenance.computation import Computation, join_cells
from vcreport.runtime.jobs import DrawnFigure

_FINGERPRINT_CODE = Stage("Writing the manifest")


def record_provenance(
    context: BuildContext,
    public: PublicResults,
    figures: Mapping[tuple[str, str], DrawnFigure],
    sheet_demos: Collection[str],
) -> Provenance:
    """Return the fingerprints for the manifest.

    A fingerprint can be tested against guesses. So there is none in a directory for students, and
    none of a project's code or data that `sheet_demos` use.
    """
    if context.options.is_for_students:
        return Provenance({}, {}, {})
    project, metadata = context.project, context.results.metadata
    cell_demos = (
        figure.demo for figure in figures.values() if figure.demo in project.cell_programs
    )
    computations = {}
    for demo in {**public.results.values, **dict.fromkeys(cell_demos)}:
        program = project.cell_programs.get(demo)
        if demo in sheet_demos and (program or metadata[demo].files):
            continue
        keys = {".".join(path) for path in metadata[demo].setting_paths} - {SECRET_KEY}
        computations[get_demo_key(demo)] = Computation(
            project.get_demo_file(demo),
            [""] if program else ["Settings", "run"],
            metadata[demo].files,
            sorted(keys),
            [STREAM_FUNCTION] if "seed" in keys else [],
            join_cells(program.steps) if program else None,
        )
    for name in sorted({name for name, _ in figures}.intersection(project.figures)):
        spec = project.figures[name]
        if spec.demo in sheet_demos and get_demo_key(spec.demo) not in computations:
            continue
        drawings = (figure for (other, _), figure in figures.items() if other == name)
        files = sorted({file for figure in drawings for file in figure.files})
        file = project.get_demo_file(spec.demo)
        computations[get_figure_key(name)] = Computation(file, [spec.function], files)

    has_sheets = any(spec.kind == "sheet" for spec in project.documents)
    cache = context.executor.cache
    call = partial(_compute_provenance, computations, project.directory, cache, has_sheets)
    task = Task(call, Provenance, key=(computations, has_sheets))
    return context.executor.run_task(_FINGERPRINT_CODE, task)


def _compute_provenance(
    computations: dict[str, Computation], directory: Path, cache: Cache, has_sheets: bool
) -> Provenance:
    from vcreport.provenance.inputs import compute_provenance

    return compute_provenance(computations, directory, cache, has_sheets=has_sheets)
