"""Attribute differences in a chapter to changed sources.

A source is a slash-separated path that a record names, such as "demos/hoeffding/tails". A literal
source has the form TYPED/SLOT/CONTENT, and stands for a literal in the chapter's Jinja code.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from copy import copy
from functools import cached_property

from vcreport.diff.tree import (
    ORIGIN_OTHER_CHANGES,
    ORIGIN_SETTINGS,
    ORIGIN_VARIANTS,
    Branch,
    BranchPath,
    Cause,
    DiffNode,
    get_children,
    select_primary_cause,
    walk_nodes,
)
from vcreport.results.tracing import LITERAL_KEY, find_common_prefix

# Paths are truncated to this many keys. A record rarely names a longer path, and such a path is
# matched by its prefix.
_MAX_PATH_DEPTH = 5


class CauseIndex:
    """The changed paths, each with its cause.

    A source has changed if it equals a changed path, or if either is a prefix of the other.
    """

    def __init__(self) -> None:
        self._is_variant = False
        self._find_unpublished_origin: Callable[[str], str] = lambda source: ""
        self._cause_by_path: dict[str, Cause] = {}
        self._cause_by_prefix: dict[str, Cause] = {}

    def add_path(self, keys: Sequence[str], cause: Cause) -> None:
        """Record that the value at the path `keys` changed because of `cause`."""
        path = "/".join(keys[:_MAX_PATH_DEPTH])
        previous_cause = self._cause_by_path.get(path)
        if previous_cause == cause:
            return
        self._cause_by_path[path] = select_primary_cause([previous_cause, cause]) or cause
        for length in range(1, min(len(keys), _MAX_PATH_DEPTH)):
            prefix = "/".join(keys[:length])
            previous_cause = self._cause_by_prefix.get(prefix)
            self._cause_by_prefix[prefix] = select_primary_cause([previous_cause, cause]) or cause

    def create_document_view(
        self, find_unpublished_origin: Callable[[str], str], *, is_variant: bool
    ) -> "CauseIndex":
        """Return an index that shares this one's paths, and treats unknown values as changed.

        Those are all values of a sheet's variant, and each source that results.json omits.
        """
        view = copy(self)
        view._is_variant = is_variant
        view._find_unpublished_origin = find_unpublished_origin
        return view

    def find_cause(self, sources: Sequence[str]) -> Cause | None:
        """Return the primary cause among `sources`, or None if none of them changed."""
        causes = []
        for source in sources:
            keys = source.split("/")
            if self._is_variant and keys[0] in ("demos", "claims", "variant"):
                return Cause(ORIGIN_VARIANTS)
            for length in range(1, len(keys) + 1):
                causes.append(self._cause_by_path.get("/".join(keys[:length])))
            causes.append(self._cause_by_prefix.get(source))
        if cause := select_primary_cause(causes):
            return cause
        origins = filter(None, map(self._find_unpublished_origin, sources))
        return next(map(Cause, origins), None)

    def find_verdict_cause(self, claim_id: str) -> Cause | None:
        """Return the cause of a changed verdict.

        An added or removed claim is not a cause, since its sentence was edited along with it.
        """
        if self._is_variant:
            return Cause(ORIGIN_VARIANTS, changes_wording=True)
        cause = self._cause_by_path.get(f"claims/{claim_id}/holds")
        if cause is None and (origin := self._find_unpublished_origin(f"claims/{claim_id}/holds")):
            return Cause(origin, changes_wording=True)
        return cause

    def find_value_cause(self, old: DiffNode, new: DiffNode) -> Cause | None:
        """Return why two Value nodes differ, or None if the difference is an edit."""
        if _get_expression_ids(old) != _get_expression_ids(new):
            return None
        if _find_edited_literals(_get_literal_sources(old), _get_literal_sources(new)):
            return None
        old_sources, new_sources = _get_data_sources(old), _get_data_sources(new)
        sources = [*old_sources, *new_sources]
        # The same expression may now read another row, such as the last or smallest of a table.
        if unshared_sources := set(old_sources) ^ set(new_sources):
            common_keys = find_common_prefix([source.split("/") for source in unshared_sources])
            sources.append("/".join(common_keys[:3]))
        return self.find_cause(sources)


def _get_expression_ids(value: DiffNode) -> list[str]:
    """Return the ids of the expression and of its loops, whose filters determine what it reads."""
    loop_ids = (branch.statement_id for branch in value.branches if branch.statement_kind == "for")
    return [value.get_field("of"), *loop_ids]


def _is_literal_source(source: str) -> bool:
    return source.startswith(f"{LITERAL_KEY}/")


def _get_data_sources(value: DiffNode) -> list[str]:
    return [source for source in value.element.sources if not _is_literal_source(source)]


def _get_literal_sources(value: DiffNode) -> set[str]:
    """Return the literal sources of `value` and of its enclosing loops."""
    sources = list(value.element.sources)
    for branch, branch_sources in zip(value.branches, value.branch_sources, strict=True):
        if branch.statement_kind == "for":
            sources += branch_sources
    return set(filter(_is_literal_source, sources))


def _find_edited_literals(sources: set[str], other_sources: set[str]) -> set[str]:
    """Return the literal `sources` whose slot has different content in `other_sources`."""
    changed_slots = {source.rpartition("/")[0] for source in other_sources - sources}
    return {
        source for source in sources - other_sources if source.rpartition("/")[0] in changed_slots
    }


class BranchIndex:
    """The output of one version of a chapter, indexed by the branches that it took."""

    def __init__(self, chapter: DiffNode) -> None:
        self._chapter = chapter

    def can_contain_statement(self, branch: Branch) -> bool:
        """Return whether the chapter's source may contain the claim, `if` or loop of `branch`.

        A student's record lists only statements that printed something. A loop nearly always
        does, so only an unlisted loop is assumed to be absent there.
        """
        if "choices" not in self._chapter.element.fields and branch.statement_kind != "for":
            return True
        return branch.statement_id in self.literals_by_statement

    @cached_property
    def literals_by_statement(self) -> dict[str, set[str]]:
        """The literal sources of the variables that each claim, `if` and loop read."""
        literals = defaultdict(set)
        for choice in self._chapter.get_field("choices").split():
            statement_id, _, source = choice.partition("/")
            literals[statement_id].add(source)
        for node in self._nodes_in_branches:
            for branch, sources in zip(node.branches, node.branch_sources, strict=True):
                literals[branch.statement_id].update(filter(_is_literal_source, sources))
        return dict(literals)

    @cached_property
    def bibliography_keys(self) -> set[str]:
        blocks = get_children(self._chapter)
        return {block.get_field("name") for block in blocks if block.kind == "Entry"}

    @cached_property
    def _nodes_in_branches(self) -> list[DiffNode]:
        return [node for node in walk_nodes(self._chapter) if node.branches]

    @cached_property
    def branch_paths(self) -> set[BranchPath]:
        """Each branch path that printed something, with all its prefixes."""
        prefixes: set[BranchPath] = set()
        for path in {node.branches for node in self._nodes_in_branches}:
            prefixes.update(path[:length] for length in range(1, len(path) + 1))
        return prefixes

    @cached_property
    def texts_by_branch_path(self) -> dict[BranchPath, set[str]]:
        """The literal text in each branch, over all iterations of its loops."""
        texts = defaultdict(set)
        for node in self._nodes_in_branches:
            text = node.text.strip() if node.kind == "Text" else ""
            texts[_strip_iteration_keys(node.branches)].add(text)
        return texts


def _strip_iteration_keys(path: BranchPath) -> BranchPath:
    """Return `path` with the key of each loop cleared, so that all iterations compare equal."""
    return tuple(
        branch._replace(key="") if branch.statement_kind == "for" else branch for branch in path
    )


class AbsenceAnalyzer:
    """Finds out why a node of the chapter `version` is absent from `other_version`."""

    def __init__(
        self, version: BranchIndex, other_version: BranchIndex, causes: CauseIndex
    ) -> None:
        self._version = version
        self._other_version = other_version
        self._causes = causes

    @cached_property
    def _shared_branch_paths(self) -> set[BranchPath]:
        """The branches with an iteration in both versions. Their text is compared there."""
        shared_paths = self._version.branch_paths & self._other_version.branch_paths
        return set(map(_strip_iteration_keys, shared_paths))

    def find_cause(self, node: DiffNode) -> Cause | None:
        """Return why `node` is absent from the other version, or None if that may be an edit.

        A node has a cause only if changed values selected all of it, or if it is generated from
        other changes.
        """
        if (
            node.kind == "Entry"
            and node.get_field("name") not in self._other_version.bibliography_keys
        ):
            return Cause(ORIGIN_OTHER_CHANGES)
        is_solution = node.kind == "Box" and node.get_field("kind") == "solution"
        if is_solution and self._causes.find_cause(["solutions"]):
            return Cause(ORIGIN_SETTINGS)
        children = [child for child in get_children(node) if not _is_blank(child)]
        if not children:
            return self._find_leaf_cause(node)
        child_causes = []
        for child in children:
            child_cause = self.find_cause(child)
            if child_cause is None:
                return None
            child_causes.append(child_cause)
        primary_cause = select_primary_cause(child_causes) or child_causes[0]
        changes_wording = any(cause.changes_wording for cause in child_causes)
        return primary_cause._replace(changes_wording=changes_wording)

    def _find_leaf_cause(self, node: DiffNode) -> Cause | None:
        branch_and_cause = self._find_untaken_branch(node)
        if branch_and_cause is None:
            return None
        branch, cause = branch_and_cause
        path = _strip_iteration_keys(node.branches)
        if node.kind != "Text" or path in self._shared_branch_paths:
            return cause
        other_texts = self._other_version.texts_by_branch_path
        if path in other_texts:
            return cause if node.text.strip() in other_texts[path] else None
        # The sentences of a claim that is known to have flipped are reported with its conclusion.
        is_reported = branch.statement_kind == "claim" and not cause.changes_wording
        has_letters = any(map(str.isalpha, node.text))
        return cause._replace(changes_wording=not is_reported and has_letters)

    def _find_untaken_branch(self, node: DiffNode) -> tuple[Branch, Cause] | None:
        """Return the outermost branch of `node` that a cause kept the other version from taking.

        The search stops at a statement that was added, removed or edited.
        """
        for depth, branch in enumerate(node.branches):
            if node.branches[: depth + 1] in self._other_version.branch_paths:
                continue
            if not self._other_version.can_contain_statement(branch):
                return None
            sources = node.branch_sources[depth]
            edited_literals = _find_edited_literals(
                self._version.literals_by_statement.get(branch.statement_id, set()),
                self._other_version.literals_by_statement.get(branch.statement_id, set()),
            )
            if not edited_literals.isdisjoint(sources):
                return None
            if branch.statement_kind == "claim":
                cause = self._causes.find_verdict_cause(branch.statement_id)
            else:
                cause = self._causes.find_cause(sources)
            if cause:
                return branch, cause
        return None


def _is_blank(node: DiffNode) -> bool:
    if node.kind == "Text":
        return not node.text.strip()
    return node.kind in ("Title", "Cell") and not node.element.children
