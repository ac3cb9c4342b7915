// Flying by a gamepad with the standard mapping, its sticks laid out as on a mode 2 transmitter.
// One gamepad flies, and any of them stops the robot.

import { hasFocus, noteInput } from "app/focus.js";
import { bindings } from "app/help.js";
import { notify } from "app/notice.js";
import { CENTRED } from "controls/heartbeat.js";
import { byId, setShown, setText } from "kit/dom.js";

const POLL_MS = 10;
const DEAD_ZONE = 0.2; // worn sticks rest well off centre
const STOP_BUTTON = 1;
const D_PAD = { 12: "faster", 13: "slower", 14: "previousPreset", 15: "nextPreset" };
const BUTTONS = { ...bindings("button"), ...D_PAD };
// In the order of the gamepad's axes, with the sign of each.
const AXES = [["turn", 1], ["throttle", -1], ["roll", 1], ["climb", -1]];
const NONE = "No gamepad: plug one in and press a button.";
const UNMAPPED = "The browser does not know this gamepad's layout, so it cannot fly or stop the " +
  "robot. Try its XInput mode, another gamepad, or the keyboard.";
const SECOND = "Another gamepad is flying. This one can only stop the robot, with B.";

export class Pad {
  axes = CENTRED;

  #index = null; // of the one that flies
  #pressed = new Map(); // by index
  #uncentred = new Set(); // an axis that is over when the pad or the focus comes does nothing

  /** `commands` has those above, `stop`, `grip` and `unplugged`. */
  constructor(session, commands, onChange) {
    Object.assign(this, { session, commands, onChange });
    setInterval(() => this.#poll(), POLL_MS);
    addEventListener("gamepaddisconnected", ({ gamepad }) => {
      if (gamepad?.index === this.#index) this.#lose();
    });
  }

  show() {
    const names = [...this.#uncentred];
    setShown(byId("pad-warning"), names.length > 0 && this.#index !== null && hasFocus());
    setText(byId("pad-axes"), names.join(" and "));
  }

  #poll() {
    const pads = [...(navigator.getGamepads?.() ?? [])].filter((pad) => pad?.connected);
    const before = this.#pressed;
    this.#pressed = new Map(pads.map((pad) => [pad.index, pad.buttons.map((one) => one.pressed)]));
    if (this.#index !== null && !this.#pressed.has(this.#index)) this.#lose();
    const usable = pads.filter((pad) => pad.mapping === "standard");
    const isNew = (pad, i) => pad.buttons[i]?.pressed && !before.get(pad.index)?.[i];
    if (usable.some((pad) => isNew(pad, STOP_BUTTON))) this.commands.stop();
    const isStopping = usable.some((pad) => pad.buttons[STOP_BUTTON].pressed);

    for (const pad of pads) {
      const isPressed = !isStopping && pad.buttons.some((_, i) => isNew(pad, i));
      if (pad.mapping !== "standard") {
        if (isPressed || !before.has(pad.index)) {
          notify("refused", UNMAPPED, { title: "Gamepad not used." });
        }
      } else if (pad.index === this.#index) {
        this.#readSticks(pad);
        if (isPressed && hasFocus()) this.#obey((i) => isNew(pad, i));
      } else if (this.#index === null || (isPressed && !this.session.isUnderWay)) {
        this.#adopt(pad); // the press that reveals a gamepad does nothing else
      } else if (isPressed) {
        notify("info", SECOND);
      }
    }
  }

  #obey(isNew) {
    noteInput("pad");
    for (const [i, name] of Object.entries(BUTTONS)) if (isNew(i)) this.commands[name]();
  }

  #adopt(pad) {
    this.#index = pad.index;
    this.#uncentred = new Set(AXES.map(([name]) => name));
    this.#readSticks(pad);
    noteInput("pad");
    notify("info", "Gamepad ready. B stops the robot; Help lists the other buttons.");
    setText(byId("gamepad"), `Gamepad: ${pad.id}`);
  }

  #lose() {
    this.#index = null;
    this.axes = CENTRED;
    setText(byId("gamepad"), NONE);
    this.commands.unplugged();
  }

  #readSticks(pad) {
    const [axes, before] = [{}, this.axes];
    AXES.forEach(([name, sign], i) => {
      const value = sign * pastDeadZone(pad.axes[i]);
      if (!hasFocus()) this.#uncentred.add(name);
      else if (!value) this.#uncentred.delete(name);
      axes[name] = this.#uncentred.has(name) ? 0 : value;
    });
    if (AXES.every(([name]) => axes[name] === before[name])) return;
    this.axes = axes;
    this.onChange();
    if (Object.values(before).some(Boolean)) return;
    noteInput("pad");
    this.commands.grip();
  }
}

function pastDeadZone(value) {
  const beyond = Math.abs(value) - DEAD_ZONE;
  return beyond > 0 ? (Math.sign(value) * beyond) / (1 - DEAD_ZONE) : 0;
}
