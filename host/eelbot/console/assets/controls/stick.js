// An on-screen stick, for a finger or the mouse. It springs back, and shows the other inputs too.

import { clamp } from "body/vectors.js";

const TRAVEL = 0.36; // of the stick's width, from the centre to the knob at full deflection
const REACH = 0.42; // likewise, to the finger
const KNOB = 0.28; // of its width, as in the style sheet
const DEAD_ZONE_PX = 16; // of each axis: a thumb is no finer, whatever the stick's size

export class Stick {
  axes = {};

  #pointerId = null;
  #box = null;
  #shown = "";

  constructor(element, onGrip, onChange) {
    Object.assign(this, { element, onChange, knob: element.querySelector("i") });
    element.onpointerdown = (event) => {
      if (this.#pointerId !== null || event.button !== 0) return;
      this.#pointerId = event.pointerId;
      document.activeElement.blur(); // a finger that drags would leave a field as it is
      this.#box = element.getBoundingClientRect();
      this.#move(event);
      element.setPointerCapture(event.pointerId);
      onGrip();
    };
    const ifOwn = (handle) => (event) => event.pointerId === this.#pointerId && handle(event);
    element.addEventListener("pointermove", ifOwn((event) => this.#move(event)));
    for (const type of ["pointerup", "pointercancel", "lostpointercapture"]) {
      element.addEventListener(type, ifOwn(() => this.#centre()));
    }
    element.oncontextmenu = (event) => event.preventDefault(); // a long press is not a menu
    addEventListener("blur", () => this.#centre());
    document.addEventListener("visibilitychange", () => this.#centre());
  }

  show(axes) {
    const { x, y } = this.element.dataset;
    const percent = (value) => Math.round((100 * value * TRAVEL) / KNOB);
    const translate = `${percent(axes[x])}% ${percent(-axes[y])}%`;
    if (translate !== this.#shown) this.knob.style.translate = this.#shown = translate;
  }

  #move({ clientX, clientY }) {
    const { left, top, width, height } = this.#box;
    const deflection = (off_px) =>
      Math.sign(off_px) *
      clamp((Math.abs(off_px) - DEAD_ZONE_PX) / (REACH * width - DEAD_ZONE_PX), 0, 1);
    const { x, y } = this.element.dataset;
    this.axes = {
      [x]: deflection(clientX - left - width / 2),
      [y]: -deflection(clientY - top - height / 2),
    };
    this.onChange();
  }

  #centre() {
    if (this.#pointerId === null) return;
    this.#pointerId = null;
    this.axes = {};
    this.onChange();
  }
}
