"""A scenario's `[[at]]` tables. Their ranges are those of the operator's frames."""

from typing import Annotated, Any, Literal

from pydantic import Field

from ..files import Table
from ..protocol.frames import OPERATOR_FINS, OPERATOR_GAIT
from ..protocol.schema import Signal


def _within(signal: Signal) -> Any:
    return Field(ge=signal.minimum, le=signal.maximum)


_LAG = OPERATOR_GAIT.signal("lag")


class Command(Table):
    """What the operator changes at one time. Values hold until changed; an action fires once."""

    t_s: float = Field(default=0.0, ge=0)
    action: Literal["arm", "disarm", "estop", "clear"] | None = None
    frequency_hz: Annotated[float, _within(OPERATOR_GAIT.signal("frequency"))] | None = None
    amplitude_deg: Annotated[float, _within(OPERATOR_GAIT.signal("amplitude"))] | None = None
    taper: Annotated[float, _within(OPERATOR_GAIT.signal("taper"))] | None = None
    wavelength_vertebrae: (
        Annotated[float, Field(ge=360 / _LAG.maximum, le=360 / _LAG.step)] | None
    ) = None
    yaw_bend_deg: Annotated[float, _within(OPERATOR_GAIT.signal("yaw_bend"))] | None = None
    pitch_bend_deg: Annotated[float, _within(OPERATOR_GAIT.signal("pitch_bend"))] | None = None
    twist_deg: Annotated[float, _within(OPERATOR_GAIT.signal("twist"))] | None = None
    fin_pitch_deg: Annotated[float, _within(OPERATOR_FINS.signal("pitch"))] | None = None
    fin_roll_deg: Annotated[float, _within(OPERATOR_FINS.signal("roll"))] | None = None

    def sticks(self) -> dict[str, Any]:
        return self.model_dump(exclude={"t_s", "action"}, exclude_none=True)
