"""Test the HTML view in Chromium."""

import shutil

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import sync_playwright

from vcreport.diff import diff

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")


def get_visible_languages(page):
    return {pane.get_attribute("lang") for pane in page.locator(".pane:visible").all()}


@pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")
def test_html_view_on_phone_is_accessible_and_shows_one_language(course):
    course.replace_text("report/en/mine.md", "a fair coin", "a biased coin\n\n$$x^2$$\n\n")
    course.replace_text("report/zh/mine.md", "很有用", "很好用")
    changes = diff(
        course.old_output, course.build_output("hoeffding.gamma=0.4", "uniform.noise=0.2")
    )
    report = course.directory / "changes.html"
    report.write_text(changes.view("html"), encoding="utf-8")

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        page = browser.new_page(viewport={"width": 390, "height": 844}, bypass_csp=True)
        page.goto(report.as_uri())
        assert page.locator("#summary ins.edit").first.bounding_box()["y"] < 844
        assert get_visible_languages(page) == {"en"}
        for scheme in ("light", "dark"):
            page.emulate_media(color_scheme=scheme)
            assert [violation["id"] for violation in Axe().run(page).response["violations"]] == []
        assert page.evaluate("document.documentElement.scrollWidth") == 390

        page.locator("#summary li[lang=zh-CN]:has(ins.edit) a:visible").click()
        edit = page.locator(".pane[lang=zh-CN]:visible ins.edit")
        assert 0 < edit.bounding_box()["y"] < 844

        page.get_by_label("中文").check()
        page.locator(".tally a").first.click()
        assert get_visible_languages(page) == {"zh-CN"}
        images = page.locator(".versions img:visible")
        assert images.count() == 2
        assert images.first.bounding_box()["width"] > 500

        images.first.scroll_into_view_if_needed()
        page.get_by_label("English").check()
        assert get_visible_languages(page) == {"en"}
        assert abs(page.locator(".versions:visible").bounding_box()["y"]) < 844

        page.set_viewport_size({"width": 1500, "height": 900})
        block = page.locator("section > div:has(.versions):visible").bounding_box()
        assert block["width"] >= page.locator(".versions:visible").bounding_box()["width"]
