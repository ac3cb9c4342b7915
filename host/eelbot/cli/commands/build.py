"""`eel build` compiles the firmware and a robot file into a bundle that boards can install."""

from pathlib import Path

from ..options import Options, command, option, switch
from ..robots import warn_of_protections_off


@command
def build(
    cli: Options,
    out: Path = option("--out DIR", "Write the bundle to this folder.", Path("bundle")),
    force: bool = switch("--force", "Replace an earlier bundle."),
    is_virtual: bool = switch("--virtual", "Build for virtual boards on this computer."),
) -> None:
    """Compile the firmware and a robot's settings into a bundle."""
    from eelbot.deploy.bundle import BOARD_ARCH, ROLES, build_bundle
    from eelbot.deploy.bundle_folder import check_destination, write_bundle
    from eelfw.service.flash import PAGE_BYTES
    from eelfw.service.slots import SLOT_PAGES

    robot = cli.robot()
    check_destination(out, force)
    arch: str | None = BOARD_ARCH
    if is_virtual:
        from eelbot.sim.virtual import native_arch

        arch = native_arch()
    bundle = build_bundle(robot, arch, cli.robot_file.parent if cli.robot_file else Path())
    write_bundle(bundle, out, force)
    version, room = f"{bundle.version:08x}", SLOT_PAGES * PAGE_BYTES
    sizes = {role: len(bundle.image(role)) for role in ROLES}
    summary = {"bundle": str(out), "version": version, "nodes": bundle.nodes, "image_bytes": sizes}
    cli.print(
        summary | {"slot_bytes": room, "protections_off": warn_of_protections_off(robot)},
        f"Wrote version {version} to {out}{'' if cli.robot_file else ', for the default robot'}",
        *(f"  {role} image: {n:,} bytes, {n / room:.0%} of a slot" for role, n in sizes.items()),
    )
