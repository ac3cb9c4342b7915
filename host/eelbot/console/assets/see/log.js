// The dive's events and notes: newest first while it goes on, oldest first in a replay.

import { byId, make } from "page/dom.js";
import { capitalised, clock, spaced } from "page/format.js";

const SIGNS = {
  state: "●", fault: "✕", warning: "!", refusal: "⊘", command: "›", gap: "…", note: "✎",
};

/** The mark's number as text, or undefined if the event is no mark. */
export const markNumber = ({ kind, text }) =>
  kind === "note" ? /^Mark (\d+)$/.exec(text)?.[1] : undefined;

export class Log {
  /** In a replay, the function that goes to a time. */
  seek = null;

  #version = null;
  #rows = new Map();
  #events = [];
  #current = null;
  #clicked = null;

  constructor(session) {
    this.session = session;
    session.on("closed", () => (this.#version = null));
    session.on("view", ({ events }) => {
      if (events !== this.#version && session.dive) {
        this.#version = events;
        session.send({ type: "events" });
      }
    });
    session.on("events", ({ events }) => this.#list(events));
  }

  /** In a replay, picks out the event that was clicked, or else the latest so far. */
  show() {
    if (!this.seek) return;
    const index = this.#events.findLastIndex(({ t_s }) => t_s <= this.session.moment.t_s);
    const isClicked = this.#clicked?.moment === this.session.moment;
    const row = isClicked ? this.#clicked.row : (byId("events").children[index] ?? null);
    if (row === this.#current) return;
    this.#current?.removeAttribute("aria-current");
    this.#current = row;
    row?.setAttribute("aria-current", "true");
    if (!row) return;
    // Not scrollIntoView, which on a phone would drag the whole page to the log.
    const list = byId("events");
    const [box, shown] = [row, list].map((element) => element.getBoundingClientRect());
    list.scrollTop += Math.min(box.top - shown.top, 0) + Math.max(box.bottom - shown.bottom, 0);
  }

  /** Keeps the rows that it has: making a thousand afresh would hold up the keys. */
  #list(events) {
    const [list, before] = [byId("events"), this.#rows];
    this.#events = events;
    this.#rows = new Map();
    for (const event of this.seek ? events : events.toReversed()) {
      let key = `${event.t_s} ${event.kind} ${event.text}`;
      while (this.#rows.has(key)) key += "\n";
      this.#rows.set(key, before.get(key) ?? this.#row(event));
    }
    for (const [key, row] of before) if (!this.#rows.has(key)) row.remove();
    let next = list.firstChild;
    for (const row of this.#rows.values()) {
      if (row === next) next = row.nextSibling;
      else list.insertBefore(row, next);
    }
  }

  #row({ t_s, kind, text, effect_s }) {
    const cells = [
      make("time", {}, clock(t_s, 1)),
      make("i", { title: capitalised(kind) }, SIGNS[kind]),
      make("span", {}, kind === "note" ? text : capitalised(spaced(text))),
    ];
    const onclick = () => {
      this.seek(effect_s ?? t_s); // to what it did, which the robot reports a moment later
      this.#clicked = { row, moment: this.session.moment };
    };
    const line = this.seek ? make("button", { onclick }, ...cells) : make("div", {}, ...cells);
    const row = make("li", {}, line);
    row.dataset.kind = kind;
    return row;
  }
}
