// The report's map: the whole track, with the body drawn on it at the cursor.

import { byId, setShown, setText } from "kit/dom.js";
import { fixed } from "kit/format.js";
import { TrackMap } from "kit/map.js";
import { colours } from "kit/theme.js";
import { linkPointer } from "report/pointer.js";

const MOST_POINTS = 4000;
const REACH_PX = 20; // of the pointer, to a point of the track

export class Track {
  #spine = [];

  constructor({ run, playback, events }, bodyLength_m) {
    const [north_m] = run.position_m;
    const placeOf = (i) => run.position_m.map((column) => column[i]);
    const stride = Math.ceil(north_m.length / MOST_POINTS);
    const samples = [...north_m.keys()];
    this.samples = samples.filter((i) => i % stride === 0 || i === north_m.length - 1);
    this.places = this.samples.map(placeOf);
    // After a gap the track goes on as if the robot had not moved in it, so each is marked.
    const starts = samples.filter((i) =>
      Number.isFinite(north_m[i]) && !Number.isFinite(north_m[i - 1]));
    this.events = [
      ...events.map((event) => ({ ...event, place: placeOf(run.nearestIndex(event.t_s)) })),
      ...starts.slice(1).map((i) => ({ kind: "resumed", place: placeOf(i) })),
    ];
    this.map = new TrackMap(byId("track"), () => this.showBody(this.#spine));

    const showWhole = () => this.#zoomTo(this.places, bodyLength_m / 2);
    const timeOf = (point) => run.t_s[this.samples[point]];
    linkPointer(this.map.canvas, {
      hover: (pixel) => {
        const point = pixel ? this.#nearest(pixel) : -1;
        const [north, east, depth] = (this.places[point] ?? []).map((m) => fixed(m, 2, " m"));
        setShown(byId("track-point"), point >= 0);
        const place = `north ${north}, east ${east}, depth ${depth}`;
        setText(byId("track-point"), `${fixed(timeOf(point), 1)} s: ${place}`);
      },
      click: (pixel) => playback.seek(timeOf(this.#nearest(pixel)) ?? playback.t_s),
      drag: (...corners) => this.#zoomTo(corners.map((pixel) => this.map.placeAt(pixel)), 0.01),
      reset: showWhole,
    });
    showWhole();
  }

  showBody(spine) {
    const { map } = this;
    this.#spine = spine;
    if (!map.draw(this.places, this.events) || !spine.length) return;
    map.line(spine.map((place) => map.at(place)), colours.orange, 3);
    map.disc(...map.at(spine[0]), 4, colours.orange);
  }

  #zoomTo(places, padding_m) {
    this.map.fit(places, padding_m);
    this.showBody(this.#spine);
  }

  /** The index in `places` of the point under the pointer, or -1. */
  #nearest([x, y]) {
    const distances_px = this.places.map((place) => {
      const [place_x, place_y] = this.map.at(place);
      return Math.hypot(place_x - x, place_y - y);
    });
    return distances_px.indexOf(Math.min(REACH_PX, ...distances_px.filter(Number.isFinite)));
  }
}
