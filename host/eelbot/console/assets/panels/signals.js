// The signals that can be plotted, under the names by which a pilot looks for them.

import { capitalised, spaced } from "kit/format.js";

const NUMBERED = /\b(?:(vertebra|wrist|joint|v)|(motor|q|m)|node|n)\s*0*(\d+)(?!\d)/g;

/** From an entry of the server's catalogue. */
export function describe({ name, unit, decimals, comment, place, has_setpoint }) {
  const [frame, signal] = name.split(".");
  const [, motor, rest] = /^(?:q(\d)_?)?(.*)$/.exec(signal);
  const source = frame.replace(/\d+$/, "").replace(/(?<=[a-z])(?=[A-Z])/g, " ").toLowerCase();
  const what = has_setpoint ? "angle and setpoint" : spaced(rest) || "angle";
  const where = motor ? `${place} motor ${motor}` : place ? `${place}, ${source}` : source;
  const label = `${capitalised(what)} · ${where}`;
  return {
    name,
    label,
    // A chart has little room for it.
    short: motor ? `v${place.split(" ")[1].padStart(2, "0")}.q${motor} ${what}` : label,
    unit,
    decimals: motor && unit === "°" ? 2 : decimals,
    comment: has_setpoint ? "" : spaced(comment),
    words: words(`${name} ${label} ${source}`).join(" "),
  };
}

/** Those that have every word in their name come before those that need their comment. */
export function matches(signals, query) {
  const wanted = words(query).filter((word) => word !== "of");
  const has = (text) => wanted.every((word) => text.includes(word));
  return [...new Set([
    ...signals.filter((signal) => has(signal.words)),
    ...signals.filter((signal) => has(`${signal.words} ${signal.comment.toLowerCase()}`)),
  ])];
}

/** "v06.q1" and "vertebra 6 motor 1" both give <v6> and <q1>, which <v16> does not match. */
function words(text) {
  const mark = (_, vertebra, motor, number) => ` <${vertebra ? "v" : motor ? "q" : "n"}${number}> `;
  const plain = text.toLowerCase().replace(/[._,·]/g, " ").replace(/(?<=\d)(?=q\d)/, " ");
  return plain.replace(NUMBERED, mark).split(/\s+/).filter(Boolean);
}
