"""Proofs of the library's results from the bodies' own geometry, to the tolerances of
docs/limits.md.

Each gives, by kind of miss, every pose's error in units of its tolerance. A pose passes only if all
of its errors are at most 1, which NaN is not.
"""

import dataclasses

import numpy as np

import abut

from . import least_depth
from .bodies import UP, Plane, nearest_in_hull
from .cases import Case, Result
from .workloads import as_rotation, unit

DISTANCE_TOLERANCE = {np.float32: 1e-4, np.float64: 1e-8}  # of the smaller outer radius
ALPHA_TOLERANCE = {np.float32: 1e-5, np.float64: 1e-9}
ROUNDINGS = 16
DEEP_TOLERANCE = {np.float32: 1e-2, np.float64: 0.0}  # of the depth
MAX_ASPECT_RATIO = 1e4
# float32's tolerance in alpha grows with the aspect ratio. The witnesses of a thin body are given
# only a little of that: this many times a thick one's tolerance.
THIN_ASPECT_RATIO = 100
THIN_WITNESS_FACTOR = {np.float32: 10, np.float64: 1}
# The least depth is found this many times more closely than float64's is held to it.
LEAST_DEPTH_ACCURACY = 10

Errors = dict[str, np.ndarray]


def dot(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return (first * second).sum(-1)


def length(vectors: np.ndarray) -> np.ndarray:
    return np.linalg.norm(vectors, axis=-1)


class Placed:
    """A case's bodies at the poses that a result was solved at."""

    def __init__(self, case: Case, result: Result) -> None:
        self.a = case.partner
        self.b = case.mesh
        self.has_plane = isinstance(self.a, Plane)
        self.pos = result.pose[0]
        self.rotation = as_rotation(result.pose[1])
        self.center_b = self.pos + self.rotation.apply(self.b.center)
        self.offset = self.center_b - self.a.center
        self.radii = self.b.outer_radius + (0 if self.has_plane else self.a.outer_radius)
        self.epsilon = np.finfo(result.precision).eps
        self.rounding = ROUNDINGS * self.epsilon * np.maximum(length(self.offset), self.radii)
        smaller = min(self.a.outer_radius, self.b.outer_radius)
        self.tolerance = DISTANCE_TOLERANCE[result.precision] * smaller + self.rounding

    def parting(self, normals: np.ndarray) -> np.ndarray:
        """How far apart the bodies are along each: a lower bound on their signed distance."""
        heights_b = self.b.heights(self.rotation.apply(-normals, inverse=True))
        return dot(normals, self.pos) - self.a.heights(normals) - heights_b

    def outside(
        self, witnesses: tuple[np.ndarray, np.ndarray], normals: np.ndarray, tolerance: np.ndarray
    ) -> np.ndarray:
        """How far either witness is from its body, in tolerances."""
        witness_b = self.rotation.apply(witnesses[1] - self.pos, inverse=True)
        normals_b = self.rotation.apply(-normals, inverse=True)
        worst = np.zeros(len(normals))
        for body, points, outward in (
            (self.a, witnesses[0], normals),
            (self.b, witness_b, normals_b),
        ):
            distances = body.outside_top(points, outward)
            is_elsewhere = distances > tolerance
            distances[is_elsewhere] = body.outside(points[is_elsewhere])
            worst = np.maximum(worst, distances)
        return worst / tolerance

    def normal_error(self, normals: np.ndarray) -> np.ndarray:
        """A normal is unit, and a plane has no other than its own."""
        error = length(normals - UP) if self.has_plane else abs(length(normals) - 1)
        return error / (ROUNDINGS * self.epsilon)


def _without_failures(result: Result) -> tuple[np.ndarray, Result]:
    """Which poses were solved, and the result with finite numbers in place of the others'."""
    names = [field.name for field in dataclasses.fields(result)]
    reals = {name: getattr(result, name) for name in names[names.index("measure") :]}
    reals = {name: array for name, array in reals.items() if array is not None}
    solved = result.ok & (length(result.normal) > 0)
    for array in reals.values():
        solved &= np.isfinite(array).reshape(len(solved), -1).all(-1)
    finite = {name: np.where(solved, array.T, 1).T for name, array in reals.items()}
    return solved, dataclasses.replace(result, **finite)


def _with_failures(result: Result, solved: np.ndarray, errors: Errors) -> Errors:
    """A pose that was not solved is one miss, and its other errors mean nothing."""
    return {
        "failed": np.where(result.ok, 0, np.inf),
        "not finite": np.where(result.ok & ~solved, np.inf, 0),
        **{kind: np.where(solved, error, 0) for kind, error in errors.items()},
    }


def best_directions(case: Case, results: list[Result]) -> np.ndarray:
    """By pose, the direction of least overlap wherever any result claims an overlap. The first
    result's poses are used, and must be in float64."""
    placed = Placed(case, results[0])
    directions = np.tile(UP, (len(placed.pos), 1))
    if placed.has_plane:
        return directions
    overlaps = np.any([each.measure < -Placed(case, each).tolerance for each in results], 0)
    normals = unit(np.stack([_without_failures(each)[1].normal for each in results], 1))
    rotations = placed.rotation.as_matrix()
    for row in np.flatnonzero(overlaps):
        tolerance = placed.tolerance[row] / LEAST_DEPTH_ACCURACY
        directions[row] = least_depth.best_direction(
            placed.a, placed.b, placed.pos[row], rotations[row], normals[row], tolerance
        )
    return directions


def distance_errors(case: Case, given: Result, best: np.ndarray) -> Errors:
    """The support heights along the normal bound the signed distance from below. Witnesses within
    the bodies bound it from above if those are apart, and `best` directions do if they overlap."""
    solved, result = _without_failures(given)
    placed = Placed(case, result)
    distance = result.measure
    normal = unit(result.normal)
    # No body is narrower than twice its inner radius, so this is within a quarter of its width.
    is_shallow = -distance < min(placed.a.inner_radius, placed.b.inner_radius) / 2
    is_bound = (result.status & abut.Status.DEEP != 0) & ~is_shallow
    slack = is_bound * DEEP_TOLERANCE[result.precision] * abs(distance)
    apart = result.witness_b - result.witness_a - distance[:, None] * normal
    is_unproved = np.isnan(best).any(-1)
    excess = placed.parting(best) - distance
    errors = {
        "bad normal": placed.normal_error(result.normal),
        "support heights": abs(placed.parting(normal) - distance) / placed.tolerance,
        "witness outside": placed.outside(result.witnesses, normal, placed.tolerance + slack),
        "witnesses' offset": length(apart) / (placed.tolerance + slack),
        "not the least depth": np.where(is_bound | is_unproved, 0, excess / placed.tolerance),
        "least depth not proved": np.where(is_unproved & ~is_bound, np.inf, 0),
    }
    return _with_failures(given, solved, errors)


def growth_errors(case: Case, given: Result) -> Errors:
    """The support heights along the normal bound alpha from below. It is bounded from above by
    witnesses within the bodies that meet when both have grown by alpha.

    The errors are lengths at the bodies' real size, since a flat body has no aspect ratio. In
    float32 they are held to alpha's tolerance times the outer radii, which gives alpha the
    aspect ratio along the normal; in float64, times the bodies' reach along the normal.
    """
    solved, result = _without_failures(given)
    placed = Placed(case, result)
    alpha = result.measure
    normal = unit(result.normal)
    rise = dot(normal, placed.offset)
    reach = rise - placed.parting(normal)
    scale = placed.radii if result.precision is np.float32 else reach
    # The centres are rounded where they lie, which may be far from the bodies' origins.
    far = length(placed.pos) + length(placed.a.center) + length(placed.b.center)
    rounding = placed.rounding + 2 * placed.epsilon * far
    tolerance = ALPHA_TOLERANCE[result.precision] * scale + rounding
    grown_tolerance = abs(alpha) * tolerance + rounding
    arm_b = result.witness_b - placed.center_b
    if placed.has_plane:  # It does not grow, and its witness is the foot of the other.
        meeting = result.witness_b * (1 - UP) - result.witness_a
        meeting[:, 2] = abs(meeting[:, 2]) + abs(arm_b[:, 2] + reach)
        meeting_error = length(meeting) / tolerance
    else:
        meeting = alpha[:, None] * (result.witness_a - placed.a.center - arm_b) - placed.offset
        # Alpha's own relative error moves them apart by that share of the offset.
        most = ALPHA_TOLERANCE[result.precision] * MAX_ASPECT_RATIO
        relative = tolerance / np.maximum(reach, tolerance / most)
        meeting_error = length(meeting) / (grown_tolerance + relative * length(placed.offset))
    is_thin = any(
        body.outer_radius > THIN_ASPECT_RATIO * body.inner_radius for body in (placed.a, placed.b)
    )
    witness_tolerance = tolerance * (THIN_WITNESS_FACTOR[result.precision] if is_thin else 1)
    errors = {
        "bad normal": placed.normal_error(result.normal),
        # Only a plane can have a centre behind it.
        "negative alpha": np.where((alpha >= 0) | placed.has_plane, 0, np.inf),
        "support heights": abs(alpha * reach - rise) / grown_tolerance,
        "witness outside": placed.outside(result.witnesses, normal, witness_tolerance),
        "witnesses' offset": meeting_error,
    }
    errors = _with_failures(given, solved, errors)
    errors["failed"][_has_no_alpha(placed)] = 0
    return errors


def _has_no_alpha(placed: Placed) -> np.ndarray:
    """Where a flat body lies parallel to a plane or to another flat body, growing never brings
    them together. Beyond the supported aspect ratio such a pair may fail, if it says so."""
    axes = placed.rotation.apply(placed.b.surface.axes[-1])
    widths = -placed.parting(axes) - placed.parting(-axes)
    if placed.has_plane:
        up = np.broadcast_to(UP, axes.shape).copy()
        widths = -placed.parting(up) - placed.parting(-up)
    return widths < placed.radii / MAX_ASPECT_RATIO


def resting_errors(case: Case, given: Result) -> Errors:
    """The mesh rests on a partner whose top is level. Seen from above, the manifold's points must
    surround its centroid."""
    solved, result = _without_failures(given)
    placed = Placed(case, result)
    centroids = placed.pos + placed.rotation.apply(placed.b.surface.centroid)
    offsets = (result.manifold_points - centroids[:, None])[..., :2]
    beyond = length(np.array([nearest_in_hull(np.unique(points, axis=0)) for points in offsets]))
    witnesses = result.manifold_witness_a.swapaxes(0, 1), result.manifold_witness_b.swapaxes(0, 1)
    up = np.tile(UP, (len(solved), 1))
    outside = [placed.outside(pair, up, placed.tolerance) for pair in zip(*witnesses, strict=True)]
    errors = {
        "wrong depth": abs(placed.parting(up) - result.measure) / placed.tolerance,
        "centroid outside the manifold": beyond / placed.tolerance,
        "manifold's witness outside": np.max(outside, 0),
    }
    return _with_failures(given, solved, errors)
