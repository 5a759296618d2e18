"""Test whole pages: accessibility, small screens, fonts and hosting environments."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from axe_playwright_python.sync_playwright import Axe
from browser.page_scripts import EXPAND_ALL, FIND_CLIPPED_BOXES, FIND_OVERFLOWING_ELEMENTS
from playwright.sync_api import expect

from vcreport.project.options import EDITIONS

PAGES = (*EDITIONS, "index")
BACKGROUND_COLOURS = {"light": "rgb(255, 255, 255)", "dark": "rgb(21, 24, 29)"}


def set_colour_scheme(page, scheme):
    page.emulate_media(color_scheme=scheme)
    expect(page.locator("html")).to_have_css("background-color", BACKGROUND_COLOURS[scheme])


def find_violations(page, selector=None, **options):
    response = (
        Axe().run(page, selector, options={"resultTypes": ["violations"], **options}).response
    )
    violations = []
    for violation in response["violations"]:
        violations += [(violation["id"], node["html"][:200]) for node in violation["nodes"][:3]]
    return violations


@pytest.mark.parametrize("edition", PAGES)
def test_axe_finds_no_violation_in_light_or_dark(builtin_site, open_page, edition):
    page = open_page(builtin_site.get_url(edition), 390 if edition == "zh" else 1280)
    page.evaluate(EXPAND_ALL)
    assert find_violations(page) == []
    # The theme changes colours only.
    set_colour_scheme(page, "dark")
    assert find_violations(page, runOnly=["color-contrast", "link-in-text-block"]) == []


def test_axe_finds_no_violation_in_user_chapter_or_preview(user_site, open_page):
    page = open_page(user_site.get_url("en"), 390)
    page.evaluate(EXPAND_ALL)
    page.get_by_role("link", name="Theorem 1.1").hover()
    expect(page.get_by_role("dialog")).to_be_visible()
    for scheme in ("light", "dark"):
        set_colour_scheme(page, scheme)
        assert find_violations(page) == []


def test_axe_finds_no_violation_in_labs_before_prediction(edge_case_site, open_page):
    page = open_page(edge_case_site.get_url("en"), 390)
    for scheme in ("light", "dark"):
        set_colour_scheme(page, scheme)
        assert find_violations(page, ".lab-panel") == []


@pytest.mark.parametrize("edition", [*PAGES, "edge_case_site"])
def test_page_on_phone_has_no_horizontal_overflow(builtin_site, edge_case_site, open_page, edition):
    page = open_page(
        edge_case_site.get_url("en")
        if edition == "edge_case_site"
        else builtin_site.get_url(edition),
        390,
    )
    assert page.evaluate(FIND_OVERFLOWING_ELEMENTS) == []
    page.evaluate(EXPAND_ALL)
    assert page.evaluate(FIND_OVERFLOWING_ELEMENTS) == []
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    count_unfocusable = """(boxes) => boxes.filter((box) =>
      box.scrollWidth > box.clientWidth && !box.hasAttribute("tabindex")).length"""
    assert page.locator(".scroll").evaluate_all(count_unfocusable) == 0


@pytest.mark.parametrize("edition", ["en", "zh", "user_site"])
def test_every_control_meets_minimum_touch_target_size(builtin_site, user_site, open_page, edition):
    page = open_page(
        user_site.get_url("en") if edition == "user_site" else builtin_site.get_url(edition), 390
    )
    page.evaluate(EXPAND_ALL)
    controls = page.locator("nav a, button, input, summary, .back a, .point").filter(visible=True)
    find_undersized = """(controls) => controls.filter((control) => {
      const { width, height } = control.getBoundingClientRect();
      return Math.min(width, height) < 23.9;
    }).map((control) => control.outerHTML.slice(0, 80))"""
    assert controls.evaluate_all(find_undersized) == []


def test_scrollable_table_shows_hint_and_fades_clipped_edge(user_site, open_page):
    page = open_page(user_site.get_url("en"), 390)
    box = page.locator("#tbl-wide .scroll")
    expect(box).to_have_class("scroll more-right")
    assert "Scroll sideways" in box.evaluate("(box) => getComputedStyle(box, '::before').content")
    box.evaluate("(box) => (box.scrollLeft = 1e4)")
    expect(box).to_have_class("scroll more-left")


@pytest.mark.parametrize("width", [900, 1280])
def test_bilingual_edition_stacks_blocks_that_would_be_clipped(builtin_site, open_page, width):
    page = open_page(builtin_site.get_url("zh-en"), width)
    page.evaluate(EXPAND_ALL)
    assert page.evaluate(FIND_CLIPPED_BOXES, ".scroll:not(.lab *)") == []


def test_bilingual_edition_links_target_same_language(builtin_site, open_page):
    page = open_page(builtin_site.get_url("zh-en"))
    get_language_pairs = """(links) => links.flatMap((link) => {
      const target = document.getElementById(link.hash.slice(1));
      return target.closest(".pair") ? [[link, target].map((e) => e.closest("[lang]").lang)] : [];
    })"""
    language_pairs = page.locator(".pair a[href^='#']").evaluate_all(get_language_pairs)
    assert set(map(tuple, language_pairs)) == {("en", "en"), ("zh-CN", "zh-CN")}
    sections = page.locator(".contents ol ol a")
    assert sections.locator("[lang=en]").count() == sections.count() > 0


def test_bilingual_edition_stacks_on_phone_and_has_unique_ids(builtin_site, open_page):
    page = open_page(builtin_site.get_url("zh-en"))
    ids = page.locator("[id]").evaluate_all("(elements) => elements.map((node) => node.id)")
    assert len(ids) == len(set(ids))
    translations = page.locator("#thm-sauer, [data-twin=thm-sauer]").all()
    chinese, english = (translation.bounding_box() for translation in translations)
    assert chinese["y"] == english["y"]
    page.set_viewport_size({"width": 390, "height": 800})
    chinese, english = (translation.bounding_box() for translation in translations)
    assert chinese["y"] + chinese["height"] <= english["y"]


@pytest.mark.parametrize("edition", [*PAGES, "edge_case_site"])
def test_no_text_falls_back_to_a_system_font(builtin_site, edge_case_site, open_page, edition):
    page = open_page(
        edge_case_site.get_url("en")
        if edition == "edge_case_site"
        else builtin_site.get_url(edition)
    )
    page.evaluate(EXPAND_ALL)
    # getPlatformFontsForNode covers two levels of descendants, and querying every element is slow.
    # So copy each text run, with its font, into one element.
    page.evaluate("""async () => {
      const runs = new Map();
      const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
      while (texts.nextNode()) {
        const parent = texts.currentNode.parentElement;
        if (parent.matches("script, style")) continue;
        const { fontFamily, textTransform } = getComputedStyle(parent);
        const style = `font-family: ${fontFamily}; text-transform: ${textTransform}`;
        runs.set(`${style}|${texts.currentNode.data}`, [style, texts.currentNode.data]);
      }
      const sample = document.body.appendChild(document.createElement("div"));
      sample.id = "sample";
      for (const [style, text] of runs.values()) {
        Object.assign(sample.appendChild(document.createElement("span")), { style }).append(text);
      }
      sample.getBoundingClientRect();
      await document.fonts.ready;
    }""")
    devtools = page.context.new_cdp_session(page)
    devtools.send("DOM.enable")
    devtools.send("CSS.enable")
    root = devtools.send("DOM.getDocument")["root"]["nodeId"]
    sample = devtools.send("DOM.querySelector", {"nodeId": root, "selector": "#sample"})
    fonts = devtools.send("CSS.getPlatformFontsForNode", sample)["fonts"]
    assert fonts
    assert [font for font in fonts if not font["isCustomFont"]] == []


@pytest.mark.parametrize("language", ["zh", "en"])
def test_single_language_page_is_under_two_megabytes(builtin_site, language):
    assert len(builtin_site.read_text(f"handout.{language}.html").encode()) < 2_000_000


def test_labs_are_static_and_solutions_expand_without_javascript(builtin_site, open_page):
    page = open_page(
        builtin_site.get_url("en"), 390, java_script_enabled=False, color_scheme="dark"
    )
    expect(page.locator(".lab:visible")).to_have_count(5)
    expect(page.locator("button:visible, input:not(.note *)")).to_have_count(0)
    size = builtin_site.demos["bounds"]["landmarks"]["bound=realizable"]["sufficient"]
    expect(page.locator("#lab-bounds")).to_contain_text(str(size))
    expect(page.locator("html")).to_have_css("background-color", BACKGROUND_COLOURS["dark"])
    solution = page.locator(".solution").first
    expect(solution.locator("p").first).to_be_hidden()
    solution.locator("summary").press("Enter")
    expect(solution.locator("p").first).to_be_visible()


def test_index_uses_theme_selected_on_another_page(builtin_site, open_page):
    page = open_page(builtin_site.get_url("en"))
    page.get_by_role("button", name="Dark").click()
    page.goto(builtin_site.get_url("index"))
    expect(page.locator("html")).to_have_css("background-color", BACKGROUND_COLOURS["dark"])


def test_focusing_navigation_bar_preserves_scroll_position(builtin_site, open_page):
    page = open_page(builtin_site.get_url("en") + "#sauer")
    original_scroll_y = page.evaluate("document.fonts.ready.then(() => scrollY)")
    page.get_by_role("button", name="Dark").focus()
    assert page.evaluate("scrollY") == original_scroll_y > 0


def test_table_of_contents_highlights_current_section(builtin_site, open_page):
    page = open_page(builtin_site.get_url("zh-en") + "#self-checks")
    current = page.locator(".contents [aria-current]")
    expect(current).to_have_attribute("href", "#self-checks")
    expect(current).to_be_in_viewport()
    page.set_viewport_size({"width": 390, "height": 800})
    page.locator(".bar .to-contents").click()
    expect(page.locator(".contents h2")).to_be_in_viewport()


def test_large_bracket_with_exponent_keeps_size(build_site, open_page):
    files = {
        "report/report.toml": 'handout.chapters = ["mine"]',
        "report/en/mine.md": "# Mine\n\n$$\n\\Bigl(\\frac{1}{2}\\Bigr)^m\n$$\n",
    }
    page = open_page(build_site(files, languages="en").get_url("en"))
    page.evaluate("document.fonts.ready")
    left, right = (bracket.bounding_box()["height"] for bracket in page.locator("mo").all())
    assert left == right


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


@pytest.fixture
def sub_path_url(builtin_site):
    """The URL of the output directory, below the root of a local HTTP server."""
    handler = partial(QuietHandler, directory=builtin_site.directory.parent)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/{builtin_site.directory.name}/"
        server.shutdown()


@pytest.mark.parametrize("hosting", ["file", "sub-path", "sandboxed frame"])
def test_output_works_in_every_hosting_environment(builtin_site, open_page, sub_path_url, hosting):
    page = open_page(
        builtin_site.get_url("index") if hosting == "file" else f"{sub_path_url}index.html"
    )
    for href in page.locator("a").evaluate_all(
        "(elements) => elements.map((a) => a.getAttribute('href'))"
    ):
        assert (builtin_site.directory / href).is_file()
    if hosting == "sandboxed frame":
        frame = (
            '<iframe sandbox="allow-scripts" src="index.html" width="900" height="700"></iframe>'
        )
        page.locator("body").evaluate("(body, frame) => (body.innerHTML = frame)", frame)
        page = page.frame_locator("iframe")
    page.get_by_role("link", name="Web page", exact=True).click()
    page.locator("#lab-sauer [type=text]").fill("1")
    page.locator("#lab-sauer [type=text]").press("Enter")
    expect(page.locator("#lab-sauer .lab-split")).to_be_visible()
    page.get_by_role("link", name="中文", exact=True).click()
    expect(page.locator("html")).to_have_attribute("lang", "zh-CN")
    expect(page.locator("#lab-sauer")).to_be_in_viewport()
