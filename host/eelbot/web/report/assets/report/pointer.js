// Hovering, clicking and dragging a box, on the charts and on the map.

import { make } from "kit/dom.js";

const CLICK_SLOP_PX = 5;

/** The handlers get pixels as [x, y]: `hover(point or null)`, `click(point)`, `drag(from, to)`. */
export function linkPointer(canvas, { hover, click, drag, reset }) {
  const box = canvas.parentElement.appendChild(make("div", { className: "selection", hidden: true }));
  const pointOf = ({ offsetX, offsetY }) => [offsetX, offsetY];
  let from = null;

  canvas.onpointerdown = (event) => {
    if (event.button !== 0) return;
    from = pointOf(event);
    canvas.setPointerCapture(event.pointerId);
  };
  canvas.onpointermove = (event) => {
    if (event.pointerType !== "mouse") return; // a finger scrolls the page
    const [x, y] = pointOf(event);
    hover([x, y]);
    if (!from || Math.hypot(x - from[0], y - from[1]) < CLICK_SLOP_PX) return;
    box.hidden = false;
    box.style.translate = `${Math.min(x, from[0])}px ${Math.min(y, from[1])}px`;
    box.style.width = `${Math.abs(x - from[0])}px`;
    box.style.height = `${Math.abs(y - from[1])}px`;
  };
  canvas.onpointerup = (event) => {
    if (from && box.hidden) click(from);
    else if (from) drag(from, pointOf(event));
  };
  canvas.onlostpointercapture = () => ([from, box.hidden] = [null, true]);
  canvas.onpointerleave = () => hover(null);
  canvas.ondblclick = reset;
}
