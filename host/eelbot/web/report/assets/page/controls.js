// The transport bar, the body's buttons and the keyboard.

import { clamp } from "body/vectors.js";
import { fixed } from "page/series.js";

const TIME_ZOOM = 2.5;
const BODY_ZOOM = 1.3;

const byId = (id) => document.getElementById(id);

export function linkControls(page, view) {
  linkTransport(page);
  linkScrubber(page);
  linkView(view);
  linkKeys(page);
}

function linkTransport({ timeline }) {
  byId("play").onclick = () => (timeline.isPlaying ? timeline.pause() : timeline.play());
  byId("rate").onchange = () => (timeline.rate = Number(byId("rate").value));
  byId("rate").onchange(); // a reload may have kept the last choice
  byId("zoom-in").onclick = () => timeline.zoomBy(TIME_ZOOM);
  byId("zoom-out").onclick = () => timeline.zoomBy(1 / TIME_ZOOM);
  byId("zoom-all").onclick = () => timeline.showWhole();
  timeline.follow(["playing"], () => (byId("play").textContent = timeline.isPlaying ? "Pause" : "Play"));

  const end = fixed(timeline.end_s, 2);
  byId("time").style.minWidth = `${2 * end.length + 3}ch`;
  timeline.follow(["time"], () => (byId("time").textContent = `${fixed(timeline.t_s, 2)} / ${end} s`));
}

function linkScrubber({ timeline, events }) {
  const scrub = Object.assign(byId("scrub"), { min: timeline.start_s, max: timeline.end_s });
  scrub.onpointerdown = () => timeline.pause();
  scrub.oninput = () => timeline.seek(scrub.valueAsNumber);
  timeline.follow(["time"], () => (scrub.value = timeline.t_s));

  const [start_s, end_s] = timeline.whole_s;
  const percent = (t_s) => 100 * clamp((t_s - start_s) / (end_s - start_s), 0, 1);
  for (const { t_s, kind, text } of events) {
    const mark = byId("marks").appendChild(document.createElement("i"));
    mark.dataset.kind = kind;
    mark.title = text;
    mark.style.left = `${percent(t_s)}%`;
    mark.onclick = () => timeline.seek(t_s);
  }
  timeline.follow(["window"], () => {
    const [from, to] = timeline.window_s.map(percent);
    Object.assign(byId("shown").style, { left: `${from}%`, width: `${to - from}%` });
    byId("shown").hidden = !timeline.isZoomed;
  });
}

function linkView(view) {
  const buttons = document.querySelectorAll("[data-view]");
  for (const button of buttons) {
    button.onclick = () => {
      view.setMode(button.dataset.view);
      for (const other of buttons) other.ariaPressed = String(other === button);
    };
  }
  buttons[0].click();
  byId("nearer").onclick = () => view.zoomBy(BODY_ZOOM);
  byId("farther").onclick = () => view.zoomBy(1 / BODY_ZOOM);
}

function linkKeys({ run, timeline }) {
  const press = (selector) => () => document.querySelector(selector).click();
  const skip = (way) => (event) => timeline.seek(timeline.t_s + way * (event.shiftKey ? 10 : 1));
  const step = (way) => () => {
    timeline.pause();
    timeline.seek(run.t_s[run.nearestIndex(timeline.t_s) + way] ?? timeline.t_s);
  };
  const shiftRate = (way) => () => {
    const rate = byId("rate");
    rate.selectedIndex = clamp(rate.selectedIndex + way, 0, rate.length - 1);
    rate.onchange();
  };
  const actions = {
    " ": press("#play"),
    ArrowLeft: skip(-1),
    ArrowRight: skip(1),
    ",": step(-1),
    ".": step(1),
    "[": shiftRate(-1),
    "]": shiftRate(1),
    "+": press("#zoom-in"),
    "=": press("#zoom-in"),
    "-": press("#zoom-out"),
    0: press("#zoom-all"),
    1: press('[data-view="orbit"]'),
    2: press('[data-view="top"]'),
    3: press('[data-view="side"]'),
  };
  addEventListener("keydown", (event) => {
    const isBrowsers = event.ctrlKey || event.metaKey || event.altKey;
    const isAltGraph = event.getModifierState("AltGraph"); // how many layouts type [ and ]
    if ((isBrowsers && !isAltGraph) || event.target.matches("select") || !actions[event.key]) return;
    event.preventDefault();
    actions[event.key](event);
  });
  // Firefox clicks the focused button when Space comes up, whatever happened on the way down.
  addEventListener("keyup", (event) => event.key === " " && event.preventDefault());
}
