"""Run a demo only when something reads it.

Reading a value of a pending demo raises `DemoRequired`. The demo then runs, and the interrupted
stages start again, mostly from the cache. A chapter's recorded dependencies are read before it is
parsed, so once a chapter has been parsed, its demos are known without parsing it twice.
"""

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import TypeVar

from msgspec.structs import replace

from vcreport.errors import VcreportError
from vcreport.executor.task import DependencyKey
from vcreport.pipeline.context import BuildContext
from vcreport.pipeline.demos import run_demos
from vcreport.pipeline.parsed_chapter import ParsedChapter
from vcreport.results.model import Json, Results
from vcreport.results.tracing import SIZE_KEY, get_observed_state

T = TypeVar("T")


class DemoRequired(BaseException):
    """Pending demos were read. It is no Exception, so that template error handlers pass it on."""

    def __init__(self, demos: Collection[str], has_failed: bool = False) -> None:
        super().__init__(demos, has_failed)
        self.demos = demos
        self.has_failed = has_failed


class GuardedValues(dict[str, Json]):
    """The demos' values by name, or the claims by id. A pending key raises `DemoRequired`."""

    def __init__(
        self,
        values: Json,
        pending_demos: Collection[str],
        failed_demos: Collection[str],
        demos_by_key: Mapping[str, str],
        demos_with_unknown_keys: Collection[str] = (),
    ) -> None:
        super().__init__(values)
        self._pending_demos = pending_demos
        self._failed_demos = failed_demos
        self._demos_by_key = demos_by_key
        self._demos_with_unknown_keys = demos_with_unknown_keys

    def __getitem__(self, key: str) -> Json:
        self._require_key(key)
        return super().__getitem__(key)

    def __contains__(self, key: object) -> bool:
        self._require_key(str(key))
        return super().__contains__(key)

    def _require_key(self, key: str) -> None:
        if not super().__contains__(key):
            # By convention, a claim's id starts with the name of its demo.
            self.require_demos([str(key).partition(".")[0]])
            self.require_demos(self._demos_with_unknown_keys)
        elif key in self._demos_by_key:
            self.require_demos([self._demos_by_key[key]])

    def require_demos(self, demos: Iterable[str]) -> None:
        if pending := sorted(set(demos).intersection(self._pending_demos)):
            raise DemoRequired(pending, any(demo in self._failed_demos for demo in pending))


def run_with_required_demos(
    context: BuildContext, pending_demos: Collection[str], function: Callable[[BuildContext], T]
) -> T:
    """Call `function` until it returns, and run each of `pending_demos` that it reads.

    A result of a pending demo in `context` is stale, and is never returned.
    """
    results, pending = context.results, set(pending_demos)
    errors: dict[str, VcreportError] = {}
    while True:
        try:
            return function(
                replace(context, results=_guard_results(context, results, pending, errors))
            )
        except DemoRequired as signal:
            required = signal.demos
        for demo in required:
            if demo in errors:
                raise errors[demo]
        try:
            results = run_demos(context.project, context.executor, required, results)
            pending.difference_update(required)
        except VcreportError as error:
            # The request may come from outdated dependencies. Fail only if a parse repeats it.
            errors |= dict.fromkeys(required, error)


def get_variable_state(variables: Json, key: DependencyKey) -> Json:
    """Return the state of a chapter's dependency. That of a failed demo matches no cache entry."""
    try:
        return get_observed_state(variables, key)
    except DemoRequired as signal:
        if signal.has_failed:
            return ["failed"]
        raise


def require_demos_read(context: BuildContext, chapters: Iterable[ParsedChapter]) -> set[str]:
    """Return the demos that the text or figures read, also in stripped solutions, once they ran."""
    figures, metadata = context.project.figures, context.results.metadata
    demos: set[str] = set()
    claim_ids: set[str] = set()
    for chapter in chapters:
        demos.update(figures[name].demo for name in chapter.figures if name in figures)
        demos.update(chapter.demos)
        claim_ids.update(chapter.claims)
    if str(SIZE_KEY) in claim_ids:
        # A chapter iterates over all claims.
        demos.update(context.project.demos)
    demos.update(demo for demo in metadata if claim_ids.intersection(metadata[demo].claim_ids))
    demos.intersection_update(context.project.demos)
    require_demos(context, demos)
    return demos


def require_demos(context: BuildContext, demos: Iterable[str]) -> None:
    """Raise `DemoRequired` if any of `demos` is pending."""
    if isinstance(context.results.values, GuardedValues):
        context.results.values.require_demos(demos)


def _guard_results(
    context: BuildContext, results: Results, pending: Collection[str], failed: Collection[str]
) -> Results:
    project = context.project
    values = {demo: results.values.get(demo, {}) for demo in project.demos}
    demos_by_claim = {}
    for demo in results.metadata.keys() & pending:
        demos_by_claim.update(dict.fromkeys(results.metadata[demo].claim_ids, demo))
    # A project's demo may return other claims for each variant.
    demos_with_unknown_claims = [
        demo
        for demo in pending
        if demo not in project.cell_programs
        and (demo in project.user_modules or demo not in results.metadata)
    ]
    return Results(
        GuardedValues(values, pending, failed, {demo: demo for demo in pending}),
        GuardedValues(results.claims, pending, failed, demos_by_claim, demos_with_unknown_claims),
        results.metadata,
        {demo: run for demo, run in results.cell_runs.items() if demo not in pending},
    )
