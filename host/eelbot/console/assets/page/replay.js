// Moves through a recorded dive. The server is asked for each view at `session.moment`.

import { clamp } from "body/vectors.js";
import { byId, isChord, isField, linkChoice, make, setText } from "page/dom.js";
import { bearing, clock, fixed, sided } from "page/format.js";
import { markNumber } from "see/log.js";

const STEP_S = 0.04;

export class Replay {
  #isPlaying = false;
  #rate = 1;
  #moved_ms = 0;

  constructor(session) {
    this.session = session;
    session.moment = { t_s: 0 };
    session.on("dive", () => {
      Object.assign(byId("scrub"), { min: this.start_s, max: this.end_s });
      this.seek(this.t_s);
    });
    session.on("events", ({ events }) => this.#showTicks(events));
    session.on("view", () => this.#advance());
    document.addEventListener("visibilitychange", () => this.#play(false));
    this.#linkButtons();
    this.#linkKeys();
  }

  get t_s() {
    return this.session.moment.t_s;
  }

  get start_s() {
    return this.session.dive?.start_s ?? 0;
  }

  get end_s() {
    return this.start_s + (this.session.dive?.duration_s ?? 0);
  }

  seek(t_s) {
    this.session.moment = { t_s: clamp(t_s, this.start_s, this.end_s) };
    byId("scrub").value = this.t_s;
  }

  #play(isPlaying) {
    if (isPlaying && this.t_s >= this.end_s) this.seek(0);
    this.#isPlaying = isPlaying;
    this.#moved_ms = performance.now();
    setText(byId("play"), isPlaying ? "Pause" : "Play");
  }

  #advance() {
    if (this.#isPlaying) {
      const now_ms = performance.now();
      this.seek(this.t_s + (this.#rate * (now_ms - this.#moved_ms)) / 1000);
      this.#moved_ms = now_ms;
      if (this.t_s >= this.end_s) this.#play(false);
    }
    setText(byId("replay-time"), `${clock(this.t_s, 2)} / ${clock(this.end_s, 2)}`);
    setText(byId("commanded"), describe(this.session.robot?.command));
  }

  #showTicks(events) {
    const ticks = events
      .filter((event) => event.kind === "fault" || markNumber(event))
      .map((event) => {
        const tick = make("i", { title: event.text, textContent: markNumber(event) ?? "✕" });
        tick.dataset.kind = event.kind;
        const share = (event.t_s - this.start_s) / (this.end_s - this.start_s || 1);
        tick.style.left = `${100 * clamp(share, 0, 1)}%`;
        tick.onclick = () => this.seek(event.effect_s ?? event.t_s);
        return tick;
      });
    byId("ticks").replaceChildren(...ticks);
  }

  #linkButtons() {
    byId("play").onclick = () => this.#play(!this.#isPlaying);
    byId("scrub").onpointerdown = () => this.#play(false);
    byId("scrub").oninput = (event) => this.seek(event.target.valueAsNumber);
    for (const button of document.querySelectorAll("[data-skip]")) {
      button.onclick = () => this.seek(this.t_s + Number(button.dataset.skip));
    }
    this.rates = linkChoice("[data-rate]", ({ rate }) => (this.#rate = Number(rate)));
  }

  #linkKeys() {
    const skip = (way) => (event) => this.seek(this.t_s + way * (event.shiftKey ? 10 : 1));
    const step = (way) => () => {
      this.#play(false);
      this.seek(this.t_s + way * STEP_S);
    };
    const shiftRate = (way) => () =>
      this.rates[this.rates.findIndex((button) => button.ariaPressed === "true") + way]?.click();
    const actions = {
      Space: (event) => event.repeat || this.#play(!this.#isPlaying),
      ArrowLeft: skip(-1),
      ArrowRight: skip(1),
      Comma: step(-1),
      Period: step(1),
      BracketLeft: shiftRate(-1),
      BracketRight: shiftRate(1),
      Home: () => this.seek(0),
      End: () => this.seek(this.end_s),
    };
    addEventListener("keydown", (event) => {
      if (isChord(event) || isField(event.target) || !actions[event.code]) return;
      event.preventDefault();
      actions[event.code](event);
    });
    // Firefox clicks the focused button when Space comes up, whatever happened on the way down.
    addEventListener("keyup", (event) => event.code === "Space" && event.preventDefault());
  }
}

function describe(command) {
  if (!command) return "No command from the operator at this time.";
  const parts = [
    fixed(command.frequency_hz, 2, " Hz"),
    `amplitude ${fixed(command.amplitude_deg, 1, "°")}`,
    `turn ${sided(command.yaw_bend_deg, 1, "°", "port", "starboard")}`,
    `pitch ${sided(command.pitch_bend_deg, 1, "°", "down", "up")}`,
    command.heading_deg !== null && `hold ${bearing(command.heading_deg)}`,
    command.depth_m !== null && `hold ${fixed(command.depth_m, 2, " m")}`,
  ];
  return `Commanded: ${parts.filter(Boolean).join(" · ")}`;
}
