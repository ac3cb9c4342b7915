"""`eel urdf`, and what `eel fractal` shares with it."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, BinaryIO

import typer

from .options import Json, ReplaceFiles, RobotFile, file_or_new

UrdfFile = Annotated[
    Path | None,
    typer.Option("--out", metavar="FILE", help="NAME.urdf, with NAME.html; else in runs/."),
]
Floating = Annotated[
    bool, typer.Option("--floating", help="Add a floating joint, so that it is free in MuJoCo.")
]


def urdf(
    out: UrdfFile = None,
    floating: Floating = False,
    force: ReplaceFiles = False,
    robot_file: RobotFile = None,
    as_json: Json = False,
) -> None:
    """Export the robot as URDF, for RViz and other simulators."""
    from eelbot.design.urdf.eel import eel_model
    from eelbot.design.urdf.page import eel_page
    from eelbot.design.urdf.writer import as_urdf
    from eelbot.model.robot import load_robot

    model = eel_model(load_robot(robot_file))
    with model_files(out, "eel", force, robot_file) as (paths, text, page):
        text.write(as_urdf(model, floating).encode())
        page.write(eel_page(model))
    counts = {"links": len(model.links), "joints": len(model.hinges)}
    if as_json:
        springs = {h.name: h.stiffness_nm_per_rad for h in model.hinges if h.stiffness_nm_per_rad}
        facts = {"mass_kg": round(model.mass_kg, 9), "springs_nm_per_rad": springs}
        print(json.dumps(counts | facts | paths))
    else:
        rows = counts | {"mass": f"{model.mass_kg:g} kg"} | paths
        print("\n".join(f"{key:9}{value}" for key, value in rows.items()))


@contextmanager
def model_files(
    out: Path | None, name: str, force: bool, robot_file: Path | None
) -> Iterator[tuple[dict[str, str], BinaryIO, BinaryIO]]:
    """The URDF and the page beside it: their paths by JSON key, and both files, open."""
    from eelbot.common.output import whole_files

    path = file_or_new(out, name, ".urdf")
    beside, inputs = path.with_suffix(".html"), [robot_file] if robot_file else []
    with whole_files([path, beside], force, inputs) as (text, page):
        yield {"urdf": str(path), "page": str(beside)}, text, page
