// The switch and target of the heading hold or the depth hold. The firmware does the holding.

import { refuse } from "app/notice.js";
import { TargetRow, checkArmed } from "controls/target.js";
import { wrapped_deg } from "kit/format.js";

const KINDS = {
  heading: { key: "heading_deg", reading: "course_deg", step: 10, digits: 0, units: ["°", "deg"] },
  depth: { key: "depth_m", reading: "depth_m", step: 0.25, digits: 2, units: ["m"] },
};
const ECHO_MS = 400; // until the view shows a new target, quick presses build on the last

/** The target of the hold "heading" or "depth", or null if it is off. */
export const holdTarget = (robot, which) =>
  robot?.state === "armed" ? (robot.command?.[KINDS[which].key] ?? null) : null;

export class Hold {
  #asked = { target: null, at_ms: -Infinity };

  constructor(session, lock, which) {
    Object.assign(this, { session, lock, which, ...KINDS[which] });
    this.row = new TargetRow(which, this.units, this);
  }

  isReady() {
    return checkArmed(this.session, this.lock, "a hold");
  }

  toggle() {
    this.#send(this.#target === null ? "here" : "off");
  }

  nudge(way) {
    const { target, at_ms } = this.#asked;
    const isFresh = typeof target === "number" && performance.now() - at_ms < ECHO_MS;
    const here = this.session.robot?.readings[this.reading]?.value;
    const from = isFresh ? target : (this.#target ?? here);
    this.#send(from === undefined ? "here" : this.#within(from + way * this.step));
  }

  enter(target) {
    const isHeading = this.which === "heading";
    if (isHeading && !(target >= 0 && target <= 360)) refuse("Give a heading from 0 to 360°.");
    else if (!Number.isFinite(target)) refuse("Give a depth in metres, such as 1.5.");
    else this.#send(target); // the server knows how deep a hold may go
  }

  show() {
    const [{ robot }, target] = [this.session, this.#target];
    if (target === null) return this.row.show("", "Off");
    const work = robot.are_holds_waiting ? "Waiting" : "On";
    const text = this.#within(Number(target.toFixed(this.digits))).toFixed(this.digits);
    this.row.show(text, robot.holds[this.which] ? work : "Not holding");
  }

  get #target() {
    return holdTarget(this.session.robot, this.which);
  }

  #within(target) {
    return this.which === "heading" ? wrapped_deg(target) : Math.max(target, 0);
  }

  #send(target) {
    this.#asked = { target, at_ms: performance.now() };
    this.lock.command({ type: "hold", which: this.which, target });
  }
}
