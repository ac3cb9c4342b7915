// Small DOM helpers. The setters write only on a change, since a write costs a layout.

export const byId = (id) => document.getElementById(id);

export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export function set(target, property, value) {
  if (target[property] !== value) target[property] = value;
}

export const setText = (element, text) => set(element, "textContent", text);
export const setShown = (element, isShown) => set(element, "hidden", !isShown);
export const setPressed = (button, isPressed) => set(button, "ariaPressed", String(isPressed));

/** Makes buttons one choice among several, and passes the chosen one's dataset on. */
export function linkChoice(selector, choose) {
  const buttons = [...document.querySelectorAll(selector)];
  for (const button of buttons) {
    button.onclick = () => {
      for (const other of buttons) setPressed(other, other === button);
      choose(button.dataset);
    };
  }
  return buttons;
}

/** A field that takes typing, as a slider does not. */
export const isField = (target) => target instanceof HTMLInputElement && target.type !== "range";
export const isChord = (event) => event.ctrlKey || event.metaKey || event.altKey;
