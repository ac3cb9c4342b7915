"""The checks themselves are in `eelbot.hil.checks`."""

import pytest

from eelbot.hil.writing import ending


@pytest.mark.slow
def test_rig(run, step):
    results = [one for one in run.outcome.results if step in (None, (one.check, one.node))]
    troubles = [f"{f.board}, {f.check}: {f.explanation}" for f in results if f.status != "passed"]
    if step is None and ending(run.outcome):
        troubles.append(ending(run.outcome))
    if troubles:
        pytest.fail("\n".join([*troubles, f"See {run.folder / 'report.html'}"]), pytrace=False)
