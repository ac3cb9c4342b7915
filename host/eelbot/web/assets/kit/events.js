// The list of events. Each row is an <li> with `data-kind`, `data-t` and `data-effect`.

/** The number of a pilot's mark, as text; undefined for any other event. */
export const markNumber = ({ kind, text }) =>
  kind === "note" ? /^Mark (\d+)$/.exec(text)?.[1] : undefined;

/**
 * A click on a row seeks to its effect, which the robot reports a moment after the event. The row
 * that was clicked, or else the latest so far, is highlighted. Returns the function that does so.
 */
export function followEvents(list, playback) {
  let [current, clicked] = [];

  function highlight() {
    const latest = [...list.children].findLast((row) => Number(row.dataset.t) <= playback.t_s);
    const row = clicked?.t_s === playback.t_s ? clicked.row : latest;
    if (row === current) return;
    current?.removeAttribute("aria-current");
    current = row;
    row?.setAttribute("aria-current", "true");
    // Not scrollIntoView, which would drag the whole page along; and not under the pointer.
    if (!row || list.matches(":hover")) return;
    list.scrollTop = row.offsetTop - (list.clientHeight - row.offsetHeight) / 2;
  }

  list.addEventListener("click", ({ target }) => {
    const row = target.closest("[data-effect]");
    if (!row) return;
    playback.seek(Number(row.dataset.effect));
    clicked = { row, t_s: playback.t_s };
    highlight();
  });
  playback.follow(["time"], highlight);
  return highlight;
}
