"""The motor drivers, with their encoders and current sensors. Nothing else touches their pins."""

from ..core.ports import MotorPort

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_EVERY_CHANNEL = 0b111111  # The drivers share one fault pin.
_CALM_MS = 500  # without any duty, before a driver's fault is over


class Channel:
    def __init__(self) -> None:
        self._is_forward = False
        self.read_counter: Any = None
        self.read_current: Any = None
        self.set_pulse_width: Any = None
        self.direction_pin: Any = None

    def drive(self, duty_q12: int, period_counts: int) -> None:
        if duty_q12 and (duty_q12 > 0) != self._is_forward:
            self._is_forward = duty_q12 > 0
            self.direction_pin(self._is_forward)
        self.set_pulse_width(abs(duty_q12) * period_counts >> 12)


class Drivers:
    """They obey the firmware, unless they are locked, flash is being written or one is faulty."""

    def __init__(self, port: MotorPort, count: int) -> None:
        self.channels = [Channel() for _ in range(count)]
        self.period_counts = 0  # of the PWM
        self.is_locked = False  # until the next reset
        self.is_writing = False
        self._port = port
        self._is_enabled = False
        self._calm_ms_left = 0
        self.enable_pin: Any = None
        self.fault_pin: Any = None
        self.read_supply: Any = None

    def sense(self) -> None:
        port = self._port
        for i, channel in enumerate(self.channels):
            port.counts[i] = int(channel.read_counter())
            port.current_adc[i] = int(channel.read_current())
        port.supply_adc = int(self.read_supply())
        self._watch_fault_pin()

    def drive(self) -> None:
        if self.are_held_off():
            self.switch_off()
            return
        for i, channel in enumerate(self.channels):
            channel.drive(self._port.duty_q12[i], self.period_counts)
        if self._is_enabled != self._port.enabled:
            self._is_enabled = self._port.enabled
            self.enable_pin(self._is_enabled)
        if self.is_locked:  # A crash in the CAN interrupt may have locked them meanwhile.
            self.switch_off()

    def are_held_off(self) -> bool:
        return self.is_locked or self.is_writing or self._calm_ms_left > 0

    def switch_off(self) -> None:
        self.enable_pin(0)
        self._is_enabled = False
        for channel in self.channels:
            channel.set_pulse_width(0)

    def lock(self) -> None:
        self.is_locked = True  # First, since `drive` looks at it both before and after.
        self.switch_off()

    def _watch_fault_pin(self) -> None:
        port = self._port
        has_duty = any(duty != 0 for duty in port.duty_q12)
        if self._calm_ms_left:
            self._calm_ms_left = _CALM_MS if has_duty else self._calm_ms_left - 1
        # Only while driving: a driver also pulls its pin low while it wakes, or has no supply.
        elif has_duty and not self.are_held_off() and not self.fault_pin():
            self._calm_ms_left = _CALM_MS
        port.faults = _EVERY_CHANNEL if self._calm_ms_left else 0
