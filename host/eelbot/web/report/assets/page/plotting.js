// What every plotly chart on the page shares.

const CONFIG = { displayModeBar: false, doubleClick: false, showTips: false, showAxisDragHandles: false };
const waiting = new Map();

export function axis(colours, settings) {
  return { gridcolor: colours.grid, zerolinecolor: colours.line, automargin: false, ...settings };
}

export function plot(element, colours, traces, layout) {
  const common = {
    width: Math.max(element.clientWidth, 100),
    paper_bgcolor: colours.card,
    plot_bgcolor: colours.card,
    font: { family: getComputedStyle(element).fontFamily, size: 11, color: colours.muted },
    showlegend: false,
    // On a touch screen a drag must scroll the page.
    dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom",
  };
  return Plotly.react(element, traces, { ...common, ...layout }, CONFIG);
}

/** Redraws charts one at a time, those in sight first, so that the animation keeps going. */
export function drawSoon(element, draw) {
  if (!waiting.size) setTimeout(drawNext);
  waiting.set(element, draw);
  document.body.ariaBusy = "true";
}

function drawNext() {
  const elements = [...waiting.keys()];
  const element = elements.find(isInSight) ?? elements[0];
  const draw = waiting.get(element);
  waiting.delete(element);
  if (waiting.size) setTimeout(drawNext);
  draw();
  document.body.ariaBusy = String(waiting.size > 0);
}

function isInSight(element) {
  const { top, bottom } = element.getBoundingClientRect();
  return bottom > 0 && top < innerHeight;
}
