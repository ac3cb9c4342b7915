// Builds the page's views and ties them to one timeline.

import { bodyLength_m, spine } from "body/chain.js";
import { BodyView } from "body/view.js";
import { linkControls } from "page/controls.js";
import { linkEvents, readEvents } from "page/events.js";
import { Motors } from "page/motors.js";
import { Run } from "page/run.js";
import { motionSignals, powerSignals } from "page/signals.js";
import { Strip } from "page/strip.js";
import { Theme } from "page/theme.js";
import { Timeline } from "page/timeline.js";
import { Track } from "page/track.js";

const byId = (id) => document.getElementById(id);

const robot = JSON.parse(byId("dimensions").textContent);
const theme = new Theme(byId("theme"));
export const run = new Run(document.querySelectorAll("[data-series]"));
export const timeline = new Timeline(run.start_s, run.end_s, run.period_s);
export const view = new BodyView(byId("body"), robot);
const page = { run, timeline, theme, events: readEvents(byId("events")) };

for (const signal of motionSignals(run)) new Strip(byId("motion"), page, signal);
const motors = new Motors(byId("motors"), page);
for (const signal of powerSignals(run)) new Strip(byId("power"), page, signal);
const track = new Track(byId("track"), byId("track-robot"), page, bodyLength_m(robot));

function showBody() {
  const { shallow, deep, air, text, blue: wake, "water-line": line } = theme.colours;
  const colours = { shallow, deep, air, text, wake, line };
  view.show({ ...run.sceneAt(timeline.t_s), chosen: motors.vertebra, colours });
  track.showBody(spine(view.links));
  const unknown = run.unknownAt(timeline.t_s);
  Object.assign(byId("unknown"), { textContent: unknown, hidden: !unknown });
}

timeline.follow(["time"], showBody);
theme.addEventListener("change", showBody);
motors.addEventListener("change", showBody);
linkEvents(byId("events"), byId("state"), page);
linkControls(page, view);
if (!matchMedia("(prefers-reduced-motion: reduce)").matches) timeline.play();
