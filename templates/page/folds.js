// Show collapsible solutions and footnotes inline, and save whether each is expanded.

// Replace each link from an exercise to its solution with a copy of that solution.
for (const link of everything(".to-solution a")) {
  const copy = copyOf(targetOf(link).closest("details"));
  copy.classList.add("copy");
  copy.querySelector("summary .head").replaceChildren(...link.childNodes);
  copy.querySelector(":scope > .back")?.remove();
  link.parentElement.replaceWith(copy);
}

// Key each collapsible element by the nearest preceding id, which is stable across edits elsewhere and
// across languages.
const anchorsByLanguage = new Map();
for (const element of everything("main :is(h2, h3, h4, .box, .note input)")) {
  const language = languageOf(element);
  const anchorId = element.dataset.twin ?? element.id;
  if (anchorId) anchorsByLanguage.set(language, { name: anchorId, count: 0 });
  if (!element.matches("details, input")) continue;
  const anchor = anchorsByLanguage.get(language) ?? { name: "", count: 0 };
  const property = element.matches("details") ? "open" : "checked";
  element[property] = Boolean(memory.keep(`${anchor.name}/${anchor.count++}`, () => element[property], language));
}

// Expand the details elements around `target`, since not every browser does so when a link is followed.
function expandAncestors(target) {
  for (let details = target?.closest("details"); details; details = details.parentElement.closest("details"))
    details.open = true;
}
addEventListener("click", (event) => {
  const link = event.target.closest('a[href^="#"]');
  if (link && !event.defaultPrevented) expandAncestors(targetOf(link));
});
if (!history.state) expandAncestors(targetOf(location));
