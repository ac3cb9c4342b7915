"""A trace as base64 typed arrays, which assets/page/run.js unpacks."""

import base64
import math
from collections.abc import Iterator

import numpy as np

from eelbot.logs.trace import Series, Trace

_LARGEST_STEP = 32767
_MISSING_STEP = -32768


def packed_series(trace: Trace) -> Iterator[bytes]:
    """One inert script element per series, made one at a time to keep memory low."""
    yield _element("t_s", trace.t_s, "<f8")
    yield _element("position_m", trace.position_m, "<f4")
    yield _element("attitude_deg", trace.attitude_deg, "<f4")
    yield _element("speed_m_s", trace.speed_m_s, "<f4")
    yield _element("mechanical_power_w", trace.mechanical_power_w, "<f4")
    yield _element("electrical_power_w", trace.electrical_power_w, "<f4")
    yield _element("battery_v", trace.battery_v, "<f4")
    yield _element("bus_load_percent", 100 * trace.bus_load, "<f4")
    yield _in_steps("joints_deg", trace.joints_deg)
    yield _in_steps("tail_deg", trace.tail_deg)
    yield _in_steps("fins_deg", trace.fins_deg)
    yield _in_steps("cranks_deg", trace.cranks_deg)
    # Errors rather than setpoints: being small, they get much finer steps.
    yield _in_steps("errors_deg", trace.setpoints_deg - trace.cranks_deg)


def _in_steps(name: str, values: Series) -> bytes:
    """16 bits over the series' own span: under 0.002 degrees a step for a crank."""
    is_known = np.isfinite(values)
    step = float(np.abs(values).max(where=is_known, initial=1e-6)) / _LARGEST_STEP
    steps = values / step
    steps[~is_known] = _MISSING_STEP
    return _element(name, np.rint(steps, out=steps), "<i2", step)


def _element(name: str, values: Series, dtype: str, step: float = 1.0) -> bytes:
    columns = math.prod(values.shape[1:])
    by_column = values.astype(dtype).reshape(len(values), columns).T
    start = (
        f'<script type="application/octet-stream" data-series="{name}" data-type="{dtype[1:]}" '
        f'data-columns="{columns}" data-step="{step!r}">'
    )
    return start.encode() + base64.b64encode(by_column.tobytes()) + b"</script>\n"
