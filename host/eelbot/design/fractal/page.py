"""The page of `eel fractal`: the robot in 3D, and seen along each axis."""

import numpy as np

from eelbot.web.plots import INK, Curve, Section, curve, plot_page, scale_figure, scene, shades

from .robot import Fractal
from .rules import RULES

_MOST_SHADES = 25
_TITLES = ["x, m", "y, m", "z, m"]


def fractal_page(fractal: Fractal) -> bytes:
    width = 3 if fractal.links < 200 else 1.5 if fractal.links < 2000 else 0.7
    flats = [
        scale_figure(_links(fractal, [across, up], width), _TITLES[across], _TITLES[up])
        for across, up in ((0, 1), (0, 2), (1, 2))
    ]
    ends = [
        curve(point_m[:, None], name, colour, mode="markers", marker_size=5)
        for name, colour, point_m in (("base", INK, np.zeros(3)), ("tip", "red", fractal.tip))
    ]
    solid = scene(_links(fractal, [0, 1, 2], 2 * width) + ends, _TITLES, (0.8, -2.1, 0.7), 0.05)
    solid.update_layout(scene_camera_center_z=-0.2)
    return plot_page(
        f"{fractal.name.title()}, level {fractal.level}",
        {"Links": f"{fractal.links:,}", "Tip, m": tip_text(fractal)},
        [Section("In space", [solid], 32), Section("Along each axis", flats)],
        "Every joint is at zero. The colour lightens with the number of joints from the base.",
        f"Assumed: {RULES[fractal.name].assumed}.",
    )


def tip_text(fractal: Fractal) -> str:
    return ", ".join(f"{round(value, 6) + 0:g}" for value in fractal.tip)


def _links(fractal: Fractal, axes: list[int], width: float) -> list[Curve]:
    """A curve for each colour, through the ends of its links, with a gap after each link."""
    levels = max(fractal.depths) + 1
    colours, curves = shades(min(levels, _MOST_SHADES)), []
    shade_of_link = np.array(fractal.depths) * len(colours) // levels
    for shade, colour in enumerate(colours):
        gapped_m = np.insert(fractal.ends_m[shade_of_link == shade], 2, np.nan, axis=1)
        columns_m = gapped_m.reshape(-1, 3).astype(np.float32).T[axes]
        curves.append(curve(columns_m, "", colour, line_width=width, hoverinfo="skip"))
    return curves
