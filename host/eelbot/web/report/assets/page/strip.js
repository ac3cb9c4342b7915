// One chart against time, with the values at the cursor in its legend.

import { axis, drawSoon, plot } from "page/plotting.js";
import { fixed, outlineIndices, statistics } from "page/series.js";

const HEIGHT_PX = 98;
const MARGIN = { l: 50, r: 22, t: 6, b: 20, pad: 3 };
const LINE_PX = 1.3;
const CLICK_SLOP_PX = 5;
const MOST_MARKS = 60; // more would hide the curves

export class Strip {
  #drawn_s = null; // the window on screen, which trails the timeline's until the redraw
  #width_px = 0;

  /** `page` is { run, timeline, theme, events }. For `signal`, see signals.js. */
  constructor(parent, page, signal) {
    Object.assign(this, page);
    const root = document.getElementById("strip").content.firstElementChild.cloneNode(true);
    parent.append(root);
    this.header = root.querySelector("header");
    [this.plot, this.cursor, this.probe] = root.querySelector(".chart").children;
    this.plot.style.height = `${HEIGHT_PX}px`;
    this.show(signal);
    this.#listen();
  }

  show(signal) {
    this.signal = signal;
    const [title, unit] = this.header.children;
    title.textContent = signal.title;
    unit.textContent = signal.unit;
    this.readings = signal.lines.map(legendEntry);
    this.header.replaceChildren(title, unit, ...this.readings);
    this.#redraw();
  }

  #listen() {
    const { timeline } = this;
    timeline.follow(["time", "probe"], () => this.#moveCursors());
    timeline.addEventListener("window", () => this.#redraw());
    this.theme.addEventListener("change", () => this.#redraw());
    new ResizeObserver(() => this.#redraw()).observe(this.plot);

    this.plot.addEventListener("pointermove", (event) => {
      if (event.pointerType === "mouse") timeline.probe(this.#timeUnder(event));
    });
    this.plot.addEventListener("pointerleave", () => timeline.probe(null));
    // During a press plotly covers the page, so the release never comes to the chart.
    this.plot.addEventListener("pointerdown", (down) => {
      const listening = new AbortController();
      const release = (up) => {
        listening.abort();
        const isClick = up.type === "pointerup" && Math.abs(up.clientX - down.clientX) < CLICK_SLOP_PX;
        const t_s = this.#timeUnder(down);
        if (isClick && down.button === 0 && t_s !== null) timeline.seek(t_s);
      };
      addEventListener("pointerup", release, { signal: listening.signal });
      addEventListener("pointercancel", release, { signal: listening.signal });
    });
  }

  #listenToPlotly() {
    const { timeline } = this;
    this.plot.on("plotly_doubleclick", () => timeline.showWhole());
    this.plot.on("plotly_relayout", (change) => {
      const [from_s, to_s] = [change["xaxis.range[0]"], change["xaxis.range[1]"]];
      if (from_s === undefined) return;
      timeline.pause(); // or the window would run away from what was picked
      timeline.setWindow(from_s, to_s);
      if (timeline.t_s < from_s || timeline.t_s > to_s) timeline.seek(timeline.window_s[0]);
    });
  }

  #redraw() {
    drawSoon(this.plot, () => this.#draw());
  }

  #draw() {
    const { run, signal } = this;
    const { colours } = this.theme;
    const window_s = this.timeline.window_s;
    const first = run.indexAt(window_s[0]);
    const last = Math.min(run.indexAt(window_s[1]) + 1, run.t_s.length - 1);
    this.#width_px = this.plot.clientWidth - MARGIN.l - MARGIN.r;

    const traces = signal.lines.map(({ values, colour, width_px = LINE_PX, isDashed }) => {
      const indices = outlineIndices(values, first, last, Math.max(this.#width_px, 100));
      return {
        x: indices.map((i) => run.t_s[i]),
        y: indices.map((i) => values[i]),
        mode: last > first ? "lines" : "markers",
        line: {
          color: colours[colour], width: width_px, dash: isDashed ? "5px,5px" : "solid", simplify: false,
        },
      };
    });
    const spans = signal.lines.map(({ values }) => statistics(values, first, last));
    spans.forEach((span, i) => {
      if (!signal.statistic) return;
      const value = fixed(span[signal.statistic], signal.decimals);
      this.readings[i].lastChild.textContent = ` (${signal.statistic} ${value})`;
    });

    plot(this.plot, colours, traces, {
      height: HEIGHT_PX,
      margin: MARGIN,
      hovermode: false,
      xaxis: axis(colours, { type: "linear", range: [...window_s], ticksuffix: " s", zeroline: false }),
      yaxis: axis(colours, { type: "linear", fixedrange: true, ...valueAxis(signal, spans) }),
      shapes: this.#eventMarks(window_s),
    });
    if (!this.#drawn_s) this.#listenToPlotly();
    this.#drawn_s = window_s;
    this.#moveCursors();
  }

  #eventMarks([from_s, to_s]) {
    const { colours } = this.theme;
    let events = this.events.filter(({ t_s }) => t_s > from_s && t_s <= to_s);
    if (events.length > MOST_MARKS) events = events.filter(({ kind }) => kind === "fault");
    const alarms = { fault: colours.bad, warning: colours.warn, refusal: colours.warn };
    return events.slice(0, MOST_MARKS).map(({ t_s, kind }) => ({
      type: "line", layer: "below", x0: t_s, x1: t_s, yref: "paper", y0: 0, y1: 1,
      line: { color: alarms[kind] ?? colours.muted, width: 1, dash: "2px,3px" },
      opacity: alarms[kind] ? 1 : 0.55,
    }));
  }

  #moveCursors() {
    if (!this.#drawn_s) return;
    const { t_s, probe_s } = this.timeline;
    const { lines, decimals, isBearing } = this.signal;
    const sample = this.run.nearestIndex(probe_s ?? t_s);
    this.#put(this.cursor, t_s);
    this.#put(this.probe, probe_s);
    if (probe_s !== null) this.probe.dataset.time = `${fixed(this.run.t_s[sample], 2)} s`;
    lines.forEach(({ values }, i) => {
      const value = isBearing ? bearing(values[sample], decimals) : values[sample];
      const [text, shown] = [fixed(value, decimals), this.readings[i].firstElementChild];
      if (shown.textContent !== text) shown.textContent = text;
    });
  }

  #put(cursor, t_s) {
    const [from_s, to_s] = this.#drawn_s;
    const share = (t_s - from_s) / (to_s - from_s);
    cursor.hidden = t_s === null || share < 0 || share > 1;
    if (!cursor.hidden) cursor.style.transform = `translateX(${MARGIN.l + share * this.#width_px}px)`;
  }

  #timeUnder({ clientX }) {
    const share = (clientX - this.plot.getBoundingClientRect().left - MARGIN.l) / this.#width_px;
    if (!this.#drawn_s || share < 0 || share > 1) return null;
    return this.#drawn_s[0] + share * (this.#drawn_s[1] - this.#drawn_s[0]);
  }
}

function legendEntry({ name, colour, width_px = LINE_PX, isDashed }) {
  const entry = Object.assign(document.createElement("span"), { className: "reading" });
  entry.style.setProperty("--colour", `var(--${colour})`);
  entry.style.setProperty("--stroke", `${Math.ceil(width_px)}px ${isDashed ? "dashed" : "solid"}`);
  entry.append(`${name ?? ""} `, document.createElement("b"), document.createElement("small"));
  return entry;
}

function valueAxis({ leastSpan, hasZero, isDownward, isBearing }, spans) {
  let low = Math.min(...spans.map((span) => span.low), hasZero ? 0 : Infinity);
  let high = Math.max(...spans.map((span) => span.high), hasZero ? 0 : -Infinity);
  if (low > high) [low, high] = [0, 0];
  const spare = Math.max(leastSpan - (high - low), 0);
  const below = hasZero && low === 0 ? 0 : spare / 2;
  const pad = 0.08 * (high - low + spare);
  const range = [low - below - pad, high + spare - below + pad];
  if (isBearing) return { range, zeroline: false, ...bearingTicks(range) };
  const dtick = roundStep((range[1] - range[0]) / 5); // two ticks at least; plotly may give one
  return { range: isDownward ? range.reverse() : range, tick0: 0, dtick };
}

function roundStep(least) {
  const decade = 10 ** Math.floor(Math.log10(least));
  return decade * ([1, 2, 5].find((step) => step * decade >= least) ?? 10);
}

/** The curve runs on through north; its labels go round like a compass's. */
function bearingTicks([low, high]) {
  const least = (high - low) / 4;
  const step = [1, 2, 5, 10, 15, 30, 45, 90, 180].find((deg) => deg >= least) ?? 360 * Math.ceil(least / 360);
  const tickvals = [0, 1, 2, 3, 4].map((i) => (Math.ceil(low / step) + i) * step);
  return { tickvals, ticktext: tickvals.map((deg) => String(bearing(deg, 0))) };
}

const bearing = (angle_deg, decimals) => ((Number(angle_deg?.toFixed(decimals)) % 360) + 360) % 360;
