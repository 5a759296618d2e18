"""Test behaviour that must be the same in Chromium, Firefox and WebKit."""

import pytest
from browser.engines import WAIT_FOR_LAYOUT, wait_until
from browser.page_scripts import EXPAND_ALL, FIND_CLIPPED_BOXES, FIND_OVERFLOWING_ELEMENTS, GET_TOP

# List the formulas that are split into several boxes or extend beyond their equation block.
FIND_BROKEN_FORMULAS = """() => [...document.querySelectorAll("math")].filter((math) => {
  const [box, ...extraBoxes] = math.getClientRects();
  const frame = (math.closest(".equation") ?? math).getBoundingClientRect();
  return extraBoxes.length || box?.left < frame.left - 1 || box?.right > frame.right + 1;
}).map((math) => math.textContent)"""

# Return the font size, in pixels, of the smallest label of each visible figure.
GET_MIN_LABEL_SIZES = """() =>
  [...document.querySelectorAll(".drawing > svg, .lab-chart, .lab-points")]
  .filter((svg) => svg.getBoundingClientRect().width)
  .map((svg) => {
    const scale = svg.getBoundingClientRect().width / svg.viewBox.baseVal.width;
    const getFontSize = (part) => parseFloat(getComputedStyle(part).fontSize) * scale;
    const getParts = (text) => (text.children.length ? [...text.children] : [text]);
    const labels = [...svg.querySelectorAll("text")];
    return Math.min(...labels.map((text) => Math.max(...getParts(text).map(getFontSize))));
  })"""

# Return all state that the reader can change, read from the DOM, independent of the language.
GET_PAGE_STATE = """() => {
  const readAll = (selector, read) => [...document.querySelectorAll(selector)].map(read);
  const getValue = (input) => (input.type === "radio" ? input.checked : input.value);
  return {
    background: getComputedStyle(document.documentElement).backgroundColor,
    details: readAll("details", (details) => details.open),
    notes: readAll(".note input", (input) => input.checked),
    controls: readAll(".lab input", getValue),
    pressed: readAll(".lab [aria-pressed]", (button) => button.getAttribute("aria-pressed")),
    hidden: readAll(".lab-result", (result) => result.hidden),
    numbers: readAll(".lab [role=status]", (status) => status.textContent.match(/\\d+/g)?.sort()),
  };
}"""


def get_text(engine, selector):
    text = engine.evaluate("(s) => document.querySelector(s).textContent", selector)
    return text.replace("\xa0", " ")


def scroll_to(engine, selector, top=300):
    engine.evaluate("(by) => scrollBy(0, by)", engine.evaluate(GET_TOP, selector) - top)
    engine.evaluate(WAIT_FOR_LAYOUT)


def click_element(engine, selector):
    scroll_to(engine, selector)
    engine.click(selector)


def select_option(engine, lab, group, option):
    group_selector = f"#lab-{lab} .lab-panel > {group}"
    click_element(engine, f"{group_selector} label:nth-child({option}) input")


def submit_prediction(engine, lab, guess):
    scroll_to(engine, f"#lab-{lab} .lab-ask")
    engine.type(f"#lab-{lab} [type=text]", f"{guess}\n")
    return get_text(engine, f"#lab-{lab} .lab-feedback")


def assert_scrolled_to(engine, selector, top, tolerance=3):
    """Assert that `selector` reaches the viewport offset `top` and stays there."""
    engine.evaluate(WAIT_FOR_LAYOUT)
    assert wait_until(
        lambda: abs(engine.evaluate(GET_TOP, selector) - top) <= tolerance, timeout_seconds=10
    )
    engine.evaluate(WAIT_FOR_LAYOUT)
    assert engine.evaluate(GET_TOP, selector) == pytest.approx(top, abs=tolerance)


@pytest.mark.parametrize("width", [390, 1100])
@pytest.mark.parametrize("edition", ["zh", "en", "user_site"])
def test_content_is_neither_clipped_nor_too_small(engine, builtin_site, user_site, edition, width):
    engine.open(
        user_site.get_url("en") if edition == "user_site" else builtin_site.get_url(edition), width
    )
    engine.evaluate(EXPAND_ALL)
    assert engine.evaluate(FIND_OVERFLOWING_ELEMENTS) == []
    assert engine.evaluate("() => document.documentElement.scrollWidth") <= width
    assert engine.evaluate(FIND_CLIPPED_BOXES, ".equation .scroll") == []
    assert engine.evaluate(FIND_BROKEN_FORMULAS) == []
    if width == 390:
        assert min(engine.evaluate(GET_MIN_LABEL_SIZES)) >= 11
    # This figure scrolls instead, since its numbers would overlap in a narrower layout.
    expected_clipped = ["Ten numbers"] if (edition, width) == ("user_site", 390) else []
    assert engine.evaluate(FIND_CLIPPED_BOXES, ".drawing, .lab .scroll") == expected_clipped


def test_each_lab_accepts_stored_answer(engine, builtin_site):
    engine.open(builtin_site.get_url("en"), 390)
    demos = builtin_site.demos
    select_option(engine, "overfitting", "fieldset", 3)
    select_option(engine, "shattering", "div > fieldset", 3)
    select_option(engine, "sauer", "fieldset", 2)
    select_option(engine, "bounds", ".lab-menus > :first-child", 1)
    planar_sets = [
        point_set
        for point_set in demos["point_sets"]["sets"].values()
        if point_set["hypothesis_class"] == "halfplane"
    ]
    bounds = demos["bounds"]["lab"]
    curve = next(iter(bounds["charts"].values()))["curves"]["halfplane"]["erm"]
    best_fit = min(demos["overfitting"]["samples"][2]["fits"], key=lambda fit: fit["risk"])
    answers = {
        "overfitting": best_fit["j"],
        "shattering": planar_sets[2]["realized"],
        "sauer": demos["sauer"]["splits"]["2"]["I"]["size"],
        "swaps": next(iter(demos["swaps"]["levels"].values()))["bad_swaps"],
        "bounds": curve["sufficient"][bounds["delta"]]["m"],
    }
    for lab, answer in answers.items():
        assert submit_prediction(engine, lab, answer) == f"Right: the answer is {answer}."
    click_element(engine, "#lab-shattering .point:nth-last-child(2) text")
    assert get_text(engine, "#lab-shattering .lab-status").startswith(
        "The labeling 1010 is impossible"
    )


def test_back_navigation_returns_to_clicked_reference(engine, builtin_site):
    engine.open(builtin_site.get_url("en"), 1100)
    engine.click(".contents a[href='#overfitting']")
    link = ".chapter:has(#random-swaps) .proof a[href^='#']"
    click_element(engine, link)
    assert wait_until(lambda: abs(engine.evaluate(GET_TOP, link) - 300) > 200, timeout_seconds=10)
    engine.back()
    assert_scrolled_to(engine, link, 300)


def test_state_survives_reload_language_switch_and_back_navigation(engine, builtin_site):
    engine.open(builtin_site.get_url("en"), 1100)
    initial_state = engine.evaluate(GET_PAGE_STATE)
    engine.click("#vc-theme")
    engine.click(".contents a[href='#overfitting']")
    select_option(engine, "overfitting", "fieldset", 3)
    select_option(engine, "shattering", "div > fieldset", 3)
    select_option(engine, "sauer", "fieldset", 2)
    select_option(engine, "bounds", "fieldset", 1)
    click_element(engine, "#lab-shattering .point:last-child text")
    click_element(engine, "#lab-swaps .lab-grid button")
    click_element(engine, "#lab-swaps [type=range]")
    click_element(engine, ".note input")
    for lab in ("shattering", "sauer", "bounds"):
        submit_prediction(engine, lab, 7)
    click_element(engine, "#ex-radon summary")
    click_element(engine, "#ex-sauer-tight summary")
    anchor_selector = "#ex-radon details .equation"
    scroll_to(engine, anchor_selector, 70)
    state = engine.evaluate(GET_PAGE_STATE)
    assert all(state[key] != initial_state[key] for key in state)

    engine.reload()
    assert_scrolled_to(engine, anchor_selector, 70)
    assert engine.evaluate(GET_PAGE_STATE) == state
    engine.click(".bar a[href^='handout.zh.html']")
    assert wait_until(
        lambda: engine.evaluate("() => location.href") == builtin_site.get_url("zh"),
        timeout_seconds=10,
    )
    assert_scrolled_to(engine, anchor_selector, 70, tolerance=60)
    assert engine.evaluate(GET_PAGE_STATE) == state
    engine.back()
    assert wait_until(
        lambda: "handout.en" in engine.evaluate("() => location.href"), timeout_seconds=10
    )
    assert_scrolled_to(engine, anchor_selector, 70)
    assert engine.evaluate(GET_PAGE_STATE) == state
    engine.click("#vc-theme")
    engine.reload()
    assert engine.evaluate(GET_PAGE_STATE)["background"] == initial_state["background"]
