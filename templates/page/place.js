// Restore the scroll position after Back, a reload or a language switch.
// A heading, theorem or figure has the same id in every edition, so a position is one such anchor plus a
// fraction of the distance to the next. Unlike a pixel offset, this survives an edit earlier in the page.
const anchors = everything("main :is(h2, h3, h4, figure, .box, .equation)[id]:not([data-twin], details *)");
anchors.unshift(document.body);

function measureDistanceToNext(anchor) {
  const nextAnchor = anchors.slice(anchors.indexOf(anchor) + 1).find((candidate) => topOf(candidate) > topOf(anchor));
  return Math.max(1, (nextAnchor ? topOf(nextAnchor) : document.body.getBoundingClientRect().bottom) - topOf(anchor));
}

function getScrollPosition() {
  if (scrollY <= 0) return { top: 0 };
  const anchor = anchors.findLast((candidate) => topOf(candidate) < eye() + 2);
  return {
    id: anchor.id,
    share: Number(((eye() - topOf(anchor)) / measureDistanceToNext(anchor)).toFixed(5)),
    top: scrollY,
  };
}

function scrollToPosition({ id, share: fraction, top }) {
  const anchor = anchors.find((candidate) => candidate.id === id);
  scrollTo(0, anchor ? scrollY + topOf(anchor) - eye() + fraction * measureDistanceToNext(anchor) : top);
}

// Automatic restoration would return to the last fragment, however far the reader had scrolled since.
history.scrollRestoration = "manual";
function restoreFromHistory() {
  const position = history.state?.place?.[""];
  if (!position) return;
  scrollToPosition(position);
  requestAnimationFrame(() => scrollToPosition(position));
}
addEventListener("popstate", restoreFromHistory);
addEventListener("pageshow", ({ persisted }) => persisted && restoreFromHistory());

// The layout shifts until the fonts load, so restore the position again then, unless the reader has
// interacted with the page.
let pendingPosition = memory.keep("place", () => pendingPosition ?? getScrollPosition());
for (const eventType of ["wheel", "pointerdown", "keydown", "hashchange"]) {
  addEventListener(eventType, () => (pendingPosition = null), { passive: true });
}
addEventListener("DOMContentLoaded", () => {
  if (pendingPosition) scrollToPosition(pendingPosition);
  memory.start();
});
addEventListener("load", async () => {
  await document.fonts.ready;
  await new Promise(requestAnimationFrame);
  await new Promise(requestAnimationFrame);
  if (pendingPosition) scrollToPosition(pendingPosition);
  pendingPosition = null;
});

for (const link of everything(".bar .edition")) {
  const pageUrl = link.getAttribute("href");
  const attachStateToLink = () => (link.href = pageUrl + memory.fragment());
  for (const eventType of ["click", "auxclick", "contextmenu"]) link.addEventListener(eventType, attachStateToLink);
}
