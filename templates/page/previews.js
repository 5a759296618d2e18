// Show a popup preview of a reference's target on hover, focus or tap.
const PREVIEWABLE_SELECTOR = ".box:not(.lab), figure, .equation, .work";
const GAP_PIXELS = 6;
const panel = Object.assign(document.createElement("div"), { className: "preview", hidden: true });
panel.setAttribute("role", "dialog");
document.querySelector("main").append(panel);
let activeLink = null;
let timer;
let isTouchInput = false;

function getPreviewTarget(link) {
  const target = targetOf(link);
  return target?.matches("h2, h3, h4, h5, h6") ? null : target?.closest(`${PREVIEWABLE_SELECTOR}, .lab`);
}

function findPreviewLink(element) {
  const link = element.closest?.('main a[href^="#"]');
  return link && !panel.contains(link) && getPreviewTarget(link)?.matches(PREVIEWABLE_SELECTOR) ? link : null;
}

function showPreview(link) {
  clearTimeout(timer);
  if (link === activeLink) return;
  hidePreview();
  activeLink = link;
  const original = getPreviewTarget(link);
  const copy = copyOf(original);
  if (copy.matches("details")) copy.open = true;
  const body = Object.assign(document.createElement("div"), {
    className: "preview-body",
    lang: languageOf(original),
    tabIndex: 0,
  });
  const targetLink = Object.assign(document.createElement("a"), { className: "preview-onward", href: link.hash });
  body.append(copy);
  targetLink.append(pageWords(link).go_there);
  panel.replaceChildren(body, targetLink);
  Object.assign(panel, { lang: languageOf(link), hidden: false });
  panel.setAttribute("aria-label", link.textContent);
  link.classList.add("previewed");
  positionPanel(link);
  panel.dispatchEvent(new Event("vc-preview", { bubbles: true }));
}

// Position the panel below `link`, or above it if it does not fit below and there is more space above.
// The panel never covers `link`.
function positionPanel(link) {
  const linkRect = link.getBoundingClientRect();
  const spaceAbove = linkRect.top - eye() - GAP_PIXELS;
  const spaceBelow = innerHeight - linkRect.bottom - 2 * GAP_PIXELS;
  panel.style.cssText = "left: 0; top: 0";
  const isBelow = panel.offsetHeight <= spaceBelow || spaceBelow >= spaceAbove;
  panel.style.maxHeight = `${isBelow ? spaceBelow : spaceAbove}px`;
  const left = Math.max(GAP_PIXELS, Math.min(linkRect.left - 40, root.clientWidth - panel.offsetWidth - GAP_PIXELS));
  const top = isBelow ? linkRect.bottom + GAP_PIXELS : linkRect.top - GAP_PIXELS - panel.offsetHeight;
  Object.assign(panel.style, { left: `${scrollX + left}px`, top: `${scrollY + top}px` });
}

function hidePreview() {
  clearTimeout(timer);
  activeLink?.classList.remove("previewed");
  activeLink = null;
  panel.hidden = true;
  panel.replaceChildren();
}

function scheduleAction(delayMilliseconds, action) {
  clearTimeout(timer);
  timer = setTimeout(action, delayMilliseconds);
}

// The delays let the pointer pass over a link without opening the panel, and move from the link to the
// panel without closing it.
addEventListener("pointerover", ({ target, pointerType }) => {
  if (pointerType === "touch") return;
  const link = findPreviewLink(target);
  if (link) scheduleAction(200, () => showPreview(link));
  else if (panel.contains(target)) clearTimeout(timer);
  else if (!activeLink?.matches(":focus-visible")) scheduleAction(300, hidePreview);
});
addEventListener("focusin", ({ target }) => {
  if (panel.contains(target)) return;
  const link = findPreviewLink(target);
  // Defer, since the browser has not yet scrolled the focused element into view.
  if (link?.matches(":focus-visible")) scheduleAction(0, () => showPreview(link));
  else if (link !== activeLink) hidePreview();
});
addEventListener("pointerdown", ({ pointerType }) => (isTouchInput = pointerType !== "mouse"));
addEventListener("keydown", ({ key }) => {
  isTouchInput = false;
  if (key === "Escape") hidePreview();
});

// The first tap shows the preview, and the second follows the link.
document.body.addEventListener("click", (event) => {
  const link = findPreviewLink(event.target);
  if (link && isTouchInput && link !== activeLink) {
    event.preventDefault();
    showPreview(link);
  } else if (event.target.closest("a") || !panel.contains(event.target)) {
    scheduleAction(0, hidePreview);
  }
});
addEventListener("popstate", hidePreview);
