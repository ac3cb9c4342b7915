// The attitude indicator and the compass, both of the head.

import { RAD_PER_DEG } from "body/vectors.js";
import { holdTarget } from "controls/hold.js";
import { Surface } from "kit/canvas.js";
import { colours } from "kit/theme.js";

const RADIUS = 60; // the dials are drawn in these units, about their centres
const PER_PITCH_DEG = 1.4;
const WHITE = "#ffffff";
const SYMBOL = "#ffd02e";

const attitude = new Surface(document.querySelector("#attitude canvas"));
const compass = new Surface(document.querySelector("#heading canvas"));

export function drawDials({ robot }) {
  const angle = (name) => {
    const reading = robot?.readings[name];
    return reading ? Math.round(2 * reading.value) / 2 : null;
  };
  const drawn = [
    dial(attitude, drawAttitude, angle("roll_deg"), angle("pitch_deg")),
    dial(compass, drawCompass, angle("course_deg"), holdTarget(robot, "heading")),
  ];
  return drawn.includes(true);
}

function dial(surface, draw, ...angles_deg) {
  if (!surface.isStale(...angles_deg) || !surface.clear()) return false;
  const { context, width, height } = surface;
  const scale = Math.min(width, height) / (2 * RADIUS);
  context.translate(width / 2, height / 2);
  context.scale(scale, scale);
  surface.disc(0, 0, RADIUS, colours.grid);
  if (angles_deg[0] !== null) draw(surface, ...angles_deg);
  return true;
}

function turnedBy({ context }, angle_deg, draw) {
  context.save();
  context.rotate(angle_deg * RAD_PER_DEG);
  draw();
  context.restore();
}

function drawAttitude(surface, roll_deg, pitch_deg) {
  const { context } = surface;
  turnedBy(surface, -roll_deg, () => {
    surface.disc(0, 0, RADIUS, colours.sky);
    context.clip();
    const horizon = pitch_deg * PER_PITCH_DEG;
    context.fillStyle = colours.ground;
    context.fillRect(-RADIUS, horizon, 2 * RADIUS, 4 * RADIUS);
    surface.line([[-RADIUS, horizon], [RADIUS, horizon]], WHITE, 1.5);
    for (let rung_deg = -90; rung_deg <= 90; rung_deg += 10) {
      const y = horizon - rung_deg * PER_PITCH_DEG;
      if (!rung_deg || Math.abs(y) > 40) continue;
      const half = rung_deg % 20 ? 8 : 16;
      surface.line([[-half, y], [half, y]], WHITE, 1.2);
      if (half === 16) surface.text(Math.abs(rung_deg), 20, y, WHITE, "left");
    }
    for (const tick_deg of [-60, -30, -15, 0, 15, 30, 60]) {
      const inner = tick_deg % 30 ? -55 : -52;
      turnedBy(surface, tick_deg, () => surface.line([[0, -RADIUS], [0, inner]], WHITE, 1.5));
    }
  });
  surface.shape([[0, -52], [-5, -43], [5, -43]], SYMBOL);
  const wings = [[-38, 0], [-12, 0], [0, 7], [12, 0], [38, 0]];
  surface.line(wings, "#000000", 5);
  surface.line(wings, SYMBOL, 3);
  surface.disc(0, 0, 2.2, SYMBOL);
}

function drawCompass(surface, course_deg, target_deg) {
  for (let tick_deg = 0; tick_deg < 360; tick_deg += 10) {
    const angle = (tick_deg - course_deg) * RAD_PER_DEG;
    const at = (radius) => [radius * Math.sin(angle), -radius * Math.cos(angle)];
    const isLong = tick_deg % 30 === 0;
    surface.line([at(RADIUS - 1), at(isLong ? 50 : 55)], colours.muted, isLong ? 1.8 : 1);
    if (tick_deg % 90) continue;
    const colour = tick_deg ? colours.text : colours.bad;
    surface.text("NESW"[tick_deg / 90], ...at(39), colour, "center", "bold 15px");
  }
  if (target_deg !== null) {
    turnedBy(surface, target_deg - course_deg, () => {
      surface.shape([[-9, -59], [-9, -47], [0, -54], [9, -47], [9, -59]], colours.hold);
    });
  }
  surface.line([[0, -RADIUS], [0, -47]], colours.orange, 3);
  surface.shape([[0, -24], [12, 17], [0, 10], [-12, 17]], colours.orange);
}
