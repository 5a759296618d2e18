"""JavaScript functions that several test modules evaluate in a page."""

# Reveal every lab, expand every solution and footnote, and display an impossible labeling.
EXPAND_ALL = """async () => {
  const queryAll = (selector) => document.querySelectorAll(selector);
  queryAll("details").forEach((details) => (details.open = true));
  queryAll(".note input").forEach((input) => (input.checked = true));
  queryAll("fieldset").forEach((menu) => [...menu.querySelectorAll(":enabled")].at(-1).click());
  queryAll(".lab-ask input").forEach((input) => (input.value = 1));
  queryAll(".lab-ask button").forEach((button) => button.click());
  queryAll(".lab-result button:not([hidden]), .lab-grid button")
    .forEach((button) => button.click());
  await document.fonts.ready;
  for (let i = 0; i < 4; i++) await new Promise(requestAnimationFrame);
}"""

# List the elements that extend beyond the viewport and are not in a scroll container.
FIND_OVERFLOWING_ELEMENTS = """() =>
  [...document.querySelectorAll("body *:not(.scroll *, math *, svg *)")]
  .filter((node) => node.getBoundingClientRect().right > innerWidth + 0.5)
  .map((node) => node.outerHTML.slice(0, 80))"""

# List the elements matching `selector` whose content is wider than they are.
FIND_CLIPPED_BOXES = """(selector) => [...document.querySelectorAll(selector)]
  .filter((box) => box.scrollWidth > box.clientWidth + 1)
  .map((box) => box.querySelector("[aria-label]")?.ariaLabel ?? box.textContent.slice(0, 80))"""

GET_TOP = "(selector) => document.querySelector(selector).getBoundingClientRect().top"
