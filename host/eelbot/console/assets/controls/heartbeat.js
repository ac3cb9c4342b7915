// The heartbeat for the server's dead man's switch: the robot swims only while the sticks are sent.

import { clamp } from "body/vectors.js";

const PERIOD_MS = 40;
const LEAST_GAP_MS = 10; // a finger can move faster than the server takes messages

export const CENTRED = Object.freeze({ throttle: 0, turn: 0, climb: 0, roll: 0 });

export class Heartbeat {
  /** Each has `axes`: some of those in CENTRED. */
  sources = [];

  #timer;
  #sent_ms = 0;

  constructor(lock, gait, cruise) {
    Object.assign(this, { lock, gait, cruise });
    this.beat();
  }

  get axes() {
    const axes = { ...CENTRED };
    for (const name in axes) {
      const sum = this.sources.reduce((total, source) => total + (source.axes[name] ?? 0), 0);
      axes[name] = Math.round(1000 * clamp(sum, -1, 1)) / 1000;
    }
    return { ...axes, throttle: this.cruise.over(axes.throttle) };
  }

  beat() {
    const { lock, gait, axes, cruise } = this;
    if (gait.values) lock.send({ type: "sticks", axes, gait: gait.values, cruise: cruise.throttle });
    this.#sent_ms = performance.now();
    this.#beatIn(PERIOD_MS);
  }

  /** For inputs that change continuously. */
  beatSoon() {
    const wait_ms = this.#sent_ms + LEAST_GAP_MS - performance.now();
    if (wait_ms > 0) this.#beatIn(wait_ms);
    else this.beat();
  }

  #beatIn(wait_ms) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.beat(), wait_ms);
  }
}
