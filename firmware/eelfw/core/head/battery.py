"""Tell a flat battery from one that only sags under its load. `step` runs every 10 ms."""

from ..can.codes import FAULT_BATTERY_FLAT
from ..current_cut import CurrentCut
from ..ports import ADC_SPAN, Sensors
from ..settings import HeadSettings
from .condition import STEP_MS, Condition

_CELL_MV = 3700
_WORSE_MV = 150  # for each cell
_LEAST_SAG_MV = 50  # To slow the wave would gain less than this.
_DEEP_SAG_MV = 250  # Assumed: this far under flat, a pack's own protection may soon open.
_SLOWING_MS = 4000  # A slower wave gets this long to end a shallower sag.
_FILTER_STEPS = 64
_FULL_SCALE = ADC_SPAN * 255 // 256


class Battery:
    """Compares the voltage of one cell with the limits."""

    def __init__(self, sensors: Sensors, settings: HeadSettings) -> None:
        self.low = Condition(100)
        # This takes longer than a low battery, so that the warning comes first.
        self.flat = Condition(300, FAULT_BATTERY_FLAT, _FILTER_STEPS * _WORSE_MV)
        self.is_sagging = False
        self.is_overloaded = False  # The sag is too deep or too long to wait for a slower wave.
        self.cut = CurrentCut()
        self._sag_ms = 0
        # Sag that outlasts all that lowers the load counts as flat, whatever the current reads.
        self._long_sag = Condition(10_000)
        self._sensors = sensors
        self._settings = settings

    def current_ma(self) -> int:
        return self._sensors.battery_adc * self._settings.battery_range_ma // ADC_SPAN

    def step(self, supply_mv: int) -> None:
        limits, flat = self._settings, self.flat
        loaded_mv = self._per_cell(supply_mv)
        sag_mv = self._per_cell(self.current_ma() * limits.battery_mohm // 1000)
        resting_mv = loaded_mv + sag_mv
        is_low, is_under = resting_mv < limits.cell_warn_mv, loaded_mv < limits.cell_flat_mv
        is_measured = self._sensors.battery_adc < _FULL_SCALE  # Past it, the sag is unknown.
        self.low.observe(is_low if is_measured else self.low.is_present)
        self._long_sag.observe(is_under and not flat.is_present)
        # A cold or old pack sags more than the robot file says, so allow twice that.
        is_unexplained = resting_mv + sag_mv < limits.cell_flat_mv
        is_flat = (is_unexplained and is_measured) or (is_under and self._long_sag.is_present)
        # A flat pack recovers at rest, only to fall again as soon as the robot swims.
        flat.observe(is_low if flat.is_present else is_flat)
        flat.level += -resting_mv - flat.level // _FILTER_STEPS
        self.is_sagging = is_under and sag_mv > _LEAST_SAG_MV and not flat.is_present
        self._relieve(loaded_mv < limits.cell_flat_mv - _DEEP_SAG_MV)

    def _relieve(self, is_deep: bool) -> None:
        self._sag_ms = min(self._sag_ms + STEP_MS, _SLOWING_MS) if self.is_sagging else 0
        self.is_overloaded = self.is_sagging and (is_deep or self._sag_ms == _SLOWING_MS)
        self.cut.fade(STEP_MS)
        if self.is_overloaded:
            self.cut.set(self.cut.steps() + 1)

    def _per_cell(self, pack_mv: int) -> int:
        return pack_mv * _CELL_MV // self._settings.battery_nominal_mv
