import pytest

from vcreport.cache.store import Cache
from vcreport.executor.executor import Executor
from vcreport.pipeline.bibliography import load_works, read_bibliography
from vcreport.project.sources import read_sources


@pytest.fixture
def load_bibtex(project):
    def load_cited_works(text, keys):
        project.write("report/references.bib", text)
        executor = Executor(Cache(None))
        entries = read_bibliography(read_sources(project.directory), executor)
        return load_works(keys.split(), entries, executor)

    return load_cited_works
