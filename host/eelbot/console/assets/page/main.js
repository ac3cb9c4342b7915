// Builds the page: the views at once, and the controls when the server has said what it serves.

import { linkControls } from "fly/controls.js";
import { linkStop } from "fly/stop.js";
import { linkClicks } from "page/clicks.js";
import { byId } from "page/dom.js";
import { every } from "page/frames.js";
import { linkHelp } from "page/help.js";
import { linkNotices } from "page/notice.js";
import { Replay } from "page/replay.js";
import { Session } from "page/session.js";
import { linkTheme } from "page/theme.js";
import { showAlerts } from "see/alerts.js";
import { Body } from "see/body.js";
import { Camera } from "see/camera.js";
import { drawDials } from "see/dials.js";
import { Log } from "see/log.js";
import { Plots } from "see/plots.js";
import { showReadings } from "see/readings.js";
import { linkSave } from "see/save.js";
import { showStatus } from "see/status.js";
import { Track } from "see/track.js";
import { Vertebrae } from "see/vertebrae.js";

export const session = new Session();

const stop = linkStop(session);
linkTheme(byId("theme"));
linkClicks();
linkHelp();
linkNotices(session);
new Camera(session);
linkSave(session);

const vertebrae = new Vertebrae(session);
const body = new Body(session, vertebrae);
const track = new Track(session);
const plots = new Plots(session);
const log = new Log(session);
let showControls = () => {};

function start() {
  document.body.dataset.mode = session.hello.mode;
  if (session.isReplay) {
    const replay = new Replay(session);
    log.seek = (t_s) => replay.seek(t_s);
  } else {
    showControls = linkControls(session, stop);
  }
}

every(45, () => body.draw());
every(60, () => drawDials(session));
every(60, () => plots.draw());
every(250, () => track.draw());
every(100, () => {
  showStatus(session);
  showAlerts(session);
  showReadings(session);
  showControls();
  vertebrae.show();
  log.show();
});

session.addEventListener("hello", start, { once: true });
session.connect();
