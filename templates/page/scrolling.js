// Show overflow indicators on scroll containers, and make a container focusable only if it overflows.
const measureOverflow = (container) => ({
  container,
  scrollLeft: container.scrollLeft,
  overflowWidth: container.scrollWidth - container.clientWidth,
  scrollsVertically:
    getComputedStyle(container).overflowY === "auto" && container.scrollHeight > container.clientHeight,
});

function updateIndicators({ container, scrollLeft, overflowWidth, scrollsVertically }) {
  if (overflowWidth > 0 || scrollsVertically) container.tabIndex = 0;
  else container.removeAttribute("tabindex");
  if (overflowWidth > 2) container.dataset.more = pageWords(container).more;
  else delete container.dataset.more;
  container.classList.toggle("more-left", scrollLeft > 2);
  container.classList.toggle("more-right", overflowWidth - scrollLeft > 2);
}

// Defer to the next frame: an indicator may resize its container, which an observer callback must not do.
const resizeObserver = new ResizeObserver((entries) => {
  const containers = new Set(entries.map(({ target }) => target.closest(".scroll")).filter(Boolean));
  requestAnimationFrame(() => [...containers].map(measureOverflow).forEach(updateIndicators));
});
const observeContainers = (ancestor) =>
  everything(".scroll, .scroll > *", ancestor).forEach((element) => resizeObserver.observe(element));
addEventListener("DOMContentLoaded", () => observeContainers(document));
addEventListener("vc-preview", ({ target }) => observeContainers(target));
addEventListener(
  "scroll",
  ({ target }) => target.matches?.(".scroll") && updateIndicators(measureOverflow(target)),
  true,
);
