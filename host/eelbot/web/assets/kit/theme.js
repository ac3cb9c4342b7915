// The light or dark theme. It follows the system until the user chooses one.

import { stored } from "kit/storage.js";

const NAMES = [
  "card", "text", "muted", "outline", "grid", "ghost", "blue", "orange", "green", "hold", "warn",
  "bad", "sky", "ground", "shallow", "deep", "air", "water-line",
];

/** The style sheet's colours, for drawing on a canvas. `name` is "light" or "dark". */
export const colours = {};

export function linkTheme(button) {
  const apply = (isDark) => {
    button.textContent = isDark ? "Light" : "Dark";
    colours.name = document.documentElement.dataset.theme = isDark ? "dark" : "light";
    const style = getComputedStyle(document.documentElement);
    for (const name of NAMES) colours[name] = style.getPropertyValue(`--${name}`).trim();
    dispatchEvent(new Event("themechange"));
  };
  const system = matchMedia("(prefers-color-scheme: dark)");
  const chosen = stored("is_dark");
  const follow = () => apply(chosen.read() ?? system.matches);
  system.addEventListener("change", follow);
  button.onclick = () => {
    apply(colours.name !== "dark");
    chosen.write(colours.name === "dark");
  };
  follow();
}
