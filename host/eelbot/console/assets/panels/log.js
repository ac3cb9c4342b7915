// The log of events and notes: newest first during a dive, and oldest first in a replay.

import { byId, make } from "kit/dom.js";
import { capitalised, clock, spaced } from "kit/format.js";

export function linkLog(session) {
  const list = byId("events");
  let version = null;
  let rows = new Map();

  session.on("closed", () => (version = null));
  session.on("view", ({ events }) => {
    if (events === version || !session.dive) return;
    version = events;
    session.send({ type: "events" });
  });

  // Existing rows are kept, because making a thousand afresh would delay the keys.
  session.on("events", ({ events }) => {
    const before = rows;
    rows = new Map();
    for (const event of session.isReplay ? events : events.toReversed()) {
      let key = `${event.t_s} ${event.kind} ${event.text}`;
      while (rows.has(key)) key += "\n";
      rows.set(key, before.get(key) ?? makeRow(event, session.isReplay ? "button" : "div"));
    }
    for (const [key, row] of before) if (!rows.has(key)) row.remove();
    let next = list.firstChild;
    for (const row of rows.values()) {
      if (row === next) next = row.nextSibling;
      else list.insertBefore(row, next);
    }
  });
}

function makeRow({ t_s, kind, text, effect_s }, tag) {
  const cells = [
    make("time", {}, clock(t_s, 1)),
    make("i", { title: capitalised(kind) }),
    make("span", {}, kind === "note" ? text : capitalised(spaced(text))),
  ];
  const row = make("li", {}, make(tag, {}, ...cells));
  Object.assign(row.dataset, { kind, t: t_s, effect: effect_s ?? t_s });
  return row;
}
