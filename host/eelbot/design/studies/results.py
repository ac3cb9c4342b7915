"""Judge a sweep's results: which runs were free of trouble, and which of those are the best."""

from collections.abc import Iterable

from .search import MOST_LOAD, MOST_TRACKING_DEG, SLOWEST_M_S
from .swim import Row


def trouble_of(row: Row) -> str:
    """Why a run is not sound, or "". The motors' limits are those of a search."""
    causes = [row[key] for key in ("error", "faults", "warnings", "refusals")]
    if row["missed"]:
        causes.append(f"missed [expect]: {row['missed']}")
    if (load := row["peak_motor_load"] or 0) > MOST_LOAD:
        causes.append(f"a motor at {load:.0%} of its rated current")
    if (error_deg := row["tracking_rms_deg"] or 0) > MOST_TRACKING_DEG:
        causes.append(f"a motor {error_deg:.2f} deg rms off its setpoint")
    return "; ".join(filter(None, causes))


def swum(row: Row, key: str) -> float:
    return float(row[f"swum_{key}" if f"swum_{key}" in row else key])


def distinct(rows: list[Row], keys: Iterable[str]) -> list[Row]:
    """Without those that repeat another, since their values differ by less than a step."""
    keys = list(keys)
    results = ("speed_m_s", "electrical_power_w")
    by_run = {(*(swum(row, key) for key in keys), *map(row.get, results)): row for row in rows}
    return list(by_run.values())


def best_of(rows: list[Row]) -> dict[str, Row | None]:
    """Of the sound runs that got anywhere: to drift costs next to nothing."""
    sound = [row for row in rows if not row["trouble"] and abs(row["speed_m_s"]) >= SLOWEST_M_S]
    return {
        "fastest": max(sound, key=lambda row: abs(row["speed_m_s"]), default=None),
        "most_efficient": min(sound, key=lambda row: row["cost_of_transport"], default=None),
    }
