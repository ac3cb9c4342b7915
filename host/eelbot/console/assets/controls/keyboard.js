// Flying by keys. They go by `code`, their place, so that WASD is a cross on every layout.

import { bindings } from "app/help.js";
import { isChord, isField } from "kit/dom.js";

const AXES = {
  throttle: [["KeyS"], ["KeyW"]],
  turn: [["KeyA", "ArrowLeft"], ["KeyD", "ArrowRight"]],
  climb: [["ArrowDown"], ["ArrowUp"]],
  roll: [["KeyQ"], ["KeyE"]],
};
const AXIS_KEYS = new Set(Object.values(AXES).flat(2));
const COMMANDS = bindings("key");
const STEPS = { "+": "faster", "=": "faster", "-": "slower" }; // these go by their legend

export class Keyboard {
  #held = new Set();
  #isGentle = false;

  /** `commands` has those above, `choosePreset`, and `grip` for the start of any deflection. */
  constructor(commands, onChange) {
    Object.assign(this, { commands, onChange });
    addEventListener("keydown", (event) => this.#press(event));
    addEventListener("keyup", (event) => this.#lift(event), { capture: true });
    // After any of these, a key's release may never be reported.
    addEventListener("blur", () => this.#releaseAll());
    addEventListener("contextmenu", () => this.#releaseAll());
    document.addEventListener("visibilitychange", () => this.#releaseAll());
  }

  get axes() {
    const pull = (codes) => Number(codes.some((code) => this.#held.has(code)));
    const share = this.#isGentle ? 0.5 : 1;
    const entries = Object.entries(AXES);
    return Object.fromEntries(
      entries.map(([name, [less, more]]) => [name, share * (pull(more) - pull(less))]),
    );
  }

  #press(event) {
    const { code, target } = event;
    if (isChord(event)) return this.#releaseAll(); // macOS reports no releases under Meta
    // A key that was down before a field was clicked goes on flying, and types nothing.
    if (this.#held.has(code)) event.preventDefault();
    if (isField(target) || (target.type === "range" && code.startsWith("Arrow"))) return;
    const digit = /^Digit([1-9])$/.exec(code)?.[1];
    const command = COMMANDS[code] ?? (digit ? null : STEPS[event.key]);
    if (AXIS_KEYS.has(code) || command || digit) event.preventDefault();
    if (event.repeat) return; // it must not press again a key that was released for the pilot

    if (AXIS_KEYS.has(code)) this.#held.add(code);
    if (AXIS_KEYS.has(code) || event.shiftKey !== this.#isGentle) {
      this.#isGentle = event.shiftKey;
      this.onChange();
    }
    if (AXIS_KEYS.has(code)) this.commands.grip();
    if (command) this.commands[command]();
    if (digit) this.commands.choosePreset(digit - 1);
  }

  #lift(event) {
    const hasChanged = this.#held.delete(event.code) || event.shiftKey !== this.#isGentle;
    this.#isGentle = event.shiftKey;
    if (hasChanged) this.onChange();
  }

  #releaseAll() {
    if (!this.#held.size) return;
    this.#held.clear();
    this.onChange();
  }
}
