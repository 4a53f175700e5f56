"""The triangles of the convex hull of points, by SciPy's Qhull."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import ConvexHull, QhullError

from .._core.arrays import Array

# A thickness is negligible if it is within this share of the length, or within this share of the
# largest coordinate. These are a quarter of those in src/shapes/hull_frame.c, so that whatever is
# flat here is flat there.
_NEGLIGIBLE_SHARE = 2.5e-13
_NEGLIGIBLE_ROUNDING = 2 * float(np.finfo(float).eps)


class Frame(NamedTuple):
    """Axes that follow a set of points. There are fewer than three if it spans no volume."""

    anchors: list[int]
    """These points form a large simplex: each is the farthest from the span of those before it."""
    axes: Array
    """[dimension, 3]: axis k is the unit vector from that span towards anchor k + 1."""
    extents: Array
    """[dimension]: how far that anchor is along it."""


def _squared_lengths(columns: Array) -> Array:
    return np.einsum("ij,ij->j", columns, columns)


def find_frame(points: Array) -> Frame:
    """Unlike principal axes, this keeps its accuracy however thin the set is."""
    columns = np.ascontiguousarray(points.T)
    anchors = [int(_squared_lengths(columns - columns[:, :1]).argmax())]
    rest = columns - columns[:, anchors]
    negligible = _NEGLIGIBLE_ROUNDING * np.abs(columns).max()
    axes = np.zeros((3, 3))
    extents: list[float] = []
    for axis in axes:
        anchor = int(_squared_lengths(rest).argmax())
        # What is left of a long vector is not quite normal to the axes until it is projected again.
        offset = rest[:, anchor] - axes @ rest[:, anchor] @ axes
        extent = float(offset @ offset) ** 0.5
        if extent <= negligible:
            break
        negligible = max(negligible, _NEGLIGIBLE_SHARE * extent)
        axis[:] = offset / extent
        rest -= axis[:, None] * (axis @ rest)
        anchors.append(anchor)
        extents.append(extent)
    return Frame(anchors, axes[: len(extents)], np.array(extents))


def hull_mesh(points: Array, joggles: bool) -> tuple[Array, Array]:
    """Returns those of the points that are on their hull, and its triangles.

    A flat hull's triangles are a fan over its outline, and a segment or a point has none. If
    `joggles`, Qhull works on a copy of the points that it has moved at random by about 1e-11 of the
    extents. It then merges no facets, which is the one step at which it can fail.
    """
    frame = find_frame(points)
    dimension = len(frame.extents)
    if dimension < 2:
        return points[frame.anchors], np.zeros((0, 3), np.int32)

    # Qhull's tolerances follow the largest coordinate, and would swamp a body that is thin or far
    # from its origin. Moving and stretching the points leaves their hull's triangles the same.
    whitened = (points - points[frame.anchors].mean(0)) @ (frame.axes.T / frame.extents)
    try:
        triangles = ConvexHull(whitened, qhull_options="QJ" if joggles else "").simplices
    except QhullError as error:
        raise ValueError(f"Polytope: Qhull failed: {str(error).splitlines()[0]}") from None
    if dimension == 2:
        triangles = np.column_stack([triangles, np.full(len(triangles), triangles[0, 0])])
    is_used = np.zeros(len(points), bool)
    is_used[triangles] = True
    return points[is_used], (is_used.cumsum(dtype=np.int32) - 1)[triangles]
