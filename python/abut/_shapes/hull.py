"""Convex hulls of points, by Qhull."""

from typing import Any

import numpy as np
from scipy.spatial import ConvexHull, HalfspaceIntersection, QhullError

from .. import _native

# A mesh stored in float32 has each flat face as triangles that differ by about this much.
_FLAT = 5e-7
# Two triangles can be of one face only if the cosine between their normals is above this.
_PARALLEL = 1 - 1e-8
# A vertex that stands out by less than this share of the hull's size is within rounding of it.
_ROUNDING = 1e-12
# Fewer faces start from a bounding box. Each round then adds one for every so many that it has,
# since finding the vertices again is the costly step.
_BOX_FACES = 6
_KEPT_PER_NEW_FACE = 8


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


def _vertices(A: Any, b: Any) -> Any:
    """The vertices of A y ≤ b, which must hold the origin."""
    return HalfspaceIntersection(np.column_stack([A, -b]), np.zeros(3)).intersections


def _distinct_faces(hull: Any, points: Any, areas: Any) -> tuple[Any, Any]:
    """One half-space for each flat face, the largest first, each touching the points."""
    normals = hull.equations[:, :3]
    left = np.argsort(-areas, kind="stable")
    flat = _FLAT * np.abs(hull.points).max()
    A = []
    b = []
    while len(left):
        heights = points @ normals[left[0]]
        A.append(normals[left[0]])
        b.append(heights.max())
        alike = normals[left] @ A[-1] > _PARALLEL
        alike[alike] = heights[hull.simplices[left[alike]]].min(-1) > b[-1] - flat
        left = left[1:][~alike[1:]]
    return np.array(A), np.array(b)


def _fewer_faces(A: Any, b: Any, points: Any, most: int) -> tuple[Any, Any]:
    """From the bounding box along the points' own axes, cuts off the vertices that stand out
    most, until there are `most` faces or none stands out."""
    axes = np.linalg.svd(points - points.mean(0), full_matrices=False)[2]
    box = np.concatenate([axes, -axes])
    A = np.concatenate([box, A])
    b = np.concatenate([(points @ box.T).max(0), b])
    rounding = _ROUNDING * b.max()
    kept = list(range(_BOX_FACES))
    while len(kept) < most:
        beyond = _vertices(A[kept], b[kept]) @ A.T - b
        for _ in range(min(most - len(kept), 1 + len(kept) // _KEPT_PER_NEW_FACE)):
            vertex, face = np.unravel_index(beyond.argmax(), beyond.shape)
            if beyond[vertex, face] <= rounding:
                break
            kept.append(int(face))
            beyond[beyond[:, face] > 0] = 0
        else:
            continue
        if (_vertices(A[kept], b[kept]) @ A.T - b).max() <= rounding:
            break
    return A[kept], b[kept]


def faces_of(points: Any, most: int) -> tuple[Any, Any, Any]:
    """A and b of the hull, or of at most `most` faces round it, and the hull's centroid."""
    if not _BOX_FACES <= most <= _native.MAX_FACES:
        raise ValueError(
            f"Polytope: max_faces is {most}; expected {_BOX_FACES} to {_native.MAX_FACES}"
        )
    hull = _hull(points[_hull(points).vertices])

    # The centroid is the weighted mean of those of the tetrahedra from the middle to each triangle.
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
    """The most that a vertex of A y ≤ b lies beyond a face of the points' hull."""
    vertices = _vertices(np.array(A), b - np.array(A) @ center) + center
    faces = _hull(points).equations
    return max(0.0, float((vertices @ faces[:, :3].T + faces[:, 3]).max()))
