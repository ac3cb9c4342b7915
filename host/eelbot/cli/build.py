"""`eel build`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from .messages import warn_of_protections_off
from .options import Json, RobotFile


def build(
    robot_file: RobotFile = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The bundle's folder.")] = Path("bundle"),
    force: Annotated[bool, typer.Option("--force", help="Replace an earlier bundle.")] = False,
    is_virtual: Annotated[
        bool, typer.Option("--virtual", help="For virtual boards on this computer.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Compile the firmware and a robot's settings into a bundle."""
    from eelbot.deploy.bundle import BOARD_ARCH, ROLES, build_bundle
    from eelbot.deploy.bundle_folder import check_destination, write_bundle
    from eelbot.model.robot import load_robot
    from eelfw.service.flash import PAGE_BYTES
    from eelfw.service.slots import SLOT_PAGES

    robot = load_robot(robot_file)
    check_destination(out, force)
    arch: str | None = BOARD_ARCH
    if is_virtual:
        from eelbot.sim.virtual import native_arch

        arch = native_arch()
    bundle = build_bundle(robot, arch, robot_file.parent if robot_file else Path())
    write_bundle(bundle, out, force)
    version, room = f"{bundle.version:08x}", SLOT_PAGES * PAGE_BYTES
    sizes = {role: len(bundle.image(role)) for role in ROLES}
    off = warn_of_protections_off(robot)
    if as_json:
        summary = {"bundle": str(out), "version": version, "nodes": bundle.nodes}
        print(
            json.dumps(summary | {"image_bytes": sizes, "slot_bytes": room, "protections_off": off})
        )
        return
    print(f"Wrote version {version} to {out}{'' if robot_file else ', for the default robot'}")
    for role, size in sizes.items():
        print(f"  {role} image: {size:,} bytes, {size / room:.0%} of a slot")
