// Highlight the current section in the table of contents, and add a link to the table in the navigation
// bar for screens that are too narrow for a sidebar.
const contents = document.querySelector(".contents");
if (!contents) return;
const title = contents.querySelector("h2");
const contentsLink = Object.assign(document.createElement("a"), { className: "to-contents", href: `#${title.id}` });
contentsLink.setAttribute("aria-labelledby", title.id);
document.querySelector(".bar .skip").after(contentsLink);

const linksByHeading = new Map(everything("a", contents).map((link) => [targetOf(link), link]));
const headings = [...linksByHeading.keys()].filter(Boolean);
let currentLink = null;
function highlightCurrentSection() {
  const threshold = 2 * eye();
  const activeLink = linksByHeading.get(headings.findLast((heading) => topOf(heading) < threshold)) ?? null;
  if (activeLink === currentLink) return;
  currentLink?.removeAttribute("aria-current");
  activeLink?.setAttribute("aria-current", "location");
  currentLink = activeLink;
  for (const item of everything("li", contents)) item.classList.toggle("here", item.contains(activeLink));
  if (activeLink && (topOf(activeLink) < topOf(contents) || topOf(activeLink) > innerHeight - eye())) {
    contents.scrollTop += topOf(activeLink) - innerHeight / 2;
  }
}
for (const eventType of ["scroll", "load"]) addEventListener(eventType, highlightCurrentSection, { passive: true });
