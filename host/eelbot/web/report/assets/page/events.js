// The list of events. Their text is the user's, so it only ever moves as textContent.

import { lastAtOrBefore } from "page/series.js";

export const readEvents = (list) =>
  [...list.querySelectorAll("button")].map((row) => ({
    row, t_s: Number(row.dataset.t), kind: row.dataset.kind, text: row.lastElementChild.textContent,
  }));

/** A click on a row seeks to it; the latest row, and the latest state, follow the cursor. */
export function linkEvents(list, stateLabel, { events, timeline }) {
  const times_s = events.map((event) => event.t_s);
  let [current, clicked] = [-1, null];
  for (const [index, { row }] of events.entries()) {
    row.addEventListener("click", () => {
      // To what it did, which the robot reports a moment later.
      clicked = { index, t_s: Number(row.dataset.effect) };
      timeline.seek(clicked.t_s);
    });
  }
  for (const button of document.querySelectorAll("#problems button")) {
    const t_s = Number(button.dataset.t);
    const event = events.find((one) => one.t_s === t_s && one.kind !== "state");
    button.addEventListener("click", () => (event ? event.row.click() : timeline.seek(t_s)));
  }
  timeline.follow(["time"], () => {
    const latest = lastAtOrBefore(times_s, timeline.t_s);
    const state = events.slice(0, latest + 1).findLast((event) => event.kind === "state");
    if (stateLabel.textContent !== (state?.text ?? "")) stateLabel.textContent = state?.text ?? "";
    const shown = clicked?.t_s === timeline.t_s ? clicked.index : latest;
    if (shown === current) return;
    events[current]?.row.removeAttribute("aria-current");
    current = shown;
    if (shown < 0) return;
    const { row } = events[shown];
    row.setAttribute("aria-current", "true");
    // Not scrollIntoView, which would drag the whole page along; and not under the pointer.
    if (!list.matches(":hover")) list.scrollTop = row.offsetTop - (list.clientHeight - row.offsetHeight) / 2;
  });
}
