// One signal's strip chart. A plotting library would hold up the thread that reads the keys.

import { make, setText } from "page/dom.js";
import { duration, fixed } from "page/format.js";
import { colours } from "page/theme.js";
import { Surface, roundStep } from "see/canvas.js";

const AXIS_PX = 16;
const TOP_PX = 9;
const OLD_S = 1.5; // some frames come only once a second
// By unit, so that a sensor's noise does not fill the chart.
const LEAST_SPANS = { "m": 0.2, "m/s": 0.2, "A": 0.5, "V": 1, "kPa": 1, "°": 1 };

export class Chart {
  #plot = null;
  #plot_ms = 0;

  /** `signal` has name, label, short, unit and comment. */
  constructor(signal, remove) {
    const { name, label, short, comment } = signal;
    this.signal = signal;
    this.value = make("b");
    this.setpoint = make("b", { className: "setpoint" });
    const latest = make("p", {}, this.value, this.setpoint);
    const close = make("button", { ariaLabel: `Remove ${label}`, onclick: remove }, "×");
    const title = make("span", { title: `${label}\n${comment}` }, short);
    const canvas = make("canvas", { role: "img", ariaLabel: `Plot of ${label}` });
    this.element = make("figure", {}, make("figcaption", {}, title, latest, close), canvas);
    this.element.dataset.name = name;
    this.surface = new Surface(canvas);
  }

  accept(plot) {
    this.#plot = plot;
    this.#plot_ms = performance.now();
  }

  /** Whether there was anything new to draw. */
  draw(isReplay) {
    const plot = this.#plot;
    if (!plot) return false;
    const last = plot.values.findLastIndex((value) => value !== null);
    const since_s = isReplay ? 0 : (performance.now() - this.#plot_ms) / 1000;
    const age_s = plot.end_s - plot.t_s[last] + since_s;
    const values = [...plot.values, ...(plot.setpoints ?? [])].filter((value) => value !== null);
    const axis = fitAxis(values, LEAST_SPANS[this.signal.unit] ?? 0);
    const unit = this.signal.unit === "°" ? "°" : ` ${this.signal.unit}`;
    const digits = values.every(Number.isInteger) ? 0 : Math.max(axis.digits, 2);
    const value = fixed(plot.values[last], digits, unit);
    const latest = age_s > OLD_S ? `${duration(age_s)} old` : value;
    setText(this.value, last < 0 ? "no data" : latest);
    const setpoint = age_s <= OLD_S ? plot.setpoints?.findLast((one) => one !== null) : undefined;
    setText(this.setpoint, setpoint === undefined ? "" : `set ${fixed(setpoint, digits, unit)}`);
    this.element.classList.toggle("old", !(age_s <= OLD_S));
    if (!this.surface.begin(plot, colours.name)) return false;
    if (last >= 0) this.#paint(plot, axis);
    return true;
  }

  #paint({ t_s, values, setpoints, end_s, span_s }, { low, high, digits }) {
    const { surface } = this;
    const { context, width, height } = surface;
    const labels = [low, high].map((value) => [value, fixed(value, digits)]);
    const left = 8 + 7 * Math.max(...labels.map(([, text]) => text.length));
    const bottom = height - AXIS_PX;
    const x = (at_s) => Math.max(width - ((end_s - at_s) / span_s) * (width - left), left);
    const y = (value) => bottom - ((value - low) / (high - low)) * (bottom - TOP_PX);
    for (const [value, text] of labels) {
      surface.line([[left, y(value)], [width, y(value)]], colours.grid);
      surface.text(text, left - 5, y(value), colours.muted, "right");
    }
    if (low < 0 && high > 0) surface.line([[left, y(0)], [width, y(0)]], colours.line);
    surface.text(`−${span_s} s`, left, height - 6, colours.muted, "left");
    surface.text("now", width, height - 6, colours.muted, "right");

    const draw = (line, strokeStyle, lineWidth) => {
      Object.assign(context, { strokeStyle, lineWidth, lineJoin: "bevel" });
      context.beginPath();
      line.forEach((value, i) => {
        if (value === null) return;
        // A sample between two gaps still gets a dash.
        if ((line[i - 1] ?? null) === null) context.moveTo(x(t_s[i]) - 1, y(value));
        context.lineTo(x(t_s[i]), y(value));
      });
      context.stroke();
    };
    // Wider, so that it still shows beneath an angle that follows it.
    if (setpoints) draw(setpoints, `${colours.orange}80`, 5);
    draw(values, colours.blue, 1.5);
  }
}

/** Round ends, close about every value. */
function fitAxis(values, leastSpan) {
  let [least, most] = values.length ? [Math.min(...values), Math.max(...values)] : [0, 0];
  const margin = Math.max(leastSpan - (most - least), 0) / 2;
  [least, most] = [least - margin, most + margin];
  if (least === most) return { low: Math.round(least) - 1, high: Math.round(most) + 1, digits: 0 };
  const step = roundStep((most - least) / 6);
  const digits = Math.min(Math.max(-Math.floor(Math.log10(step) + 1e-9), 0), 6);
  return { low: step * Math.floor(least / step), high: step * Math.ceil(most / step), digits };
}
