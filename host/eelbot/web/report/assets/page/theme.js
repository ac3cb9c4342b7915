// Light or dark: as the system has it, until the reader chooses.

const NAMES = [
  "card", "text", "muted", "line", "grid", "ghost", "blue", "orange", "green", "warn", "bad",
  "shallow", "deep", "air", "water-line",
];

/** Announces "change". `colours` holds the style sheet's, for what is drawn by script. */
export class Theme extends EventTarget {
  constructor(button) {
    super();
    this.button = button;
    const system = matchMedia("(prefers-color-scheme: dark)");
    system.addEventListener("change", () => this.#apply(system.matches));
    button.addEventListener("click", () => this.#apply(!this.isDark));
    this.#apply(system.matches);
  }

  #apply(isDark) {
    this.isDark = isDark;
    this.button.textContent = isDark ? "Light" : "Dark";
    document.documentElement.dataset.theme = isDark ? "dark" : "light";
    const style = getComputedStyle(document.documentElement);
    const read = (name) => [name, style.getPropertyValue(`--${name}`).trim()];
    this.colours = Object.fromEntries(NAMES.map(read));
    this.dispatchEvent(new Event("change"));
  }
}
