"""`eel fractal`."""

import json
from typing import Annotated

import typer

from eelbot.design.fractal.rules import RULES, checked

from .messages import warn
from .options import Json, ReplaceFiles, RobotFile
from .urdf import Floating, UrdfFile, model_files

_MUJOCO_LONGEST_CHAIN = 1000  # or a little more; no fractal is near it
_LEVELS = "; ".join(
    f"{name} {rule.levels[0]} to {rule.levels[-1]}, else {rule.usual_level}"
    for name, rule in RULES.items()
)


def fractal(
    name: Annotated[str, typer.Argument(metavar="|".join(RULES), help="Which fractal.")],
    level: Annotated[
        int | None, typer.Option("--level", metavar="N", help=f"For {_LEVELS}.")
    ] = None,
    out: UrdfFile = None,
    floating: Floating = False,
    force: ReplaceFiles = False,
    robot_file: RobotFile = None,
    as_json: Json = False,
) -> None:
    """Write one of Featherstone's fractal robots as URDF."""
    name, level = checked(name, level)

    from eelbot.design.fractal.page import fractal_page, tip_text
    from eelbot.design.fractal.robot import Fractal
    from eelbot.model.robot import load_robot

    load_robot(robot_file)  # It changes nothing, but a wrong one is refused as everywhere.
    with model_files(out, f"{name}{level}", force, robot_file) as (paths, text, page):
        robot = Fractal(name, level)
        text.write(robot.urdf(floating=floating).encode())
        page.write(fractal_page(robot))
    if max(robot.depths) >= _MUJOCO_LONGEST_CHAIN:
        cause = f"MuJoCo loads no chain much longer than {_MUJOCO_LONGEST_CHAIN:,} links"
        warn(f"{cause}, and this one has {robot.links:,}")
    facts = {"name": name, "level": level, "links": robot.links, "tip": robot.tip.tolist()}
    facts |= {"assumed": RULES[name].assumed, **paths}
    if as_json:
        print(json.dumps(facts))
    else:
        rows = facts | {"tip": tip_text(robot)}
        print("\n".join(f"{key:9}{value}" for key, value in rows.items()))
