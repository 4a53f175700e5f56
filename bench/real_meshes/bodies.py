"""Convex bodies in NumPy, from a mesh's own vertices or a primitive's sizes. Their geometry shares
no code with the library. Everything here is in the body's own frame."""

import functools
import itertools
from dataclasses import dataclass

import numpy as np
from scipy.optimize import nnls
from scipy.spatial import ConvexHull

import abut

from .workloads import unit

# Points that spread along an axis by less than this share of their coordinates have no width there.
NO_WIDTH = 1e-14
HEIGHTS_AT_ONCE = 1 << 18  # which stay in the cache
TOP_VERTICES = 48
UP = np.array([0.0, 0.0, 1.0])


def nearest_in_hull(points: np.ndarray) -> np.ndarray:
    """The point of their hull that is nearest to the origin, in any number of dimensions.

    Scaled to sum to 1, the weights w ≥ 0 that minimise |Σ wᵢ pᵢ|² + (Σ wᵢ - 1)² are that point's.
    The result is a weighted mean of the points, so it lies in the hull however the solve fares.
    The points should be distinct, or the solve may stop short.
    """
    system = np.ones((points.shape[1] + 1, len(points)))
    system[:-1] = points.T / (abs(points).max() or 1)
    weights = nnls(system, np.eye(len(system))[-1], maxiter=30 * len(points))[0]
    return weights @ points / weights.sum()


@dataclass(frozen=True)
class Surface:
    """A hull, with as many dimensions as its points span."""

    vertices: np.ndarray
    facets: np.ndarray
    """[facet, dimensions, 3]: a solid's triangles, a flat hull's edges or a segment's ends."""
    normals: np.ndarray
    """Each facet's, outward."""
    axes: np.ndarray
    """The points' principal axes, with the thinnest last."""
    centroid: np.ndarray

    @property
    def dimensions(self) -> int:
        return self.facets.shape[1]


def surface_of(points: np.ndarray) -> Surface:
    """Qhull is given the points stretched to equal widths, where a thin hull is well conditioned.
    Stretching does not change which points are vertices."""
    middle = points.mean(0)
    padded = np.concatenate([points - middle, np.zeros((2, 3))])
    axes = np.linalg.svd(padded, full_matrices=False)[2]
    widths = np.ptp(points @ axes.T, axis=0)
    has_width = widths > NO_WIDTH * abs(points).max()
    stretch = axes[has_width] / widths[has_width, None]
    stretched = (points - middle) @ stretch.T
    if has_width.sum() == 1:
        indices = np.array([[stretched.argmin()], [stretched.argmax()]])
        normals = np.array([[-1.0], [1.0]])
    else:
        hull = ConvexHull(stretched, qhull_options="Qt Q12")
        indices = hull.simplices
        normals = hull.equations[:, :-1]
    # The centroid is the weighted mean of those of the simplices from the middle to each facet.
    volumes = abs(np.linalg.det(stretched[indices]))
    offsets = (points[indices] - middle).sum(1) / (has_width.sum() + 1)
    return Surface(
        vertices=points[np.unique(indices)],
        facets=points[indices],
        normals=unit(normals @ stretch),
        axes=axes,
        centroid=middle + volumes @ offsets / volumes.sum(),
    )


class Body:
    """A core, rounded by a convex radius. Unless a subclass says otherwise, the core is the hull of
    `core_vertices`, and the body grows about its origin."""

    core_vertices: np.ndarray
    convex_radius = 0.0
    center = np.zeros(3)
    outer_radius: float
    inner_radius: float
    shape: abut.Shape
    face_normals = np.eye(3)

    def __init__(self, numbers: np.ndarray) -> None:
        self.numbers = np.asarray(numbers, float)
        """All that defines the body: a mesh's vertices, or a primitive's sizes."""

    def core_support_points(self, directions: np.ndarray) -> np.ndarray:
        return self.core_vertices[(directions @ self.core_vertices.T).argmax(-1)]

    def heights(self, directions: np.ndarray) -> np.ndarray:
        """The support function: the greatest n·y over the body, for each unit n."""
        return (self.core_support_points(directions) * directions).sum(-1) + self.convex_radius

    def outside(self, points: np.ndarray) -> np.ndarray:
        """Each point's distance from the body, or more. It is at most 0 inside."""
        nearest = [nearest_in_hull(self.core_vertices - point) for point in points]
        return np.linalg.norm(np.reshape(nearest, (-1, 3)), axis=-1) - self.convex_radius

    def outside_top(self, points: np.ndarray, normals: np.ndarray) -> np.ndarray:
        """The same, but it may look only at the part of the body that is highest along each
        normal. That is where a witness should be."""
        return self.outside(points)

    def random_faces(self, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """The normal and a point of each. A curved side counts as a face."""
        normals = rng.choice(self.face_normals, count)
        return normals, normals * self.heights(normals)[:, None]


class Mesh(Body):
    @functools.cached_property
    def shape(self) -> abut.Polytope:
        return abut.Polytope.from_vertices(self.numbers)

    @functools.cached_property
    def surface(self) -> Surface:
        return surface_of(self.numbers)

    @property
    def core_vertices(self) -> np.ndarray:
        return self.surface.vertices

    @functools.cached_property
    def center(self) -> np.ndarray:
        """Alpha is defined about the centre that the shape states."""
        return np.array(self.shape.center)

    @functools.cached_property
    def outer_radius(self) -> float:
        return np.linalg.norm(self.core_vertices - self.surface.centroid, axis=-1).max()

    @functools.cached_property
    def inner_radius(self) -> float:
        if self.surface.dimensions < 3:
            return 0.0
        offsets = self.surface.facets[:, 0] - self.surface.centroid
        return (offsets * self.surface.normals).sum(-1).min()

    def heights(self, directions: np.ndarray) -> np.ndarray:
        """From every vertex of the mesh, so that nothing rests on Qhull's choice of them."""
        parts = 1 + len(directions) * len(self.numbers) // HEIGHTS_AT_ONCE
        heights = [(part @ self.numbers.T).max(-1) for part in np.array_split(directions, parts)]
        return np.concatenate(heights)

    def outside_top(self, points: np.ndarray, normals: np.ndarray) -> np.ndarray:
        vertices = self.core_vertices
        count = min(TOP_VERTICES, len(vertices))
        nearest = [
            nearest_in_hull(vertices[np.argpartition(vertices @ normal, -count)[-count:]] - point)
            for point, normal in zip(points, normals, strict=True)
        ]
        return np.linalg.norm(nearest, axis=-1)

    def random_faces(self, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Half are hit by rays from the centroid, which favours large faces, or are a flat hull's
        own sides. The rest are any facets."""
        surface = self.surface
        chosen = rng.integers(len(surface.facets), size=count)
        is_large = rng.random(count) < 0.5
        if surface.dimensions < 3:
            sides = surface.axes[-1] * rng.choice([-1, 1], (count, 1))
            normals = np.where(is_large[:, None], sides, surface.normals[chosen])
            points = np.where(is_large[:, None], surface.centroid, surface.facets[chosen].mean(1))
            return normals, points
        distances = ((surface.facets[:, 0] - surface.centroid) * surface.normals).sum(-1)
        hit = (rng.normal(size=(count, 3)) @ surface.normals.T / distances).argmax(-1)
        chosen = np.where(is_large, hit, chosen)
        return surface.normals[chosen], surface.facets[chosen].mean(1)


class Sphere(Body):
    def __init__(self, numbers: np.ndarray) -> None:
        super().__init__(numbers)
        (radius,) = self.numbers
        self.shape = abut.Sphere(radius)
        self.core_vertices = np.zeros((1, 3))
        self.convex_radius = self.inner_radius = self.outer_radius = radius


class Box(Body):
    def __init__(self, numbers: np.ndarray) -> None:
        super().__init__(numbers)
        self.shape = abut.Box(self.numbers)
        self.core_vertices = self.numbers * list(itertools.product((-1, 1), repeat=3))
        self.inner_radius = self.numbers.min()
        self.outer_radius = np.linalg.norm(self.numbers)

    def outside(self, points: np.ndarray) -> np.ndarray:
        return np.linalg.norm(np.maximum(abs(points) - self.numbers, 0), axis=-1)


class Capsule(Body):
    def __init__(self, numbers: np.ndarray) -> None:
        super().__init__(numbers)
        radius, half_length = self.numbers
        self.shape = abut.Capsule(radius, half_length)
        self.core_vertices = np.array([-UP, UP]) * half_length
        self.convex_radius = self.inner_radius = radius
        self.outer_radius = radius + half_length


class Cylinder(Body):
    def __init__(self, numbers: np.ndarray) -> None:
        super().__init__(numbers)
        self.shape = abut.Cylinder(*self.numbers)
        self.inner_radius = self.numbers.min()
        self.outer_radius = np.linalg.norm(self.numbers)

    def core_support_points(self, directions: np.ndarray) -> np.ndarray:
        radius, half_length = self.numbers
        angles = np.arctan2(directions[:, 1], directions[:, 0])
        ends = np.copysign(half_length, directions[:, 2])
        return np.column_stack([radius * np.cos(angles), radius * np.sin(angles), ends])

    def outside(self, points: np.ndarray) -> np.ndarray:
        section = np.column_stack([np.hypot(points[:, 0], points[:, 1]), abs(points[:, 2])])
        return np.linalg.norm(np.maximum(section - self.numbers, 0), axis=-1)


class Plane(Body):
    """Solid where z ≤ 0. Its heights hold only along its own normal."""

    shape = abut.Plane()
    core_vertices = np.zeros((1, 3))
    outer_radius = inner_radius = np.inf
    face_normals = UP[None]

    def outside(self, points: np.ndarray) -> np.ndarray:
        return np.maximum(points[:, 2], 0)


KINDS = {kind.__name__: kind for kind in (Mesh, Sphere, Box, Capsule, Cylinder, Plane)}
