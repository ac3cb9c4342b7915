// Ties the keyboard, the gamepad and the on-screen controls to one seat and one heartbeat.

import { Actions } from "fly/actions.js";
import { Cruise } from "fly/cruise.js";
import { Gait } from "fly/gait.js";
import { Pad } from "fly/gamepad.js";
import { CENTRED, Heartbeat } from "fly/heartbeat.js";
import { Hold } from "fly/hold.js";
import { Keyboard } from "fly/keyboard.js";
import { Notes } from "fly/notes.js";
import { Seat } from "fly/seat.js";
import { Stick } from "fly/stick.js";
import { byId } from "page/dom.js";
import { notify } from "page/notice.js";

const UNARMED = "The robot is not armed, so the sticks do nothing.";

/** Returns the function that brings the controls' looks up to date. */
export function linkControls(session, stop) {
  const seat = new Seat(session);
  const gait = new Gait(session, seat);
  const cruise = new Cruise(session, seat);
  const heartbeat = new Heartbeat(seat, gait, cruise);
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
    rescue: () => actions.act("arm_degraded"),
    cruise: () => cruise.row.press(),
    faster: () => cruise.nudge(1),
    slower: () => cruise.nudge(-1),
    holdHeading: () => heading.row.press(),
    holdDepth: () => depth.row.press(),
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
    const pilots = session.isOpen && session.view?.control.pilot != null && session.view.control.axes;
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
  const pad = new Pad(session, commands, onMove);
  heartbeat.sources.push(new Keyboard(commands, onKey), pad, ...sticks);
  gait.onChange = cruise.onChange = onMove;

  return () => {
    for (const part of [seat, actions, cruise, heading, depth, pad, notes]) part.show();
    showSticks();
  };
}
