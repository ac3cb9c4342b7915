"""Read the boards' flash through their running firmware, three bytes to a request."""

import functools
import itertools
import struct
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from eelbot.common.errors import EelError
from eelbot.logs.timeline import board_name
from eelbot.model.robot import Robot
from eelbot.model.robot.carried import CARRIED, carried_robot, unpacked
from eelbot.protocol.choices import REPLY, REQUEST
from eelbot.protocol.frames import SETTING_REPLY, SETTING_REQUEST
from eelbot.protocol.pilot import RawFrame, has_valid_crc, with_crc
from eelfw.service import slots
from eelfw.service.flash import PAGE_BYTES, Flash
from eelfw.service.store import Store

from ..requests import Connection

_PIECE_BYTES = 3
_UNDER_WAY = 3  # as many requests as a board can hold
_NO_MOTOR = 7  # so that no other program takes a reply for that about its setting
_TAG_PRIME = 4093  # It fits a number and a key, and no two pages begin with the same tag.
_HEAD_WAIT_S, _NODE_WAIT_S = 0.001, 0.002  # The head answers one a tick, and passes on fewer.
_RETRY_S = 0.2
_TRIES = 10
_STORE_HEADER, _STORE_HEADER_BYTES, _STORE_CRC_BYTES = "<3s5xH", 10, 4
_SLOT_BYTES = slots.SLOT_PAGES * PAGE_BYTES


class CannotReadError(EelError):
    """The board's firmware has no such request."""


class Span(NamedTuple):
    node: int
    at: int  # in the pages of `eelfw.service.flash`
    size: int


@dataclass
class _Piece:
    span: Span
    data: bytes = b""
    tries: int = 0
    due_s: float = 0.0


class FlashReader:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def robot(self, node: int = 0, is_lasting: bool = False) -> Robot | None:
        """The one that a board was built for, or None if it cannot tell.

        On trial a board runs one version, and has another that `is_lasting`.
        """
        try:
            active, is_on_trial = self.boot_records([node])[node]
            slot = active if is_lasting else active ^ is_on_trial
            name, read = next(self.files(node, slot), ("", bytes))
        except CannotReadError:
            return None
        return carried_robot(read()) if name == CARRIED else None

    def boot_records(self, nodes: Iterable[int]) -> dict[int, tuple[int, int]]:
        """Each one's active slot, and 1 if the other slot runs on trial."""
        stores = self.stores(nodes, slots.RECORD_PAGE)
        records = {node: [*store.items, 0, 0] for node, store in stores.items()}
        return {node: (items[0] & 1, items[1] & 1) for node, items in records.items()}

    def lasting_versions(self, nodes: Iterable[int]) -> list[int | None]:
        """The version that each runs, or None if that is on trial."""
        records = self.boot_records(nodes)
        spans = [_in_slot(node, slot, 0, slots.HEADER_BYTES) for node, (slot, _) in records.items()]
        return [
            None if is_on_trial else struct.unpack(slots.HEADER, header)[3]
            for header, (_, is_on_trial) in zip(self.read(spans), records.values(), strict=True)
        ]

    def header(self, node: int, slot: int) -> bytes:
        """Of the image in that slot, with its role and its version."""
        return self.read([_in_slot(node, slot, 0, slots.HEADER_BYTES)])[0]

    def files(self, node: int, slot: int) -> Iterator[tuple[str, Callable[[], bytes]]]:
        """Each name in a slot, with a function that reads that file."""

        def read(at: int, size: int) -> bytes:
            return self.read([_in_slot(node, slot, at, size)])[0]

        def read_file(at: int, size: int) -> bytes:
            return unpacked(read(at, size))

        magic, form, _, _, length = struct.unpack(slots.HEADER, self.header(node, slot))
        at, is_image = slots.HEADER_BYTES, (magic, form) == (slots.MAGIC, slots.FORMAT)
        end = min(at + length, _SLOT_BYTES) if is_image else 0
        while at + slots.FILE_BYTES < end:
            name_bytes, size = struct.unpack(slots.FILE, read(at, slots.FILE_BYTES))
            start = at + slots.FILE_BYTES + name_bytes
            if (at := start + size) <= end:
                name = read(start - name_bytes, name_bytes).decode(errors="replace")
                yield name, functools.partial(read_file, start, size)

    def stores(self, nodes: Iterable[int], first_page: int) -> dict[int, Store]:
        """A copy of each board's, read only as far as its pages are used."""
        flashes, pages = {node: Flash() for node in nodes}, (first_page, first_page + 1)
        places = list(itertools.product(flashes, pages))
        headers = self.read([Span(n, p * PAGE_BYTES, _STORE_HEADER_BYTES) for n, p in places])
        rests = [
            Span(node, page * PAGE_BYTES + len(header), _bytes_after(header))
            for (node, page), header in zip(places, headers, strict=True)
        ]
        for (node, page), header, rest in zip(places, headers, self.read(rests), strict=True):
            flashes[node].write(page, header + rest)
        return {node: Store(flash, first_page) for node, flash in flashes.items()}

    def read(self, spans: Sequence[Span]) -> list[bytes]:
        """From all those boards at once."""
        pieces = [list(_pieces(span)) for span in spans]
        waiting = {span.node: deque[_Piece]() for span in spans}
        for piece in itertools.chain(*pieces):
            waiting[piece.span.node].append(piece)
        under_way: dict[int, list[_Piece]] = {node: [] for node in waiting}
        now_s, wait_s = 0.0, _NODE_WAIT_S if any(waiting) else _HEAD_WAIT_S
        while any(waiting.values()) or any(under_way.values()):
            for node, queue in waiting.items():
                while queue and len(under_way[node]) < _UNDER_WAY:
                    under_way[node].append(queue.popleft())
                    under_way[node][-1].due_s = now_s
            due = min(itertools.chain(*under_way.values()), key=lambda one: one.due_s)
            frames = [_request(due, now_s)] if due.due_s <= now_s else []
            for ident, data in self._connection.exchange(frames, wait_s):
                if asked := under_way.get(ident - SETTING_REPLY.ident):
                    _take_reply(asked, ident, data)
            now_s += wait_s
        return [b"".join(piece.data for piece in some) for some in pieces]


def _in_slot(node: int, slot: int, at: int, size: int) -> Span:
    return Span(node, slots.FIRST_SLOT_PAGE * PAGE_BYTES + slot * _SLOT_BYTES + at, size)


def _bytes_after(header: bytes) -> int:
    magic, count = struct.unpack(_STORE_HEADER, header)
    return min(4 * count + _STORE_CRC_BYTES, PAGE_BYTES - len(header)) if magic == b"EEL" else 0


def _pieces(span: Span) -> Iterator[_Piece]:
    """None crosses the end of a page."""
    at, end = span.at, span.at + span.size
    while at < end:
        size = min(_PIECE_BYTES, end - at, PAGE_BYTES - at % PAGE_BYTES)
        yield _Piece(Span(span.node, at, size))
        at += size


def _request(piece: _Piece, now_s: float) -> RawFrame:
    node, at, _ = piece.span
    if piece.tries == _TRIES:
        raise EelError(f"{board_name(node)}: no answer on bus 2")
    piece.tries, piece.due_s = piece.tries + 1, now_s + _RETRY_S
    values = {"request": REQUEST.names.index("read_flash"), "motor": _NO_MOTOR, "value": at}
    return with_crc(SETTING_REQUEST, values | _tag(at), node)


def _tag(at: int) -> dict[str, int]:
    """The reply repeats these, so it shows which piece it holds, whoever asked for it."""
    number, key = divmod(at % _TAG_PRIME, 64)
    return {"number": number, "key": key}


def _take_reply(asked: list[_Piece], ident: int, data: bytes) -> None:
    if len(data) != SETTING_REPLY.length or not has_valid_crc(ident, data):
        return
    reply = SETTING_REPLY.decode(data)
    for piece in asked:
        if reply["motor"] == _NO_MOTOR and _tag(piece.span.at).items() <= reply.items():
            if REPLY.name_of(int(reply["reply"])) != "done":
                raise CannotReadError(f"{board_name(piece.span.node)}: its firmware is too old")
            whole = int(reply["value"]).to_bytes(_PIECE_BYTES, "little", signed=True)
            piece.data = whole[: piece.span.size]
            asked.remove(piece)
            return
