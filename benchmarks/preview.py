"""Run `vcreport serve` in a workspace, and send it the requests that a browser would."""

import re
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from http.client import HTTPConnection

from benchmarks.timing import require_condition
from benchmarks.workspace import VCREPORT_COMMAND, Workspace, insert_random_word

# Takes a URL path and returns the response body.
FetchFunction = Callable[[str], bytes]


@contextmanager
def run_server(workspace: Workspace, *arguments: str) -> Iterator[FetchFunction]:
    """Run `vcreport serve` with `arguments` on a free port, and yield a function to query it."""
    with subprocess.Popen(
        [*VCREPORT_COMMAND, "serve", "--port", "0", *arguments],
        cwd=workspace.directory,
        env=workspace.environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
    ) as server:
        try:
            port_match = re.search(r"127\.0\.0\.1:(\d+)", server.stdout.readline())
            require_condition(port_match is not None, "serve did not start")
            yield partial(_fetch_path, int(port_match[1]))
        finally:
            server.terminate()


def time_chapter_reload(
    workspace: Workspace, fetch: FetchFunction, url_path: str, extract_text: Callable[[bytes], str]
) -> float:
    """Edit a chapter, and return the seconds until it is rebuilt and `url_path` is downloaded."""
    index_page = fetch("/").decode()
    poll_path, build_id = re.search(r'fetch\("(/[\w-]+)\?(\w+)"\)', index_page).groups()
    # Let the file watcher become idle, as it does between a user's saves.
    time.sleep(0.5)
    start_time = time.perf_counter()
    word = insert_random_word(workspace.chapter_path)
    next_build_id = fetch(f"{poll_path}?{build_id}").decode()
    require_condition(next_build_id != build_id, "serve did not detect the file change")
    content = fetch(url_path)
    seconds = time.perf_counter() - start_time
    require_condition(word in extract_text(content), f"{url_path} does not contain the edit")
    return seconds


def _fetch_path(port: int, url_path: str) -> bytes:
    with closing(HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        connection.request("GET", url_path)
        return connection.getresponse().read()
