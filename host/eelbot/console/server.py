"""The console's web server."""

import asyncio
import base64
import hashlib
import logging
import multiprocessing
import re
import signal
import threading
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from aiohttp import WSCloseCode, web
from aiohttp.http import HttpProcessingError

from eelbot.common.errors import EelError
from eelbot.model.robot import Robot

from .auth import Listener
from .camera import CameraRelay, Cameras
from .client import to_text
from .messages import MOST_BYTES
from .scenario_export import scenario_of
from .session.base import ConsoleSession

_ASSETS = Path(__file__).with_name("assets")
_FOLDERS = {"/assets": _ASSETS, "/body": _ASSETS.parents[1] / "web/report/assets/body"}
_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_STEP_S = 0.04
_PING_S = 10.0
_CLOSING_S = 0.5

_Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]


def serve(
    session: ConsoleSession,
    listener: Listener,
    cameras: Cameras,
    stop: threading.Event,
    on_ready: Callable[[], None],
) -> None:
    """Until `stop` is set."""
    asyncio.run(_Server(session, listener, cameras).run(stop, on_ready))


class _Server:
    def __init__(self, session: ConsoleSession, listener: Listener, cameras: Cameras) -> None:
        self._session, self._listener, self._cameras = session, listener, cameras
        self._page = (_ASSETS / "index.html").read_text("utf-8")
        self._files = {
            f"{prefix}/{path.relative_to(folder).as_posix()}": path
            for prefix, folder in _FOLDERS.items()
            for path in folder.rglob("*")
            if path.suffix in _TYPES
        }
        self._headers = {
            "Content-Security-Policy": _policy(self._page),
            "Referrer-Policy": "no-referrer",
            "X-Content-Type-Options": "nosniff",
            "Cache-Control": "no-store",
        }
        self._sockets: set[web.WebSocketResponse] = set()
        self._saving = asyncio.Lock()

    async def run(self, stop: threading.Event, on_ready: Callable[[], None]) -> None:
        app = web.Application(middlewares=[self._guard], client_max_size=MOST_BYTES)
        app.router.add_get("/", self._index)
        app.router.add_get("/socket", self._socket)
        app.router.add_get("/scenario.toml", self._scenario)
        app.router.add_get("/camera", self._camera)
        for route in self._files:
            app.router.add_get(route, self._file)
        runner = web.AppRunner(app, access_log=None, logger=_quiet(), shutdown_timeout=_CLOSING_S)
        await runner.setup()
        try:
            await web.SockSite(runner, self._listener.socket).start()
            on_ready()
            while not stop.is_set():
                await self._session.step()
                await asyncio.sleep(_STEP_S - time.monotonic() % _STEP_S)
        finally:
            self._session.is_closing = True
            closings = (
                one.close(code=WSCloseCode.GOING_AWAY, drain=False) for one in self._sockets
            )
            await asyncio.gather(*closings)
            await runner.cleanup()

    @web.middleware
    async def _guard(self, request: web.Request, handler: _Handler) -> web.StreamResponse:
        self._listener.check(request, needs_token=request.path not in self._files)
        return await handler(request)

    async def _index(self, _: web.Request) -> web.Response:
        return web.Response(text=self._page, content_type="text/html", headers=self._headers)

    async def _file(self, request: web.Request) -> web.FileResponse:
        path = self._files[request.path]  # Windows would guess a type from its registry.
        return web.FileResponse(path, headers=self._headers | {"Content-Type": _TYPES[path.suffix]})

    async def _socket(self, request: web.Request) -> web.WebSocketResponse:
        socket = web.WebSocketResponse(
            timeout=_CLOSING_S, heartbeat=_PING_S, compress=False, max_msg_size=MOST_BYTES
        )
        await socket.prepare(request)
        self._sockets.add(socket)
        try:
            await self._session.attend(socket)
        finally:
            self._sockets.discard(socket)
        return socket

    async def _camera(self, request: web.Request) -> web.StreamResponse:
        def tell(state: str, text: str) -> None:
            news = {"type": "camera", "attempt": request.query.get("attempt")}
            for page in self._session.pages:
                if str(page.number) == request.query.get("page"):
                    page.send(("camera", state), to_text(news | {"state": state, "text": text}))

        return await CameraRelay(request, self._headers, tell).run(self._cameras)

    async def _scenario(self, _: web.Request) -> web.Response:
        """In a process of its own: reading a long log would take the pilot's turn."""
        if not ((path := self._session.log_path()) and (telemetry := self._session.telemetry)):
            raise web.HTTPConflict(text="The dive has not begun.")
        async with self._saving:
            try:
                text = await asyncio.to_thread(_scenario_apart, path, telemetry.robot)
            except EelError as error:
                raise web.HTTPConflict(text=str(error)) from None
        headers = self._headers | {"Content-Disposition": 'attachment; filename="scenario.toml"'}
        return web.Response(text=text, content_type="application/toml", headers=headers)


def _scenario_apart(log: Path, robot: Robot) -> str:
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, context, signal.signal, (signal.SIGINT, signal.SIG_IGN)) as pool:
        return pool.submit(scenario_of, log, robot).result()


def _policy(page: str) -> str:
    """Nothing may be elsewhere, and only the import map inline."""
    (import_map,) = re.findall(r'<script type="importmap">(.*?)</script>', page, re.DOTALL)
    digest = base64.b64encode(hashlib.sha256(import_map.encode()).digest()).decode()
    return (
        f"default-src 'self'; script-src 'self' 'sha256-{digest}'; img-src 'self' data:; "
        "frame-ancestors 'none'; base-uri 'none'; form-action 'none'"
    )


def _quiet() -> logging.Logger:
    """aiohttp would print a traceback for each request that is not HTTP, such as https."""
    logger = logging.getLogger(__name__)
    logger.addFilter(lambda r: not (r.exc_info and isinstance(r.exc_info[1], HttpProcessingError)))
    return logger
