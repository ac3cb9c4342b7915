import json

from support.pool import CRUISE
from support.shell import eel_here

ARM = {**CRUISE, "t_s": 0.5}


def verdict_on(log, *options):
    """What `--json` prints, which the exit status must match."""
    result = eel_here("replay", log, "--verify", "--json", *options)
    assert result.stdout, result.stderr
    verdict = json.loads(result.stdout)
    assert verdict["agree"] == (verdict["divergence"] is None)
    assert result.returncode == (0 if verdict["agree"] else 1)
    return verdict


def divergence_in(log, keys, *options):
    found = verdict_on(log, *options)["divergence"]
    assert found, "it agrees"
    return tuple(found[key] for key in keys.split())
