// The gait at full throttle: presets and sliders. On a watcher's page they follow the pilot's.

import { clamp } from "body/vectors.js";
import { byId, make, setPressed, setText } from "kit/dom.js";
import { capitalised, spaced, withUnit } from "kit/format.js";

export class Gait {
  values = null;
  onChange = () => {};

  #presets = [];
  #ranges = null;
  #chosen = 0;
  #sliders = [...byId("gait").querySelectorAll("input")];

  constructor(session, lock) {
    this.lock = lock;
    session.on("dive", (dive) => this.#offer(dive));
    session.on("view", ({ control }) => {
      if (!lock.isMine && control.gait && this.values) this.#adopt(control.gait);
    });
    for (const slider of this.#sliders) {
      slider.oninput = () => {
        // A slider rounds its value to 15 digits, which can put it just past the server's limit.
        const { min, max } = this.#ranges?.[slider.name] ?? {};
        this.#change({ ...this.values, [slider.name]: clamp(slider.valueAsNumber, min, max) });
      };
      // The arrow keys go back to flying. Firefox focuses a slider only after the press.
      slider.onpointerup = slider.onpointercancel = () => setTimeout(() => slider.blur());
    }
  }

  choose(index) {
    if (!this.#presets[index]) return;
    this.#chosen = index;
    this.#change(this.#presets[index].gait);
  }

  step(way) {
    this.choose(clamp(this.#chosen + way, 0, this.#presets.length - 1));
  }

  #offer({ presets, ranges }) {
    this.#presets = presets;
    this.#ranges = ranges;
    for (const slider of this.#sliders) Object.assign(slider, ranges[slider.name]);
    const buttons = presets.map(({ name }, i) =>
      make("button", { title: spaced(name), onclick: () => this.choose(i) },
        capitalised(spaced(name))),
    );
    byId("presets").replaceChildren(...buttons);
    this.values ??= presets[0].gait;
    this.#show();
  }

  #change(values) {
    if (this.lock.check() && this.values) {
      this.values = values;
      this.onChange();
    }
    if (this.values) this.#show();
  }

  #adopt(values) {
    if (isSame(values, this.values)) return;
    this.values = values;
    this.#show();
  }

  #show() {
    for (const slider of this.#sliders) {
      const value = this.values[slider.name];
      slider.value = value;
      setText(slider.previousElementSibling, withUnit(value, slider.dataset));
    }
    this.#presets.forEach(({ gait }, i) => {
      setPressed(byId("presets").children[i], isSame(gait, this.values));
    });
  }
}

const isSame = (a, b) => Object.keys(a).every((key) => Math.abs(a[key] - b[key]) < 1e-3);
