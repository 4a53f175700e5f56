"""Triangle meshes of shapes, made from the solver's own witness points."""

from typing import Any

import numpy as np

from ._exact import Plane
from ._queries import contact
from ._shape import Shape
from ._smooth import Ellipsoid, Sphere


def _globe(rings: int) -> tuple[Any, Any]:
    """Directions, with the poles last, and the triangles between them."""
    around = 2 * rings
    polar, azimuth = np.meshgrid(
        np.arange(1, rings) * np.pi / rings, np.arange(around) * np.pi / rings, indexing="ij"
    )
    grid = np.stack(
        [np.sin(polar) * np.cos(azimuth), np.sin(polar) * np.sin(azimuth), np.cos(polar)], -1
    )
    count = (rings - 1) * around
    here = np.concatenate(
        [np.full(around, count), np.arange(count), np.full(around, count + 1)]
    ).reshape(-1, around)
    beside = np.roll(here, -1, axis=1)
    upper = np.stack([here[1:-1], here[2:], beside[1:-1]], -1)
    lower = np.stack([beside[:-2], here[1:-1], beside[1:-1]], -1)
    directions = np.concatenate([grid.reshape(-1, 3), [[0, 0, 1], [0, 0, -1]]])
    return directions, np.concatenate([upper, lower]).reshape(-1, 3)


def mesh(shape: Shape, resolution: int) -> tuple[Any, Any]:
    """A probe about the body's own size touches it from every side, which puts vertices on the
    flats and crowds them on the edges."""
    if resolution < 2:
        raise ValueError(f"resolution is {resolution}; it must be at least 2")
    if isinstance(shape, Plane):
        raise ValueError("a Plane is unbounded, so it has no mesh")
    directions, triangles = _globe(resolution)
    center = np.multiply((*getattr(shape, "center", ()), 0, 0, 0)[:3], getattr(shape, "scale", 1.0))
    extents = np.ptp(
        contact(shape, None, Sphere(1.0), (center + directions, None)).witness_a, axis=0
    )
    touched = contact(shape, None, Ellipsoid(extents / 2), (center + directions * extents, None))
    return touched.witness_a, triangles
