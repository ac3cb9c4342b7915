"""A scenario's `[[at]]` tables. Their ranges are those of the operator's frames."""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    Field,
    ValidatorFunctionWrapHandler,
    field_serializer,
    field_validator,
    model_validator,
)

from eelbot.common.toml_file import PlacedError, Table
from eelbot.protocol.frames import OPERATOR_GAIT, OPERATOR_STEERING
from eelbot.protocol.schema import Signal


def _within(signal: Signal) -> Any:
    return Field(ge=signal.minimum, le=signal.maximum)


_HOLDS = ("heading_deg", "depth_m")
_LAG = OPERATOR_GAIT.signal("lag")


class Command(Table):
    """What the operator changes at one time. Values hold until changed; an action fires once."""

    t_s: float = Field(default=0.0, ge=0)
    after: Literal["homing"] | None = None  # The scenario's clock stands still until that ends.
    action: Literal["arm", "arm_degraded", "disarm", "estop", "clear", "home", "zero"] | None = None
    vertebra: Annotated[int, Field(ge=1)] | None = None  # the only one to home or zero
    frequency_hz: Annotated[float, _within(OPERATOR_GAIT.signal("frequency"))] | None = None
    amplitude_deg: Annotated[float, _within(OPERATOR_GAIT.signal("amplitude"))] | None = None
    taper: Annotated[float, _within(OPERATOR_GAIT.signal("taper"))] | None = None
    wavelength_vertebrae: (
        Annotated[float, Field(ge=360 / _LAG.maximum, le=360 / _LAG.step)] | None
    ) = None
    yaw_bend_deg: Annotated[float, _within(OPERATOR_GAIT.signal("yaw_bend"))] | None = None
    pitch_bend_deg: Annotated[float, _within(OPERATOR_GAIT.signal("pitch_bend"))] | None = None
    twist_deg: Annotated[float, _within(OPERATOR_GAIT.signal("twist"))] | None = None
    fin_pitch_deg: Annotated[float, _within(OPERATOR_STEERING.signal("fin_pitch"))] | None = None
    fin_roll_deg: Annotated[float, _within(OPERATOR_STEERING.signal("fin_roll"))] | None = None
    heading_deg: Annotated[float, Field(ge=-360, le=360)] | None = None  # or False
    depth_m: Annotated[float, _within(OPERATOR_STEERING.signal("depth"))] | None = None  # or False

    @classmethod
    def _takes_false(cls, key: str) -> bool:
        return key in _HOLDS

    @field_validator(*_HOLDS, mode="wrap")
    @classmethod
    def _read_hold(cls, value: Any, read_number: ValidatorFunctionWrapHandler) -> Any:
        """To pydantic `false` is 0; here one is off, and the other north or the surface."""
        if value is True:
            raise ValueError("must be a number to hold, or false")
        return False if value is False or value in ("false", "off") else read_number(value)

    @field_serializer(*_HOLDS)
    def _write_hold(self, value: Any) -> Any:
        return value

    @model_validator(mode="after")
    def _vertebra_has_an_action(self) -> Self:
        if self.vertebra and self.action not in ("home", "zero"):
            raise PlacedError(("vertebra",), 'applies only to the actions "home" and "zero"')
        return self

    def sticks(self) -> dict[str, Any]:
        """The values that this command sets; None turns a hold off."""
        given = {key: value for key, value in self if value is not None}
        return {
            key: None if value is False else value
            for key, value in given.items()
            if key not in ("t_s", "after", "action", "vertebra")
        }
