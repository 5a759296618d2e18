"""Fixtures that build sites and open them in real browsers."""

import json
import os
import shutil
from pathlib import Path

import pytest
from browser import engines
from playwright.sync_api import sync_playwright

import vcreport

CHROMIUM_COMMANDS = ("chromium", "chromium-browser", "google-chrome")

# Valid settings that are hard to display. A JavaScript object would reorder the integer names.
EDGE_CASE_SETTINGS = """
[handout]
chapters = ["half-planes", "sauer", "random-swaps", "fundamental-theorem"]
point_sets = ["10", "2", "<script>", "</script><!--", "__proto__", "{n} 罕见", "nine", "many"]
[point_sets]
10 = { class = "halfplane", points = [] }
2 = { class = "halfplane", points = [[0, 0], [1, 1], [0, 0], [0, 0]] }
"<script>" = { class = "halfplane", points = [["1e30", 0], [0, "1e30"], [1, "1/3"], [0, 0]] }
"</script><!--" = { class = "threshold", points = [2, 2, "-1e-7"] }
__proto__ = { class = "threshold", points = [] }
"{n} 罕见" = { class = "two_intervals", points = ["-1e30", "1/3", 0.5] }
nine = { class = "interval", points = [1, 2, 3, 4, 5, 6, 7, 8, 9] }
many = { class = "threshold", points = [1, 2, 3, 4, 5, 6, 7, 8, 9] }
[sauer]
class = "interval"
points = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]
delete = 10
[swaps]
first = ["1e30", "-1/3", 2, 2]
first_labels = "1010"
second = [2, 0.5, 7, "-1e-7"]
second_labels = "0110"
rho = [1, "1/7"]
[bounds]
epsilon = 1e-12
delta = 1e-90
[uniform]
trials = 20
"""


def find_chromium():
    """Return the path of the system's Chromium, or None to use Playwright's."""
    if path := os.environ.get("CHROMIUM"):
        return path
    for command in CHROMIUM_COMMANDS:
        if path := shutil.which(command):
            return path
    return None


class Site:
    """The HTML output of a project, built on construction."""

    def __init__(self, project, **options):
        self.directory = Path(project) / "output"
        vcreport.build(project, self.directory, formats="html", jobs=1, **options)
        self.demos = json.loads(self.read_text("results.json"))["demos"]

    def read_text(self, name):
        return (self.directory / name).read_text(encoding="utf-8")

    def get_url(self, edition):
        name = "index.html" if edition == "index" else f"handout.{edition}.html"
        return (self.directory / name).as_uri()


@pytest.fixture(scope="session")
def build_site(tmp_path_factory):
    def build_project(files=None, **options):
        project = tmp_path_factory.mktemp("site")
        for name, text in {"report/report.toml": "", **(files or {})}.items():
            (project / name).parent.mkdir(parents=True, exist_ok=True)
            (project / name).write_text(text, encoding="utf-8")
        return Site(project, **options)

    return build_project


@pytest.fixture(scope="session")
def builtin_site(build_site):
    return build_site()


@pytest.fixture(scope="session")
def edge_case_site(build_site):
    return build_site({"report/report.toml": EDGE_CASE_SETTINGS}, languages="en")


@pytest.fixture(scope="session")
def user_site(tmp_path_factory):
    """A site with user-defined chapters, figures and hypothesis classes."""
    project = tmp_path_factory.mktemp("site") / "project"
    return Site(shutil.copytree(Path(__file__).parent / "user_project", project), languages="en")


@pytest.fixture(params=["builtin_site", "edge_case_site"])
def site(request):
    return request.getfixturevalue(request.param)


# Not session-scoped, because Playwright keeps an event loop running in this thread.
@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_chromium())


@pytest.fixture(scope="module", params=["chromium", "firefox", "webkit"])
def engine(request, tmp_path_factory):
    """A driver for each browser; Firefox and WebKit run only if VCREPORT_BROWSERS lists them."""
    if request.param == "chromium":
        yield engines.Chromium(request.getfixturevalue("browser").new_page())
    elif request.param in os.environ.get("VCREPORT_BROWSERS", "").split(","):
        launch = {"firefox": engines.launch_firefox, "webkit": engines.launch_webkit}[request.param]
        with launch(tmp_path_factory.mktemp(request.param)) as driver:
            yield driver
    else:
        pytest.skip(f"VCREPORT_BROWSERS does not list {request.param}")


@pytest.fixture
def open_page(browser):
    """Return a function that opens a URL in Chromium.

    The test fails on a console error or warning, and on any request other than navigation within
    the URL's directory.
    """
    problems = []
    contexts = []

    def open_url(url, width=1280, **options):
        context = browser.new_context(viewport={"width": width, "height": 800}, **options)
        contexts.append(context)
        base_url = url.rpartition("/")[0] + "/"

        def filter_request(route):
            if route.request.is_navigation_request() and route.request.url.startswith(base_url):
                route.continue_()
            else:
                problems.append(f"request for {route.request.url}")
                route.abort()

        def record_console_message(message):
            if message.type in ("error", "warning"):
                problems.append(message.text)

        context.route("**/*", filter_request)
        page = context.new_page()
        page.on("console", record_console_message)
        page.on("pageerror", lambda error: problems.append(error.stack))
        page.goto(url)
        return page

    yield open_url
    for context in contexts:
        context.close()
    assert problems == []
