// Vectors are [x, y, z]. A frame is its three unit axes [x, y, z], each in world coordinates.

export const RAD_PER_DEG = Math.PI / 180;
export const WORLD = [[1, 0, 0], [0, 1, 0], [0, 0, 1]]; // north, east, down

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
export const scale = (a, k) => [a[0] * k, a[1] * k, a[2] * k];
export const subtract = (a, b) => [a[0] - b[0], a[1] - b[1], a[2] - b[2]];
export const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
export const unit = (a) => scale(a, 1 / (Math.sqrt(dot(a, a)) || 1));

/** a + k b */
export const along = (a, b, k) => [a[0] + b[0] * k, a[1] + b[1] * k, a[2] + b[2] * k];

export const cross = (a, b) => [
  a[1] * b[2] - a[2] * b[1],
  a[2] * b[0] - a[0] * b[2],
  a[0] * b[1] - a[1] * b[0],
];

export const mean = (points) =>
  points.reduce((sum, point) => along(sum, point, 1 / points.length), [0, 0, 0]);

/** The world point at (x, y, z) in a frame with this origin. */
export const place = (origin, frame, x, y, z) =>
  along(along(along(origin, frame[0], x), frame[1], y), frame[2], z);

/** The frame turned about its own axis 0, 1 or 2: multiplied on the right by Rx, Ry or Rz. */
export function turned(frame, axis, angle_deg) {
  const [cos, sin] = [Math.cos(angle_deg * RAD_PER_DEG), Math.sin(angle_deg * RAD_PER_DEG)];
  const [i, j] = [(axis + 1) % 3, (axis + 2) % 3];
  const result = [...frame];
  result[i] = along(scale(frame[i], cos), frame[j], sin);
  result[j] = along(scale(frame[j], cos), frame[i], -sin);
  return result;
}
