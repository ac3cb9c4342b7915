"""What `eel report` costs, and how near it comes to the physics. `run.py` reports these."""

import math
import tempfile

from commands import eel


def report_command(log):
    """Seconds, peak megabytes and the page's megabytes of one `eel report`."""
    page = log.with_name("rebuilt.html")
    seconds, peak_mb = eel("report", log, "--out", page)
    page_mb = page.stat().st_size / 1e6
    page.unlink()
    return seconds, peak_mb, page_mb


def tour_errors_percent():
    """Of the track's end, against the distance swum; and of the mean mechanical power."""
    from eelbot import simulate
    from eelbot.analysis import analyse
    from eelbot.logs.readers.log import Log

    with tempfile.TemporaryDirectory() as folder:
        run = simulate(out=folder)
        rebuilt = analyse(Log(folder))
    true_end_m = run.truth["north_m"][-1], run.truth["east_m"][-1]
    miss_m = math.dist(rebuilt.trace.position_m[-1, :2], true_end_m)
    power = rebuilt.summary["mechanical_power_w"] / run.summary["mechanical_power_w"]
    return 100 * miss_m / run.summary["distance_m"], 100 * abs(power - 1)
