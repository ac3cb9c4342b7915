"""Loads another vehicle's database (DBC, ARXML, KCD or SYM), to decode with cantools."""

import io
import logging
import re
from collections import defaultdict
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import cantools
import numpy as np
from bs4.dammit import UnicodeDammit
from cantools.database.can import Message
from cantools.database.errors import DecodeError, Error

from eelbot.common.errors import InputError, naming_file

from ..readers.stats import KEPT
from ..signals import Payloads, Values
from .database import EXTENDED, Database, DecodedRows, Definition

MAX_DATABASE_BYTES = 50_000_000

for _library in ("cantools", "bs4"):
    logging.getLogger(_library).addHandler(logging.NullHandler())


def load_database(path: Path) -> tuple[Database, list[str]]:
    """Return the definitions, and a note on each flawed message. The others still decode."""
    definitions, notes = {}, []
    for message in _load(path):
        parts = [message]
        if flaw := _flaw(message):
            parts = _sound_signals(message)
            done = f"{len(parts)} of its {len(message.signals)} signals can be decoded"
            notes.append(f"{path}: {flaw} {done}")
        if parts and not message.is_container:
            key = message.frame_id + EXTENDED * message.is_extended_frame
            definitions[key] = _definition(message, parts)
    if len(notes) > KEPT:
        notes[KEPT:] = [f"{path}: {len(notes) - KEPT:,} more messages have such flaws"]
    return definitions, notes


def _load(path: Path) -> list[Message]:
    suffix = path.suffix.lower().removeprefix(".")
    try:
        with naming_file(path), path.open("rb") as file:
            content = file.read(MAX_DATABASE_BYTES + 1)
        if len(content) > MAX_DATABASE_BYTES:
            raise InputError(f"{path}: larger than the limit of {MAX_DATABASE_BYTES // 10**6} MB")
        # Vector's tools save cp1252, and most editors UTF-8.
        text = UnicodeDammit(content, user_encodings=["utf-8", "cp1252"]).unicode_markup
        loaded = cantools.database.load(
            io.StringIO(text, newline=None),
            suffix if suffix in ("arxml", "kcd", "sym") else "dbc",
            strict=False,
        )
    except Error as error:
        cause = re.sub(r"[\x00-\x20\x7f-\x9f]+", " ", str(error))[:200]
        raise InputError(f"{path}: cantools cannot load it: {cause}") from None
    assert isinstance(loaded, cantools.database.can.Database)
    return loaded.messages


def _flaw(message: Message) -> str:
    """Why cantools would fail on this message, or give wrong values."""
    for signal in message.signals:
        if signal.is_float and signal.length not in (16, 32, 64):
            return f"{message.name}.{signal.name} is a float of {signal.length} bits."
    try:
        message.refresh(strict=True)
    except Error as error:
        return str(error)
    return ""


def _sound_signals(message: Message) -> list[Message]:
    """A one-signal message for each valid signal, since overlapping ones fail together."""
    parts = []
    for signal in () if message.is_multiplexed() else message.signals:
        with suppress(Error):
            parts.append(Message(0, message.name, message.length, [signal]))
    return [part for part in parts if not _flaw(part)]


def _definition(message: Message, parts: list[Message]) -> Definition:
    units = {signal.name: signal.unit or "" for part in parts for signal in part.signals}
    # Many databases do not mark their FD messages; an exact length will then do.
    is_fd = message.is_fd or message.length > 8
    fd_lengths = range(65) if is_fd else range(message.length, message.length + 1)
    return Definition(message.name, message.length, units, partial(_decode, parts), fd_lengths)


def _decode(parts: list[Message], payloads: Payloads) -> DecodedRows:
    kept = []
    found: dict[str, dict[int, Any]] = defaultdict(dict)
    for row, payload in enumerate(map(np.ndarray.tobytes, payloads)):
        try:
            for part in parts:
                for name, value in part.decode_simple(payload, decode_choices=False).items():
                    found[name][row] = value
        except DecodeError:  # The multiplexer selects nothing.
            continue
        kept.append(row)
    columns = {name: (np.array([*by]), _array([*by.values()])) for name, by in found.items()}
    return np.array(kept, np.intp), columns


def _array(values: list[Any]) -> Values:
    """Make an array, without letting numpy round integers beyond 63 bits to floats."""
    is_wide = isinstance(values[0], int) and max(map(abs, values)) >> 63
    return np.array(values, object if is_wide else None)
