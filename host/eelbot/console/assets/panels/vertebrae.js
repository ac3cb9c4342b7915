// A strip of the vertebrae's health, head first, and the details of the one chosen.

import { clamp } from "body/vectors.js";
import { byId, make, set, setPressed, setShown, setText } from "kit/dom.js";
import { UNKNOWN, duration, fixed } from "kit/format.js";

const SIGNS = { good: "✓", unhomed: "?", strained: "!", fault: "✕", silent: "–" };
const MOST_IN_A_ROW = 24;

export class Vertebrae {
  /** Counted from 1, or null. */
  chosen = null;

  #buttons = [];

  constructor(session) {
    this.session = session;
    session.on("dive", ({ robot }) => this.#build(robot.vertebrae));
    const step = (way) => () => this.#choose(clamp(this.chosen + way, 1, this.#buttons.length));
    byId("vertebra-fore").onclick = step(-1);
    byId("vertebra-aft").onclick = step(1);
    byId("vertebra-close").onclick = () => this.#choose(null);
    addEventListener("keydown", (event) => event.key === "Escape" && this.#choose(null));
  }

  show() {
    const { session } = this;
    const vertebrae = session.robot?.vertebrae ?? [];
    this.#buttons.forEach((button, i) => {
      const { health = "silent", text = "Not heard" } = vertebrae[i] ?? {};
      set(button.dataset, "health", health);
      set(button, "ariaLabel", `Vertebra ${i + 1}: ${text}`);
      set(button, "title", text);
      setText(button.lastChild, SIGNS[health]);
      setPressed(button, this.chosen === i + 1);
      button.classList.toggle("old", session.isOld(vertebrae[i]));
    });
    const vertebra = vertebrae[this.chosen - 1];
    setShown(byId("vertebra"), !!vertebra);
    if (vertebra) this.#showDetails(vertebra);
  }

  #showDetails(vertebra) {
    const { text, node, heat, error_deg, current_a } = vertebra;
    const age_s = this.session.age_s(vertebra);
    const isOld = this.session.isOld(vertebra);
    const ago = Number.isFinite(age_s) ? `${duration(age_s)} ago` : "never";
    byId("vertebra").classList.toggle("old", isOld);
    setText(byId("vertebra-title"), `Vertebra ${this.chosen}: ${text}`);
    setText(byId("vertebra-error"), fixed(error_deg, 2, "°"));
    setText(byId("vertebra-current"), fixed(current_a, 2, " A"));
    setText(byId("vertebra-heat"), heat === null ? UNKNOWN : fixed(100 * heat, 0, " %"));
    setText(byId("vertebra-node"), fixed(node, 0));
    setText(byId("vertebra-age"), isOld ? ago : "just now");
  }

  #choose(vertebra) {
    this.chosen = vertebra;
    this.show();
  }

  #build(count) {
    this.#buttons = Array.from({ length: count }, (_, i) => {
      const onclick = () => this.#choose(this.chosen === i + 1 ? null : i + 1);
      return make("button", { onclick }, make("span", {}, i + 1), make("b"));
    });
    const rows = Math.ceil(count / MOST_IN_A_ROW);
    byId("vertebrae").dataset.rows = rows;
    byId("vertebrae").style.setProperty("--columns", Math.ceil(count / rows));
    byId("vertebrae").replaceChildren(...this.#buttons);
  }
}
