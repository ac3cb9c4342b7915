"""The console of a robot that is swimming now, simulated or real."""

import asyncio
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from eelbot.model.robot.protections import protections_off
from eelbot.protocol.schema import Reason

from .health import alert
from .helm import Helm, RefusedError
from .logbook import Logbook
from .messages import Gait, Message, Piloting, Release, Write
from .page import Page, to_text
from .picture import Picture
from .room import Room
from .tether import Tether

_SETTLED_S = 0.2  # by when every vertebra has reported, and a point of the track can be fixed
_RELEASES = {
    "asked": "The pilot handed over",
    "hidden": "The pilot's tab was hidden",
    "unfocused": "The pilot's window lost the keyboard",
    "gamepad": "The pilot's gamepad was unplugged",
}


class LiveRoom(Room):
    _rest_share = 3  # However much the watchers ask, it takes a quarter of the time at the most.

    def __init__(self, tether: Tether, hello: dict[str, Any], presets: Mapping[str, Gait]) -> None:
        super().__init__(hello | {"source": tether.name}, presets)
        self._tether = tether
        self._logbook = Logbook(tether)
        self._helm = Helm(tether, self._logbook.add)
        self._readings: dict[str, Any] = {}

    async def step(self) -> None:
        tether = self._tether
        if tether.failure:
            raise tether.failure
        if not self.picture and tether.robot and tether.folder and tether.start_utc_s:
            facts = {"folder": str(tether.folder.path), "start_utc_s": tether.start_utc_s}
            self._begin(Picture(tether.tape, tether.robot), facts | {"duration_s": None})
        self._helm.step()
        clock_s, t_s = time.monotonic(), tether.t_s()
        robot = await asyncio.to_thread(self._look, t_s) if t_s and self.picture else None
        self._readings = robot["readings"] if robot else {}
        view = {
            "type": "view",
            "clock_s": clock_s,
            "t_s": t_s,
            "pages": len(self.pages),
            "events": self._logbook.count,
            "link": tether.shown(),
            "helm": self._helm.shown(),
            "recording": bool(tether.folder and not tether.folder.recorder.failure),
            "robot": robot,
        }
        text = to_text(view)
        for page in (page for page in self.pages if page.wants_view):
            page.wants_view = False
            page.send("view", text)

    def log_path(self) -> Path | None:
        return self._tether.folder.recorder.path if self._tether.folder else None

    def _look(self, t_s: float) -> dict[str, Any]:
        assert self.picture and self._tether.folder
        self.picture.timeline = self._logbook.follow(t_s)
        self.picture.track.extend(self._tether.clock.heard_s - _SETTLED_S)
        robot = self.picture.at(t_s)
        if failure := self._tether.folder.recorder.failure:
            remedy = "Come home, make room on the disk, and restart the console."
            robot["alerts"].append(alert("warning", Reason("not_recording", f"{failure}.", remedy)))
        for name, *words in protections_off(self.picture.robot):
            robot["alerts"].append(alert("warning", Reason(f"{name}_protection_off", *words)))
        if doubts := self._tether.doubts:
            more = f", and {len(doubts) - 1} more" if doubts[1:] else ""
            cause = f"Robot file: {doubts[0]}{more}."
            remedy = "See eel status; eel update installs a file."
            robot["alerts"].append(alert("warning", Reason("robot_file", cause, remedy)))
        return robot

    def _obey(self, page: Page, message: Message) -> None:
        try:
            if isinstance(message, Piloting):
                self._helm.obey(page, message, self._readings)
            elif isinstance(message, Release):
                self._helm.release(page, _RELEASES[message.why])
            elif message.type == "stop":
                self._helm.stop(page)
            elif message.type == "take":
                self._helm.take(page)
            elif message.type == "look":
                page.wants_view = True
            else:
                self._note(page, message.text if isinstance(message, Write) else None)
        except RefusedError as refusal:
            page.tell("refused", str(refusal))

    def _note(self, page: Page, text: str | None) -> None:
        if (t_s := self._tether.t_s()) is None:
            raise RefusedError("The dive has not begun: the robot has not been heard yet.")
        written = asyncio.wrap_future(self._logbook.write(t_s, text))
        written.add_done_callback(lambda _: page.send("noted", to_text(written.result())))

    def _on_leaving(self, page: Page) -> None:
        gone = "The pilot's page was closed or cut off"
        self._helm.release(page, "The console was ended" if self.is_closing else gone)

    def _time_s(self, asked_s: float | None) -> float:
        return self._tether.t_s() or 0.0
