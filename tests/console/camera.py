"""A camera on loopback, which can ask for a password, fall silent and hang up."""

import base64
import contextlib
import hashlib
import http.server
import threading
from urllib.request import parse_http_list, parse_keqv_list

USER, PASSWORD = "eel", "sargasso"
_CHALLENGES = {"/basic": 'Basic realm="r"', "/digest": 'Digest realm="r", nonce="n"'}


def _md5(*parts):
    return hashlib.md5(":".join(parts).encode()).hexdigest()


class _Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        camera = self.server
        camera.heard.append(f"{self.path}\n{self.headers}")
        if self.path in _CHALLENGES and not self._has_password():
            return self._answer(401, "WWW-Authenticate", _CHALLENGES[self.path])
        if self.path in camera.files:
            kind, data = camera.files[self.path]
            self._answer(200, "Content-Type", kind)
            return self.wfile.write(data)
        if self.path == "/silent":
            return camera.is_off.wait()
        self._answer(200, "Content-Type", "multipart/x-mixed-replace; boundary=frame")
        with contextlib.suppress(ConnectionError):
            while not camera.is_off.wait(0.05) and (jpeg := camera.jpeg) is not None:
                if jpeg:
                    self.wfile.write(b"--frame\r\nContent-Type: image/jpeg\r\n\r\n%b\r\n" % jpeg)

    def _has_password(self):
        scheme, _, given = self.headers.get("Authorization", "").partition(" ")
        if scheme != "Digest":
            return base64.b64decode(given) == f"{USER}:{PASSWORD}".encode()
        right = _md5(_md5(USER, "r", PASSWORD), "n", _md5("GET", self.path))  # RFC 2069
        return parse_keqv_list(parse_http_list(given))["response"] == right

    def _answer(self, status, *header):
        self.send_response(status)
        self.send_header(*header)
        self.end_headers()

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def mock_camera():
    """Its `jpeg` is the next frame. With b"" it is silent, and with None it hangs up."""
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as camera:
        camera.heard, camera.files, camera.jpeg, camera.is_off = [], {}, b"", threading.Event()
        threading.Thread(target=camera.serve_forever, args=(0.05,)).start()
        try:
            yield camera
        finally:
            camera.is_off.set()
            camera.shutdown()
