// The list of events. Their text is the user's, so it only ever moves as textContent.

import { lastAtOrBefore } from "page/series.js";

export const readEvents = (list) =>
  [...list.querySelectorAll("button")].map((row) => ({
    row, t_s: Number(row.dataset.t), kind: row.dataset.kind, text: row.lastElementChild.textContent,
  }));

/** A click on a row seeks to it; the latest row, and the latest state, follow the cursor. */
export function linkEvents(list, stateLabel, { events, timeline }) {
  for (const { row, t_s } of events) row.addEventListener("click", () => timeline.seek(t_s));
  const times_s = events.map((event) => event.t_s);
  let current = -1;
  timeline.follow(["time"], () => {
    const latest = lastAtOrBefore(times_s, timeline.t_s);
    if (latest === current) return;
    events[current]?.row.removeAttribute("aria-current");
    current = latest;
    const state = events.slice(0, latest + 1).findLast((event) => event.kind === "state");
    stateLabel.textContent = state?.text ?? "";
    if (latest < 0) return;
    const { row } = events[latest];
    row.setAttribute("aria-current", "true");
    // Not scrollIntoView, which would drag the whole page along; and not under the pointer.
    if (!list.matches(":hover")) list.scrollTop = row.offsetTop - (list.clientHeight - row.offsetHeight) / 2;
  });
}
