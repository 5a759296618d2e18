// Helpers shared by the labs. Labs display stored values, and insert text only as text nodes.
// Write every character literally: the page's fonts are subset to the characters in its text and scripts.
// Projects may override any one script, so the names that other files use must not change.

const readEmbeddedJson = (name) => JSON.parse(document.querySelector(`script[data-lab="${name}"]`).text);

// Add a panel to each block of the lab `name`. `buildPanel(data, strings, labels, state)` returns the panel's
// contents, in the block's language. JSON values that it stores in `state` are restored on the next visit.
function lab(name, buildPanel) {
  const data = readEmbeddedJson(name);
  for (const block of everything(`.lab:is(#lab-${name}, [data-twin=lab-${name}])`)) {
    const labels = readEmbeddedJson(languageOf(block));
    const strings = { ...labels.labs.shared, ...labels.labs[name] };
    const savedState = memory.keep(
      `lab:${name}`,
      () => JSON.stringify(state) !== initialStateJson && state,
      languageOf(block),
    );
    const state = { ...savedState };
    const introduction = html("p", {}, html("b", { class: "head" }, strings.try), " ", strings.lead);
    const panelAttributes = { class: "lab-panel", role: "group", "aria-label": strings.name };
    block.append(html("div", panelAttributes, introduction, buildPanel(data, strings, labels, state)));
    const initialStateJson = savedState ? null : JSON.stringify(state);
  }
}

// Return `savedValue` if it is still one of `options` (a rebuild may remove it), or else `defaultValue`.
const offered = (savedValue, options, defaultValue = options[0]) =>
  options.includes(savedValue) ? savedValue : defaultValue;

// Replace the children of `node`; `children` may contain nested arrays.
const put = (node, ...children) => node.replaceChildren(...children.flat(Infinity));

// Set the attributes and children of `node`. An attribute whose value is a function becomes an event listener.
function configureElement(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else node.setAttribute(name, value);
  }
  put(node, children);
  return node;
}

// Element factories.
const html = (tag, attributes = {}, ...children) => configureElement(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  configureElement(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const button = (text, onClick, attributes = {}) =>
  html("button", { type: "button", click: onClick, ...attributes }, text);
const liveRegion = (className) => html("p", { class: className, role: "status" });

const NO_BREAK_SPACE = " ";

// Replace the {placeholders} in `label` with text or elements from `fields`, and return the parts.
// Spaces around an equals sign become non-breaking.
const fill = (label, fields) =>
  label
    .replaceAll(" = ", `${NO_BREAK_SPACE}=${NO_BREAK_SPACE}`)
    .split(/\{(\w+)\}/)
    .map((part, i) => (i % 2 ? fields[part] : part));

// Format an integer with superscript (`raised`) or subscript (`lowered`) digits.
const raised = (exponent) => String(exponent).replace(/./g, (character) => "⁰¹²³⁴⁵⁶⁷⁸⁹"[character] ?? "⁻");
const lowered = (index) => String(index).replace(/./g, (character) => "₀₁₂₃₄₅₆₇₈₉"[character]);

// Format a stored number (possibly a string) or point without rounding.
const inFull = (value) =>
  Array.isArray(value)
    ? `(${value.map(inFull).join(`,${NO_BREAK_SPACE}`)})`
    : String(value)
        .replace(/e(.*)/, (_, exponent) => `×10${raised(Number(exponent))}`)
        .replace("-", "−");

// Round a probability or bound as the tables do: a value other than 1 is never displayed as 1.
function rounded(value, digits = 3) {
  if (Number.isInteger(value)) return String(value);
  const shortText = value.toPrecision(digits);
  if (Number(shortText) === 1) return rounded(value, digits + 1);
  const isExact = Number(shortText) === value;
  if (Number(shortText) < 1e-4) return inFull(value.toExponential(isExact ? undefined : digits - 1));
  return inFull(isExact ? value : shortText);
}

// Format a labeling as a bit string, or as a placeholder if it is empty.
const bits = (labeling, strings) => (labeling ? html("code", {}, labeling) : strings.empty);

// Table factories: a body row with a header cell, a header row, and a labelled scroll container.
const row = (header, ...cells) =>
  html(
    "tr",
    {},
    html("th", { scope: "row" }, header),
    cells.flat().map((cell) => html("td", {}, cell)),
  );
const headRow = (...headers) =>
  html(
    "tr",
    {},
    headers.flat().map((header) => html("th", { scope: "col" }, header)),
  );
const scroller = (name, ...children) =>
  html("div", { class: "scroll", tabindex: 0, role: "group", "aria-label": name }, children);

let radioGroupCount = 0;

// Create a radio group from `options`, each [value, text, disabled]. This avoids a select element, whose
// list is drawn in the system's fonts.
function choices(legend, options, selectedValue, onSelect) {
  const name = `vc-choice-${++radioGroupCount}`;
  const createRadio = ([value, text, disabled = false]) => {
    const input = html("input", { type: "radio", name, autocomplete: "off", change: () => onSelect(value) });
    Object.assign(input, { checked: value === selectedValue, disabled });
    return html("label", {}, input, html("span", {}, text));
  };
  return html("fieldset", {}, html("legend", {}, legend), html("div", {}, options.map(createRadio)));
}

// Create a slider over the integers from 0 to `max`. Autocomplete is off so that the browser does not
// restore the value without notifying the lab.
function slider(max, savedValue, defaultValue, onChange) {
  const input = html("input", {
    type: "range",
    min: 0,
    max,
    autocomplete: "off",
    input: () => onChange(Number(input.value)),
  });
  input.value = savedValue ?? defaultValue;
  return input;
}

// Create a legend entry: a swatch of `shapes`, followed by `text`.
const keyEntry = (text, ...shapes) =>
  html(
    "span",
    { class: "lab-key" },
    svg("svg", { class: "lab-swatch", viewBox: "0 0 20 12", "aria-hidden": true }, shapes),
    text,
  );
