// Helpers shared by the scripts in page/ and labs/, mainly for saving and restoring the page's state.
// The page is fully readable without any script.
// Projects may override any one script, so the names that other files use must not change.
"use strict";
const root = document.documentElement;
// Return all elements that match `selector`, as an array.
const everything = (selector, container = document) => [...container.querySelectorAll(selector)];
const languageOf = (element) => element.closest("[lang]").lang;
const topOf = (element) => element.getBoundingClientRect().top;
// Return the viewport offset at which a link's target is positioned, just below the navigation bar.
const eye = () => parseFloat(getComputedStyle(root).scrollPaddingTop) || 0;
const targetOf = (link) => document.getElementById(decodeURIComponent(link.hash.slice(1)));
// Return the localized interface strings for the language of `element`.
const pageWords = (element) => JSON.parse(document.getElementById("vc-words").text)[languageOf(element)];

let copyCount = 0;

// Clone `original` for display elsewhere in the page. SVG ids are needed, so they get a unique prefix;
// other ids are removed.
function copyOf(original) {
  const copy = original.cloneNode(true);
  const prefix = `copy-${++copyCount}-`;
  everything(".lab-panel", copy).forEach((panel) => panel.remove());
  for (const element of [copy, ...everything("*", copy)]) {
    if (!(element instanceof SVGElement)) {
      element.removeAttribute("id");
      element.removeAttribute("data-twin");
      continue;
    }
    for (const attribute of element.attributes) {
      const { name, value } = attribute;
      const referencePattern = name === "href" ? /^#/ : /url\(#/g;
      attribute.value = name === "id" ? prefix + value : value.replace(referencePattern, `$&${prefix}`);
    }
  }
  return copy;
}

// The page's state is saved in the history entry, since a file: URL or a frame may have no storage.
// A link to another edition passes the state in its URL fragment.
const memory = (() => {
  const FRAGMENT_PREFIX = "#kept=";
  const stateReaders = [];
  let fragmentState = null;
  if (location.hash.startsWith(FRAGMENT_PREFIX)) {
    try {
      fragmentState = JSON.parse(decodeURIComponent(location.hash.slice(FRAGMENT_PREFIX.length)));
    } catch {
      // Ignore a truncated URL, and open the page in its initial state.
    }
    history.replaceState(null, "", location.href.split("#")[0]);
  }
  const savedState = fragmentState ?? history.state ?? {};

  // Register `readState` for `key`, and return the state saved earlier. `readState()` returns a falsy value
  // while the state is the default. In the bilingual edition, translations share a key and differ in `language`.
  function registerState(key, readState, language = "") {
    stateReaders.push([key, readState, language]);
    const statesByLanguage = savedState[key] ?? {};
    return statesByLanguage[language] ?? (fragmentState ? Object.values(statesByLanguage)[0] : undefined);
  }

  function collectState() {
    const state = {};
    for (const [key, readState, language] of stateReaders) {
      const value = readState();
      if (value) state[key] = { ...state[key], [language]: value };
    }
    return state;
  }

  let saveTimer;
  function saveState() {
    clearTimeout(saveTimer);
    history.replaceState(collectState(), "");
  }

  // Debounce saving, since browsers rate-limit history.replaceState.
  function scheduleSave() {
    clearTimeout(saveTimer);
    saveTimer = setTimeout(saveState, 300);
  }

  function startAutosave() {
    scheduleSave();
    for (const eventType of ["scroll", "input", "click", "keyup", "toggle", "hashchange"]) {
      addEventListener(eventType, scheduleSave, { capture: true, passive: true });
    }
    addEventListener("click", ({ target }) => target.closest("a") && saveState(), true);
    addEventListener("beforeunload", saveState);
    // WebKit resets form controls to their defaults when it restores a page from the back/forward cache.
    addEventListener("pagehide", () => {
      for (const input of everything("main input")) {
        Object.assign(input, { defaultChecked: input.checked, defaultValue: input.value });
      }
    });
  }

  const encodeFragment = () => FRAGMENT_PREFIX + encodeURIComponent(JSON.stringify(collectState()));
  return { keep: registerState, start: startAutosave, fragment: encodeFragment, wasCarried: Boolean(fragmentState) };
})();
