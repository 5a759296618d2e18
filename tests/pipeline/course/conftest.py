"""Provide a three-chapter course project, and helpers that inspect a built site."""

import html
import posixpath
from html.parser import HTMLParser
from urllib.parse import unquote, urlsplit

import pytest
from support import read_directory

CHAPTERS = {
    "one": """\
# First steps

::: theorem {#thm-one} Early
EARLY words, with [](#thm-two) and [](#thm-three) to come.
:::
""",
    "two": """\
# Middle

::: theorem {#thm-two} Halfway
MIDDLE words, after [](#thm-one).
:::

$$ a = b $$ {#eq-two}
""",
    "three": """\
# LATETITLE

::: theorem {#thm-three} Last
LATE words, by [](#eq-two).
:::
""",
}
WEEK_TABLES = """\
[documents.week-1]
chapters = ["one"]
date = 2027-03-01

[documents.week-2]
title = "Second week"
chapters = ["two"]
"""


class Page(HTMLParser):
    """A parsed HTML page: its visible `text`, its `ids`, and its `links` as [href, text] pairs."""

    def __init__(self, content):
        super().__init__()
        self.text = ""
        self.ids = set()
        self.links = []
        self._open_tags = []
        self.feed(content.decode())

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        self.ids.add(attributes.get("id"))
        if tag == "a":
            self.links.append([attributes["href"], ""])
        if tag in ("a", "style", "script"):
            self._open_tags.append(tag)

    def handle_endtag(self, tag):
        if self._open_tags[-1:] == [tag]:
            self._open_tags.pop()

    def handle_data(self, data):
        text = data.replace("\xa0", " ")
        if self._open_tags == ["a"]:
            self.links[-1][1] += text
        if self._open_tags in ([], ["a"]):
            self.text += text


class Site:
    """A snapshot of the files in an output directory."""

    def __init__(self, directory):
        self.files = read_directory(directory)

    def parse_page(self, name):
        return Page(self.files[name])

    def find_files_containing(self, text):
        """Return the files whose name or content contains `text`, either raw or escaped."""
        encodings = {text.encode(), html.escape(text).encode(), ascii(text)[1:-1].encode()}
        return sorted(
            name
            for name, content in self.files.items()
            if text in name or any(encoded in content for encoded in encodings)
        )

    def find_dead_links(self):
        """Return (page, href) for each relative link whose file or fragment does not exist."""
        pages = {name: self.parse_page(name) for name in self.files if name.endswith(".html")}
        dead_links = []
        for name, page in pages.items():
            for href, _ in page.links:
                parts = urlsplit(href)
                path = posixpath.join(posixpath.dirname(name), unquote(parts.path))
                target = posixpath.normpath(path) if parts.path else name
                target_exists = target in self.files and (
                    not parts.fragment or unquote(parts.fragment) in pages[target].ids
                )
                if not (parts.scheme or target_exists):
                    dead_links.append((name, href))
        return dead_links


@pytest.fixture
def site_factory():
    return Site


@pytest.fixture
def course(project):
    """Return a project with three chapters, of which the first two each have a weekly document.

    `write_settings` adds tables to the settings. `build_site` builds, and sets `warnings`.
    """
    for name, text in CHAPTERS.items():
        project.write(f"report/en/{name}.md", text)
    (project.directory / "report/en/mine.md").unlink()

    write_base_settings = project.write_settings

    def write_settings(text="", chapters='["one", "two", "three"]', handout=""):
        write_base_settings(f"{handout}\n{WEEK_TABLES}\n{text}", chapters)

    def build_site(**options):
        project.warnings = project.build(**options).notices
        return Site(project.output)

    project.write_settings = write_settings
    project.build_site = build_site
    write_settings()
    return project
