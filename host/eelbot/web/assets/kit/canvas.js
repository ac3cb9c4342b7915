// A 2D canvas and its drawing primitives, used by the body, the track, the charts and the dials.

import { colours } from "kit/theme.js";

const FONT = getComputedStyle(document.body).fontFamily;

/** Knows its size and whether it is on screen, without forcing a layout. */
export class Surface {
  width = 0;
  height = 0;
  isVisible = false;

  #inputs = [];

  /** `redraw` is called when the size or the theme changes. */
  constructor(canvas, redraw = () => {}) {
    Object.assign(this, { canvas, context: canvas.getContext("2d") });
    new ResizeObserver(([{ contentRect }]) => {
      ({ width: this.width, height: this.height } = contentRect);
      redraw();
    }).observe(canvas);
    new IntersectionObserver((entries) => {
      this.isVisible = entries.at(-1).isIntersecting;
    }).observe(canvas);
    addEventListener("themechange", redraw);
  }

  /** Whether these inputs, the size or the theme differ from those of the last call. */
  isStale(...inputs) {
    const before = this.#inputs;
    this.#inputs = [...inputs, this.width, this.height, devicePixelRatio, colours.name];
    return this.#inputs.some((input, i) => input !== before[i]);
  }

  /** Starts a drawing. Returns false if the canvas has no area to draw on. */
  clear() {
    const { canvas, context, width, height } = this;
    const [wide, tall] = [width, height].map((size) => Math.round(size * devicePixelRatio));
    if (!wide || !tall) return false;
    if (canvas.width !== wide || canvas.height !== tall) {
      Object.assign(canvas, { width: wide, height: tall });
    }
    context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    context.clearRect(0, 0, width, height);
    return true;
  }

  /** A point with a NaN is a gap. A single point between two gaps still shows, as a dot. */
  path(points) {
    const { context } = this;
    let isGap = true;
    context.beginPath();
    for (const [x, y] of points) {
      if (isGap) context.moveTo(x - 0.01, y);
      context.lineTo(x, y);
      isGap = Number.isNaN(x + y);
    }
  }

  line(points, strokeStyle, lineWidth = 1, dashes = []) {
    // Round joins make a long, noisy line slow to draw, and only a wide line needs them.
    const lineJoin = lineWidth > 2 ? "round" : "bevel";
    Object.assign(this.context, { strokeStyle, lineWidth, lineJoin, lineCap: "round" });
    this.context.setLineDash(dashes);
    this.path(points);
    this.context.stroke();
  }

  shape(points, fillStyle) {
    this.context.fillStyle = fillStyle;
    this.path(points);
    this.context.fill();
  }

  disc(x, y, radius, fillStyle) {
    this.context.fillStyle = fillStyle;
    this.context.beginPath();
    this.context.arc(x, y, radius, 0, 2 * Math.PI);
    this.context.fill();
  }

  text(text, x, y, fillStyle, textAlign = "center", style = "11px") {
    const font = `${style} ${FONT}`;
    Object.assign(this.context, { fillStyle, textAlign, textBaseline: "middle", font });
    this.context.fillText(text, x, y);
  }

  /** An arrowhead that points `angle_rad` clockwise from up, with `label` beyond its tip. */
  arrow(x, y, angle_rad, colour, label = "") {
    const at = (out_px, turn = 0) => [
      x + out_px * Math.sin(angle_rad + turn),
      y - out_px * Math.cos(angle_rad + turn),
    ];
    this.shape([at(12), at(11, 2.5), at(4, Math.PI), at(11, -2.5)], colour);
    this.text(label, ...at(20), colour, "center", "bold 12px");
  }

  scaleBar(length_m, px_per_m) {
    const [left, right, y] = [10, 10 + length_m * px_per_m, this.height - 10];
    this.line([[left, y - 5], [left, y], [right, y], [right, y - 5]], colours.text, 1.25);
    this.text(`${length_m} m grid`, right + 7, y - 2, colours.text, "left");
  }
}

/** The smallest of 1, 2 or 5 times a power of ten that is at least `least`. */
export function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * [1, 2, 5, 10].find((factor) => factor * power >= least * (1 - 1e-9));
}

/** The multiples of `step` in a range. At most 200, so that a wild range cannot hang the page. */
export function multiples(step, low, high) {
  const first = Math.ceil(low / step - 1e-9);
  const length = Math.min(Math.floor(high / step + 1e-9) - first + 1, 200);
  return Array.from({ length }, (_, i) => (first + i) * step);
}
