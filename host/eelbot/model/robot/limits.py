"""The robot file's tables for the head's limits and holds. Every default is assumed."""

from typing import Self

from pydantic import Field, model_validator

from eelbot.common.toml_file import PlacedError, Table


class LimitsTable(Table):
    """Past these the robot stops."""

    depth_m: float = Field(default=20.0, ge=0.5, le=80)
    cell_warn_v: float = Field(default=3.5, ge=2.5, le=4.2, description="per 3.7 V of battery")
    cell_flat_v: float = Field(default=3.25, ge=2.5, le=4.2, description="likewise")
    hull_low_kpa: float = Field(default=2.0, ge=-80, le=80, description="inside less outside")
    hull_high_kpa: float = Field(default=12.0, ge=-80, le=80)
    unwatched_s: float = Field(default=60.0, ge=1, le=600, description="of swimming without bus 2")

    @model_validator(mode="after")
    def _are_in_order(self) -> Self:
        for low, high in (("cell_flat_v", "cell_warn_v"), ("hull_low_kpa", "hull_high_kpa")):
            if getattr(self, low) >= getattr(self, high):
                raise PlacedError((low,), f"must be less than {high}")
        return self


class HoldsTable(Table):
    """Gains of the heading, depth and roll holds. Angles are in degrees throughout."""

    heading_kp: float = Field(default=0.1, ge=0, le=1, description="yaw bend per degree of error")
    heading_ki: float = Field(default=0.02, ge=0, le=0.5, description="the same, per stroke")
    most_bend_deg: float = Field(default=14.0, ge=0, le=15.75, description="of yaw")
    depth_kp_deg_per_m: float = Field(default=20.0, ge=0, le=100, description="pitch asked for")
    depth_ki_deg_per_m: float = Field(default=3.0, ge=0, le=50, description="the same, per stroke")
    most_pitch_deg: float = Field(default=15.0, ge=0, le=45)
    pitch_to_fins: float = Field(default=2.0, ge=0, le=10, description="per degree of error")
    pitch_to_bend: float = Field(default=0.05, ge=0, le=0.5, description="likewise")
    roll_to_fins: float = Field(default=1.0, ge=0, le=10, description="likewise, per second")
