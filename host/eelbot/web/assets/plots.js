// Draws the plotly figure of each `.plot`, and sorts a `.sortable` table by any column.

const style = getComputedStyle(document.body);
const colour = (name) => style.getPropertyValue(`--${name}`).trim();
const axis = { gridcolor: colour("grid"), zerolinecolor: colour("ghost"), automargin: true };
const template = {
  layout: {
    font: { family: style.fontFamily, color: colour("text") },
    colorway: ["blue", "orange", "green", "hold", "muted", "warn"].map(colour),
    margin: { l: 10, r: 10, t: 48, b: 10 },
    title: {
      font: { size: 14 }, x: 0, xref: "paper", y: 1, yref: "paper", yanchor: "bottom", pad: { b: 6 },
    },
    legend: { orientation: "h", yref: "container", y: 0, yanchor: "bottom" },
    xaxis: { ...axis, title: { standoff: 12 } },
    yaxis: { ...axis, title: { standoff: 12 } },
  },
};
// By default a plot has a button that uploads it, and one that links to plotly's site.
const config = { responsive: true, showSendToCloud: false, displaylogo: false };

for (const heading of document.querySelectorAll(".sortable th")) {
  heading.addEventListener("click", () => {
    const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const body = heading.closest("table").tBodies[0];
    const rows = [...body.rows].map((row) => [row.cells[heading.cellIndex].textContent, row]);
    rows.sort(([a], [b]) => !a - !b || sign * (a - b || a.localeCompare(b)));
    body.replaceChildren(...rows.map(([, row]) => row));
  });
}

for (const plot of document.querySelectorAll(".plot")) {
  const text = JSON.parse(plot.previousElementSibling.textContent);
  const { data, layout } =
    JSON.parse(text.replace(/"var\(--(\w+)\)"/g, (_, name) => `"${colour(name)}"`));
  // On a touch screen, a drag must scroll the page.
  if (matchMedia("(pointer: coarse)").matches && !layout.scene) layout.dragmode = false;
  // A 3D scene is fitted to its height alone, so on a narrow screen the camera steps back.
  const eye = layout.scene?.camera?.eye ?? {};
  for (const name in eye) eye[name] *= Math.max(1, (1.3 * plot.clientHeight) / plot.clientWidth);
  Plotly.newPlot(plot, data, { ...layout, template }, config);
  await new Promise((resume) => setTimeout(resume)); // or dozens of plots would freeze the page
}
