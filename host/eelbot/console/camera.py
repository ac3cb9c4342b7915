"""Relay a camera's HTTP stream to the page.

If the browser fetched it directly, a password dialog could take the keyboard and the mouse away
from the stop button. The page could also not tell that the stream had stalled.
"""

import asyncio
import ipaddress
from collections.abc import Awaitable, Callable, Mapping
from http import HTTPStatus
from typing import TypeVar

import aiohttp
from aiohttp import web
from yarl import URL

_STALLED_S = 2.0  # of silence, after which the page is told
_DEAD_S = 8.0  # and after which the connection is given up
_KINDS = {"multipart/x-mixed-replace": "mjpeg", "image/": "still", "video/": "video"}
_UNTYPED = ("application/octet-stream", "application/ogg")  # as some servers send video
_FORWARDED = ("Content-Type", "Content-Range", "Accept-Ranges")
_PASSWORD = "The camera asks for a password. Give it as http://user:password@camera/stream."
_UNKNOWN = "Give that address to eel console as --camera, or open it on the console's computer."

_T = TypeVar("_T")


class _CameraError(Exception):
    """Its arguments are the state, and the text for the pilot."""


class Cameras:
    """The addresses that may be relayed.

    Only this computer adds to them, or a page could read whatever else the computer can reach.
    """

    def __init__(self, given: str | None) -> None:
        self.shown = given and _without_login(given)  # to every page
        self._known = {_without_login(given): given} if given else {}

    def url_of(self, address: str, peer: str) -> URL:
        bare = _without_login(address)
        is_local = ipaddress.ip_address(peer).is_loopback
        if is_local and (URL(address).user or bare not in self._known):
            self._known[bare] = address
        if bare not in self._known:
            raise _CameraError("refused", _UNKNOWN)
        return URL(address if URL(address).user else self._known[bare])


def _without_login(address: str) -> str:
    return str(URL(address).with_user(None))


class CameraRelay:
    """`report` gets a state and a text. The page tries again after "lost", but not "refused"."""

    def __init__(
        self, request: web.Request, headers: Mapping[str, str], report: Callable[[str, str], None]
    ) -> None:
        self._request, self._report = request, report
        # Nothing that a camera sends may run as the console's own page.
        self._response = web.StreamResponse(
            headers={**headers, "Content-Security-Policy": "sandbox"}
        )

    async def run(self, cameras: Cameras) -> web.StreamResponse:
        try:
            request = self._request
            url = cameras.url_of(request.query.get("address", ""), request.remote or "")
            async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout()) as client:
                await self._forward(await self._with_timeout(self._open(client, url)))
        except _CameraError as error:
            self._report(*error.args)
        except TimeoutError:
            self._report("lost", f"The camera has sent nothing for {_DEAD_S:g} s.")
        except aiohttp.ClientSSLError:
            self._report(
                "refused", "The camera's certificate is not trusted. Try its http address."
            )
        except (ValueError, aiohttp.NonHttpUrlClientError):
            self._report("refused", "That is no http or https address.")
        except aiohttp.ClientConnectorError:
            self._report("lost", "The camera cannot be reached. Check its address and its power.")
        except (aiohttp.ClientError, ConnectionError):
            self._report("lost", "The camera's stream broke off.")
        return self._response if self._response.prepared else web.Response(status=204)

    async def _open(self, client: aiohttp.ClientSession, url: URL) -> aiohttp.ClientResponse:
        headers = {name: value for name in ["Range"] if (value := self._request.headers.get(name))}
        digest = [aiohttp.DigestAuthMiddleware(url.user, url.password or "")] if url.user else []
        bare = url.with_user(None)
        answer = await client.get(bare, headers=headers, middlewares=digest)
        # The password goes in the clear only to a camera that asks for it so.
        if url.user and answer.headers.get("WWW-Authenticate", "").lower().startswith("basic"):
            answer.close()
            answer = await client.get(url, headers=headers)
        if answer.status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            # Trying again could lock the account.
            text = "The camera refused that user or password." if url.user else _PASSWORD
            raise _CameraError("refused", text)
        if not answer.ok:
            raise _CameraError("lost", f"The camera answered {answer.status} {answer.reason}.")
        return answer

    async def _forward(self, answer: aiohttp.ClientResponse) -> None:
        media, response = answer.content_type, self._response
        kinds = (kind for start, kind in _KINDS.items() if media.startswith(start))
        if not (kind := "video" if media in _UNTYPED else next(kinds, None)):
            cause = f"That address gives {media}, and no MJPEG, picture or video."
            raise _CameraError("refused", f"{cause} Give the address of the stream itself.")
        self._report(kind, "")
        response.set_status(answer.status)
        response.headers.update({n: answer.headers[n] for n in _FORWARDED if n in answer.headers})
        if kind == "video":
            response.content_length = answer.content_length
        await response.prepare(self._request)
        while chunk := await self._with_timeout(answer.content.readany()):
            await response.write(chunk)
        if kind == "mjpeg":
            raise _CameraError("lost", "The camera's stream has ended.")

    async def _with_timeout(self, work: Awaitable[_T]) -> _T:
        loop = asyncio.get_running_loop()
        warning = loop.call_later(_STALLED_S, self._report, "stalled", "The camera is silent.")
        try:
            result = await asyncio.wait_for(work, _DEAD_S)
        finally:
            warning.cancel()
        if loop.time() >= warning.when():
            self._report("resumed", "")
        return result
