"""Drive Firefox, WebKit and Chromium through one minimal interface, for cross-browser tests.

Playwright supports only its own builds of Firefox and WebKit, so the system's are driven through
WebDriver.
"""

import base64
import json
import os
import shutil
import signal
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from http.client import HTTPConnection

from playwright.sync_api import Error as PageError

WEB_ELEMENT_KEY = "element-6066-11e4-a52e-4f735466cecf"
VIEWPORT_HEIGHT = 800
WAIT_FOR_LAYOUT = """async () => {
  await document.fonts.ready;
  for (let i = 0; i < 5; i++) await new Promise(requestAnimationFrame);
}"""


class Chromium:
    """Adapts a Playwright page to the interface of `WebDriver`."""

    def __init__(self, page):
        self.page = page
        self.evaluate = page.evaluate
        self.back = page.go_back
        self.reload = page.reload
        self.screenshot = page.screenshot

    def open(self, url, width):
        self.page.set_viewport_size({"width": width, "height": VIEWPORT_HEIGHT})
        self.page.goto("about:blank")
        self.page.goto(url)
        self.evaluate(WAIT_FOR_LAYOUT)

    def click(self, selector):
        self.page.click(selector)
        self.page.wait_for_load_state()

    def type(self, selector, text):
        self.page.locator(selector).press_sequentially(text)


class WebDriver:
    """A WebDriver client over the transport `send_command(name, method, path, **arguments)`.

    Firefox identifies a command by `name`, and WebKit by `method` and `path`.
    """

    def __init__(self, send_command, home_directory):
        self._send_command = send_command
        self._home_directory = home_directory

    def open(self, url, width):
        """Open `url` at `width`, in an iframe if that is below the minimum width of a window."""
        self._send_command("Navigate", "POST", "url", url="about:blank")
        self._send_command(
            "SetWindowRect", "POST", "window/rect", width=max(width, 600), height=900
        )
        if width < 600:
            frame = (
                f'<iframe src="{url}" width="{width}" height="{VIEWPORT_HEIGHT}" frameborder="0">'
            )
            (self._home_directory / "phone.html").write_text(
                f'<body style="margin:0">{frame}</iframe>'
            )
            self._send_command(
                "Navigate", "POST", "url", url=(self._home_directory / "phone.html").as_uri()
            )
            self._send_command("SwitchToFrame", "POST", "frame", id=0)
        else:
            self._send_command("Navigate", "POST", "url", url=url)
        wait_until(lambda: self.evaluate("() => innerWidth") == width)
        self.evaluate(WAIT_FOR_LAYOUT)

    def back(self):
        self._send_command("Back", "POST", "back")

    def reload(self):
        self._send_command("Refresh", "POST", "refresh")

    def evaluate(self, function, argument=None):
        script = f"return ({function})(arguments[0])"
        return self._send_command(
            "ExecuteScript", "POST", "execute/sync", script=script, args=[argument]
        )

    def _find_element(self, selector):
        element = self._send_command(
            "FindElement", "POST", "element", using="css selector", value=selector
        )
        return element[WEB_ELEMENT_KEY]

    def click(self, selector):
        element_id = self._find_element(selector)
        self._send_command("ElementClick", "POST", f"element/{element_id}/click", id=element_id)

    def type(self, selector, text):
        element_id = self._find_element(selector)
        keys = text.replace("\n", "\ue007")
        self._send_command(
            "ElementSendKeys", "POST", f"element/{element_id}/value", id=element_id, text=keys
        )

    def screenshot(self):
        return base64.b64decode(
            self._send_command("TakeScreenshot", "GET", "screenshot", full=False)
        )


def wait_until(condition, timeout_seconds=60):
    """Poll `condition` and return its first truthy result, or raise `TimeoutError`.

    Errors from a process that is starting or a page that is unloading are ignored.
    """
    deadline = time.monotonic() + timeout_seconds
    while time.monotonic() < deadline:
        with suppress(ConnectionError, FileNotFoundError, PageError):
            if result := condition():
                return result
        time.sleep(0.1)
    raise TimeoutError(condition)


@contextmanager
def run_process(command, home_directory):
    """Run `command` for the duration of the block, then terminate its process group."""
    environment = {**os.environ, "HOME": str(home_directory), "TMPDIR": str(home_directory)}
    null_streams = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(
        command, env=environment, start_new_session=True, **null_streams
    ) as process:
        try:
            yield
        finally:
            os.killpg(process.pid, signal.SIGTERM)


@contextmanager
def launch_firefox(home_directory):
    """Yield a driver for Firefox over its built-in Marionette protocol (`length:JSON` messages)."""
    (home_directory / "user.js").write_text('user_pref("marionette.port", 0);')
    executable = shutil.which("firefox-esr") or "firefox"
    with run_process(
        [executable, "--headless", "--marionette", "--no-remote", "--profile", home_directory],
        home_directory,
    ):
        port = int(wait_until((home_directory / "MarionetteActivePort").read_text))
        with (
            socket.create_connection(("127.0.0.1", port)) as connection,
            connection.makefile("rb") as replies,
        ):

            def receive_message():
                length = b"".join(iter(lambda: replies.read(1) or b":", b":"))
                return json.loads(replies.read(int(length)))

            def send_command(name, method, path, **arguments):
                message = json.dumps([0, 0, f"WebDriver:{name}", arguments]).encode()
                connection.sendall(b"%d:%b" % (len(message), message))
                _, _, error, result = receive_message()
                assert not error, error
                return result.get("value")

            receive_message()
            send_command("NewSession", "POST", "")
            yield WebDriver(send_command, home_directory)


@contextmanager
def launch_webkit(home_directory):
    """Yield a driver for WebKit, which runs on a virtual display."""
    with socket.create_server(("127.0.0.1", 0)) as probe_socket:
        port = probe_socket.getsockname()[1]

    def send_request(method, path, arguments):
        connection = HTTPConnection("127.0.0.1", port)
        try:
            connection.request(method, path, json.dumps(arguments) if method == "POST" else None)
            reply = connection.getresponse()
            value = json.load(reply)["value"]
        finally:
            connection.close()
        assert reply.status == 200, value
        return value

    xvfb_command = ["xvfb-run", "--auto-servernum", "--server-args=-screen 0 1600x1000x24"]
    with run_process([*xvfb_command, "WebKitWebDriver", f"--port={port}"], home_directory):
        wait_until(lambda: send_request("GET", "/status", None))
        session_path = (
            "/session/" + send_request("POST", "/session", {"capabilities": {}})["sessionId"]
        )

        def send_command(name, method, path, **arguments):
            return send_request(method, f"{session_path}/{path}", arguments)

        yield WebDriver(send_command, home_directory)
        send_request("DELETE", session_path, None)
