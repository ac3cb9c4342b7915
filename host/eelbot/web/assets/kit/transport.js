// The transport bar of a recording (play, time, scrubber and speed), and its keys.

import { clamp } from "body/vectors.js";
import { byId, isChord, isField, make, setText } from "kit/dom.js";
import { markNumber } from "kit/events.js";

/** `timeText` formats the cursor's time and the end's. `moreKeys` maps keys to actions. */
export function linkTransport(playback, timeText, moreKeys = {}) {
  const [play, rate, scrub, time] = ["play", "rate", "scrub", "time"].map(byId);
  play.onclick = () => (playback.isPlaying ? playback.pause() : playback.play());
  playback.follow(["playing"], () => setText(play, playback.isPlaying ? "Pause" : "Play"));
  rate.onchange = () => (playback.rate = Number(rate.value));
  rate.onchange(); // a reload may have kept the last choice

  Object.assign(scrub, { min: playback.start_s, max: playback.end_s });
  scrub.onpointerdown = () => playback.pause();
  scrub.oninput = () => playback.seek(scrub.valueAsNumber);
  time.style.minWidth = `${timeText(playback.end_s, playback.end_s).length - 2}ch`;
  playback.follow(["time"], () => {
    scrub.value = playback.t_s;
    setText(time, timeText(playback.t_s, playback.end_s));
  });

  const skip = (way) => (event) => playback.seek(playback.t_s + way * (event.shiftKey ? 10 : 1));
  const shiftRate = (way) => () => {
    rate.selectedIndex = clamp(rate.selectedIndex + way, 0, rate.length - 1);
    rate.onchange();
  };
  linkKeys({
    " ": (event) => event.repeat || play.click(),
    ArrowLeft: skip(-1),
    ArrowRight: skip(1),
    ",": () => playback.step(-1),
    ".": () => playback.step(1),
    "[": shiftRate(-1),
    "]": shiftRate(1),
    ...moreKeys,
  });
}

/** Puts a tick over the scrubber for each event. Those of faults and marks are labelled. */
export function showTicks(playback, events) {
  const ticks = events.map((event) => {
    const tick = make("i", { title: event.text }, markNumber(event) ?? "");
    if (event.kind === "fault") tick.append("✕");
    tick.dataset.kind = event.kind;
    tick.style.left = `${playback.percentAt(event.t_s)}%`;
    tick.onclick = () => playback.seek(event.effect_s ?? event.t_s);
    return tick;
  });
  byId("ticks").replaceChildren(...ticks);
}

function linkKeys(actions) {
  addEventListener("keydown", (event) => {
    const isAltGraph = event.getModifierState("AltGraph"); // how many layouts type [ and ]
    const isTyping = isField(event.target) || event.target.matches("select");
    if ((isChord(event) && !isAltGraph) || isTyping || !actions[event.key]) return;
    event.preventDefault();
    actions[event.key](event);
  });
  // Firefox clicks the focused button when Space comes up, whatever happened on the way down.
  addEventListener("keyup", (event) => event.key === " " && event.preventDefault());
}
