"""The depth of overlap of two of a MuJoCo model's geoms, by a method that shares nothing with abut
or with MuJoCo's collision code. It is slow, and proves its own result.

With h the support function of the Minkowski difference D = A - B, the depth is the least h(n) over
unit directions n, and is negative if the geoms are apart. So any direction bounds it from above.
The convex hull of any support points lies within D, so the origin's depth in that hull bounds it
from below. Support points are added until the two bounds meet.
"""

import itertools
import math

import mujoco
import numpy as np
from scipy.optimize import nnls
from scipy.spatial import ConvexHull

TOLERANCE = 1e-6  # metres between the bounds
MAX_ITERATIONS = 100
FACES_PER_ITERATION = 16
TERNARY_STEPS = 40

PLANE = mujoco.mjtGeom.mjGEOM_PLANE.value
HEIGHT_FIELD = mujoco.mjtGeom.mjGEOM_HFIELD.value
SPHERE = mujoco.mjtGeom.mjGEOM_SPHERE.value
CAPSULE = mujoco.mjtGeom.mjGEOM_CAPSULE.value
ELLIPSOID = mujoco.mjtGeom.mjGEOM_ELLIPSOID.value
CYLINDER = mujoco.mjtGeom.mjGEOM_CYLINDER.value
BOX = mujoco.mjtGeom.mjGEOM_BOX.value
MESH = mujoco.mjtGeom.mjGEOM_MESH.value


def _unit(vectors: np.ndarray) -> np.ndarray:
    """Zero stays zero."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return vectors / np.where(lengths > 0, lengths, 1)


FIRST_DIRECTIONS = _unit(np.array([n for n in itertools.product((-1, 0, 1), repeat=3) if any(n)]))


def is_convex(model: mujoco.MjModel, geom: int) -> bool:
    """Whether it is a bounded convex body. A mesh stands for its hull."""
    return model.geom_type[geom] in (SPHERE, CAPSULE, ELLIPSOID, CYLINDER, BOX, MESH)


def mesh_vertices(model: mujoco.MjModel, mesh: int) -> np.ndarray:
    first = model.mesh_vertadr[mesh]
    return model.mesh_vert[first : first + model.mesh_vertnum[mesh]]


def _local_support_points(model: mujoco.MjModel, geom: int, directions: np.ndarray) -> np.ndarray:
    kind = model.geom_type[geom]
    size = model.geom_size[geom]
    signs = np.where(directions < 0, -1.0, 1.0)
    if kind == SPHERE:
        return size[0] * directions
    if kind == CAPSULE:
        return size[0] * directions + signs * (0, 0, size[1])
    if kind == CYLINDER:
        return size[0] * _unit(directions * (1, 1, 0)) + signs * (0, 0, size[1])
    if kind == ELLIPSOID:
        return size * _unit(size * directions)
    if kind == BOX:
        return size * signs
    vertices = mesh_vertices(model, model.geom_dataid[geom])
    return vertices[(directions @ vertices.T).argmax(-1)]


def support_points(
    model: mujoco.MjModel, data: mujoco.MjData, geom: int, directions: np.ndarray
) -> np.ndarray:
    """A convex geom's farthest point along each unit direction. Both are in the world's frame."""
    rotation = data.geom_xmat[geom].reshape(3, 3)
    local = _local_support_points(model, geom, directions @ rotation)
    return data.geom_xpos[geom] + local @ rotation.T


def _depth_in_hull(points: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
    """The origin's depth in the points' hull, the directions in which to widen the hull next, and
    the hull's vertices."""
    hull = ConvexHull(points, qhull_options="QJ")  # joggled, since many points share a plane
    vertices = points[hull.vertices]
    depths = -hull.equations[:, 3]
    if depths.min() > -TOLERANCE / 10:
        nearest_faces = np.argsort(depths)[:FACES_PER_ITERATION]
        return depths.min(), hull.equations[nearest_faces, :3], vertices
    # The origin is outside. Scaled to sum to 1, the weights w >= 0 that minimise
    # |Σ wᵢ vᵢ|² + (Σ wᵢ - 1)² are those of the hull's nearest point.
    weights = nnls(np.vstack([vertices.T, np.ones(len(vertices))]), (0, 0, 0, 1))[0]
    nearest = weights @ vertices / weights.sum()
    return -np.linalg.norm(nearest), _unit(-nearest[None]), vertices


def _triangles_near(
    model: mujoco.MjModel, field: int, ends: np.ndarray, reach: float
) -> np.ndarray:
    """[triangle, corner, 3]: a height field's, within `reach` of the box round these two points."""
    samples = np.array([model.hfield_ncol[field], model.hfield_nrow[field]])
    heights = (
        model.hfield_data[model.hfield_adr[field] :][: samples.prod()].reshape(samples[::-1]).T
    )
    half_sides, top = model.hfield_size[field, :2], model.hfield_size[field, 2]
    spacing = 2 * half_sides / (samples - 1)
    box = np.array([ends.min(0)[:2] - reach, ends.max(0)[:2] + reach])
    first, last = ((box + half_sides) // spacing).astype(int).clip(0, samples - 2)
    cells = first + np.indices(last - first + 1).reshape(2, -1).T
    corners = (cells[:, None] + [(0, 0), (1, 0), (1, 1), (0, 0), (1, 1), (0, 1)]).reshape(-1, 3, 2)
    return np.dstack(
        [corners * spacing - half_sides, top * heights[corners[..., 0], corners[..., 1]]]
    )


def _depth_in_field(model: mujoco.MjModel, data: mujoco.MjData, field: int, geom: int) -> float:
    """That of a sphere or a capsule whose core is clear of the ground, and otherwise NaN.

    Along the core, the distance to one triangle is convex, so a ternary search finds its least.
    """
    radius, half_length = model.geom_size[geom, :2] * (1, model.geom_type[geom] == CAPSULE)
    ends = data.geom_xpos[geom] + np.outer((-half_length, half_length), data.geom_xmat[geom, 2::3])
    ends = (ends - data.geom_xpos[field]) @ data.geom_xmat[field].reshape(3, 3)
    corners = _triangles_near(model, model.geom_dataid[field], ends, 2 * radius)
    edges = np.roll(corners, -1, 1) - corners
    normals = _unit(np.cross(edges[:, 0], edges[:, 1]))

    def distances(shares: np.ndarray) -> np.ndarray:
        offsets = (ends[0] + shares[:, None] * (ends[1] - ends[0]))[:, None] - corners
        along = ((offsets * edges).sum(-1) / (edges**2).sum(-1)).clip(0, 1)
        to_edges = np.linalg.norm(offsets - along[..., None] * edges, axis=-1).min(-1)
        is_over = ((np.cross(edges, offsets) * normals[:, None]).sum(-1) >= 0).all(-1)
        return np.where(is_over, abs((offsets[:, 0] * normals).sum(-1)), to_edges)

    low, high = np.zeros(len(corners)), np.ones(len(corners))
    for _ in range(TERNARY_STEPS):
        first, second = (2 * low + high) / 3, (low + 2 * high) / 3
        rises = distances(first) < distances(second)
        low, high = np.where(rises, low, first), np.where(rises, second, high)
    offsets = ends[0] - corners
    is_beneath = (np.cross(edges, offsets)[..., 2] >= 0).all(-1)
    has_sunk = ((offsets[:, 0] * normals).sum(-1)[is_beneath] < 0).any()
    least = distances(low).min()
    return math.nan if has_sunk or least < TOLERANCE else float(radius - least)


def depth(model: mujoco.MjModel, data: mujoco.MjData, a: int, b: int) -> float:
    """Positive in overlap. It is NaN if the pair has no method, or if the bounds do not meet."""
    if model.geom_type[b] in (PLANE, HEIGHT_FIELD):
        a, b = b, a
    if model.geom_type[a] == HEIGHT_FIELD and model.geom_type[b] in (SPHERE, CAPSULE):
        return _depth_in_field(model, data, a, b)
    if model.geom_type[a] == PLANE and is_convex(model, b):
        up = data.geom_xmat[a].reshape(3, 3)[:, 2]
        lowest = support_points(model, data, b, -up[None])[0]
        return float((data.geom_xpos[a] - lowest) @ up)
    if not (is_convex(model, a) and is_convex(model, b)):
        return math.nan
    points = np.empty((0, 3))
    directions = FIRST_DIRECTIONS
    upper = math.inf
    for _ in range(MAX_ITERATIONS):
        added = support_points(model, data, a, directions)
        added -= support_points(model, data, b, -directions)
        upper = min(upper, (added * directions).sum(-1).min())
        lower, directions, points = _depth_in_hull(np.concatenate([points, added]))
        if upper - lower < TOLERANCE:
            return float(upper)
    return math.nan
