// The head's track from above, with the body drawn on it at the cursor.

import { axis, drawSoon, plot } from "page/plotting.js";
import { statistics } from "page/series.js";

const MARGIN = { l: 50, r: 12, t: 2, b: 36, pad: 3 };
const MOST_POINTS = 4000;

export class Track {
  #spine = [];
  #isDrawn = false;

  constructor(element, overlay, page, bodyLength_m) {
    Object.assign(this, page, { element, overlay, bodyLength_m });
    const redraw = () => drawSoon(element, () => this.#draw());
    new ResizeObserver(redraw).observe(element);
    this.theme.addEventListener("change", redraw);
  }

  showBody(spine) {
    this.#spine = spine;
    if (!this.#isDrawn || !spine.length) return;
    const { xaxis, yaxis, width, height } = this.element.layout;
    const share = (value, [low, high]) => (value - low) / (high - low);
    const points = spine.map(([north_m, east_m]) => [
      MARGIN.l + share(east_m, xaxis.range) * (width - MARGIN.l - MARGIN.r),
      height - MARGIN.b - share(north_m, yaxis.range) * (height - MARGIN.t - MARGIN.b),
    ]);
    const [body, nose] = this.overlay.children;
    body.setAttribute("points", points.join(" "));
    nose.setAttribute("cx", points[0][0]);
    nose.setAttribute("cy", points[0][1]);
  }

  #draw() {
    const { run, element } = this;
    const { colours } = this.theme;
    const stride = Math.ceil(run.t_s.length / MOST_POINTS);
    const path = [...run.t_s.keys()].filter((i) => i % stride === 0 || i === run.t_s.length - 1);
    const marks = (kind) => this.events.filter((e) => e.kind === kind).map((e) => run.nearestIndex(e.t_s));
    const traces = [
      this.#trace(path, { mode: "lines", line: { color: colours.blue, width: 1.5, simplify: false } }),
      this.#trace(marks("command"), {
        mode: "markers", marker: { size: 6, color: colours.card, line: { color: colours.muted, width: 1.5 } },
      }),
      this.#trace(marks("fault"), { mode: "markers", marker: { size: 8, color: colours.bad, symbol: "square" } }),
      this.#trace(this.#resumptions(), {
        mode: "markers", marker: { size: 9, color: colours.warn, symbol: "x-thin-open", line: { width: 2 } },
      }),
      this.#trace([Math.max(run.position_m[0].findIndex(Number.isFinite), 0)], { mode: "markers+text", text: ["start"], textposition: "middle left", marker: { color: colours.text } }),
    ];
    const ruler = (text, values) =>
      axis(colours, { type: "linear", title: { text, standoff: 4 }, range: this.#range(values), zeroline: false });

    plot(element, colours, traces, {
      height: Math.max(element.clientHeight, 100),
      margin: MARGIN,
      hovermode: "closest",
      hoverlabel: { bgcolor: colours.card, bordercolor: colours.line, font: { color: colours.text } },
      xaxis: ruler("east (m)", run.position_m[1]),
      yaxis: { ...ruler("north (m)", run.position_m[0]), scaleanchor: "x" },
    });
    if (!this.#isDrawn) {
      element.on("plotly_click", ({ points }) => this.timeline.seek(points[0].customdata[0]));
      element.on("plotly_doubleclick", () => drawSoon(element, () => this.#draw()));
      element.on("plotly_relayout", () => this.showBody(this.#spine));
    }
    this.#isDrawn = true;
    this.showBody(this.#spine);
  }

  /** Where the track goes on after a gap, as if the robot had not moved in it. */
  #resumptions() {
    const [north_m] = this.run.position_m;
    const first = north_m.findIndex(Number.isFinite);
    return [...north_m.keys()].filter((i) => i > first && Number.isNaN(north_m[i - 1]) && !Number.isNaN(north_m[i]));
  }

  #trace(indices, style) {
    const [north_m, east_m, depth_m] = this.run.position_m;
    return {
      x: indices.map((i) => east_m[i]),
      y: indices.map((i) => north_m[i]),
      customdata: indices.map((i) => [this.run.t_s[i], depth_m[i]]),
      hovertemplate: "%{customdata[0]:.1f} s<br>north %{y:.2f} m<br>east %{x:.2f} m<br>"
        + "depth %{customdata[1]:.2f} m<extra></extra>",
      ...style,
    };
  }

  /** With room for the body behind the head. */
  #range(values_m) {
    const { low, high } = statistics(values_m, 0, values_m.length - 1);
    const room_m = Math.max(this.bodyLength_m, 0.05 * (high - low));
    return low <= high ? [low - room_m, high + room_m] : [-room_m, room_m];
  }
}
