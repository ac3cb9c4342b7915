"""Authentication: the listening socket, and the checks on each request to it.

A request needs the token in the console's address. Its Host and Origin headers are checked too,
against DNS rebinding and cross-site requests.
"""

import ipaddress
import secrets
import socket
from urllib.parse import urlsplit

from aiohttp import web

from eelbot.common.errors import EelError, InputError


class Listener:
    def __init__(self, listen: str) -> None:
        host, port = _host_and_port(listen)
        try:
            family = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0][0]
            self.socket = socket.create_server((host, port), family=family)
        except (socket.gaierror, UnicodeError):
            raise InputError(f"--listen {listen}: no such host") from None
        except OSError as error:
            raise EelError(f"--listen {listen}: {str(error.strerror).split(' (')[0]}") from None
        bound, port = self.socket.getsockname()[:2]
        address, own_name = ipaddress.ip_address(bound), socket.gethostname().lower()
        self.is_loopback = address.is_loopback
        network_names = [] if self.is_loopback else [own_name, f"{own_name}.local"]
        self._names = {host, "localhost", *network_names}
        self._token = secrets.token_urlsafe(16)
        shown = "localhost" if address.is_unspecified else f"[{host}]" if ":" in host else host
        self.url = f"http://{shown}:{port}/?token={self._token}"

    def check(self, request: web.Request, needs_token: bool) -> None:
        host, origin = request.headers.get("Host", ""), request.headers.get("Origin")
        if not self._is_ours(host):
            raise web.HTTPForbidden(text="The console does not answer to that host name.")
        if origin != f"http://{host}" and (origin is not None or "Upgrade" in request.headers):
            raise web.HTTPForbidden(text="Only the console's own page may call it.")
        token = request.query.get("token", "").encode(errors="replace")
        if needs_token and not secrets.compare_digest(token, self._token.encode()):
            raise web.HTTPForbidden(
                text="Open the whole address that eel console printed. Its token is new each time."
            )

    def _is_ours(self, host: str) -> bool:
        """Any site can point its own DNS name at this computer, but a numeric address is safe."""
        try:
            name = urlsplit(f"//{host}").hostname or ""
            if name in self._names:
                return True
            return ipaddress.ip_address(name).is_loopback or not self.is_loopback
        except ValueError:
            return False


def _host_and_port(listen: str) -> tuple[str, int]:
    try:
        parts = urlsplit(f"//{listen.strip()}")
        if parts.hostname and parts.port is not None and parts.netloc == listen.strip():
            return parts.hostname, parts.port
    except ValueError:
        pass
    raise InputError(f"--listen {listen}: must be HOST:PORT, such as 127.0.0.1:8400")
