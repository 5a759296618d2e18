// The prediction form, which a lab shows before it reveals its result.

const SUFFIX_EXPONENTS = { 百: 2, 千: 3, 万: 4, 萬: 4, 亿: 8, 億: 8, k: 3, thousand: 3, million: 6, m: 6, billion: 9 };
const SUFFIX_PATTERN = new RegExp(Object.keys(SUFFIX_EXPONENTS).join("|"), "g");

// Parse a whole number such as 400000, 400,000, 4e5, 4×10^5, 10⁵, 400k or 40万.
// Return its decimal digits as a string, or null if `text` is invalid.
function parseWholeNumber(text) {
  const normalized = text
    .replace(/[⁰¹²³⁴-⁹]+/, "^$&")
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[\s,_]/g, "");
  const scientific = normalized.replace(/^10(\^|\*\*)/, "1e").replace(/[×x*·]10(\^|\*\*)/, "e");
  const [, integerDigits, fractionDigits = "", exponent = 0, suffixes] =
    scientific.match(/^(\d+)(?:\.(\d+))?(?:e\+?(\d{1,3}))?(\D*)$/) ?? [];
  if (!integerDigits || suffixes.replace(SUFFIX_PATTERN, "")) return null;
  const totalExponent = (suffixes.match(SUFFIX_PATTERN) ?? []).reduce(
    (sum, suffix) => sum + SUFFIX_EXPONENTS[suffix],
    Number(exponent),
  );
  const scaled = BigInt(integerDigits + fractionDigits) * 10n ** BigInt(totalExponent);
  const divisor = 10n ** BigInt(fractionDigits.length);
  return scaled % divisor ? null : String(scaled / divisor);
}

// Create the form, and hide `result` until a number is submitted. `renderLab(isRevealed)` updates the lab
// and returns { question, answer, within }; the optional `within` is the factor by which a close guess may err.
function prediction(strings, result, renderLab, state) {
  const question = html("span");
  const feedback = html("p", { class: "lab-feedback", role: "status", tabindex: -1 });
  const handleKeydown = (event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    event.preventDefault();
    submitPrediction();
  };
  const input = html("input", {
    type: "text",
    enterkeyhint: "done",
    autocomplete: "off",
    keydown: handleKeydown,
    input: () => (state.typed = input.value),
  });
  const questionLabel = html(
    "label",
    {},
    html("span", {}, html("b", { class: "head" }, strings.predict), " ", question),
    input,
  );
  const toggleButton = button("", () => (state.revealed ? resetPrediction() : submitPrediction()));

  function formatFeedback({ answer, within: toleranceFactor = 1 }) {
    const guess = parseWholeNumber(input.value);
    if (!state.judged || guess === null) return [strings.explore];
    if (guess === String(answer)) return fill(strings.right, { answer });
    const isClose = Math.max(guess / answer, answer / guess) <= toleranceFactor;
    return fill(isClose && toleranceFactor > 1 ? strings.close : strings.wrong, { guess, answer });
  }

  function renderPrediction() {
    const problem = renderLab(Boolean(state.revealed));
    put(question, problem.question);
    put(toggleButton, state.revealed ? strings.again : strings.reveal);
    questionLabel.hidden = state.revealed;
    result.hidden = !state.revealed;
    // Skip unchanged text, so that a screen reader does not announce it twice.
    const feedbackText = state.revealed ? formatFeedback(problem).join("") : "";
    if (feedback.textContent !== feedbackText) put(feedback, feedbackText);
  }

  // Call this when the question changes, since the feedback on the previous question would be misleading.
  function invalidateFeedback() {
    delete state.judged;
    renderPrediction();
  }

  function resetPrediction() {
    Object.assign(state, { revealed: false, typed: "" });
    input.value = "";
    invalidateFeedback();
    input.focus();
  }

  function submitPrediction() {
    const isNumber = parseWholeNumber(input.value) !== null;
    input.setAttribute("aria-invalid", !isNumber);
    if (!isNumber) {
      put(feedback, strings.whole_number);
      return input.focus();
    }
    Object.assign(state, { revealed: true, judged: true, typed: input.value });
    renderPrediction();
    // Do not focus the button, where a second Enter would hide the result.
    feedback.focus();
  }

  input.value = state.typed ?? "";
  return {
    box: html("div", { class: "lab-ask" }, questionLabel, feedback, toggleButton),
    show: renderPrediction,
    update: invalidateFeedback,
  };
}
