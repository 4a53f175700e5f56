"""The direction of least overlap of two bodies, with a proof.

With h the support function of the Minkowski difference D = A - B, the depth is the least h(n) over
unit directions n. So any direction bounds it from above. The hull of any support points lies within
D, so the origin's depth in that hull bounds it from below. Points are added until the bounds meet.
Convex radii add the same to every direction, so only the cores take part.
"""

import numpy as np
from real_robots.true_depth import FIRST_DIRECTIONS
from scipy.spatial import ConvexHull, QhullError

from .bodies import Body, nearest_in_hull
from .workloads import unit

MAX_ITERATIONS = 200
FACES_PER_ITERATION = 24


def _lower_bound(points: np.ndarray, tolerance: float) -> tuple[float, np.ndarray]:
    """The origin's depth in the points' hull, and the directions in which to widen that next."""
    nearest = nearest_in_hull(points)
    if np.linalg.norm(nearest) > tolerance / 10:
        return -np.linalg.norm(nearest), unit(-nearest[None])
    try:
        faces = ConvexHull(points).equations
    except QhullError:  # The points are nearly flat, which joggling them mends.
        faces = ConvexHull(points, qhull_options="QJ").equations
    faces = faces[np.argsort(-faces[:, 3])[:FACES_PER_ITERATION]]
    return -faces[0, 3], faces[:, :3]


def best_direction(
    a: Body, b: Body, pos: np.ndarray, rotation: np.ndarray, guesses: np.ndarray, tolerance: float
) -> np.ndarray:
    """From a, which is at the identity, to b. No direction parts them by `tolerance` less than it
    does. It is NaN if the bounds do not meet. Good guesses only make it quicker."""
    points = np.empty((0, 3))
    directions = np.concatenate([guesses, FIRST_DIRECTIONS])
    upper = np.inf
    for _ in range(MAX_ITERATIONS):
        added = a.core_support_points(directions)
        added = added - b.core_support_points(-directions @ rotation) @ rotation.T - pos
        heights = (added * directions).sum(-1)
        if heights.min() < upper:
            upper = heights.min()
            best = directions[heights.argmin()]
        points = np.unique(np.concatenate([points, added]), axis=0)
        lower, directions = _lower_bound(points, tolerance)
        if upper - lower <= tolerance:
            return best
    return np.full(3, np.nan)
