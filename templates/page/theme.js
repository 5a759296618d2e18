// Apply the light or dark theme: the system's, unless the reader selects the other.
const toggleButton = document.getElementById("vc-theme");
const darkSchemeQuery = matchMedia("(prefers-color-scheme: dark)");
const getSystemTheme = () => (darkSchemeQuery.matches ? "dark" : "light");

// localStorage shares the selection with the course's other pages. A sandboxed frame may deny access.
function accessStorage(operation) {
  try {
    return operation(localStorage);
  } catch {
    return null;
  }
}

function applyTheme(theme) {
  selectedTheme = theme;
  root.dataset.theme = theme === "dark" || theme === "light" ? theme : getSystemTheme();
  toggleButton?.setAttribute("aria-pressed", root.dataset.theme === "dark");
}

function selectTheme(theme) {
  accessStorage((storage) => storage.setItem("vc-theme", theme));
  applyTheme(theme);
}

const loadTheme = () => accessStorage((storage) => storage.getItem("vc-theme")) ?? selectedTheme;
let selectedTheme = memory.keep("theme", () => selectedTheme);
if (memory.wasCarried && selectedTheme) selectTheme(selectedTheme);
applyTheme(loadTheme());
addEventListener("pageshow", () => applyTheme(loadTheme()));
darkSchemeQuery.addEventListener("change", () => applyTheme(selectedTheme));
if (!toggleButton) return;
toggleButton.addEventListener("click", () => {
  const oppositeTheme = root.dataset.theme === "dark" ? "light" : "dark";
  selectTheme(oppositeTheme === getSystemTheme() ? "system" : oppositeTheme);
});
toggleButton.hidden = false;
