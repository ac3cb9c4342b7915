// The cruise control. The latch lives in this page and leaves only with its heartbeat, so the
// robot cannot swim on without the page.

import { dismiss, refuse } from "app/notice.js";
import { clamp } from "body/vectors.js";
import { TargetRow, checkArmed } from "controls/target.js";

const FROM_REST = 0.5;
const STEP = 0.1;
const CANCELS = 0.3; // of a stick against it; a thumb that only turns strays by less

export class Cruise {
  /** Zero is off. */
  throttle = 0;
  onChange = () => {};

  #stick = 0;

  constructor(session, lock) {
    Object.assign(this, { session, lock, row: new TargetRow("cruise", ["%"], this) });
  }

  /** The throttle to send. As in a car, the stick can add to the cruise, and against it ends it. */
  over(stick) {
    const way = Math.sign(this.throttle);
    const isArmed = this.lock.isMine && this.session.robot?.state === "armed";
    if (!isArmed || way * stick <= -CANCELS) this.throttle = 0;
    this.#stick = stick;
    return this.throttle ? way * Math.max(way * this.throttle, way * stick) : stick;
  }

  isReady() {
    return checkArmed(this.session, this.lock, "the cruise control");
  }

  toggle() {
    this.#latch(this.throttle ? 0 : this.#stick || FROM_REST);
  }

  /** Slowing down ends at rest, and never goes on astern. */
  nudge(way) {
    const from = this.throttle || this.#stick;
    this.#latch(from < 0 ? clamp(from + way * STEP, -1, 0) : clamp(from + way * STEP, 0, 1));
  }

  enter(percent) {
    if (Math.abs(percent) <= 100) this.#latch(percent / 100);
    else refuse("Give a throttle from −100 to 100 %.");
  }

  show() {
    const { lock, session } = this;
    const throttle = lock.isMine ? this.throttle : session.isOpen && session.view?.control.cruise;
    this.row.show(throttle ? (100 * throttle).toFixed(0) : "", throttle ? "On" : "Off");
  }

  #latch(throttle) {
    if (!this.isReady()) return;
    dismiss();
    this.throttle = Math.round(100 * throttle) / 100;
    this.onChange();
  }
}
