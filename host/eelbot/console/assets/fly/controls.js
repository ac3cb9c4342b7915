// Ties the keyboard, the gamepad and the on-screen controls to one seat and one heartbeat.

import { Actions } from "fly/actions.js";
import { Gait } from "fly/gait.js";
import { Pad } from "fly/gamepad.js";
import { CENTRED, Heartbeat } from "fly/heartbeat.js";
import { Hold } from "fly/hold.js";
import { Keyboard } from "fly/keyboard.js";
import { Notes } from "fly/notes.js";
import { Seat } from "fly/seat.js";
import { Stick } from "fly/stick.js";
import { byId } from "page/dom.js";
import { notify, retract } from "page/notice.js";

const UNARMED = "The robot is not armed, so the sticks do nothing.";

/** Returns the function that brings the controls' looks up to date. */
export function linkControls(session, stop) {
  const seat = new Seat(session);
  const gait = new Gait(session, seat);
  const heartbeat = new Heartbeat(seat, gait);
  const actions = new Actions(session, seat, heartbeat);
  const heading = new Hold(session, seat, "heading");
  const depth = new Hold(session, seat, "depth");
  const notes = new Notes(session);

  const commands = {
    stop,
    home: () => actions.act("home"),
    arm: () => actions.act("arm"),
    disarm: () => actions.act("disarm"),
    clear: () => actions.act("clear"),
    holdHeading: () => heading.toggle(),
    holdDepth: () => depth.toggle(),
    mark: () => notes.mark(),
    choosePreset: (index) => gait.choose(index),
    previousPreset: () => gait.step(-1),
    nextPreset: () => gait.step(1),
    grip() {
      const isQuiet = byId("notice").hidden; // a refusal says more than this would
      if (isQuiet && seat.check() && !session.mayBeMoving) notify("info", UNARMED);
    },
    unplugged() {
      notify("info", "The gamepad was unplugged.");
      seat.release("gamepad");
    },
  };

  function showSticks() {
    const pilots = session.isOpen && session.view?.helm.pilot != null && session.view.helm.axes;
    const axes = seat.isMine ? heartbeat.axes : pilots || CENTRED;
    for (const stick of sticks) stick.show(axes);
  }
  const onKey = () => {
    heartbeat.beat();
    showSticks();
  };
  const onMove = () => {
    heartbeat.beatSoon();
    showSticks();
  };
  const sticks = ["left-stick", "right-stick"].map(
    (id) => new Stick(byId(id), commands.grip, onMove),
  );
  heartbeat.sources.push(new Keyboard(commands, onKey), new Pad(commands, onMove), ...sticks);
  gait.onChange = onMove;
  addEventListener("touchend", tapWithSecondFinger, { passive: false });
  // A clicked button gives the focus up, so that a stray Enter cannot arm the robot again.
  addEventListener("click", ({ detail, target }) => detail && target.closest("button")?.blur());

  return () => {
    for (const part of [seat, actions, heading, depth, notes]) part.show();
    if (session.mayBeMoving) retract(UNARMED);
    showSticks();
  };
}

/** Browsers make no click of a tap while a thumb is on a stick. */
function tapWithSecondFinger(event) {
  const button = event.target.closest?.("button:not(#stop)");
  const [{ clientX, clientY }] = event.changedTouches;
  if (!event.touches.length || !button?.contains(document.elementFromPoint(clientX, clientY))) {
    return;
  }
  if (event.cancelable) event.preventDefault();
  button.click();
}
