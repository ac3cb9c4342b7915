// Paints solid faces on a 2D canvas, farthest first.

import { along, dot, mean, scale, unit } from "body/vectors.js";

export function paintFaces(surface, camera, faces) {
  // From above and a little from the viewer, so that no view is in the dark.
  const light = unit(along(along([0, 0, -1], camera.ahead, -0.9), camera.right, 0.25));
  const halfway = unit(along(light, scale(camera.ahead, -1), 1));
  const visible = faces
    .filter((face) => dot(face.normal, camera.towardEye(face.corners[0])) >= 0)
    .filter((face) => face.corners.every((corner) => camera.clearance_m(corner) > 0))
    .map((face) => ({ face, beyond_m: camera.beyond_m(mean(face.corners)) }))
    .sort((a, b) => b.beyond_m - a.beyond_m);

  const { context } = surface;
  context.lineJoin = "round";
  for (const { face } of visible) {
    const lit = 0.5 + 0.54 * Math.max(dot(face.normal, light), face.isPlate ? 0.6 : 0);
    const gleam = 26 * Math.max(dot(face.normal, halfway), 0) ** 24;
    const colour = face.colour.map((channel) => Math.round(channel * lit + gleam));
    context.fillStyle = context.strokeStyle = `rgb(${colour})`;
    // The stroke closes the seams that antialiasing leaves, and shows a plate that is edge on.
    context.lineWidth = face.isPlate ? 2 : 0.8;
    context.beginPath();
    for (const corner of face.corners) context.lineTo(...camera.project(corner));
    context.closePath();
    context.fill();
    context.stroke();
  }
}
