// Notes and marks. A mark flashes and beeps, so that a film of the screen can be lined up.

import { NO_SERVER, refuse } from "app/notice.js";
import { byId, setShown } from "kit/dom.js";
import { markNumber } from "kit/events.js";

const FLASH_MS = 2500;
const BEEP_S = 0.15;
const BEEP_HZ = 1000;

export class Notes {
  #timer;
  #audio = new AudioContext(); // made now: under way, the wait for it would delay a heartbeat
  #sent = null;

  constructor(session) {
    this.session = session;
    this.#audio.suspend();
    session.on("noted", (noted) => this.#confirm(noted));
    byId("mark").onclick = () => this.mark();
    byId("note-form").onsubmit = (event) => {
      event.preventDefault();
      this.#note();
    };
  }

  mark() {
    if (!this.session.send({ type: "mark" })) return refuse(NO_SERVER);
    this.#audio.resume(); // browsers allow sound only from a press
  }

  show() {
    setShown(byId("note-caution"), !!this.session.robot && this.session.mayBeMoving);
  }

  #note() {
    const text = byId("note").value.toWellFormed().replace(/[\p{Cc}\p{Zl}\p{Zp}]/gu, " ").trim();
    if (!text) return refuse("Write the note first, or press Mark to record only the time.");
    if (!this.session.send({ type: "note", text })) return refuse(NO_SERVER);
    this.#sent = { text, typed: byId("note").value };
    byId("note").blur(); // the keys fly again
  }

  #confirm({ text, utc_s }) {
    if (this.#sent?.text === text) {
      // Only now that it is on disk, so that a note which was not saved can be sent again.
      if (byId("note").value === this.#sent.typed) byId("note").value = "";
      this.#sent = null;
    }
    if (!markNumber({ kind: "note", text })) return;
    byId("flash-text").textContent = text;
    byId("flash-time").textContent = `${new Date(1000 * utc_s).toISOString().slice(11, 22)} UTC`;
    byId("flash").hidden = false;
    this.#beep();
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => {
      byId("flash").hidden = true;
      this.#audio.suspend();
    }, FLASH_MS);
  }

  #beep() {
    const audio = this.#audio;
    if (navigator.userActivation?.hasBeenActive === false) return; // it would sound much later
    const tone = new OscillatorNode(audio, { frequency: BEEP_HZ });
    tone.connect(new GainNode(audio, { gain: 0.3 })).connect(audio.destination);
    tone.start();
    tone.stop(audio.currentTime + BEEP_S);
  }
}
