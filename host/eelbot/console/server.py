"""The console's web server: the page, its scripts, the WebSocket, the camera and the export."""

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
from eelbot.web.pages import render, script_files
from eelbot.web.signals import display

from .auth import Listener
from .camera import CameraRelay, Cameras
from .client import to_json
from .messages import MOST_BYTES
from .piloting.presets import SLIDER_LABELS
from .scenario_export import scenario_of
from .session.base import ConsoleSession
from .telemetry.instruments import OTHER_SENSORS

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
    """Serve until `stop` is set."""
    asyncio.run(_Server(session, listener, cameras).run(stop, on_ready))


class _Server:
    def __init__(self, session: ConsoleSession, listener: Listener, cameras: Cameras) -> None:
        self._session, self._listener, self._cameras = session, listener, cameras
        scripts = script_files("console/assets")
        self._files = {f"/assets/{name}": path for name, path in scripts.items()}
        self._page = render(
            "console/assets/index.html",
            modules=dict(zip(scripts, self._files, strict=True)),
            sensors={name: display(signal) for name, (_, signal) in OTHER_SENSORS.items()},
            sliders=SLIDER_LABELS,
        ).decode()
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
        runner = web.AppRunner(
            app, access_log=None, logger=_quiet_logger(), shutdown_timeout=_CLOSING_S
        )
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
        headers = self._headers | {"Content-Type": "text/javascript"}
        return web.FileResponse(self._files[request.path], headers=headers)

    async def _socket(self, request: web.Request) -> web.WebSocketResponse:
        socket = web.WebSocketResponse(
            timeout=_CLOSING_S, heartbeat=_PING_S, compress=False, max_msg_size=MOST_BYTES
        )
        await socket.prepare(request)
        self._sockets.add(socket)
        try:
            await self._session.serve(socket)
        finally:
            self._sockets.discard(socket)
        return socket

    async def _camera(self, request: web.Request) -> web.StreamResponse:
        def report(state: str, text: str) -> None:
            news = {"type": "camera", "attempt": request.query.get("attempt")}
            for page in self._session.pages:
                if str(page.number) == request.query.get("page"):
                    page.send(("camera", state), to_json(news | {"state": state, "text": text}))

        return await CameraRelay(request, self._headers, report).run(self._cameras)

    async def _scenario(self, _: web.Request) -> web.Response:
        """In a process of its own: reading a long log would delay the pilot's messages."""
        if not ((path := self._session.log_path()) and (telemetry := self._session.telemetry)):
            raise web.HTTPConflict(text="The dive has not begun.")
        async with self._saving:
            try:
                text = await asyncio.to_thread(_scenario_in_subprocess, path, telemetry.robot)
            except EelError as error:
                raise web.HTTPConflict(text=str(error)) from None
        headers = self._headers | {"Content-Disposition": 'attachment; filename="scenario.toml"'}
        return web.Response(text=text, content_type="application/toml", headers=headers)


def _scenario_in_subprocess(log: Path, robot: Robot) -> str:
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, context, signal.signal, (signal.SIGINT, signal.SIG_IGN)) as pool:
        return pool.submit(scenario_of, log, robot).result()


def _policy(page: str) -> str:
    """The page may load nothing from elsewhere, and run no inline block but its own."""
    blocks = re.findall(r"<(?:script|style)[^>]*>(.*?)</(?:script|style)>", page, re.DOTALL)
    digests = (base64.b64encode(hashlib.sha256(block.encode()).digest()) for block in blocks)
    own = " ".join(f"'sha256-{digest.decode()}'" for digest in digests)
    return (
        f"default-src 'self' {own}; img-src 'self' data:; "
        "frame-ancestors 'none'; base-uri 'none'; form-action 'none'"
    )


def _quiet_logger() -> logging.Logger:
    """aiohttp would print a traceback for each request that is not HTTP, such as https."""
    logger = logging.getLogger(__name__)
    logger.addFilter(lambda r: not (r.exc_info and isinstance(r.exc_info[1], HttpProcessingError)))
    return logger
