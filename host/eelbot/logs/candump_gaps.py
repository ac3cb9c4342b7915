"""`candump -td` and `-tz` print alike: the time since the last frame, or since the first."""

import numpy as np

from .records import Records

_FEWEST_TIMES = 7  # So many gaps come in rising order once in 5,000 captures.
_MOST_SETBACKS = 0.2  # of a clock's steps


def are_gaps(records: Records) -> tuple[bool, list[str]]:
    """Whether these times are gaps, and what to tell the user.

    A clock rises, from one frame to the next and over a long stretch. Frames of one burst may
    share a time, or a clock be set back, but either fails only one of the two. Gaps fail both.
    """
    if not records["t_s"].any():
        return False, []
    # candump takes its channels in turn, so only within one are the frames in order.
    rest = records[1:] if records["t_s"][0] == 0 else records
    times_s = rest["t_s"][rest["channel"] == np.bincount(rest["channel"]).argmax()]
    lags = (1, max(len(times_s) // 4, 1))
    if len(times_s) > 1 and all(
        np.mean(times_s[lag:] <= times_s[:-lag]) > _MOST_SETBACKS for lag in lags
    ):
        note = "its times are gaps (candump -td), and were added up"
        if records["t_s"][0]:
            note += "; it does not begin at 0, and the time of lines that were taken out is lost"
        return True, [note]
    if len(records) > 2 and len(times_s) < _FEWEST_TIMES:
        return False, ["has too few frames to tell candump -tz from -td; its times stay as written"]
    return False, []
