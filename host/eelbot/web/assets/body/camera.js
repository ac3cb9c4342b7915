// Projects world points onto the canvas, with or without perspective.

import { WORLD, along, dot, scale, subtract, turned } from "body/vectors.js";

export class Camera {
  /**
   * Looks at `target` along a bearing, tilted down. `px_per_m` holds at the target. With an
   * infinite `range_m` there is no perspective.
   */
  constructor({ target, bearing_deg, down_deg, range_m, px_per_m, width_px, height_px }) {
    Object.assign(this, { target, range_m, px_per_m, width_px, height_px });
    [this.ahead, this.right, this.down] = turned(turned(WORLD, 2, bearing_deg), 1, -down_deg);
    this.eye = Number.isFinite(range_m) ? along(target, this.ahead, -range_m) : null;
  }

  /** How far beyond the target a point is. */
  beyond_m(point) {
    return dot(subtract(point, this.target), this.ahead);
  }

  project(point) {
    const offset = subtract(point, this.target);
    const px_per_m = this.px_per_m / (1 + dot(offset, this.ahead) / this.range_m);
    return [
      this.width_px / 2 + dot(offset, this.right) * px_per_m,
      this.height_px / 2 + dot(offset, this.down) * px_per_m,
    ];
  }

  towardEye(point) {
    return this.eye ? subtract(this.eye, point) : scale(this.ahead, -1);
  }

  /** Positive for a point far enough in front of the eye to be projected. */
  clearance_m(point) {
    return this.beyond_m(point) + 0.9 * this.range_m;
  }

  /** The two ends on the canvas of the part of a segment that is in front of the eye, or null. */
  segment(a, b) {
    const [clearA, clearB] = [this.clearance_m(a), this.clearance_m(b)];
    if (clearA <= 0 && clearB <= 0) return null;
    const cut = () => along(a, subtract(b, a), clearA / (clearA - clearB));
    return [this.project(clearA > 0 ? a : cut()), this.project(clearB > 0 ? b : cut())];
  }

  /** Likewise for a polygon. */
  polygon(corners) {
    return corners.flatMap((a, i) => this.segment(a, corners[(i + 1) % corners.length]) ?? []);
  }
}
