// One signal's live strip chart, with its latest value in the caption.

import { Chart } from "kit/chart.js";
import { make, setText } from "kit/dom.js";
import { duration, withUnit } from "kit/format.js";

const MARGINS_PX = [20, 10];
const OLD_S = 1.5; // some frames come only once a second
// By unit, so that a sensor's noise does not fill the chart.
const LEAST_SPANS = { "m": 0.2, "m/s": 0.2, "A": 0.5, "V": 1, "kPa": 1, "°": 1 };

export class Plot {
  #data = null;

  /** `signal` is as `describe` in signals.js gives it. */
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
    this.chart = new Chart(canvas, MARGINS_PX);
  }

  accept(data) {
    this.#data = { ...data, received_ms: performance.now() };
  }

  /** Returns whether there was anything new to draw. */
  draw(isReplay) {
    if (!this.#data) return false;
    const { t_s, values, setpoints = [], end_s, span_s, received_ms } = this.#data;
    const { signal, chart } = this;
    const last = values.findLastIndex((value) => value !== null);
    const age_s = end_s - t_s[last] + (isReplay ? 0 : (performance.now() - received_ms) / 1000);
    const isFresh = age_s <= OLD_S;
    const latest = isFresh ? withUnit(values[last], signal) : `${duration(age_s)} old`;
    const setpoint = isFresh ? setpoints.findLast((value) => value !== null) : undefined;
    setText(this.value, last < 0 ? "no data" : latest);
    setText(this.setpoint, setpoint === undefined ? "" : `set ${withUnit(setpoint, signal)}`);
    this.element.classList.toggle("old", !isFresh);
    if (!chart.isStale(this.#data)) return false;

    const gapped = (column) => column.map((value) => value ?? NaN);
    const lines = [
      { values: gapped(setpoints), colour: "ghost", width_px: 5 }, // wide, to show from beneath
      { values: gapped(values), colour: "blue" },
    ];
    const before_s = t_s.map((at_s) => at_s - end_s);
    chart.draw(before_s, [-span_s, 0], { lines, leastSpan: LEAST_SPANS[signal.unit] });
    return true;
  }
}
