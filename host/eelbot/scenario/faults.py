"""A scenario's `[[fault]]` tables."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from ..files import PlacedError, Table, unknown
from ..robot import Robot

_KEYS_OF_KIND = {
    "operator_lost": (),
    "bus_cut": ("bus",),
    "frame_loss": ("bus", "rate"),
    "clock_drift": ("node", "ppm"),
}


class Fault(Table):
    """Something that goes wrong in the hardware. Without `for_s`, it stays."""

    t_s: float = Field(default=0.0, ge=0)
    for_s: Annotated[float, Field(ge=0.001)] | None = None
    kind: str
    bus: Annotated[int, Field(ge=1, le=2)] | None = None
    rate: Annotated[float, Field(ge=0, le=1)] | None = None
    node: Annotated[int, Field(ge=0)] | None = None
    ppm: Annotated[float, Field(ge=-100_000, le=100_000)] | None = None

    @model_validator(mode="after")
    def _has_its_keys(self) -> Self:
        if self.kind not in _KEYS_OF_KIND:
            raise PlacedError(("kind",), unknown("kind", self.kind, _KEYS_OF_KIND))
        needed = _KEYS_OF_KIND[self.kind]
        given = self.model_dump(exclude={"t_s", "for_s", "kind"}, exclude_none=True)
        for key in given:
            if key not in needed:
                raise PlacedError((key,), f"does not apply to {self.kind}")
        for key in needed:
            if key not in given:
                raise PlacedError((key,), f"missing; {self.kind} needs it")
        return self

    def misfit(self, robot: Robot) -> tuple[str, str] | None:
        """The key that names a part which this robot lacks, and why."""
        if (self.node or 0) > robot.nodes:
            return "node", f"the robot has {robot.nodes} nodes"
        return None
