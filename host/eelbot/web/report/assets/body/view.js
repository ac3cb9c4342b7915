// The robot in the water, on a 2D canvas. It knows nothing of time or of the page around it.

import { Camera } from "body/camera.js";
import { bodyLength_m, chain, spine } from "body/chain.js";
import { mesh } from "body/mesh.js";
import { paintFaces } from "body/paint.js";
import { clamp, mean } from "body/vectors.js";
import { Water } from "body/water.js";

// Bearings are from the robot's course: at -90 it is seen from starboard, swimming to the right.
const HOME = { bearing_deg: -112, down_deg: 38, zoom: 1 };
const DEG_PER_PX = 0.4;

export class BodyView {
  #scene = null;
  #orbit = { ...HOME };

  constructor(canvas, robot) {
    Object.assign(this, { canvas, robot, context: canvas.getContext("2d") });
    this.fontFamily = getComputedStyle(canvas).fontFamily;
    this.setMode("orbit");
    this.#listen();
    new ResizeObserver(() => this.#paint()).observe(canvas);
  }

  /** "orbit", "top" or "side" */
  setMode(mode) {
    this.mode = this.canvas.dataset.mode = mode;
    this.#paint();
  }

  zoomBy(factor) {
    this.#orbit.zoom = clamp(this.#orbit.zoom * factor, 0.15, 6);
    this.#paint();
  }

  /**
   * Draws a scene:
   *   pose        see chain.js
   *   course_deg  a steady heading for the camera to follow
   *   advance_m   distance made along that course
   *   wake        the head's past positions, newest first
   *   chosen      a vertebra to pick out
   *   colours     see water.js
   */
  show(scene) {
    this.#scene = scene;
    this.links = chain(this.robot, scene.pose);
    this.faces = mesh(this.robot, this.links, scene.pose.fins_deg, scene.chosen);
    this.#paint();
  }

  #paint() {
    if (!this.#scene || !this.canvas.clientWidth || !this.canvas.clientHeight) return;
    const { context, robot, mode } = this;
    const { pose, advance_m, wake, colours } = this.#scene;
    const axis = spine(this.links);
    this.#fitPixels();
    this.camera = this.#aim(axis);
    const water = new Water(context, this.camera, colours);

    water.background();
    if (mode === "side") water.uprightGrid(pose.position_m, advance_m);
    if (mode === "top") water.levelGrid(this.camera.target[2]);
    if (mode === "orbit") {
      const floor_m = Math.max(...axis.map((point) => point[2])) + 1.4 * robot.vertebra.height_m;
      water.levelGrid(floor_m);
      water.shadow(axis, floor_m, robot.vertebra.width_m);
      water.surface(pose.position_m, 0.6 * bodyLength_m(robot));
    }
    water.wake(wake);
    paintFaces(context, this.camera, this.faces);
    water.scaleBar();
    if (mode !== "side") water.compass();
  }

  #aim(axis) {
    const centre = mean(axis);
    const { clientWidth: width_px, clientHeight: height_px } = this.canvas;
    const { bearing_deg, down_deg, zoom } = this.#orbit;
    const length_m = bodyLength_m(this.robot);
    const reach_m = Math.max(...axis.map((point) => Math.abs(point[2] - centre[2]))); // when steep
    const tall_m = Math.max(0.62 * length_m, this.mode === "top" ? 0 : 2.4 * reach_m);
    const px_per_m = zoom * Math.min(width_px / (1.35 * length_m), height_px / tall_m);
    const course_deg = this.#scene.course_deg;
    const flat = {
      target: centre, bearing_deg: course_deg - 90, range_m: Infinity, px_per_m, width_px, height_px,
    };
    if (this.mode === "top") return new Camera({ ...flat, down_deg: 90 });
    if (this.mode === "side") {
      // Stand back to keep the surface in sight; once the robot would get too small, ease in again.
      const above_m = Math.max(Math.min(centre[2], (3.3 * length_m) / zoom - 2 * centre[2]), 0);
      const target = [centre[0], centre[1], centre[2] - 0.42 * above_m];
      const half_m = Math.max(0.65 * above_m, 0.42 * above_m + reach_m / zoom);
      const fitted = Math.min(px_per_m, (0.44 * height_px) / half_m);
      return new Camera({ ...flat, target, down_deg: 0, px_per_m: fitted });
    }
    const range_m = (2.2 * length_m) / Math.min(zoom, 1);
    return new Camera({ ...flat, bearing_deg: course_deg + bearing_deg, down_deg, range_m });
  }

  #fitPixels() {
    const { canvas, context } = this;
    const width = Math.round(canvas.clientWidth * devicePixelRatio);
    const height = Math.round(canvas.clientHeight * devicePixelRatio);
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    context.font = `11px ${this.fontFamily}`;
  }

  #listen() {
    const { canvas } = this;
    let last = null;
    canvas.addEventListener("pointerdown", (event) => {
      if (!event.isPrimary) return;
      canvas.setPointerCapture(event.pointerId);
      last = event;
    });
    canvas.addEventListener("pointermove", (event) => {
      if (this.mode !== "orbit" || !canvas.hasPointerCapture(event.pointerId)) return;
      if (!event.isPrimary) return;
      const orbit = this.#orbit;
      orbit.bearing_deg += (event.clientX - last.clientX) * DEG_PER_PX;
      orbit.down_deg = clamp(orbit.down_deg + (event.clientY - last.clientY) * DEG_PER_PX, -85, 85);
      last = event;
      this.#paint();
    });
    canvas.addEventListener("dblclick", () => {
      this.#orbit = { ...HOME };
      this.#paint();
    });
    // A bare wheel scrolls the page. A pinch on a touchpad arrives with ctrlKey set.
    const zoomByWheel = (event) => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      this.zoomBy(Math.exp(-clamp(event.deltaY, -25, 25) / 120));
    };
    canvas.addEventListener("wheel", zoomByWheel, { passive: false });
  }
}
