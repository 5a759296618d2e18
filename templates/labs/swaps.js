// Display each behaviour's signed sum for the selected swap, and the stored probabilities for the
// selected level.
lab("swaps", (data, strings, labels, state) => {
  const CURVES = ["exact_probability", "sum_over_behaviours", "hoeffding_union"];
  const pairs = Object.values(data.pairs);
  const levels = Object.values(data.all_levels);
  state.signs = pairs.map((_, i) => offered(state.signs?.[i], [1, -1]));

  // A level is stored as a decimal if it has a finite one. If any level is a fraction, display these as
  // fractions too.
  const hasQuotients = levels.some(({ rho }) => String(rho).includes("/"));
  function formatLevel({ rho }) {
    const denominator = [2, 4, 5, 8, 10, 16, 20].find((candidate) => Math.round(rho * candidate) / candidate === rho);
    return hasQuotients && denominator && !Number.isInteger(rho)
      ? `${Math.round(rho * denominator)}/${denominator}`
      : inFull(rho);
  }

  const verdict = liveRegion("lab-verdict");
  const status = liveRegion("lab-status");
  const result = html("dl", { class: "lab-result lab-meters" });
  const predictionForm = prediction(strings, result, renderLab, state);
  const levelLabel = html("span", { class: "lab-level", "aria-hidden": true });
  const defaultLevelIndex = Object.keys(data.all_levels).indexOf(Object.keys(data.levels)[0]);
  const levelSlider = slider(levels.length - 1, state.level, defaultLevelIndex, (levelIndex) => {
    state.level = levelIndex;
    predictionForm.update();
  });

  const createSwapHandler = (computeSign) => () => {
    state.signs = state.signs.map(computeSign);
    drawSwap();
  };
  const swapButtons = pairs.map(({ i }) =>
    button(
      i,
      createSwapHandler((sign, j) => (j + 1 === i ? -sign : sign)),
      { "aria-label": fill(strings.swap, { i }).join("") },
    ),
  );
  const sampleRows = html("tbody", { class: "lab-samples" });
  const behaviourRows = html("tbody");
  const grid = html(
    "table",
    { class: "lab-grid" },
    html("thead", {}, headRow(strings.pair, strings.sum, swapButtons)),
    sampleRows,
    behaviourRows,
  );

  function drawSwap() {
    const level = levels[levelSlider.value];
    const { signs } = state;
    swapButtons.forEach((swapButton, i) => swapButton.setAttribute("aria-pressed", signs[i] < 0));
    const createSampleRow = (name, side) => {
      const getHalfKey = (i) => (signs[i] === side ? "first" : "second");
      const createExampleCell = (pair, i) =>
        html("span", {}, inFull(pair[getHalfKey(i)]), html("small", {}, pair[`${getHalfKey(i)}_label`]));
      return row(name, "", pairs.map(createExampleCell));
    };
    put(sampleRows, createSampleRow("𝑆", 1), createSampleRow("𝑆′", -1));

    let largestSum = 0;
    put(
      behaviourRows,
      data.behaviours.map(({ threshold, differences }) => {
        const signedDifferences = differences.map((difference, i) => signs[i] * difference);
        const sum = signedDifferences.reduce((total, difference) => total + difference, 0);
        largestSum = Math.max(largestSum, Math.abs(sum));
        const exceedsLevel = Math.abs(sum) > level.largest_allowed;
        const name = html("span", {}, `𝑡 = ${inFull(threshold)}`);
        const tableRow = row(
          name,
          exceedsLevel ? html("mark", {}, inFull(sum)) : inFull(sum),
          signedDifferences.map(inFull),
        );
        signedDifferences.forEach(
          (difference, i) => (tableRow.cells[i + 2].className = ["minus", "zero", "plus"][difference + 1]),
        );
        return tableRow;
      }),
    );
    const fields = { largest: largestSum, rho: formatLevel(level), allowed: level.largest_allowed };
    const isBadSwap = largestSum > level.largest_allowed;
    put(verdict, html("b", {}, isBadSwap ? strings.bad : strings.good), strings.gap, fill(strings.largest, fields));
  }

  function renderLab(isRevealed) {
    const level = levels[levelSlider.value];
    const fields = { rho: formatLevel(level), total: data.swap_count, bad: level.bad_swaps };
    CURVES.forEach((name) => (fields[name] = rounded(level[name])));
    put(levelLabel, fields.rho);
    levelSlider.setAttribute("aria-valuetext", fields.rho);
    drawSwap();
    put(status, isRevealed ? fill(strings.summary, fields) : []);
    put(
      result,
      CURVES.map((name, i) => {
        const bar = html("span", { class: `series-${i}`, style: `--share: ${Math.min(level[name], 1)}` });
        const value = html("span", {}, fields[name], level[name] > 1 ? strings.vacuous : "");
        return html("div", {}, html("dt", {}, labels.swaps[name]), html("dd", {}, bar, value));
      }),
    );
    return { question: fill(strings.question, fields), answer: level.bad_swaps, within: 1.25 };
  }

  predictionForm.show();
  // The slider is positioned between the two displays that it changes.
  return [
    predictionForm.box,
    status,
    result,
    html("label", { class: "lab-slider" }, html("span", {}, labels.swaps.rho), levelSlider, levelLabel),
    verdict,
    html(
      "p",
      { class: "lab-actions" },
      button(
        strings.random,
        createSwapHandler(() => (Math.random() < 0.5 ? -1 : 1)),
      ),
      button(
        strings.reset,
        createSwapHandler(() => 1),
      ),
    ),
    scroller(strings.table, grid),
    html("p", { class: "lab-note" }, strings.key),
  ];
});
