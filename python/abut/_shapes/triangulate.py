"""Triangle meshes of shapes, made from the solver's own witness points."""

from typing import Any

import numpy as np

from .. import _native
from .._core.arrays import Array
from . import native_tables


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


def _touch(key: int, family: str, size: Any, positions: Array) -> Array:
    """The witness points on a shape at the origin, of its growth contact with a probe at each
    position. The queries are built on the shapes, so this calls native code for itself."""
    probe, _ = native_tables.build(family, (size,))
    tables = {"table_a": key, "table_b": probe}
    return _native.run_on_numpy("contact", tables, {"pos_b": positions}, ("witness_a",))[
        "witness_a"
    ]


def extents(key: int, center: Array, directions: Array) -> Array:
    """Those of the shape's points that face these directions, along its three axes."""
    return np.ptp(_touch(key, "sphere", 1.0, center + directions), axis=0)


def triangulate(key: int, center: Array, resolution: int) -> tuple[Array, Array]:
    """Returns the vertices and triangles of the shape whose table has this key.

    A probe of about the body's own extents touches it from every side, which puts vertices on the
    flats and crowds them on the edges.
    """
    directions, triangles = _globe(resolution)
    lengths = extents(key, center, directions)
    semi_axes = tuple((lengths / 2).tolist())
    return _touch(key, "ellipsoid", semi_axes, center + directions * lengths), triangles
