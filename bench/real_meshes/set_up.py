"""The time to make a hull, against that of Qhull alone."""

from functools import partial

import harness
import numpy as np
from scipy.spatial import ConvexHull

import abut

from .workloads import unit

POINT_COUNTS = 100, 1000, 10_000, 100_000
POINTS_PER_TIMING = 200_000
LEAST_ROUNDS = 3
MOST_ROUNDS = 50


def _time(points: np.ndarray) -> tuple[float, float]:
    """Each round has new numbers, since the library keeps the tables of shapes that it has made."""
    least = np.full(2, np.inf)
    for turn in range(np.clip(POINTS_PER_TIMING // len(points), LEAST_ROUNDS, MOST_ROUNDS)):
        scaled = points * (1 + turn / MOST_ROUNDS)
        makers = ConvexHull, abut.Polytope.from_vertices
        seconds = harness.least_seconds({make: partial(make, scaled) for make in makers}, 1)
        least = np.minimum(least, list(seconds.values()))
    return least[0], least[1]


def run() -> bool:
    rng = np.random.default_rng(0)
    rows = []
    for count in POINT_COUNTS:
        on_sphere = unit(rng.normal(size=(count, 3)))
        in_ball = on_sphere * np.cbrt(rng.random((count, 1)))
        for where, points in ("in a ball", in_ball), ("on a sphere", on_sphere):
            qhull, ours = _time(points)
            row = [f"{count:,} {where}", f"{len(ConvexHull(points).vertices):,}"]
            rows.append([*row, f"{1e3 * qhull:.2f}", f"{1e3 * ours:.2f}", f"{ours / qhull:.1f}"])
    heading = ["Points", "Vertices", "SciPy's ConvexHull, ms", "from_vertices", "Times as long"]
    harness.table(heading, rows)
    return True
