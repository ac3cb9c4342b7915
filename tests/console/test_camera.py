"""The camera panel in Chromium. The browser itself must never call the camera."""

import base64

import pytest
from playwright.sync_api import expect

from console.camera import PASSWORD, USER, mock_camera
from console.physics import comes_to_rest, swims

pytestmark = pytest.mark.piloted

JPEG = """(width) => Object.assign(document.createElement("canvas"), {width, height: 48})
  .toDataURL("image/jpeg").split(",")[1]"""
WEBM = """async () => {
  const canvas = Object.assign(document.createElement("canvas"), {width: 96, height: 48});
  const paint = setInterval(() => canvas.getContext("2d").fillRect(0, 0, 9, 9), 20);
  const recorder = new MediaRecorder(canvas.captureStream(), {mimeType: "video/webm;codecs=vp8"});
  const parts = [];
  recorder.ondataavailable = ({data}) => data.size && parts.push(data) === 5 && recorder.stop();
  recorder.start(100);
  await new Promise((go) => (recorder.onstop = go));
  clearInterval(paint);
  return [...new Uint8Array(await new Blob(parts).arrayBuffer())];
}"""


class Panel:
    def __init__(self, ui, camera):
        self.ui, self.camera, page = ui, camera, ui.page
        self.frames = {width: base64.b64decode(page.evaluate(JPEG, width)) for width in (64, 80)}
        self.picture = page.get_by_role("img", name="Camera")
        ui.button("Camera").click()

    def open(self, path, login=""):
        field = self.ui.page.get_by_label("Camera address")
        field.fill(f"http://{login}127.0.0.1:{self.camera.server_port}{path}")
        field.press("Enter")

    def says(self, text):
        expect(self.ui.region("Robot").get_by_role("status")).to_contain_text(text)

    def plays(self, width):
        self.camera.jpeg = self.frames[width]
        expect(self.picture).to_have_js_property("naturalWidth", width)
        expect(self.ui.region("Robot").get_by_role("status")).to_be_hidden()


@pytest.fixture
def panel(ui):
    with mock_camera() as camera:
        yield Panel(ui, camera)


def test_a_stream_outlives_a_stall_a_hangup_and_a_reload(panel, url):
    panel.open("/stream")
    panel.plays(64)
    panel.plays(80)
    panel.camera.jpeg = b""
    panel.says("silent")
    panel.plays(64)
    panel.camera.jpeg = None
    panel.says("Trying again")
    expect(panel.picture).to_have_count(0)
    panel.plays(80)
    panel.ui.page.reload()
    panel.plays(64)
    panel.open("/silent")
    panel.says("silent")
    assert url.partition("token=")[2] not in "".join(panel.camera.heard)


def test_a_camera_that_asks_for_a_password_leaves_the_stop_alive(panel, ui, sim):
    ui.press("g", "Armed")
    ui.keys.press("z")
    swims(sim)
    panel.open("/basic")
    panel.says("asks for a password")
    ui.press("Space", "Stopped")
    comes_to_rest(sim)
    for path, width in ("/digest", 64), ("/basic", 80):
        assert not any("Basic" in heard for heard in panel.camera.heard)
        panel.open(path, f"{USER}:wrong@")
        panel.says("refused that user or password")
        panel.open(path, f"{USER}:{PASSWORD}@")
        panel.plays(width)


def test_pictures_and_videos_are_shown_and_a_page_is_not(panel):
    files, page = panel.camera.files, panel.ui.page
    files["/page"] = "text/html", b"<h1>My camera</h1>"
    files["/video"] = "video/webm", bytes(page.evaluate(WEBM))
    panel.open("/page")
    panel.says("gives text/html")
    for width, jpeg in panel.frames.items():
        files["/still"] = "image/jpeg", jpeg
        if width == 64:
            panel.open("/still")
        expect(panel.picture).to_have_js_property("naturalWidth", width)
    panel.open("/video")
    expect(page.locator("video")).to_have_js_property("videoWidth", 96)
