import pytest


@pytest.fixture
def cache_directory(tmp_path, monkeypatch):
    """Give the test a cache of its own. The directory does not exist yet."""
    monkeypatch.setenv("VCREPORT_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"
