"""A real rig that names no robot takes the one that its board carries."""

from eelbot import load_robot
from eelbot.hil.assembly import with_carried_robot
from eelbot.hil.rig import load_rig
from support.live import LiveSimulation

OWN = {"vertebrae": 2, "motors": {"encoder_sign": -1}}
RIG = """
[can]
interface = "virtual"
bus1 = "{}"
bus2 = "{}"
[[board]]
node = 0
kind = "motors"
[[board]]
node = 1
kind = "motors"
"""


def test_only_a_rig_that_names_none(tmp_path):
    path = tmp_path / "rig.toml"
    with LiveSimulation(2, robot=OWN) as sim:
        path.write_text(text := RIG.format(*sim.address.channels))
        assert with_carried_robot(load_rig(path)).robot == load_robot(OWN)
        path.write_text(text + "[robot]\nvertebrae = 2")
        assert with_carried_robot(load_rig(path)).robot == load_robot({"vertebrae": 2})
