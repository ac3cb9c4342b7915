"""`eel urdf` exports the eel as URDF. `eel fractal` does so for a fractal robot."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

from eelbot.design.fractal.rules import RULES, checked

from ..options import File, FileOptions, argument, command, file_or_new, option, switch
from ..output import labelled, warn

_OUT = option("--out FILE", "The .urdf file, with an .html picture beside it. Default: in runs/.")
_FLOATING = switch("--floating", "Add a floating joint, so that the robot is free in MuJoCo.")
_MUJOCO_LONGEST_CHAIN = 1000  # or a little more; no fractal is near it
_LEVELS = "; ".join(
    f"{name} {rule.levels[0]} to {rule.levels[-1]} (default {rule.usual_level})"
    for name, rule in RULES.items()
)


@command
def fractal(
    cli: FileOptions,
    name: str = argument("|".join(RULES), "The fractal to build."),
    level: int | None = option("--level N", f"The depth of recursion: {_LEVELS}."),
    out: File = _OUT,
    floating: bool = _FLOATING,
) -> None:
    """Write one of Featherstone's fractal robots as URDF."""
    name, level = checked(name, level)

    from eelbot.design.fractal.page import fractal_page, tip_text
    from eelbot.design.fractal.robot import Fractal

    cli.given_robot()
    with _model_files(cli, out, f"{name}{level}") as (paths, text, page):
        robot = Fractal(name, level)
        text.write(robot.urdf(floating=floating).encode())
        page.write(fractal_page(robot))
    if max(robot.depths) >= _MUJOCO_LONGEST_CHAIN:
        cause = f"MuJoCo loads no chain much longer than {_MUJOCO_LONGEST_CHAIN:,} links"
        warn(f"{cause}, and this one has {robot.links:,}")
    facts = {"name": name, "level": level, "links": robot.links, "tip": robot.tip.tolist()}
    facts |= {"assumed": RULES[name].assumed, **paths}
    cli.print(facts, labelled(facts | {"tip": tip_text(robot)}))


@command
def urdf(
    cli: FileOptions,
    out: File = _OUT,
    floating: bool = _FLOATING,
) -> None:
    """Export the robot as URDF, for RViz and other simulators."""
    from eelbot.design.urdf.eel import eel_model
    from eelbot.design.urdf.page import eel_page
    from eelbot.design.urdf.writer import as_urdf

    model = eel_model(cli.robot())
    with _model_files(cli, out, "eel") as (paths, text, page):
        text.write(as_urdf(model, floating).encode())
        page.write(eel_page(model))
    counts = {"links": len(model.links), "joints": len(model.hinges)}
    springs = {h.name: h.stiffness_nm_per_rad for h in model.hinges if h.stiffness_nm_per_rad}
    facts = {"mass_kg": round(model.mass_kg, 9), "springs_nm_per_rad": springs}
    rows = counts | {"mass": f"{model.mass_kg:g} kg"} | paths
    cli.print(counts | facts | paths, labelled(rows))


@contextmanager
def _model_files(
    cli: FileOptions, out: File, name: str
) -> Iterator[tuple[dict[str, str], BinaryIO, BinaryIO]]:
    """Open the URDF and the page beside it. Yields their paths by JSON key, and both files."""
    path = file_or_new(out, name, ".urdf")
    beside = path.with_suffix(".html")
    with cli.writing(path, beside) as (text, page):
        yield {"urdf": str(path), "page": str(beside)}, text, page
