"""Test the overlay and live reload of `vcreport serve` in an open tab."""

import threading

import pytest
from browser.page_scripts import GET_TOP
from playwright.sync_api import expect

from vcreport.cli.server import Preview, bind_server

PAGES = {"index.html": b"<!DOCTYPE html>Index", "handout.zh.html": b"<!DOCTYPE html>Chapters"}


@pytest.fixture
def server():
    with bind_server(0) as server:
        server.publish_preview(Preview(PAGES))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def page(browser, server):
    page = browser.new_page()
    page.goto(f"http://127.0.0.1:{server.server_port}/handout.zh.html")
    yield page
    page.close()


def test_status_reports_slow_build_and_stopped_server(server, page):
    status = page.get_by_role("status")
    with server.track_build():
        server.current_step = "Running the demos"
        expect(status).to_contain_text("Running the demos…")
    expect(status).to_be_empty()
    server.shutdown()
    server.socket.close()
    expect(status).to_contain_text("has stopped")


def test_removed_page_shows_placeholder_until_rebuilt(server, page):
    server.publish_preview(Preview({"index.html": PAGES["index.html"]}))
    expect(page.get_by_text("This build has no handout.zh.html")).to_be_visible()
    server.publish_preview(Preview(PAGES, ["A file is not used"]))
    expect(page.locator("body")).to_contain_text("Chapters")
    expect(page.get_by_text("A file is not used")).to_be_visible()


def test_rebuild_preserves_scroll_position_theme_solutions_and_labs(server, page, user_site):
    original_html = user_site.read_text("handout.en.html")
    server.publish_preview(Preview({"handout.zh.html": original_html.encode()}))
    page.get_by_role("button", name="Dark").click()
    page.get_by_label("rays").check()
    page.locator("#lab-shattering [type=text]").fill("6")
    page.keyboard.press("Enter")
    page.locator("#ex-far summary").click()
    top = page.evaluate(GET_TOP, "#ex-far")
    inserted_html = (
        "<details class='box solution'><summary>New</summary></details>" + "<p>More.</p>" * 30
    )
    edited_html = original_html.replace(
        '<main id="vc-text">', f'<main id="vc-text">{inserted_html}'
    )
    server.publish_preview(Preview({"handout.zh.html": edited_html.encode()}))
    expect(page.get_by_text("More.", exact=True)).to_have_count(30)
    # The page may still be parsing, and GET_TOP throws if its element does not exist yet.
    expect(page.locator("#ex-far")).to_be_attached()
    page.wait_for_function(f"Math.abs(({GET_TOP})('#ex-far') - {top}) < 3")
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")
    expect(page.locator("main details[open]")).to_contain_text("From afar")
    expect(page.locator(".lab-feedback")).to_have_text("Right: the answer is 6.")
