// Whether this window has the keyboard, and which input the user last touched.

import { isField } from "kit/dom.js";

let isFocused = document.hasFocus();

for (const type of ["focus", "keydown"]) addEventListener(type, () => (isFocused = true));
addEventListener("blur", () => (isFocused = false));
addEventListener("keydown", ({ target }) => isField(target) || noteInput("keys"));
addEventListener("pointerdown", ({ pointerType }) => {
  if (pointerType === "touch") isFocused = true; // a tablet may have no keyboard to give
  noteInput(pointerType === "touch" ? "touch" : "keys");
});

export const hasFocus = () => isFocused;

/** "keys", "pad" or "touch": the buttons and the hints name that input's keys. */
export function noteInput(input) {
  if (document.body.dataset.input !== input) document.body.dataset.input = input;
}

noteInput(matchMedia("(pointer: coarse)").matches ? "touch" : "keys");
