"""Watch each motor for a jam, a bad encoder and heat.

Water can stall a healthy motor for seconds, with a large error. So neither a stall nor an error
is a fault here: a jam is a motor that will not move either way, and a bad encoder is one that
contradicts the motor's own back-EMF.
"""

from .fixed import per_64_udeg, zeros
from .motors import Motors
from .servo import Servos
from .viper import const, micropython, ptr32

_HALF = const(1 << 29)
_MASK = const((1 << 30) - 1)
_OFF = const(0)  # commands, as in `servo.py`
_ON = const(1)
_PUSH_UP = const(2)
_PUSH_DOWN = const(3)
_JAM = const(11)  # as FAULT_MOTOR_JAM and the three after it
_DEAD = const(12)
_REVERSED = const(13)
_OVERHEATED = const(14)

_EMF_Q8 = const(0)  # slots of one motor in `rows`: mV per 64 udeg per tick
_OHM_Q4 = const(1)
_PER_RATED_MA_Q16 = const(2)
_HEAT_Q24 = const(3)  # 1 is the limit
_MISMATCH_MV = const(4)  # filtered
_DOUBT = const(5)  # in the encoder
_STALLED_MS = const(6)
_CREPT_UDEG = const(7)  # since the stall began
_SLOTS = const(8)
_CLIPPED_MS = const(48)  # after the rows: since `take_strain`
_WATCHED_MS = const(49)

_HEAT_SHIFT = const(15)  # an assumed thermal time constant of 33 s
_MOST_LOAD_Q8 = const(8 << 8)
_MOST_STEP = const(800_000)
_MISMATCH_FLOOR_MV = const(6000)  # and 0.3 of the ohmic drop, for a winding that has warmed
# Doubt fades slowly: a crank that runs into its stop shows a mismatch only in bursts.
_DOUBT_PER_MS = const(8)
_MOST_DOUBT = const(25 * _DOUBT_PER_MS)
_STALL_ERROR_UDEG = const(500_000)
_MOVED_UDEG = const(150_000)
_PROBE_AFTER_MS = const(60)
_PULSE_MS = const(50)


@micropython.viper
def _check_heat(rows: ptr32, current: ptr32, limit: ptr32, command: ptr32, n: int) -> int:
    found = 0
    clipped = 0
    for m in range(n):
        row = m * _SLOTS
        load = (((current[m] + _HALF) & _MASK) - _HALF) * rows[row + _PER_RATED_MA_Q16] >> 8
        if load > _MOST_LOAD_Q8 or load < -_MOST_LOAD_Q8:
            load = _MOST_LOAD_Q8
        heat = rows[row + _HEAT_Q24]
        heat += ((load * load << 8) - heat) >> _HEAT_SHIFT
        rows[row + _HEAT_Q24] = heat
        if heat >= 1 << 24 and command[m] != _OFF:
            found = _OVERHEATED << 3 | m + 1
        clipped |= limit[m]
    if rows[_WATCHED_MS] < _HALF:
        rows[_WATCHED_MS] = rows[_WATCHED_MS] + 1
        rows[_CLIPPED_MS] = rows[_CLIPPED_MS] + (1 if clipped else 0)
    return found


@micropython.viper
def _check_motion(
    rows: ptr32, step: ptr32, current: ptr32, drive: ptr32, error: ptr32, command: ptr32, n: int
) -> int:
    found = 0
    for m in range(n):
        row = m * _SLOTS
        if command[m] == _OFF:
            for slot in range(_MISMATCH_MV, _SLOTS):
                rows[row + slot] = 0
            continue
        moved = ((step[m] + _HALF) & _MASK) - _HALF
        if moved > _MOST_STEP or moved < -_MOST_STEP:
            moved = _MOST_STEP

        # The voltage less the ohmic drop is the back-EMF, which the encoder must agree with.
        drop_mv = (((rows[row + _OHM_Q4] * current[m] + _HALF) & _MASK) - _HALF) >> 4
        emf_mv = ((drive[m] - drop_mv + _HALF) & _MASK) - _HALF
        counted_mv = rows[row + _EMF_Q8] * (moved >> 6) >> 8
        mismatch = 3 * rows[row + _MISMATCH_MV] + emf_mv - counted_mv
        mismatch = (((mismatch + _HALF) & _MASK) - _HALF) >> 2
        rows[row + _MISMATCH_MV] = mismatch
        allowed = _MISMATCH_FLOOR_MV + ((drop_mv if drop_mv > 0 else -drop_mv) * 77 >> 8)
        doubt = rows[row + _DOUBT]
        if mismatch > allowed or mismatch < -allowed:
            doubt += _DOUBT_PER_MS
        elif doubt > 0:
            doubt -= 1
        rows[row + _DOUBT] = doubt
        if doubt >= _MOST_DOUBT:
            is_reversed = moved != 0 and (moved ^ emf_mv) < 0
            found = (_REVERSED if is_reversed else _DEAD) << 3 | m + 1
            continue

        stalled_ms = rows[row + _STALLED_MS]
        behind = ((error[m] + _HALF) & _MASK) - _HALF
        if stalled_ms == 0 and -_STALL_ERROR_UDEG < behind < _STALL_ERROR_UDEG:
            continue
        crept = ((rows[row + _CREPT_UDEG] + moved + _HALF) & _MASK) - _HALF
        stalled_ms += 1
        if crept >= _MOVED_UDEG or crept <= -_MOVED_UDEG:
            stalled_ms = 0
            crept = 0
            command[m] = _ON
        elif stalled_ms == _PROBE_AFTER_MS:  # Back off first: that is the way that water helps.
            command[m] = _PUSH_DOWN if behind > 0 else _PUSH_UP
        elif (
            stalled_ms == _PROBE_AFTER_MS + _PULSE_MS
            or stalled_ms == _PROBE_AFTER_MS + 2 * _PULSE_MS
        ):
            command[m] = _PUSH_UP + _PUSH_DOWN - command[m]
        elif stalled_ms == _PROBE_AFTER_MS + 3 * _PULSE_MS:
            found = (_DEAD if doubt else _JAM) << 3 | m + 1
        rows[row + _STALLED_MS] = stalled_ms
        rows[row + _CREPT_UDEG] = crept
    return found


@micropython.viper
def _hottest(rows: ptr32, n: int) -> int:
    most = 0
    for m in range(n):
        if rows[m * _SLOTS + _HEAT_Q24] > most:
            most = rows[m * _SLOTS + _HEAT_Q24]
    return most >> 4


class Guard:
    def __init__(self, motors: Motors, servos: Servos, settings: "list[dict[str, int]]") -> None:
        self._motors = motors
        self._servos = servos
        self._rows = zeros(_WATCHED_MS + 1)
        self._no_error = zeros(motors.count)
        self.configure(settings)

    def configure(self, settings: "list[dict[str, int]]") -> None:
        for m, motor in enumerate(settings):
            row = m * _SLOTS
            self._rows[row + _EMF_Q8] = per_64_udeg(1000 * motor["back_emf_mv_s_per_rad"], 8)
            self._rows[row + _OHM_Q4] = motor["resistance_mohm"] * 16 // 1000
            self._rows[row + _PER_RATED_MA_Q16] = (1 << 16) // motor["rated_current_ma"]

    def check(self) -> int:
        """Call every tick. Return 0, or 8 times a fault plus its motor's number from 1."""
        servos, rows, n = self._servos, self._rows, self._motors.count
        current, command = self._motors.current_ma, servos.command
        # Homing stalls on purpose.
        error = self._no_error if servos.is_homing else servos.error_udeg
        overheated = _check_heat(rows, current, servos.limit, command, n)
        step = self._motors.step_udeg
        return _check_motion(rows, step, current, servos.drive_mv, error, command, n) or overheated

    def heat_q20(self) -> int:
        return _hottest(self._rows, self._motors.count)

    def take_strain_q20(self) -> int:
        """The share of the ticks since the last call in which a drive was clipped."""
        rows = self._rows
        watched_ms = rows[_WATCHED_MS]
        share_q20 = (rows[_CLIPPED_MS] << 10) // watched_ms << 10 if 0 < watched_ms < 1000 else 0
        rows[_CLIPPED_MS] = rows[_WATCHED_MS] = 0
        return share_q20
