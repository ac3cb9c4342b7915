// The list of keys and buttons. It is no modal dialog: flying and stopping go on beneath it.

import { byId, isChord, isField } from "page/dom.js";

export function linkHelp() {
  const [help, button] = [byId("help"), byId("help-toggle")];
  const show = (isShown) => {
    help.hidden = !isShown;
    button.ariaExpanded = String(isShown);
  };
  button.onclick = () => show(help.hidden);
  byId("help-close").onclick = () => show(false);
  addEventListener("keydown", (event) => {
    if (event.key === "Escape") {
      show(false);
      if (isField(event.target)) event.target.blur();
    }
    if (isField(event.target) || isChord(event) || event.repeat) return;
    if (event.key === "?" || event.key === "/") {
      event.preventDefault();
      show(help.hidden);
    }
  });
}
