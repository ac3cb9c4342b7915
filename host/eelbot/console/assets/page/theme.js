// Light or dark: as the system has it, until the pilot chooses.

import { memory } from "page/memory.js";

const NAMES = [
  "card", "text", "muted", "line", "grid", "blue", "hold", "orange", "bad", "sky", "ground",
  "shallow", "deep", "air", "water-line",
];

/** The style sheet's colours, for what is drawn by script. `name` tells the themes apart. */
export const colours = {};

export function linkTheme(button) {
  const apply = (isDark) => {
    button.textContent = isDark ? "Light" : "Dark";
    colours.name = document.documentElement.dataset.theme = isDark ? "dark" : "light";
    const style = getComputedStyle(document.documentElement);
    for (const name of NAMES) colours[name] = style.getPropertyValue(`--${name}`).trim();
  };
  const system = matchMedia("(prefers-color-scheme: dark)");
  const chosen = memory("is_dark");
  const follow = () => apply(chosen.read() ?? system.matches);
  system.addEventListener("change", follow);
  button.onclick = () => {
    apply(colours.name !== "dark");
    chosen.write(colours.name === "dark");
  };
  follow();
}
