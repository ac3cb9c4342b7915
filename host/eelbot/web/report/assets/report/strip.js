// One of the report's strip charts, with a cursor, and the values at the cursor in its legend.

import { Chart } from "kit/chart.js";
import { byId, make, setText } from "kit/dom.js";
import { fixed, wrapped_deg } from "kit/format.js";
import { colours } from "kit/theme.js";
import { linkPointer } from "report/pointer.js";

const MARGINS_PX = [50, 22];
const MOST_MARKS = 60; // more would hide the curves
const MARK_COLOURS = { fault: "bad", warning: "warn", refusal: "warn" };

export class Strip {
  /** `page` is { run, playback, events }. For `signal`, see signals.js. */
  constructor(parent, page, signal) {
    const root = parent.appendChild(byId("strip").content.firstElementChild.cloneNode(true));
    const [canvas, cursor, probe] = root.querySelector(".chart").children;
    Object.assign(this, page, { cursor, probe, header: root.querySelector("header") });
    this.chart = new Chart(canvas, MARGINS_PX, () => this.#draw());
    this.show(signal);
    this.playback.follow(["time", "probe"], () => this.#moveCursors());
    this.playback.addEventListener("window", () => this.#draw());
    this.#linkPointer();
  }

  show(signal) {
    const title = make("h3", {}, signal.title);
    const unit = make("span", { className: "muted grow" }, signal.unit);
    this.signal = signal;
    this.legend = signal.lines.map(legendEntry);
    this.header.replaceChildren(title, unit, ...this.legend);
    this.#draw();
  }

  #linkPointer() {
    const { chart, playback } = this;
    const timeAt = ([x]) => (playback.isInWindow(chart.timeAt(x)) ? chart.timeAt(x) : null);
    linkPointer(chart.canvas, {
      hover: (point) => playback.probe(point && timeAt(point)),
      click: (point) => playback.seek(timeAt(point) ?? playback.t_s),
      drag([from_px], [to_px]) {
        playback.pause(); // or the window would run away from what was picked
        const ends_s = [chart.timeAt(from_px), chart.timeAt(to_px)];
        playback.setWindow(Math.min(...ends_s), Math.max(...ends_s));
        if (!playback.isInWindow(playback.t_s)) playback.seek(playback.window_s[0]);
      },
      reset: () => playback.showWhole(),
    });
  }

  #draw() {
    const { run, playback, signal } = this;
    let events = this.events.filter(({ t_s }) => playback.isInWindow(t_s));
    if (events.length > MOST_MARKS) events = events.filter(({ kind }) => kind === "fault");
    const marks = events.slice(0, MOST_MARKS).map(({ t_s, kind }) => ({
      t_s, colour: colours[MARK_COLOURS[kind] ?? "outline"],
    }));
    const spans = this.chart.draw(run.t_s, playback.window_s, { ...signal, marks });
    spans.forEach(({ mean }, i) => {
      const text = ` (mean ${fixed(mean, signal.decimals)})`;
      setText(this.legend[i].lastChild, signal.showsMean ? text : "");
    });
    this.#moveCursors();
  }

  #moveCursors() {
    const { run, playback, chart } = this;
    const { t_s, probe_s } = playback;
    const { lines, decimals, isBearing } = this.signal;
    const sample = run.nearestIndex(probe_s ?? t_s);
    for (const [cursor, at_s] of [[this.cursor, t_s], [this.probe, probe_s]]) {
      cursor.hidden = at_s === null || !playback.isInWindow(at_s);
      if (!cursor.hidden) cursor.style.translate = `${chart.x(at_s)}px`;
    }
    if (probe_s !== null) this.probe.dataset.time = fixed(run.t_s[sample], 2, " s");
    lines.forEach(({ values }, i) => {
      const value = Number(values[sample]?.toFixed(decimals));
      const text = fixed(isBearing ? wrapped_deg(value) : value, decimals);
      setText(this.legend[i].firstElementChild, text);
    });
  }
}

function legendEntry({ name = "", colour, width_px = 2, dashes }) {
  const entry = make("span", { className: "reading" }, `${name} `, make("b"), make("small"));
  entry.style.setProperty("--stroke", `${width_px}px ${dashes ? "dashed" : "solid"} var(--${colour})`);
  return entry;
}
