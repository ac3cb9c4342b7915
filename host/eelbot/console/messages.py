"""All that a page may send. Anything else closes its socket."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

from eelbot.protocol.frames import OPERATOR_GAIT

MOST_BYTES = 4096
LONGEST_PLOT_S = 120

_FREQUENCY, _AMPLITUDE, _TAPER, _LAG = map(
    OPERATOR_GAIT.signal, ("frequency", "amplitude", "taper", "lag")
)
_Axis = Annotated[float, Field(ge=-1, le=1)]
_Time = Annotated[float, Field(ge=0, le=1e9)]


class _Message(BaseModel):
    model_config = ConfigDict(frozen=True, strict=True, extra="forbid", allow_inf_nan=False)


class Axes(_Message):
    """Positive is ahead, to starboard, up, and starboard side down."""

    throttle: _Axis = 0
    turn: _Axis = 0
    climb: _Axis = 0
    roll: _Axis = 0


class GaitSliders(_Message):
    """At full throttle."""

    frequency_hz: float = Field(ge=0, le=_FREQUENCY.maximum)
    amplitude_deg: float = Field(ge=0, le=_AMPLITUDE.maximum)
    taper: float = Field(ge=0, le=_TAPER.maximum)
    wavelength_vertebrae: float = Field(ge=360 / _LAG.maximum, le=360 / _LAG.step)


class Look(_Message):
    type: Literal["look", "track", "events"]
    t_s: _Time | None = None  # in a replay


class PlotRequest(_Message):
    type: Literal["plot"]
    signal: str = Field(max_length=64)
    span_s: float = Field(ge=1, le=LONGEST_PLOT_S)
    t_s: _Time | None = None


class Press(_Message):
    type: Literal["stop", "take", "mark"]


class Write(_Message):
    type: Literal["note"]
    text: str = Field(min_length=1, max_length=400, pattern=r"^[^\x00-\x1f\x7f]*$")


class Release(_Message):
    type: Literal["release"]
    why: Literal["asked", "hidden", "unfocused", "gamepad"]


class Piloting(_Message):
    seen_s: float  # the `clock_s` of the page's latest view


class Steer(Piloting):
    """The pilot's heartbeat."""

    type: Literal["sticks"]
    axes: Axes
    gait: GaitSliders
    cruise: _Axis = 0  # the latched throttle, for watchers to see; `axes` includes it


class Act(Piloting):
    type: Literal["act"]
    action: Literal["home", "arm", "arm_degraded", "disarm", "clear"]


class Hold(Piloting):
    type: Literal["hold"]
    which: Literal["heading", "depth"]
    target: float | Literal["here", "off"]


Message = Look | PlotRequest | Press | Write | Release | Steer | Act | Hold
MESSAGE: TypeAdapter[Message] = TypeAdapter(Annotated[Message, Field(discriminator="type")])
