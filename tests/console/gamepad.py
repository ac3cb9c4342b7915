"""Scripted gamepads with the standard mapping, which is all that a page can know of real ones."""

A, B, X, Y, LB, RB, LT, RT, BACK, START = range(10)
UP, DOWN = 12, 13

SCRIPT = """
window.pads = [0, 1].map((index) => ({
  id: "Scripted", index, mapping: "standard", connected: false, axes: [0, 0, 0, 0],
  buttons: Array.from({length: 17}, () => ({pressed: false})),
}));
window.padReads = 0;
navigator.getGamepads = () =>
  (padReads++, pads.map((pad) => (pad.connected ? structuredClone(pad) : null)));
"""
_READ = """async () => {
  for (const before = padReads; padReads === before; ) await new Promise((go) => setTimeout(go, 5));
}"""


class Gamepad:
    """The page must have run SCRIPT."""

    def __init__(self, page, index=0):
        self._page, self._index = page, index

    def plug(self, is_in=True):
        self._set(f"connected = {str(is_in).lower()}")

    def push(self, ahead=0, starboard=0, roll=0):
        self._set(f"axes = [{starboard}, {-ahead}, {roll}, 0]")

    def press(self, button):
        for is_down in ("true", "false"):
            self._set(f"buttons[{button}].pressed = {is_down}")

    def _set(self, assignment):
        self._page.evaluate(f"pads[{self._index}].{assignment}")
        self._page.evaluate(_READ)
