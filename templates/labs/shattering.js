// Let the reader flip the labels of a point set, and display the stored certificate of each labeling.
lab("shattering", (data, strings, labels, state) => {
  const SVG_SCALE = 200;
  const RADIUS = 13;
  const setSelector = html("div");
  const diagram = svg("svg", { class: "lab-points lab-marks", role: "group", "aria-label": strings.picture });
  const certificateLayer = svg("g");
  const legend = html("p", { class: "lab-note lab-marks" });
  const pointTable = html("table");
  const status = liveRegion("lab-status");
  const result = html("div", { class: "lab-result" });
  const predictionForm = prediction(strings, result, renderLab, state);
  const nextImpossibleButton = button(strings.next_failure, () => {
    setLabeling(pointSet.impossible.find((candidate) => candidate > labeling) ?? pointSet.impossible[0]);
  });
  const summaryList = html("dl", { class: "lab-tally" });
  put(result, summaryList, nextImpossibleButton);
  let pointSet, labeling, markers;

  const formatPointName = (number) => `𝑥${lowered(number)}`;
  const toSvgPoint = ([x, y]) => [x * SVG_SCALE, (1 - y) * SVG_SCALE];
  const createShape = (tag, className, points) =>
    svg(tag, { class: className, points: points.map(toSvgPoint).join(" ") });

  function selectClass(classId) {
    const filterByClass = (sets) => sets.filter(([, record]) => record.hypothesis_class === classId);
    const sets = filterByClass(data.sets);
    if (!sets.some(([, record]) => record.complete)) sets.push(...filterByClass(data.stand_ins));
    const options = sets.map(([setName, record]) => {
      const title = record.standard ? labels.point_sets[setName] : setName;
      return [
        setName,
        record.complete ? title : fill(strings.too_large, { name: title, n: record.n }),
        !record.complete,
      ];
    });
    const completeSets = new Map(sets.filter(([, record]) => record.complete));
    const handleSetChange = (setName) => {
      selectSet(setName, completeSets.get(setName));
      predictionForm.update();
    };
    const initialSetName = offered(classId === state.class && state.set, [...completeSets.keys()]);
    const savedLabeling = classId === state.class && state.labeling;
    state.class = classId;
    put(setSelector, choices(strings.set, options, initialSetName, handleSetChange));
    selectSet(initialSetName, completeSets.get(initialSetName), savedLabeling);
  }

  function selectSet(name, record, savedLabeling) {
    pointSet = record;
    labeling = offered(
      savedLabeling,
      Object.keys(pointSet.certificates),
      "1".padEnd(pointSet.n, "0").slice(0, pointSet.n),
    );
    Object.assign(state, { set: name, labeling });
    const markerPositions = separateMarkers(pointSet.sketch.points.map(toSvgPoint));
    const [low, high] = pointSet.sketch.frame.map((edge) => edge * SVG_SCALE);
    const isPlanar =
      pointSet.points.some(Array.isArray) || ["halfplane", "rectangle", "convex"].includes(pointSet.hypothesis_class);
    const yExtents = [SVG_SCALE / 2, ...markerPositions.map(([, y]) => y)].flatMap((y) => [
      y - 3 * RADIUS,
      y + 3 * RADIUS,
    ]);
    if (isPlanar) yExtents.push(low, high);
    const top = Math.min(...yExtents);
    diagram.setAttribute("viewBox", [low, top, high - low, Math.max(...yExtents) - top]);
    const axis = isPlanar
      ? []
      : createShape(
          "polyline",
          "axis",
          pointSet.sketch.frame.map((x) => [x, 0.5]),
        );
    const stems = markerPositions.map((position, i) => {
      const [cx, cy] = toSvgPoint(pointSet.sketch.points[i]);
      return [svg("polyline", { class: "axis", points: [cx, cy, position] }), svg("circle", { cx, cy, r: 2 })];
    });
    markers = markerPositions.map(createMarker);
    put(diagram, axis, certificateLayer, stems, markers, isPlanar ? [] : createCoordinateLabels());
  }

  // Create a coordinate label below the axis for each point, unless it would overlap the previous label.
  function createCoordinateLabels() {
    let occupiedUntilX = -Infinity;
    const coordinates = pointSet.points.map((point, i) => [toSvgPoint(pointSet.sketch.points[i])[0], inFull(point)]);
    return coordinates
      .sort(([a], [b]) => a - b)
      .flatMap(([x, text]) => {
        const halfWidth = 3.6 * text.length + 2;
        if (x - halfWidth < occupiedUntilX) return [];
        occupiedUntilX = x + halfWidth;
        return svg("text", { class: "position", x, y: SVG_SCALE / 2 + 2.7 * RADIUS }, text);
      });
  }

  // Offset each marker that would overlap another, so that all are clickable. A stem joins it to its point.
  function separateMarkers(points) {
    const markerPositions = [];
    for (let [x, y] of points) {
      const step = y < SVG_SCALE / 2 ? RADIUS : -RADIUS;
      while (markerPositions.some(([otherX, otherY]) => Math.hypot(x - otherX, y - otherY) < 2 * RADIUS + 2)) y += step;
      markerPositions.push([x, y]);
    }
    return markerPositions;
  }

  function createMarker([x, y], i) {
    const flipLabel = () => setLabeling(labeling.slice(0, i) + (1 - labeling[i]) + labeling.slice(i + 1));
    const handleKeydown = (event) => {
      if (event.key !== " " && event.key !== "Enter") return;
      event.preventDefault();
      flipLabel();
    };
    const name = fill(strings.flip, { number: i + 1, point: inFull(pointSet.points[i]) }).join("");
    return svg(
      "g",
      {
        class: "point",
        role: "button",
        tabindex: 0,
        "aria-label": name,
        transform: `translate(${x} ${y})`,
        click: flipLabel,
        keydown: handleKeydown,
      },
      svg("circle", { class: "halo", r: RADIUS + 3.5 }),
      svg("circle", { r: RADIUS }),
      svg("text", { y: 4 }, formatPointName(i + 1)),
    );
  }

  function setLabeling(newLabeling) {
    state.labeling = labeling = newLabeling;
    predictionForm.show();
  }

  function drawCertificate(certificate, mark = {}) {
    if (mark.region)
      return [createShape("polygon", "region", mark.region), createShape("polyline", "boundary", mark.line)];
    if (mark.outline) return createShape("polygon", `smallest ${certificate.realizable ? "" : "fails"}`, mark.outline);
    if (mark.intervals) {
      return mark.intervals.map(([left, right]) => [
        createShape("polygon", "region", [
          [left, 0.4],
          [right, 0.4],
          [right, 0.6],
          [left, 0.6],
        ]),
        [left, right]
          .filter((endpoint) => !pointSet.sketch.frame.includes(endpoint))
          .map((endpoint) =>
            createShape("polyline", "boundary", [
              [endpoint, 0.4],
              [endpoint, 0.6],
            ]),
          ),
      ]);
    }
    if (!mark.common_point) return [];
    // Each label has at most three offending points, so they trace their convex hull in any order.
    const getHullPoints = (label) =>
      certificate.offending.filter((i) => labeling[i - 1] === label).map((i) => pointSet.sketch.points[i - 1]);
    const [cx, cy] = toSvgPoint(mark.common_point);
    return [
      createShape("polygon", "region boundary", getHullPoints("1")),
      // A two-point polygon would stroke its segment twice, and fill the gaps between the dashes.
      createShape(getHullPoints("0").length > 2 ? "polygon" : "polyline", "zeros", getHullPoints("0")),
      svg("circle", { class: "common", cx, cy, r: RADIUS + 6 }),
      svg("circle", { cx, cy, r: 3 }),
      svg("text", { x: cx + RADIUS + 13, y: cy - 6 }, "𝑧"),
    ];
  }

  // Add a legend entry for each kind of mark in the diagram.
  function drawLegend() {
    const createRectSwatch = (className) => svg("rect", { class: className, x: 2, y: 2, width: 16, height: 9 });
    const createCircleSwatch = (className) => svg("circle", { class: className, cx: 10, cy: 6.5, r: 5 });
    const commonPoint = certificateLayer.querySelector(".common");
    const entries = [
      [".region", commonPoint ? strings.key.ones : strings.key.region, createRectSwatch("region boundary")],
      [
        ".smallest",
        strings.key.smallest,
        createRectSwatch(certificateLayer.querySelector(".fails") ? "smallest fails" : "smallest"),
      ],
      [".zeros", strings.key.zeros, createRectSwatch("zeros")],
      [".common", strings.key.common, createCircleSwatch("common")],
      [".offending", strings.key.offending, svg("g", { class: "caught" }, createCircleSwatch("halo"))],
    ];
    put(
      legend,
      entries.filter(([selector]) => diagram.querySelector(selector)).map(([, text, shape]) => keyEntry(text, shape)),
    );
  }

  function explainCertificate(certificate) {
    const formatRightEndpoint = (right) => (right === null ? "∞)" : `${inFull(right)}]`);
    const formatIntervals = (intervals) =>
      intervals.map(([left, right]) => `[${inFull(left)},${NO_BREAK_SPACE}${formatRightEndpoint(right)}`).join(" ∪ ");
    const getExactFields = (...keys) => Object.fromEntries(keys.map((key) => [key, inFull(certificate[key])]));
    const formatPointNames = (numbers) => numbers.map(formatPointName).join(strings.comma);
    if (certificate.w) return fill(strings.separator, getExactFields("w", "b"));
    if (certificate.alpha) {
      const zero = formatPointName(
        certificate.alpha.findIndex((coefficient) => String(coefficient).startsWith("-")) + 1,
      );
      const sentence = pointSet.hypothesis_class === "convex" ? strings.in_hull : strings.hulls;
      return fill(sentence, { zero, ...getExactFields("alpha", "c", "common_point") });
    }
    if (certificate.pattern)
      return fill(strings[certificate.reason], {
        points: formatPointNames(certificate.offending),
        pattern: bits(certificate.pattern),
      });
    if (certificate.box) {
      const box = certificate.box.map((side) => formatIntervals([side])).join(" × ");
      return certificate.realizable
        ? fill(strings.box, { box })
        : fill(strings.in_box, {
            box,
            points: formatPointNames(certificate.ones),
            zero: formatPointName(certificate.zero),
          });
    }
    if (certificate.corners?.length) return fill(strings.polygon, { points: formatPointNames(certificate.corners) });
    // A user-defined class gives a verdict without evidence.
    if (certificate.reason) return [];
    if (!certificate.intervals?.length) return strings.nowhere;
    return fill(strings.intervals, {
      ...getExactFields("scale"),
      intervals: formatIntervals(certificate.intervals),
      scaled: formatIntervals(certificate.scaled_intervals),
    });
  }

  function renderLab(isRevealed) {
    const certificate = isRevealed ? pointSet.certificates[labeling] : {};
    markers.forEach((point, i) => {
      point.setAttribute("aria-pressed", labeling[i] === "1");
      point.classList.toggle(
        "offending",
        (certificate.pattern ? certificate.offending : [certificate.zero]).includes(i + 1),
      );
    });
    put(certificateLayer, isRevealed ? drawCertificate(certificate, pointSet.sketch.marks[labeling]) : []);
    drawLegend();

    const evidence = certificate.margins ?? certificate.alpha;
    const rows = pointSet.points.map((point, i) =>
      row(formatPointName(i + 1), inFull(point), labeling[i], evidence ? inFull(evidence[i]) : []),
    );
    const evidenceHeader = certificate.alpha ? "𝛼" : strings.margin;
    const headerRow = headRow(strings.point, strings.place, strings.label, evidence ? evidenceHeader : []);
    put(pointTable, html("thead", {}, headerRow), html("tbody", {}, rows));
    pointTable.hidden = !pointSet.n;

    const fields = { labeling: bits(labeling, strings) };
    const createVerdict = () =>
      html("b", {}, fill(certificate.realizable ? strings.realized : strings.impossible, fields));
    put(
      status,
      isRevealed ? [createVerdict(), strings.gap, explainCertificate(certificate)] : fill(strings.current, fields),
    );
    put(
      summaryList,
      [
        [strings.count, `${pointSet.realized} / ${pointSet.total}`],
        [strings.local_dimension, pointSet.local_dimension],
        [strings.vc_dimension, pointSet.vc_dimension ?? "∞"],
      ].map(([term, value]) => html("div", {}, html("dt", {}, term), html("dd", {}, value))),
    );
    nextImpossibleButton.hidden = !pointSet.impossible.length;
    return {
      question: fill(strings.question, { power: `2${raised(pointSet.n)}`, total: pointSet.total }),
      answer: pointSet.realized,
    };
  }

  const getCompleteSetClasses = (sets) =>
    sets.filter(([, record]) => record.complete).map(([, record]) => record.hypothesis_class);
  const availableClasses = new Set(getCompleteSetClasses([...data.sets, ...data.stand_ins]));
  const classIds = [...new Set([...Object.keys(labels.classes), ...availableClasses])].filter((name) =>
    availableClasses.has(name),
  );
  const configuredClasses = getCompleteSetClasses(data.sets);
  selectClass(offered(state.class, classIds, offered("halfplane", configuredClasses) ?? "halfplane"));
  predictionForm.show();
  const handleClassChange = (name) => {
    selectClass(name);
    predictionForm.update();
  };
  return [
    choices(
      strings.class,
      classIds.map((name) => [name, labels.classes[name] ?? name]),
      state.class,
      handleClassChange,
    ),
    setSelector,
    predictionForm.box,
    html(
      "div",
      { class: "lab-beside" },
      html("div", { class: "lab-figure" }, diagram, legend),
      scroller(strings.listing, pointTable),
      status,
    ),
    result,
  ];
});
