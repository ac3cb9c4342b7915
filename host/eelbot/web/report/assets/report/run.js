// The run's samples, unpacked from the page, and the robot's pose at any time between them.

import { headFrame } from "body/chain.js";
import { WORLD, along, clamp, cross, unit } from "body/vectors.js";
import { held, indexAt, smoothed, unwrapped } from "kit/series.js";

const TYPES = { f8: Float64Array, f4: Float32Array, i2: Int16Array };
const MISSING_STEP = -32768;
const COURSE_SMOOTHING_S = 2; // about a stroke, so that the camera does not wag with the head
const WAKE_S = 40;
const WAKE_POINTS = 400;

const known = (value) => (Number.isFinite(value) ? value : 0);

/** Every series is an array of columns; a vertebra's three angles are consecutive columns. */
export class Run {
  #drawn; // In a gap the robot is drawn where it was last known, and unknownAt says so.

  constructor(elements) {
    for (const element of elements) this[element.dataset.series] = unpack(element);
    [this.t_s] = this.t_s;
    this.start_s = this.t_s[0] ?? 0;
    this.end_s = this.t_s.at(-1) ?? 0;
    this.period_s = this.t_s[1] - this.t_s[0] || 0.04;
    this.vertebrae = this.joints_deg.length / 3;
    this.heading_deg = unwrapped(this.attitude_deg[2]);
    this.#drawn = { position_m: this.position_m.map(held), attitude_deg: this.attitude_deg.map(held) };
    this.course_deg = this.#course();
  }

  nearestIndex(t_s) {
    return indexAt(this.t_s, t_s + this.period_s / 2);
  }

  /** The scene that BodyView draws. */
  sceneAt(t_s) {
    const blend = this.#blendAt(t_s);
    const value = (column) => blend.reduce((sum, [i, weight]) => sum + weight * known(column[i]), 0);
    const angles_deg = this.joints_deg.map(value);
    const pose = {
      position_m: this.#drawn.position_m.map(value),
      frame: this.#frameAt(blend),
      joints_deg: Array.from({ length: this.vertebrae }, (_, v) => angles_deg.slice(3 * v, 3 * v + 3)),
      tail_deg: this.tail_deg.map(value),
      fins_deg: this.fins_deg.map(value),
    };
    const wake = [pose.position_m, ...this.#pastPositions(t_s)];
    return { pose, wake, course_deg: value(this.course_deg) };
  }

  /** What the picture at that time shows without knowing it, in words; "" if nothing. */
  unknownAt(t_s) {
    const i = this.nearestIndex(t_s);
    const isGap = (column) => Number.isNaN(column[i]);
    const joints = this.joints_deg.filter(isGap).length / 3;
    const parts = [
      isGap(this.position_m[0]) && "position",
      isGap(this.position_m[2]) && "depth",
      this.attitude_deg.some(isGap) && "attitude",
      joints && `${joints} of ${this.vertebrae} joints (drawn straight)`,
    ].filter(Boolean);
    return parts.length ? `Unknown here: ${parts.join(", ")}` : "";
  }

  /** Four samples with Catmull-Rom weights: straight lines would flatten a long run's wave. */
  #blendAt(t_s) {
    const i = indexAt(this.t_s, t_s);
    const u = clamp(known((t_s - this.t_s[i]) / (this.t_s[i + 1] - this.t_s[i])), 0, 1);
    const weights = [
      (-u * (1 - u) ** 2) / 2,
      1 + u * u * (1.5 * u - 2.5),
      u * (0.5 + u * (2 - 1.5 * u)),
      (-u * u * (1 - u)) / 2,
    ];
    return weights.map((weight, k) => [clamp(i + k - 1, 0, this.t_s.length - 1), weight]);
  }

  /** Blends axes, not angles, which jump at north and when the nose passes the vertical. */
  #frameAt(blend) {
    let [forward, starboard] = [[0, 0, 0], [0, 0, 0]];
    for (const [i, weight] of blend) {
      const frame = headFrame(...this.#drawn.attitude_deg.map((column) => known(column[i])));
      forward = along(forward, frame[0], weight);
      starboard = along(starboard, frame[1], weight);
    }
    const down = unit(cross(forward, starboard));
    return down.some(Boolean) ? [unit(forward), cross(down, unit(forward)), down] : WORLD;
  }

  #pastPositions(t_s) {
    const [first, last] = [indexAt(this.t_s, t_s - WAKE_S), indexAt(this.t_s, t_s)];
    const stride = Math.ceil(WAKE_S / this.period_s / WAKE_POINTS);
    const points = [];
    // On multiples of the stride, so that the line does not shimmer as time passes.
    for (let i = last - (last % stride); i >= first; i -= stride) {
      points.push(this.#drawn.position_m.map((column) => known(column[i])));
    }
    return points;
  }

  /** The heading of the middle of the body, with the strokes smoothed away. */
  #course() {
    const middle_deg = held(this.heading_deg);
    for (let v = 0; v < this.vertebrae / 2; v++) {
      this.joints_deg[3 * v].forEach((yaw_deg, i) => (middle_deg[i] -= known(yaw_deg)));
    }
    const reach = Math.round(COURSE_SMOOTHING_S / this.period_s / 2);
    return smoothed(smoothed(middle_deg, reach), reach);
  }
}

function unpack({ textContent, dataset }) {
  const text = atob(textContent);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  let values = new TYPES[dataset.type](bytes.buffer);
  if (dataset.type === "i2") {
    const step = Number(dataset.step);
    values = new Float32Array(values).map((steps) => (steps === MISSING_STEP ? NaN : steps * step));
  }
  const length = Number(dataset.columns);
  const samples = values.length / length;
  return Array.from({ length }, (_, c) => values.subarray(c * samples, (c + 1) * samples));
}
