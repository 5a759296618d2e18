// Plot the stored fit, its training error and its risk for the selected sample and number of intervals.
lab("overfitting", (data, strings, labels, state) => {
  const [LEFT, RIGHT] = [30, 332];
  const CURVES = ["training_error", "risk"];
  const figureLabels = labels.overfitting;
  // Default to the second sample, since the chapter's figure reveals the answer for the first.
  state.sample = offered(state.sample, [...data.samples.keys()], 1);
  let sample = data.samples[state.sample];

  const fitSvg = svg("svg", { class: "lab-chart lab-fit", viewBox: "0 0 340 84", role: "img" });
  const errorChart = svg("svg", {
    class: "lab-chart",
    viewBox: "0 0 340 150",
    role: "img",
    "aria-label": strings.chart,
  });
  const status = liveRegion("lab-status");
  const createPolyline = (className, ...points) => svg("polyline", { class: className, points });
  const legend = html(
    "p",
    { class: "lab-note" },
    CURVES.map((name, i) => keyEntry(figureLabels[name], createPolyline(`curve series-${i}`, 0, 8, 20, 8))),
  );
  const result = html("div", { class: "lab-result" }, errorChart, legend);
  const predictionForm = prediction(strings, result, renderLab, state);
  const countLabel = html("span", { class: "lab-level", "aria-hidden": true });
  const maxCount = sample.fits.length - 1;
  const countSlider = slider(maxCount, state.j, 0, (j) => {
    state.j = j;
    predictionForm.show();
  });

  const toSvgX = (fraction) => LEFT + (RIGHT - LEFT) * fraction;
  // An endpoint of the target may be stored as a fraction, such as "1/3".
  const parseFraction = (stored) =>
    String(stored)
      .split("/")
      .reduce((numerator, denominator) => numerator / denominator);

  function drawFit(fit, isRevealed) {
    const labelToSvgY = (label) => 58 - 44 * label;
    const createTargetRect = ([left, right]) =>
      svg("rect", { class: "target", x: left, y: 4, width: right - left, height: 64 });
    const stepVertices = fit.intervals.flatMap(([left, right]) => [
      [left, 0],
      [left, 1],
      [right, 1],
      [right, 0],
    ]);
    const createExampleMarker = (point, i) => {
      const [x, y] = [toSvgX(point), labelToSvgY(sample.labels[i])];
      if (sample.labels[i] === fit.predictions[i]) return svg("circle", { class: "fitted", cx: x, cy: y, r: 2 });
      return svg("path", { class: "missed", d: `M${x - 3} ${y - 3}l6 6m0 -6l-6 6` });
    };
    put(
      fitSvg,
      isRevealed ? data.target.map((endpoints) => createTargetRect(endpoints.map(parseFraction).map(toSvgX))) : [],
      [0, 1].map((tick) => [
        svg("text", { x: 14, y: labelToSvgY(tick) + 3 }, tick),
        svg("text", { x: toSvgX(tick), y: 80 }, tick),
      ]),
      svg("text", { x: toSvgX(0.5), y: 80 }, "𝑥"),
      createPolyline(
        "curve series-0",
        [[0, 0], ...stepVertices, [1, 0]].map(([x, label]) => [toSvgX(x), labelToSvgY(label)]),
      ),
      sample.points.map(createExampleMarker),
    );
  }

  function drawErrorChart(selectedFit) {
    const maxTenths = Math.max(
      1,
      Math.ceil(10 * Math.max(...sample.fits.flatMap((fit) => CURVES.map((name) => fit[name])))),
    );
    const toSvgPoint = (j, error) => [toSvgX(j / maxCount), 118 - (1100 * error) / maxTenths];
    const computeTicks = (last, step) => Array.from({ length: Math.floor(last / step) + 1 }, (_, i) => i * step);
    const createGridLine = (error) => {
      const [x, y] = toSvgPoint(0, error);
      return [createPolyline("grid", x, y, RIGHT, y), svg("text", { class: "end", x: x - 6, y: y + 3 }, error)];
    };
    put(
      errorChart,
      computeTicks(maxTenths, maxTenths > 6 ? 2 : 1).map((tenth) => createGridLine(tenth / 10)),
      computeTicks(maxCount, Math.ceil(maxCount / 8)).map((j) => svg("text", { x: toSvgX(j / maxCount), y: 132 }, j)),
      svg("text", { x: toSvgX(0.5), y: 146 }, figureLabels.j),
      createPolyline("level", toSvgPoint(selectedFit.j, 0), toSvgPoint(selectedFit.j, maxTenths / 10)),
      CURVES.map((name, i) => {
        const [cx, cy] = toSvgPoint(selectedFit.j, selectedFit[name]);
        const curve = createPolyline(
          "curve",
          sample.fits.map((fit) => toSvgPoint(fit.j, fit[name])),
        );
        return svg("g", { class: `series-${i}` }, curve, svg("circle", { cx, cy, r: 3 }));
      }),
    );
  }

  function renderLab(isRevealed) {
    const fit = sample.fits[countSlider.value];
    const fields = { j: fit.j, used: fit.intervals.length, errors: fit.errors, m: sample.points.length };
    CURVES.forEach((name) => (fields[name] = rounded(fit[name])));
    put(countLabel, fit.j);
    drawFit(fit, isRevealed);
    drawErrorChart(fit);
    fitSvg.setAttribute("aria-label", fill(strings.picture, fields).join(""));
    put(status, fill(strings.training, fields), isRevealed ? [strings.gap, fill(strings.risk, fields)] : []);
    const bestFit = sample.fits.reduce((best, candidate) => (candidate.risk < best.risk ? candidate : best));
    return { question: strings.question, answer: bestFit.j };
  }

  function selectSample(sampleIndex) {
    state.sample = sampleIndex;
    sample = data.samples[sampleIndex];
    predictionForm.update();
  }

  predictionForm.show();
  return [
    choices(
      strings.sample,
      data.samples.map((_, i) => [i, i + 1]),
      state.sample,
      selectSample,
    ),
    html("label", { class: "lab-slider" }, html("span", {}, figureLabels.j), countSlider, countLabel),
    fitSvg,
    status,
    predictionForm.box,
    result,
  ];
});
