"""What a demo's result depends on, besides its own settings.

A dependency's key is a kind and a path: ("setting", "uniform", "trials"), ("variant",), or a
kind of `file_state` with a file's path.
"""

from typing import TypeVar

from vcreport.cache import file_state
from vcreport.cache.file_state import FileDependency, get_file_state
from vcreport.executor.task import DependencyKey, Traced, attach_dependencies
from vcreport.project.model import GENERAL_KEYS, Project
from vcreport.results.model import Json

T = TypeVar("T")

# A validated setting, a table as report.toml and --set give it, and a variant's name and seed.
SETTING, RAW_TABLE, VARIANT, VARIANT_SEED = "setting", "raw table", "variant", "variant seed"


def get_dependency_state(project: Project, key: DependencyKey) -> Json:
    kind, *path = key
    if kind == VARIANT:
        return project.variant
    if kind == VARIANT_SEED:
        return project.variant_seed
    if kind == RAW_TABLE:
        layers = (project.defaults, project.user_tables, project.overrides)
        tables = [layer.get(path[0]) for layer in layers]
        return repr((path[0] in project.user_modules, tables))
    if kind == SETTING:
        value = project.config
        for name in path:
            value = value.get(name) if isinstance(value, dict) else None
        return value
    if kind == file_state.FILE and path[0] in project.checksums:
        return project.checksums[path[0]]
    return get_file_state(project.directory, kind, path[0])


class DependencyRecorder:
    """Records the state of each dependency when a demo first reads it."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.states: dict[tuple[str, ...], Json] = {}

    def record_dependency(self, *key: str) -> None:
        if key[0] == SETTING and key[1:] and not self._is_validated(key[1]):
            key = (RAW_TABLE, key[1])
        if key in self.states:
            return
        if key[0] in file_state.KINDS:
            # The file may have changed since the build listed it, so `checksums` is not used.
            self.states[key] = get_file_state(self.project.directory, key[0], key[1])
        else:
            self.states[key] = get_dependency_state(self.project, key)

    def attach_to(self, value: T) -> Traced[T]:
        states = sorted(self.states.items())
        files = [
            FileDependency(key[0], key[1], state)
            for key, state in states
            if key[0] in file_state.KINDS
        ]
        return attach_dependencies(value, states, files)

    def _is_validated(self, table: str) -> bool:
        """Return False for a demo's table while the demos' settings are still being read."""
        return table in GENERAL_KEYS or table in self.project.config
