import pytest


@pytest.fixture
def write_versions(project):
    """A function that writes both versions of the chapter. Each body starts at line 3."""

    def write_chapters(zh, en):
        project.write_chapter(zh, "zh")
        project.write_chapter(en, "en")

    return write_chapters
