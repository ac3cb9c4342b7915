"""What a step of the eel's compiled dynamics costs for each link, on fractals of growing size."""

import time

from eelbot import Fractal
from eelbot.sim.jit import entry, share

LEVELS = {"tetra": (3, 4, 5, 6), "ball": (4, 6, 8, 9), "dill": (8, 11, 13, 15)}
_LINK_STEPS = 500_000  # in each timing
_STEP_S = 1e-7  # so short that the state stays as it is


@entry
def _step(tree, steps):
    for _ in range(steps):
        tree.place()
        tree.accelerate()
        tree.advance(_STEP_S)


def link_costs_us(name):
    """CPU microseconds a link and a step, by the number of links: the best of five timings."""
    trees = {}
    for level in LEVELS[name]:
        fractal = Fractal(name, level)
        trees[fractal.links] = tree = share(fractal._tree())
        tree.speed[:], tree.angle_rad[:] = 0.01, 0.1
        _step(tree, 1)
    # The sizes take turns, so that a busy moment does not fall on one alone.
    rounds = [{links: _cost_us(tree, links) for links, tree in trees.items()} for _ in range(5)]
    return {links: min(costs[links] for costs in rounds) for links in trees}


def _cost_us(tree, links):
    steps = _LINK_STEPS // links
    start_s = time.process_time()
    _step(tree, steps)
    return 1e6 * (time.process_time() - start_s) / steps / links


if __name__ == "__main__":
    for name in LEVELS:
        for links, cost_us in link_costs_us(name).items():
            print(f"{name:6}{links:7,} links {cost_us:7.3f} us a link")
