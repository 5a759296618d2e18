// Plot the three stored bounds for the selected class, accuracy and failure probability.
lab("bounds", (data, strings, labels, state) => {
  const BOUNDS = ["realizable", "uniform", "erm"];
  const [LEFT, RIGHT, TOP, BOTTOM] = [50, 326, 12, 172];
  // Default to a different accuracy, since the worked example reveals the sample sizes for its own.
  const defaultEpsilon = Object.keys(data.charts).findLast((candidate) => candidate !== data.epsilon);
  const classNames = Object.keys(labels.classes).filter((name) => name in data.charts[defaultEpsilon].curves);
  state.name = offered(state.name, classNames, "halfplane");
  state.epsilon = offered(state.epsilon, Object.keys(data.charts), defaultEpsilon);
  state.delta = offered(state.delta, Object.keys(data.deltas), data.delta);
  // Use one x range for all accuracies, so that a curve moves right when it needs more examples.
  const rangeEndpoints = Object.values(data.charts).flatMap((chart) => chart.x_range);
  const [minX, maxX] = [Math.min(...rangeEndpoints), Math.max(...rangeEndpoints)];
  const chartSvg = svg("svg", { class: "lab-chart", viewBox: "0 0 340 208", role: "img" });
  const tableBody = html("tbody");
  const table = html(
    "table",
    {},
    html("thead", {}, headRow(strings.bound, strings.condition, strings.from, strings.sufficient)),
    tableBody,
  );
  const status = liveRegion("lab-status");
  const result = html(
    "div",
    { class: "lab-result" },
    chartSvg,
    html("p", { class: "lab-note" }, strings.key),
    scroller(strings.table, table),
  );
  const predictionForm = prediction(strings, result, renderLab, state);

  function formatPowerOfTen(exponent) {
    if (exponent === 0) return "1";
    if (exponent === 1) return "10";
    return `10${raised(exponent)}`;
  }

  // Return at most seven integer exponents, descending from `high`.
  const computeTicks = (low, high) => {
    const step = Math.ceil((high - low) / 6);
    return Array.from({ length: Math.floor((high - low) / step) + 1 }, (_, i) => high - i * step);
  };
  const createPolyline = (className, ...points) => svg("polyline", { class: className, points });

  function drawChart(chart, curves) {
    const toSvgX = (value) => LEFT + ((RIGHT - LEFT) * (value - minX)) / (maxX - minX);
    const toSvgY = (value) => TOP + ((BOTTOM - TOP) * value) / data.y_floor;
    const deltaY = toSvgY(data.deltas[state.delta]);
    const parsePoints = (bound) => curves[bound].points.split(" ").map((pair) => pair.split(","));
    const computePath = (bound) =>
      parsePoints(bound).map(([dataX, dataY], i) => [toSvgX(i ? dataX : minX), toSvgY(dataY)]);
    const createSeries = (createShapes) =>
      BOUNDS.map((bound, i) => svg("g", { class: `series-${i}` }, createShapes(bound)));
    put(
      chartSvg,
      computeTicks(minX, maxX).map((exponent) => [
        createPolyline("grid", toSvgX(exponent), TOP, toSvgX(exponent), BOTTOM),
        svg("text", { x: toSvgX(exponent), y: BOTTOM + 14 }, formatPowerOfTen(exponent)),
      ]),
      computeTicks(data.y_floor, 0).map((exponent) => [
        createPolyline("grid", LEFT, toSvgY(exponent), RIGHT, toSvgY(exponent)),
        svg("text", { class: "end", x: LEFT - 6, y: toSvgY(exponent) + 3 }, formatPowerOfTen(exponent)),
      ]),
      createPolyline("axis", LEFT, TOP, LEFT, BOTTOM, RIGHT, BOTTOM),
      createPolyline("level", LEFT, deltaY, RIGHT, deltaY),
      svg("text", { x: RIGHT + 7, y: deltaY + 3 }, "𝛿"),
      svg("text", { x: (LEFT + RIGHT) / 2, y: BOTTOM + 30 }, labels.bounds.x),
      svg("text", { transform: `translate(10 ${(TOP + BOTTOM) / 2}) rotate(-90)` }, labels.bounds.y),
      // A nested svg element clips the curves at the x axis.
      svg(
        "svg",
        { height: BOTTOM },
        createSeries((bound) => createPolyline("curve", computePath(bound))),
      ),
      createSeries((bound) => [
        svg("circle", { class: "start", cx: toSvgX(chart.condition_from[bound].x), cy: TOP, r: 3 }),
        svg("circle", { class: "sufficient", cx: toSvgX(curves[bound].sufficient[state.delta].x), cy: deltaY, r: 3 }),
      ]),
    );
  }

  function renderLab(isRevealed) {
    const chart = data.charts[state.epsilon];
    const curves = chart.curves[state.name];
    const fields = { name: labels.classes[state.name], epsilon: inFull(state.epsilon), delta: inFull(state.delta) };
    BOUNDS.forEach((bound) => (fields[bound] = curves[bound].sufficient[state.delta].m));
    drawChart(chart, curves);
    chartSvg.setAttribute("aria-label", fill(strings.picture, fields).join(""));
    put(
      tableBody,
      BOUNDS.map((bound, i) => {
        const swatch = svg(
          "svg",
          { class: `lab-swatch series-${i}`, viewBox: "0 0 20 8", "aria-hidden": true },
          createPolyline("curve", 0, 4, 20, 4),
        );
        return row(
          [swatch, labels.bounds[bound]],
          strings.conditions[bound],
          chart.condition_from[bound].m,
          fields[bound],
        );
      }),
    );
    put(status, isRevealed ? fill(strings.summary, fields) : []);
    return { question: strings.question, answer: fields.erm, within: Math.sqrt(10) };
  }

  const createRadioGroup = (key, legend, options) =>
    choices(legend, options, state[key], (value) => {
      state[key] = value;
      predictionForm.update();
    });
  const getNumberOptions = (table) => Object.keys(table).map((key) => [key, inFull(key)]);
  predictionForm.show();
  return [
    createRadioGroup(
      "name",
      strings.class,
      classNames.map((name) => [name, labels.classes[name]]),
    ),
    html(
      "div",
      { class: "lab-menus" },
      createRadioGroup("epsilon", strings.epsilon, getNumberOptions(data.charts)),
      createRadioGroup("delta", strings.delta, getNumberOptions(data.deltas)),
    ),
    predictionForm.box,
    status,
    result,
  ];
});
