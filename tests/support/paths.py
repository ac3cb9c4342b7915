from pathlib import Path

import numpy as np

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples"


def wrist_vectors():
    """Poses and crank angles, in degrees, from closing each loop by bisection."""
    table = np.loadtxt(ROOT / "tests/data/wrist_vectors.csv", delimiter=",", skiprows=1)
    return table[:, :3], table[:, 3:]
