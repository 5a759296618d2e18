"""Helpers that read the main content of a built HTML page."""

import html
import re


def read_main_html(project, edition="en"):
    return project.read(f"handout.{edition}.html").partition("<main")[2].partition("</main>")[0]


def extract_text(page):
    return html.unescape(re.sub("<[^>]*>", "", page)).replace("\xa0", " ")
