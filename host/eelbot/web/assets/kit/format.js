// Formats numbers, times and names for display.

export const UNKNOWN = "–";

/** With a true minus sign, and none on a zero. */
export function fixed(value, digits, unit = "") {
  if (!Number.isFinite(value)) return UNKNOWN;
  const text = Math.abs(value).toFixed(digits);
  return (value < 0 && Number(text) ? "−" : "") + text + unit;
}

/** A signal's value, with the `decimals` and `unit` that its definition gives. */
export const withUnit = (value, { decimals, unit }) =>
  fixed(value, decimals, /^(°|$)/.test(unit) ? unit : ` ${unit}`);

/** The size of a value, and a word for its sign. */
export function sided(value, digits, unit, negative, positive) {
  const text = fixed(Math.abs(value ?? NaN), digits, unit);
  return parseFloat(text) ? `${text} ${value < 0 ? negative : positive}` : text;
}

export const wrapped_deg = (angle_deg) => ((angle_deg % 360) + 360) % 360;

export function bearing(angle_deg) {
  if (!Number.isFinite(angle_deg)) return UNKNOWN;
  return `${String(wrapped_deg(Math.round(angle_deg))).padStart(3, "0")}°`;
}

/** 4:07, or 1:04:07 */
export function clock(t_s, digits = 0) {
  const steps = Math.floor(Math.max(t_s, 0) * 10 ** digits + 1e-6);
  const whole_s = Math.floor(steps / 10 ** digits);
  const two = (count) => String(count % 60).padStart(2, "0");
  const minutes = Math.floor(whole_s / 60);
  const start = minutes < 60 ? minutes : `${Math.floor(minutes / 60)}:${two(minutes)}`;
  const fraction = digits ? `.${String(steps % 10 ** digits).padStart(digits, "0")}` : "";
  return `${start}:${two(whole_s)}${fraction}`;
}

export function duration(span_s) {
  if (span_s < 100) return fixed(span_s, span_s < 9.95 ? 1 : 0, " s");
  return span_s < 6000 ? fixed(span_s / 60, 0, " min") : fixed(span_s / 3600, 1, " h");
}

export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const spaced = (name) => name.replaceAll("_", " ");

/** A path or a port at its start keeps its case. */
export const sentence = (text) =>
  (/^\S+: /.test(text) ? text : capitalised(text)) + (/[.!?]$/.test(text) ? "" : ".");
