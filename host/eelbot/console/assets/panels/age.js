// Marks readings that are stale, and says how old they are.

import { setText } from "kit/dom.js";
import { duration } from "kit/format.js";

/** "" while the datum is fresh. */
export function ageText(session, datum) {
  if (!datum) return "no data";
  return session.isOld(datum) ? `${duration(session.age_s(datum))} old` : "";
}

/** Hatches a panel and fills in its `.age`. */
export function showAge(session, panel, datum) {
  const text = ageText(session, datum);
  panel.classList.toggle("old", text !== "");
  setText(panel.querySelector(".age"), text);
}
