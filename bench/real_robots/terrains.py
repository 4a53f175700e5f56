"""Height fields like those that legged robots are trained on, and a robot's starts on one."""

from typing import NamedTuple

import mujoco
import numpy as np
from scipy.ndimage import maximum_filter

SIDE = 20.0  # metres
STARTS = 64
FOOTPRINT = 0.5  # A robot starts on the highest ground within a square of this side.
BASE_THICKNESS = 1.0


class Terrain(NamedTuple):
    heights: np.ndarray
    """[x, y], of which the least is 0."""
    spacing: float


def rough() -> Terrain:
    """Each height is at random, up to 10 cm, on a grid of 10 cm."""
    heights = np.random.default_rng(0).uniform(0, 0.1, (201, 201))
    return Terrain(heights - heights.min(), SIDE / 200)


def stairs() -> Terrain:
    """A pyramid of steps that are 30 cm deep and 15 cm high, on a grid of 5 cm."""
    from_border = np.minimum(np.arange(401), np.arange(401)[::-1])
    return Terrain(0.15 * (np.minimum.outer(from_border, from_border) // 6), SIDE / 400)


def add_to(spec: mujoco.MjSpec, terrain: Terrain, qpos: np.ndarray, mask: int) -> None:
    """Adds the ground, and keyframes that scatter the robot over it. Its `qpos` is for a plane, and
    starts with a free joint."""
    heights = terrain.heights
    spec.add_hfield(
        name="ground",
        size=(SIDE / 2, SIDE / 2, heights.max(), BASE_THICKNESS),
        nrow=heights.shape[1],
        ncol=heights.shape[0],
        userdata=heights.T.ravel(),
    )
    spec.worldbody.add_geom(
        type=mujoco.mjtGeom.mjGEOM_HFIELD, hfieldname="ground", contype=mask, conaffinity=mask
    )
    highest = maximum_filter(heights, round(FOOTPRINT / terrain.spacing) + 1)
    for place in np.random.default_rng(0).uniform(-SIDE / 4, SIDE / 4, (STARTS, 2)):
        sample = np.round((place + SIDE / 2) / terrain.spacing).astype(int)
        start = qpos.copy()
        start[:3] += (*place, highest[tuple(sample)])
        spec.add_key(qpos=start)
