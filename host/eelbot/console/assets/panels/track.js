// The track panel: the dive so far on a map, with its marks and the robot's course.

import { RAD_PER_DEG } from "body/vectors.js";
import { byId } from "kit/dom.js";
import { markNumber } from "kit/events.js";
import { TrackMap } from "kit/map.js";
import { colours } from "kit/theme.js";
import { showAge } from "panels/age.js";

const ASK_MS = 450;
const PADDING_M = 2;

/** Returns the function that draws it, which returns false if there was nothing new to draw. */
export function linkTrack(session) {
  const map = new TrackMap(byId("track").querySelector("canvas"));
  let [points, marks, asked_ms] = [[], [], 0];
  session.on("track", (track) => (points = track.points));
  session.on("events", ({ events }) => (marks = events.filter(markNumber)));

  return () => {
    if (session.dive && performance.now() - asked_ms > ASK_MS) {
      asked_ms = performance.now();
      session.ask({ type: "track" });
    }
    const pose = session.robot?.pose;
    showAge(session, byId("track"), pose);
    if (!map.isVisible || !map.isStale(points, marks, pose) || !pose) return false;

    const now_s = session.view.t_s;
    const past = points.filter(([t_s]) => t_s <= now_s);
    const places = [...past.map(([, ...place]) => place), pose.position_m];
    const placed = (mark) =>
      ({ ...mark, place: places.at(past.findIndex(([t_s]) => t_s >= mark.t_s)) });
    map.fit(places, PADDING_M);
    map.draw(places, marks.filter(({ t_s }) => t_s <= now_s).map(placed));
    map.arrow(...map.at(pose.position_m), pose.course_deg * RAD_PER_DEG, colours.orange);
    return true;
  };
}
