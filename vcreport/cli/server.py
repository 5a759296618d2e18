"""Serve the files of the latest build, and no others, on the loopback address only."""

import html
import mimetypes
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from string import Template
from threading import Condition
from typing import Any
from urllib.parse import unquote, urlsplit

from vcreport.errors import InputError

DEFAULT_PORTS = range(8000, 8050)
_NEXT_BUILD_PATH = "/vc-next-build"
_PROGRESS_PATH = "/vc-activity"
# A build that is faster than this shows no progress message.
_PROGRESS_DELAY_SECONDS = 0.7
_OVERLAY_TEMPLATE = Template(Path(__file__).with_name("preview.html").read_text(encoding="utf-8"))
_MISSING_PAGE_TEMPLATE = (
    '<!DOCTYPE html><html lang="en"><meta charset="utf-8"><title>vcreport</title>'
    '<p>This build has no {name}. See <a href="/">what it has</a>, or wait for the next save.</p>'
)


@dataclass(frozen=True)
class Preview:
    """The files of the last successful build, and the warnings and error of the last build."""

    files: dict[str, bytes] = field(default_factory=dict)
    warnings: Sequence[str] = ()
    error: str = ""
    id: str = field(default_factory=lambda: os.urandom(8).hex())

    def render_overlay(self) -> bytes:
        """Return the HTML appended to each page: the messages and the live-reload script."""
        overlay = _OVERLAY_TEMPLATE.substitute(
            warnings=_render_warnings(self.warnings),
            error=html.escape(self.error),
            build_id=self.id,
            next_build_path=_NEXT_BUILD_PATH,
            progress_path=_PROGRESS_PATH,
        )
        return overlay.encode(errors="replace")


def _render_warnings(warnings: Sequence[str]) -> str:
    """Render `warnings` collapsed, with only the first visible, since they recur on every save."""
    if not warnings:
        return ""
    first, *remaining = map(html.escape, warnings)
    count_suffix = f" (and {len(remaining)} more)" if remaining else ""
    details = "".join(f"<pre>{warning}</pre>" for warning in remaining)
    return f"<details><summary>Warning: {first}{count_suffix}</summary>{details}</details>"


class PreviewServer(ThreadingHTTPServer):
    """An HTTP server for the current `Preview`, with long polling for the next one."""

    # On Windows, SO_REUSEADDR would allow binding to a port that is in use.
    allow_reuse_address = os.name != "nt"

    def __init__(self, port: int) -> None:
        super().__init__(("127.0.0.1", port), _RequestHandler)
        self.preview = Preview()
        self.published_names: set[str] = set()
        self.current_step = ""
        self._build_start_time: float | None = None
        self._preview_changed = Condition()

    def publish_preview(self, preview: Preview) -> None:
        """Replace the current preview, and wake the requests that wait for it."""
        with self._preview_changed:
            self.preview = preview
            self.published_names.update(preview.files)
            self._preview_changed.notify_all()

    def wait_for_next_build(self, known_id: str) -> str:
        """Wait for a build after `known_id` and return its id; return `known_id` on timeout."""
        with self._preview_changed:
            self._preview_changed.wait_for(lambda: self.preview.id != known_id, timeout=10)
            return self.preview.id

    @contextmanager
    def track_build(self) -> Iterator[None]:
        """Mark a build as in progress for the duration of the block."""
        self.current_step = "Building"
        self._build_start_time = time.monotonic()
        try:
            yield
        finally:
            self._build_start_time = None

    def get_progress_text(self) -> str:
        """Return the current step and elapsed time of a slow build, or an empty string."""
        start_time = self._build_start_time
        elapsed_seconds = 0 if start_time is None else time.monotonic() - start_time
        if elapsed_seconds < _PROGRESS_DELAY_SECONDS:
            return ""
        return f"{self.current_step}… {elapsed_seconds:.0f} s"


def bind_server(port: int | None) -> PreviewServer:
    """Return a server bound to `port`, or to the first free default port if `port` is None.

    The choice is deterministic, so that an open tab reconnects to a restarted server.
    """
    for candidate in DEFAULT_PORTS if port is None else [port]:
        try:
            return PreviewServer(candidate)
        except (OSError, OverflowError) as error:
            error_message = (
                f"cannot listen on port {candidate} ({error}); choose another with --port"
            )
    raise InputError(error_message)


class _RequestHandler(BaseHTTPRequestHandler):
    server: PreviewServer

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        # Check the Host header: with DNS rebinding, another site could read the solutions.
        if self.headers.get("Host", "").partition(":")[0] not in ("127.0.0.1", "localhost"):
            self.send_error(HTTPStatus.FORBIDDEN)
        elif url.path == _NEXT_BUILD_PATH:
            self._send_content("build.txt", self.server.wait_for_next_build(url.query).encode())
        elif url.path == _PROGRESS_PATH:
            self._send_content("activity.txt", self.server.get_progress_text().encode())
        else:
            self._send_build_file(unquote(url.path).removeprefix("/") or "index.html")

    def _send_build_file(self, name: str) -> None:
        preview = self.server.preview
        if name in preview.files:
            overlay = preview.render_overlay() if name.endswith(".html") else b""
            self._send_content(name, preview.files[name] + overlay)
        elif name.endswith(".html"):
            # The placeholder has the overlay, so an open tab reloads when the page is rebuilt.
            is_expected = preview.error or name in self.server.published_names
            placeholder = _MISSING_PAGE_TEMPLATE.format(name=html.escape(name)).encode()
            page = placeholder + preview.render_overlay()
            self._send_content(name, page, HTTPStatus.OK if is_expected else HTTPStatus.NOT_FOUND)
        else:
            self.send_error(HTTPStatus.NOT_FOUND)

    def _send_content(self, name: str, content: bytes, status: HTTPStatus = HTTPStatus.OK) -> None:
        media_type = mimetypes.guess_type(name)[0] or "text/plain"
        # The client may have disconnected while it waited for the next build.
        with suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Content-Type", f"{media_type}; charset=utf-8")
            self.send_header("Content-Length", str(len(content)))
            self.send_header("Cache-Control", "no-store")
            self.end_headers()
            self.wfile.write(content)

    def log_message(self, format: str, *args: Any) -> None:
        """Suppress the request log."""
