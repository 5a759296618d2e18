// List the members of the stored split for the selected deleted coordinate.
lab("sauer", (data, strings, labels, state) => {
  const PART_SYMBOLS = { F0: "𝐹₀", F1: "𝐹₁", U: "𝑈", I: "𝐼" };
  const familyParagraph = html("p", { class: "lab-family" });
  const table = html("table", { class: "lab-split" });
  const status = liveRegion("lab-status");
  const result = html(
    "div",
    { class: "lab-result" },
    scroller(strings.table, table),
    data.complete ? html("p", { class: "lab-note" }, strings.key) : [],
  );
  const predictionForm = prediction(strings, result, renderLab, state);
  const coordinates = Object.keys(data.splits).map(Number);
  // Default to a different coordinate, since the worked example reveals the answer for its own.
  state.deleted = offered(
    state.deleted,
    coordinates,
    coordinates.find((candidate) => candidate !== data.deleted),
  );

  function renderLab(isRevealed) {
    const { deleted } = state;
    const split = data.splits[deleted];
    const parts = Object.keys(PART_SYMBOLS).map((name) => split[name]);
    const renderMember = (labeling) => [
      html(
        "code",
        {},
        labeling.slice(0, deleted - 1),
        html("mark", {}, labeling[deleted - 1]),
        labeling.slice(deleted),
      ),
      " ",
    ];
    const size = data.family.size;
    if (data.complete) {
      const members = data.family.members.map(renderMember);
      const note = html("span", { class: "lab-note" }, strings.struck);
      put(familyParagraph, fill(strings.family, { size }), html("br"), members, note);
    } else {
      put(familyParagraph, fill(strings.too_large, { size }));
    }

    const createMemberRow = (labeling, i) => {
      const tableRow = row(
        i + 1,
        parts.map((part) => (part.members.includes(labeling) ? bits(labeling, strings) : "–")),
      );
      tableRow.classList.toggle("lab-marked", split.I.members.includes(labeling));
      return tableRow;
    };
    const summaryRows = ["size", "dimension", "bound"].map((key) =>
      row(
        strings[key],
        parts.map((part) => inFull(part[key])),
      ),
    );
    put(
      table,
      html("thead", {}, headRow(data.complete ? strings.member : strings.of, Object.values(PART_SYMBOLS))),
      html("tbody", {}, (split.U.members ?? []).map(createMemberRow)),
      html("tfoot", {}, summaryRows),
    );
    const fields = {
      deleted,
      size,
      U: split.U.size,
      I: split.I.size,
      dimension_F: data.family.dimension,
      dimension_U: split.U.dimension,
      dimension_I: inFull(split.I.dimension),
    };
    put(status, isRevealed ? fill(strings.summary, fields) : []);
    return { question: fill(strings.question, fields), answer: split.I.size };
  }

  predictionForm.show();
  const selectCoordinate = (coordinate) => {
    state.deleted = coordinate;
    predictionForm.update();
  };
  return [
    choices(
      strings.coordinate,
      coordinates.map((i) => [i, i]),
      state.deleted,
      selectCoordinate,
    ),
    familyParagraph,
    predictionForm.box,
    status,
    result,
  ];
});
