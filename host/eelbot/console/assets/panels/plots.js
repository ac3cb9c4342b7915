// The chosen signals' charts, and the search that adds one.

import { refuse } from "app/notice.js";
import { byId, linkChoice, make } from "kit/dom.js";
import { stored } from "kit/storage.js";
import { Plot } from "panels/plot.js";
import { describe, matches } from "panels/signals.js";

const DEFAULTS = ["HeadWater.depth", "HeadWater.speed", "HeadBattery.current"];
const MOST_CHARTS = 8;
const MOST_MATCHES = 40;
const ASK_MS = 250;

export class Plots {
  #stored = stored("plots");
  #signals = null;
  #charts = new Map();
  #span_s = 30;
  #asked_ms = 0;

  constructor(session) {
    this.session = session;
    session.on("dive", ({ signals }) => this.#offer(signals));
    session.on("plot", (plot) => this.#charts.get(plot.signal)?.accept(plot));
    this.spans = linkChoice("[data-span]", ({ span }) => {
      this.#span_s = Number(span);
      this.#remember();
    });
    this.#linkSearch();
  }

  /** Draws one chart at most: the one that has waited longest. */
  draw() {
    const charts = [...this.#charts.values()].filter(({ chart }) => chart.isVisible);
    if (performance.now() - this.#asked_ms > ASK_MS) {
      this.#asked_ms = performance.now();
      for (const { signal } of charts) {
        this.session.ask({ type: "plot", signal: signal.name, span_s: this.#span_s });
      }
    }
    const drawn = charts.find((chart) => chart.draw(this.session.isReplay));
    if (!drawn) return false;
    this.#charts.delete(drawn.signal.name);
    this.#charts.set(drawn.signal.name, drawn);
    return true;
  }

  #offer(signals) {
    if (this.#signals) return;
    const { names = DEFAULTS, span_s } = this.#stored.read() ?? {};
    this.spans.find((button) => Number(button.dataset.span) === span_s)?.click();
    this.#signals = signals.map(describe);
    for (const name of names) {
      const signal = this.#signals.find((offered) => offered.name === name);
      if (signal) this.#add(signal);
    }
    byId("charts").scrollTop = 0;
  }

  #remember() {
    const names = [...byId("charts").children].map((figure) => figure.dataset.name);
    if (this.#signals) this.#stored.write({ names, span_s: this.#span_s });
  }

  #add(signal) {
    if (!this.#charts.has(signal.name)) {
      if (this.#charts.size === MOST_CHARTS) {
        return refuse(`There is room for ${MOST_CHARTS} plots. Remove one first.`);
      }
      const chart = new Plot(signal, () => {
        this.#charts.delete(signal.name);
        chart.element.remove();
        this.#remember();
      });
      this.#charts.set(signal.name, chart);
      byId("charts").append(chart.element);
    }
    byId("charts").scrollTop = this.#charts.get(signal.name).element.offsetTop;
  }

  #linkSearch() {
    const [search, list] = [byId("signal-search"), byId("signal-list")];
    const close = () => {
      list.hidden = true;
      search.value = "";
      search.blur();
    };
    const option = (signal) => {
      const onclick = () => {
        this.#add(signal);
        this.#remember();
        close();
      };
      const about = make("span", { className: "muted" }, signal.comment);
      return make("button", { onclick }, make("b", {}, signal.label), " ", about);
    };
    search.onfocus = search.oninput = () => {
      const found = matches(this.#signals ?? [], search.value);
      const more = found.length - MOST_MATCHES;
      list.replaceChildren(...found.slice(0, MOST_MATCHES).map(option));
      if (more > 0) list.append(make("p", {}, `And ${more} more: type to narrow the list.`));
      if (!found.length) list.append(make("p", {}, "No signal matches."));
      if (list.hidden) byId("plots").scrollIntoView({ block: "nearest" });
      list.hidden = false;
    };
    search.onkeydown = ({ key }) => {
      if (key === "Enter") list.querySelector("button")?.click();
    };
    addEventListener("keydown", ({ key }) => key === "Escape" && close());
    const closeIfOutside = ({ target }) => {
      if (!list.hidden && target !== search && !target.closest?.("#signal-list")) close();
    };
    addEventListener("pointerdown", closeIfOutside);
  }
}
