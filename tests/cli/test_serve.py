"""Test `vcreport serve`, in a real process on the loopback address."""

import http.client
import re
import signal
import subprocess
import sys
from contextlib import closing

import pytest

from vcreport.cli import serve, server
from vcreport.errors import InputError
from vcreport.project.options import normalize_options


@pytest.fixture
def client(project):
    """Start the server, and yield a function that returns a path's (status, body)."""
    args = [sys.executable, "-m", "vcreport", "serve", "--port", "0", "--lang", "en"]
    with subprocess.Popen(
        args, cwd=project.directory, stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            port = int(re.search(r"127\.0\.0\.1:(\d+)", process.stdout.readline())[1])

            def send_request(path, **headers):
                with closing(
                    http.client.HTTPConnection("127.0.0.1", port, timeout=60)
                ) as connection:
                    connection.request("GET", path, headers=headers)
                    response = connection.getresponse()
                    return response.status, response.read().decode()

            yield send_request
        finally:
            process.send_signal(signal.SIGINT)
    assert process.returncode == 0


def fetch_page_after_edit(client, apply_edit):
    """Call `apply_edit`, and return the page after the reload signal that its script awaits."""
    reload_url = re.search(r'fetch\("([^"]+)"', client("/handout.en.html")[1])[1]
    apply_edit()
    for _ in range(6):
        if not reload_url.endswith(client(reload_url)[1]):
            return client("/handout.en.html")[1]
    pytest.fail("no reload signal")


def test_edit_reloads_page_and_server_survives_error(project, client):
    def save_chapter(body):
        # Replace the file atomically, as editors do, so that the server never reads a part of it.
        project.write("draft", f"# Mine\n\n{body}\n")
        (project.directory / "draft").replace(project.directory / "report/en/mine.md")

    assert "Second thoughts" in fetch_page_after_edit(
        client, lambda: save_chapter("Second thoughts")
    )
    error_page = fetch_page_after_edit(client, lambda: save_chapter(r"$\nope <b>$"))
    assert "report/en/mine.md:3: invalid LaTeX" in error_page and "&lt;b&gt;" in error_page
    fixed_page = fetch_page_after_edit(client, lambda: save_chapter("Fixed"))
    assert "Fixed" in fixed_page and "invalid LaTeX" not in fixed_page
    styled_page = fetch_page_after_edit(
        client, lambda: project.write("templates/custom.css", ".fresh {}")
    )
    assert ".fresh {}" in styled_page
    assert not project.output.exists()


def test_preview_is_stale_only_after_file_change(project):
    options = normalize_options("en", "html")
    with server.bind_server(0) as preview_server:
        builder = serve._PreviewBuilder(preview_server, project.directory, options, cache=True)
        builder.build_and_publish(jobs=1)
        assert not builder.is_stale()
        project.write_chapter("Other words.")
        assert builder.is_stale()


def test_server_serves_only_build_files_to_local_host(client):
    assert client("/")[0] == client("/results.json")[0] == 200
    assert client("/report/report.toml")[0] == client("/../report/report.toml")[0] == 404
    assert client("/", Host="elsewhere.example")[0] == 403


def test_page_warns_of_unlisted_chapter_and_missing_project(project, client):
    page = fetch_page_after_edit(client, lambda: project.write("report/en/<extra>.md", "# Extra"))
    assert "report/en/&lt;extra&gt;.md is not in the handout" in page
    page = fetch_page_after_edit(
        client, lambda: (project.directory / "report").rename(project.directory / "moved")
    )
    assert "so this is the built-in handout" in page


def test_busy_port_falls_back_deterministically_unless_explicit(monkeypatch):
    with server.bind_server(0) as first_server:
        monkeypatch.setattr(server, "DEFAULT_PORTS", range(first_server.server_port, 2**16))
        ports = set()
        for _ in range(2):
            with server.bind_server(None) as second_server:
                ports.add(second_server.server_port)
        assert len(ports) == 1 and 0 < ports.pop() - first_server.server_port < 50
        with pytest.raises(InputError, match="choose another with --port"):
            server.bind_server(first_server.server_port)
