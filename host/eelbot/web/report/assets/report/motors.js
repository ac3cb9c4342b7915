// Every motor's tracking error at a glance, and the charts of the chosen vertebra.

import { make } from "kit/dom.js";
import { fixed } from "kit/format.js";
import { indexAt, statistics } from "kit/series.js";
import { vertebraSignals } from "report/signals.js";
import { Strip } from "report/strip.js";

const LEAST_FULL_HEAT_DEG = 0.1; // below this even the worst motor is not coloured as a problem

/** Announces "change". It starts on the vertebra that tracks worst. */
export class Motors extends EventTarget {
  constructor(card, page) {
    super();
    Object.assign(this, { card, run: page.run, playback: page.playback });
    this.select = card.querySelector("#vertebra");
    this.select.addEventListener("change", () => this.choose(Number(this.select.value)));
    this.columns = Array.from({ length: this.run.vertebrae }, (_, v) => this.#column(v + 1));
    card.querySelector("#motor-grid").append(...this.columns);
    this.cells = card.querySelectorAll("#motor-grid span");
    this.playback.follow(["window"], () => this.#rate());
    this.strips = vertebraSignals(this.run, 1).map((signal) => new Strip(card, page, signal));
    this.choose(this.worstVertebra);
  }

  choose(vertebra) {
    this.vertebra = this.select.value = vertebra;
    this.columns.forEach((column, v) => (column.ariaPressed = String(v + 1 === vertebra)));
    vertebraSignals(this.run, vertebra).forEach((signal, i) => this.strips[i].show(signal));
    this.dispatchEvent(new Event("change"));
  }

  #column(vertebra) {
    const title = `Vertebra ${vertebra}: q1, q2, q3`;
    const cells = ["q1", "q2", "q3"].map((crank) => make("span", { title: crank }));
    const onclick = () => this.choose(vertebra);
    return make("button", { title, onclick }, make("b", {}, vertebra), ...cells);
  }

  #rate() {
    const { run, card } = this;
    const [from_s, to_s] = this.playback.window_s;
    const [first, last] = [indexAt(run.t_s, from_s), indexAt(run.t_s, to_s)];
    const rms_deg = run.errors_deg.map((errors) => statistics(errors, first, last).rms);
    const worst_deg = Math.max(...rms_deg.filter(Number.isFinite));
    const worst = rms_deg.indexOf(worst_deg);
    this.worstVertebra = Math.floor(Math.max(worst, 0) / 3) + 1;

    this.cells.forEach((cell, i) => {
      const heat = rms_deg[i] / Math.max(worst_deg, LEAST_FULL_HEAT_DEG) || 0;
      cell.textContent = fixed(rms_deg[i], rms_deg[i] < 10 ? 2 : 1);
      cell.style.setProperty("--heat", `${55 * heat ** 2}%`);
      cell.classList.toggle("worst", i === worst);
    });
    card.querySelector("#worst").textContent = worst < 0
      ? `No motor was ${"rebuilt" in document.body.dataset ? "reported as " : ""}driven`
      : `Worst: vertebra ${this.worstVertebra} q${(worst % 3) + 1}, ${fixed(worst_deg, 2)}° rms`;
    card.querySelector("#motor-caption").textContent =
      `Tracking error by vertebra, deg rms, from ${fixed(from_s, 1)} to ${fixed(to_s, 1)} s`;
  }
}
