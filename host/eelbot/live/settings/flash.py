"""Reads the boards' flash through their running firmware: the robot file, versions and stores."""

import dataclasses
import functools
import itertools
import struct
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from eelbot.common.errors import EelError
from eelbot.model.robot import Robot
from eelbot.model.robot.carried import CARRIED, carried_robot, unpacked
from eelbot.model.robot.names import board_name
from eelbot.protocol.choices import REPLY
from eelfw.service import slots
from eelfw.service.flash import PAGE_BYTES, Flash
from eelfw.service.store import Store

from ..requests import Connection, Request
from .client import SETTING_REQUESTS, new_request

_PIECE_BYTES = 3
_WINDOW = 3  # as many requests as a board can hold
_NO_MOTOR = 7  # so that other programs do not mistake the reply for a motor's setting
# A request is tagged with its address modulo this. The tag fits the fields `number` and `key`, and
# differs for each page's start.
_TAG_PRIME = 4093
# The head answers one request a tick, but forwards requests to the nodes more slowly.
_HEAD_WAIT_S = 0.001
_STORE_HEADER, _STORE_HEADER_BYTES, _STORE_CRC_BYTES = "<3s5xH", 10, 4
_SLOT_BYTES = slots.SLOT_PAGES * PAGE_BYTES


class CannotReadError(EelError):
    """The board's firmware has no such request."""


class Span(NamedTuple):
    node: int
    at: int  # in the pages of `eelfw.service.flash`
    size: int


class FlashReader:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def robot(self, node: int = 0, is_confirmed: bool = False) -> Robot | None:
        """The robot file that a board carries, or None if it cannot tell.

        While an update is on trial, `is_confirmed` chooses the version that it would go back to.
        """
        try:
            active, is_on_trial = self.boot_records([node])[node]
            slot = active if is_confirmed else active ^ is_on_trial
            name, read = next(self.files(node, slot), ("", bytes))
        except CannotReadError:
            return None
        return carried_robot(read()) if name == CARRIED else None

    def boot_records(self, nodes: Iterable[int]) -> dict[int, tuple[int, int]]:
        """Each board's active slot, and 1 if the other slot runs on trial."""
        stores = self.stores(nodes, slots.RECORD_PAGE)
        records = {node: [*store.items, 0, 0] for node, store in stores.items()}
        return {node: (items[0] & 1, items[1] & 1) for node, items in records.items()}

    def confirmed_versions(self, nodes: Iterable[int]) -> list[int | None]:
        """The version that each board runs, or None if that is on trial."""
        records = self.boot_records(nodes)
        spans = [_in_slot(node, slot, 0, slots.HEADER_BYTES) for node, (slot, _) in records.items()]
        return [
            None if is_on_trial else struct.unpack(slots.HEADER, header)[3]
            for header, (_, is_on_trial) in zip(self.read(spans), records.values(), strict=True)
        ]

    def header(self, node: int, slot: int) -> bytes:
        """The header of the image in that slot, which has its role and its version."""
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
        """A copy of each board's store, read only as far as its pages are used."""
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
        """Read these spans, from all their boards at once."""
        pieces = [list(_piece_requests(span)) for span in spans]
        protocol = dataclasses.replace(SETTING_REQUESTS, window=_WINDOW)
        if not any(span.node for span in spans):
            protocol.wait_s = _HEAD_WAIT_S
        for one in protocol.ask(self._connection, (one for some in pieces for one, _ in some)):
            if not one.reply:
                raise EelError(f"{board_name(one.node)}: no answer on bus 2")
            if REPLY.name_of(one.reply["reply"]) != "done":
                raise CannotReadError(f"{board_name(one.node)}: its firmware is too old")
        return [b"".join(_bytes_of(one)[:size] for one, size in some) for some in pieces]


def _in_slot(node: int, slot: int, at: int, size: int) -> Span:
    return Span(node, slots.FIRST_SLOT_PAGE * PAGE_BYTES + slot * _SLOT_BYTES + at, size)


def _bytes_after(header: bytes) -> int:
    magic, count = struct.unpack(_STORE_HEADER, header)
    return min(4 * count + _STORE_CRC_BYTES, PAGE_BYTES - len(header)) if magic == b"EEL" else 0


def _piece_requests(span: Span) -> Iterator[tuple[Request, int]]:
    """A request for each piece of the span, with its size. No piece crosses the end of a page."""
    at, end = span.at, span.at + span.size
    while at < end:
        size = min(_PIECE_BYTES, end - at, PAGE_BYTES - at % PAGE_BYTES)
        # The reply repeats these two, so it shows which piece it holds, whoever asked for it.
        number, key = divmod(at % _TAG_PRIME, 64)
        signals = {"number": number, "key": key, "motor": _NO_MOTOR, "value": at}
        yield new_request(span.node, "read_flash", "", **signals), size
        at += size


def _bytes_of(answered: Request) -> bytes:
    return int(answered.reply["value"]).to_bytes(_PIECE_BYTES, "little", signed=True)
