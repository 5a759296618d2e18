"""Run the demos, and collect their values and claims."""

from collections.abc import Collection
from contextlib import suppress
from importlib import import_module
from typing import Any

from msgspec.structs import replace

from vcreport.cache.file_state import CONTENT_KINDS, FILE
from vcreport.errors import InputError, VcreportError
from vcreport.executor.executor import Executor
from vcreport.executor.task import Stage, Task, Traced
from vcreport.project.model import Project, find_project
from vcreport.project.sources import Sources
from vcreport.results.model import DemoMetadata, Json, Results
from vcreport.results.storing import deserialize_outcome
from vcreport.runtime.dependencies import RAW_TABLE, SETTING, VARIANT, VARIANT_SEED
from vcreport.runtime.jobs import CellRun
from vcreport.runtime.tasks import create_cells_task, create_run_task

_PARSER_MODULES = ("vcreport.pipeline.chapter_parser", "vcreport.latex.convert")
_RUN_DEMOS = Stage("Running the demos", preload_modules=_PARSER_MODULES)


def run_demos(
    project: Project,
    executor: Executor,
    demos: Collection[str] | None = None,
    earlier: Results | None = None,
) -> Results:
    """Run `demos`, or all, for `project.variant`. The results of the others come from `earlier`."""
    tasks = {
        demo: _create_task(project, demo)
        for demo in project.demos
        if demos is None or demo in demos
    }
    runs = dict(zip(tasks, executor.run_tasks(_RUN_DEMOS, list(tasks.values())), strict=True))
    results = Results({}, {}, {}, dict(earlier.cell_runs) if earlier else {})
    for demo in project.demos:
        if demo in runs:
            run = runs[demo].value
            if isinstance(run, CellRun):
                files = runs[demo].get_file_dependencies()
                paths = [file.path for file in files if file.kind == FILE]
                results.cell_runs[demo], run = replace(run, input_files=paths), run.outcome
            outcome = deserialize_outcome(run.load())
            values, claims = outcome["values"], outcome["claims"]
            metadata = _describe_outcome(project, demo, outcome, runs[demo])
        elif earlier and demo in earlier.metadata:
            metadata = earlier.metadata[demo]
            values = earlier.values.get(demo)
            claims = {claim_id: earlier.claims.get(claim_id) for claim_id in metadata.claim_ids}
        else:
            continue
        _reject_duplicate_claims(project, demo, claims, results, runs)
        results.values[demo] = values
        results.claims.update(claims)
        results.metadata[demo] = metadata
    return results


def _create_task(project: Project, demo: str) -> Task[Traced[Any]]:
    create = create_cells_task if demo in project.cell_programs else create_run_task
    return create(project, demo)


def preload_demo_modules(sources: Sources) -> None:
    """Import now what the first edit of one of the project's demos would have to wait for."""
    # The next build reports any error in the project.
    with suppress(VcreportError, OSError):
        project = find_project(sources)
        for demo in set(project.demos).intersection(project.user_modules):
            from vcreport.runtime.subprocess_runner import preload_dependencies

            preload_dependencies(demo, project)
            for module in _PARSER_MODULES:
                import_module(module)


def _reject_duplicate_claims(
    project: Project, demo: str, claims: Json, earlier: Results, new_demos: Collection[str]
) -> None:
    """Raise InputError if a claim's id is taken. It names the project's demo, if one is."""
    if earlier.claims.keys().isdisjoint(claims):
        return
    for other_demo, contents in earlier.metadata.items():
        for claim_id in claims.keys() & contents.claim_ids:
            if demo.partition(".")[0] == other_demo:
                # These are the cells of one chapter, in two languages.
                are_current = demo in new_demos and other_demo in new_demos
                if are_current and claims[claim_id] != earlier.claims[claim_id]:
                    raise InputError(
                        f"the claim {claim_id!r} differs from that in "
                        f"{project.get_demo_file(other_demo)}; compute it by the same code",
                        project.get_demo_file(demo),
                    )
                if other_demo in new_demos:
                    claims[claim_id] = earlier.claims[claim_id]
                continue
            is_user_demo = other_demo in project.user_modules
            duplicate, original = (other_demo, demo) if is_user_demo else (demo, other_demo)
            example_id = f"{duplicate}.{claim_id.rpartition('.')[2]}"
            raise InputError(
                f"the claim id {claim_id!r} is used by the demo {original} too; "
                f'give this one an id of its own, such as "{example_id}"',
                project.get_demo_file(duplicate),
            )


def _describe_outcome(project: Project, demo: str, outcome: Json, run: Traced[Any]) -> DemoMetadata:
    dependencies = run.get_dependency_keys()
    setting_paths = [tuple(path) for kind, *path in dependencies if kind in (SETTING, RAW_TABLE)]
    return DemoMetadata(
        table_keys={tuple(path): tuple(key) for path, key in outcome["tables"]},
        claim_ids=list(outcome["claims"]),
        setting_paths=[(demo,), *setting_paths] if demo in project.config else setting_paths,
        depends_on_variant=[VARIANT] in dependencies or [VARIANT_SEED] in dependencies,
        drawn=outcome["drawn"] if ("seed",) in setting_paths else (),
        files=[file for file in run.get_file_dependencies() if file.kind in CONTENT_KINDS],
    )
