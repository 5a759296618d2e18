"""Load the default project, for benchmarks that call the pipeline directly."""

from vcreport.cache.store import Cache
from vcreport.executor.executor import Executor
from vcreport.pipeline.settings import load_project
from vcreport.project.model import Project
from vcreport.project.options import Options
from vcreport.project.sources import get_defaults_directory, read_sources

SOURCES = read_sources(get_defaults_directory())
EXECUTOR = Executor(Cache(None))


def load_default_project(*overrides: str) -> Project:
    """Return the default project. Each of `overrides` is KEY=VALUE, as for --set."""
    return load_project(SOURCES, Options(overrides=overrides), EXECUTOR)
