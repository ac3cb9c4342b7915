"""The main loop's work on every board: answer requests about settings, and remember a fault.

A write to flash stops the tick, so it happens only while the motors are off.
"""

from ..core.can.codes import (
    FAULT_EXCEPTION,
    FAULT_HEAD_RESET,
    FAULT_NODE_RESET,
    FAULT_NONE,
    FAULT_WATCHDOG,
    REPLY_ARMED,
    REPLY_DONE,
    REPLY_UNKNOWN,
    REQUEST_COMMIT,
    REQUEST_DISCARD,
    REQUEST_READ,
    REQUEST_STAGE,
    REQUEST_STAGE_DEFAULTS,
    REQUEST_UPDATE,
    RESET_HARD,
    RESET_WATCHDOG,
)
from .flash import Flash
from .settings import StoredSettings
from .store import Store

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..core.head.head import Head
    from ..core.node.node import Node

_MEMORY_PAGE = 2
_REMEMBERED = 4  # fault, node, motor and reset cause
_CLEARED = 0  # A record may have one of these as a fifth item.
_CRASHED = 1


class Service:
    """Making one applies the stored settings, and starts the firmware."""

    def __init__(self, firmware: "Head | Node", flash: Flash) -> None:
        self._firmware = firmware
        self._io = firmware.io
        self._mailbox = firmware.mailbox
        self._node = firmware.settings.node
        self._settings = StoredSettings(flash, firmware.settings, firmware.motor_settings)
        self._memory = Store(flash, _MEMORY_PAGE)
        self._mailbox.identity.firmware = self._io.firmware_digest
        self._mailbox.identity.reset = self._io.reset_cause
        self._update_identity()
        firmware.start(self._boot_fault())

    def serve(self) -> None:
        """Call whenever `io.wants_service` is set. It does one thing: there is time for one write."""
        mailbox, self._io.wants_service = self._mailbox, False
        is_quiet = self._firmware.begin_service()
        if is_quiet and (mailbox.fault or mailbox.is_cleared):
            self._store_record()
        elif mailbox.take_request():
            self._answer(is_quiet)
        self._update_identity()
        self._firmware.end_service()

    def record_crash(self) -> None:
        """This tells the next boot why the watchdog fired."""
        self._memory.save([FAULT_EXCEPTION, self._node, 0, self._io.reset_cause, _CRASHED])

    def _boot_fault(self) -> int:
        """The fault that the way this board started amounts to, or FAULT_NONE."""
        cause, record, mailbox = self._io.reset_cause, self._memory.items, self._mailbox
        if len(record) == _REMEMBERED:  # Until it is cleared, a reset may be its consequence.
            if cause in (RESET_WATCHDOG, RESET_HARD):
                mailbox.fault, mailbox.fault_node, mailbox.fault_motor = record[:3]
            else:
                mailbox.is_cleared = True
        if cause == RESET_WATCHDOG:
            return FAULT_EXCEPTION if record[_REMEMBERED:] == [_CRASHED] else FAULT_WATCHDOG
        if cause == RESET_HARD:
            return FAULT_NODE_RESET if self._node else FAULT_HEAD_RESET
        return FAULT_NONE

    def _store_record(self) -> None:
        mailbox, stored = self._mailbox, self._memory.items
        record = stored[:_REMEMBERED]
        if mailbox.fault:
            record = [mailbox.fault, mailbox.fault_node, mailbox.fault_motor, self._io.reset_cause]
        if record and mailbox.is_cleared:
            record.append(_CLEARED)
        mailbox.fault, mailbox.is_cleared = FAULT_NONE, False
        if record != stored:
            self._memory.save(record)

    def _answer(self, is_quiet: bool) -> None:
        request, reply = self._mailbox.request, self._mailbox.reply
        key, motor = request.key, request.motor
        if request.request == REQUEST_READ:
            reply.reply = REPLY_UNKNOWN if self._settings.read(key, motor) is None else REPLY_DONE
        elif is_quiet:
            reply.reply = self._change(request.request, key, motor, request.value)
        else:
            reply.reply = REPLY_ARMED
        reply.number, reply.key, reply.motor = request.number, key, motor
        reply.value = self._settings.read(key, motor) or 0
        self._mailbox.send_reply()

    def _change(self, kind: int, key: int, motor: int, value: int) -> int:
        if kind == REQUEST_STAGE:
            return self._settings.stage(key, motor, value)
        if kind == REQUEST_COMMIT:
            return self._settings.commit()
        if kind == REQUEST_DISCARD:
            self._settings.discard()
        elif kind == REQUEST_STAGE_DEFAULTS:
            self._settings.stage_defaults()
        elif kind == REQUEST_UPDATE:
            self._io.wants_updater = True
        else:
            return REPLY_UNKNOWN
        return REPLY_DONE

    def _update_identity(self) -> None:
        identity, record = self._mailbox.identity, self._memory.items
        identity.store = self._settings.state
        if len(record) >= _REMEMBERED:
            identity.stored_fault, identity.stored_node = record[:2]
            identity.stored_motor, identity.stored_reset = record[2:_REMEMBERED]
