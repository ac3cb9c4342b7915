// The playback cursor of a recording, which every view follows.
//
// It announces "time" when the cursor moves, "window" when the plots' span of time changes,
// "probe" when the pointer moves over a plot, and "playing" when it starts or stops.

import { clamp } from "body/vectors.js";

const LONGEST_FRAME_S = 0.25; // so that a tab that was hidden resumes where it was

export class Playback extends EventTarget {
  rate = 1;
  isPlaying = false;
  probe_s = null;
  #frame = 0;

  constructor(start_s, end_s, period_s) {
    super();
    Object.assign(this, { start_s, end_s, period_s, t_s: start_s });
    this.whole_s = [start_s, Math.max(end_s, start_s + period_s)];
    this.window_s = this.whole_s;
  }

  get isZoomed() {
    return this.window_s !== this.whole_s;
  }

  isInWindow(t_s) {
    return t_s >= this.window_s[0] && t_s <= this.window_s[1];
  }

  /** How far into the recording a time is. */
  percentAt(t_s) {
    const [start_s, end_s] = this.whole_s;
    return 100 * clamp((t_s - start_s) / (end_s - start_s), 0, 1);
  }

  /** Calls the listener now, and at each of the named changes. */
  follow(names, listener) {
    for (const name of names) this.addEventListener(name, listener);
    listener();
  }

  seek(t_s) {
    this.t_s = clamp(t_s, this.start_s, this.end_s);
    const [from_s, to_s] = this.window_s;
    if (!this.isInWindow(this.t_s)) {
      const span_s = to_s - from_s;
      const lead_s = span_s * (this.isPlaying && this.t_s > to_s ? 0.02 : 0.5);
      this.setWindow(this.t_s - lead_s, this.t_s - lead_s + span_s);
    }
    this.#announce("time");
  }

  /** Pauses, and moves by a number of samples. */
  step(samples) {
    const now = Math.round((this.t_s - this.start_s) / this.period_s);
    this.pause();
    this.seek(this.start_s + (now + samples) * this.period_s);
  }

  probe(t_s) {
    this.probe_s = t_s;
    this.#announce("probe");
  }

  setWindow(from_s, to_s) {
    const [start_s, end_s] = this.whole_s;
    const span_s = Math.max(to_s - from_s, 4 * this.period_s);
    const first_s = clamp(from_s, start_s, end_s - span_s);
    this.window_s = span_s < (end_s - start_s) * 0.999 ? [first_s, first_s + span_s] : this.whole_s;
    this.#announce("window");
  }

  /** About the cursor. */
  zoomBy(factor) {
    const half_s = (this.window_s[1] - this.window_s[0]) / factor / 2;
    this.setWindow(this.t_s - half_s, this.t_s + half_s);
  }

  showWhole() {
    this.setWindow(...this.whole_s);
  }

  play() {
    if (this.isPlaying) return;
    if (this.t_s >= this.end_s) this.seek(this.start_s);
    this.isPlaying = true;
    this.#announce("playing");
    let last_ms = null;
    const advance = (now_ms) => {
      const elapsed_s = Math.min((now_ms - (last_ms ?? now_ms)) / 1000, LONGEST_FRAME_S);
      last_ms = now_ms;
      this.#frame = requestAnimationFrame(advance);
      this.seek(this.t_s + this.rate * elapsed_s);
      if (this.t_s >= this.end_s) this.pause();
    };
    this.#frame = requestAnimationFrame(advance);
  }

  pause() {
    cancelAnimationFrame(this.#frame);
    this.isPlaying = false;
    this.#announce("playing");
  }

  #announce(name) {
    this.dispatchEvent(new Event(name));
  }
}
