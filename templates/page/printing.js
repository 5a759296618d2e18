// While printing, expand all solutions and shrink wide tables, since paper is not interactive.
let expandedForPrint = [];
addEventListener("beforeprint", () => {
  const collapsed = everything("main details:not([open])");
  collapsed.forEach((details) => (details.open = true));
  expandedForPrint.push(...collapsed);
  root.classList.add("measuring");
  const tables = everything(".scroll > table");
  const widthsInEm = tables.map((table) => table.offsetWidth / parseFloat(getComputedStyle(table).fontSize));
  root.classList.remove("measuring");
  tables.forEach((table, i) => table.style.setProperty("--least-ems", Math.max(1, 1.03 * widthsInEm[i])));
});
addEventListener("afterprint", () => {
  expandedForPrint.forEach((details) => (details.open = false));
  expandedForPrint = [];
});
