"""The page of `eel urdf`: the exported robot in 3D at zero angles, with its joints."""

import math

import numpy as np

from eelbot.sim.physics.spatial import Array
from eelbot.web.plots import INK, Section, curve, plot_page, scene

from .model import Box, Model, Mount, Primitive

_RIM_RAD = np.linspace(0, math.tau, 24, endpoint=False)


def eel_page(model: Model) -> bytes:
    curves = []
    poses = {model.links[0].name: (np.zeros(3), np.eye(3))}
    hinges: dict[tuple[float, ...], list[str]] = {}
    for link in model.links:
        if mount := link.mount:
            origin_m, rotation = poses[mount.parent]
            poses[link.name] = origin_m + rotation @ mount.offset_m, rotation @ mount.rotation
            if mount.axis:
                hinges.setdefault(tuple(poses[link.name][0]), []).append(_describe(mount))
        if link.visuals:
            origin_m, rotation = poses[link.name]
            points_m = origin_m + np.vstack([_rim(part) for part in link.visuals]) @ rotation.T
            mesh = {"type": "mesh3d", "alphahull": 0, "color": link.colour, "opacity": 0.35}
            curves.append(mesh | dict(zip("xyz", points_m.T, strict=True), hoverinfo="skip"))
    labels = {"text": ["<br>".join(lines) for lines in hinges.values()], "hoverinfo": "text"}
    curves.append(curve(np.transpose([*hinges]), "", INK, mode="markers", marker_size=4, **labels))
    figure = scene(curves, ["forward, m", "left, m", "up, m"], (0.6, -1.55, 0.7), 0.1)
    facts = {
        "Links": str(len(model.links)),
        "Moving joints": str(len(model.hinges)),
        "Mass": f"{model.mass_kg:.4g} kg",
    }
    remark = "At zero angles, in the axes of base_link. Point at a joint for its name and limits."
    return plot_page("The eel as URDF", facts, [Section("The model", [figure], 32)], remark)


def _rim(part: Primitive) -> Array:
    """Points whose convex hull is the part."""
    if isinstance(part, Box):
        return np.array(part.centre_m + (np.array(list(np.ndindex(2, 2, 2))) - 0.5) * part.size_m)
    rims = [(end, np.cos(angle), np.sin(angle)) for end in (-0.5, 0.5) for angle in _RIM_RAD]
    return np.array(part.centre_m + np.array(rims) * (part.length_m, part.radius_m, part.radius_m))


def _describe(mount: Mount) -> str:
    if not (limit := mount.limit):
        return f"{mount.name}: passive"
    stop_deg, speed_deg_s = math.degrees(limit.stop_rad), math.degrees(limit.speed_rad_s)
    return f"{mount.name}: ±{stop_deg:.3g}°, {limit.effort_nm:.3g} N·m, {speed_deg_s:.0f}°/s"
