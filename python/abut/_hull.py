"""Convex hulls of points, by Qhull."""

from typing import Any

import numpy as np
from scipy.spatial import ConvexHull, HalfspaceIntersection, QhullError

from . import _native

# A mesh stored in float32 has each flat face as triangles that differ by about this much.
_FLAT = 5e-7


def _hull(points: Any) -> Any:
    if points.ndim != 2 or points.shape[1] != 3:
        raise ValueError(f"Polytope: vertices has shape {points.shape}; expected [V, 3]")
    if not np.isfinite(points).all():
        raise ValueError("Polytope: every one of the vertices must be finite")
    try:
        return ConvexHull(points)
    except (QhullError, ValueError):
        raise ValueError(
            "Polytope: the vertices span no volume; give 4 or more that are not in one plane, or "
            "use a Polygon"
        ) from None


def _corners(A: Any, b: Any) -> Any:
    """Of A y ≤ b, which holds the origin."""
    return HalfspaceIntersection(np.column_stack([A, -b]), np.zeros(3)).intersections


def _distinct_faces(hull: Any, points: Any, areas: Any) -> tuple[Any, Any]:
    """One plane for each flat face, the largest first, each touching the points."""
    normals, left = hull.equations[:, :3], np.argsort(-areas, kind="stable")
    flat = _FLAT * np.abs(hull.points).max()
    A, b = [], []
    while len(left):
        heights = points @ normals[left[0]]
        A.append(normals[left[0]])
        b.append(heights.max())
        alike = normals[left] @ A[-1] > 1 - 1e-8
        alike[alike] = heights[hull.simplices[left[alike]]].min(-1) > b[-1] - flat
        left = left[1:][~alike[1:]]
    return np.array(A), np.array(b)


def _fewer_faces(A: Any, b: Any, points: Any, most: int) -> tuple[Any, Any]:
    """From the bounding box along the points' own axes, cuts off the corners that stand out
    most."""
    axes = np.linalg.svd(points - points.mean(0), full_matrices=False)[2]
    box = np.concatenate([axes, -axes])
    A, b = np.concatenate([box, A]), np.concatenate([(points @ box.T).max(0), b])
    kept = list(range(6))
    while len(kept) < most:
        beyond = _corners(A[kept], b[kept]) @ A.T - b
        for _ in range(min(most - len(kept), 1 + len(kept) // 8)):
            corner, face = np.unravel_index(beyond.argmax(), beyond.shape)
            if beyond[corner, face] <= 1e-12 * b.max():
                break
            kept.append(int(face))
            beyond[beyond[:, face] > 0] = 0
        else:
            continue
        if (_corners(A[kept], b[kept]) @ A.T - b).max() <= 1e-12 * b.max():
            break
    return A[kept], b[kept]


def faces_of(points: Any, most: int) -> tuple[Any, Any, Any]:
    """A and b of the hull, or of at most `most` planes round it, and the hull's centroid."""
    if not 6 <= most <= _native.MAX_FACES:
        raise ValueError(f"Polytope: max_faces is {most}; expected 6 to {_native.MAX_FACES}")
    hull = _hull(points[_hull(points).vertices])
    middle = hull.points.mean(0)
    first, second, third = (hull.points[hull.simplices] - middle).transpose(1, 0, 2)
    volumes = np.abs((np.cross(first, second) * third).sum(-1))
    centroid = middle + volumes @ (first + second + third) / (4 * volumes.sum())
    points = hull.points - centroid
    A, b = _distinct_faces(
        hull, points, np.linalg.norm(np.cross(second - first, third - first), axis=-1)
    )
    if len(b) > most:
        A, b = _fewer_faces(A, b, points, most)
    return A, b + A @ centroid, centroid


def overhang(A: Any, b: Any, center: Any, points: Any) -> float:
    """The most that a corner of A y ≤ b lies beyond a face of the points' hull."""
    corners = _corners(np.array(A), b - np.array(A) @ center) + center
    planes = _hull(points).equations
    return max(0.0, float((corners @ planes[:, :3].T + planes[:, 3]).max()))
