"""Describes a built Genesis scene."""

from typing import Any

import numpy as np

from .._core.arguments import read_index_pairs
from .._core.arrays import Array
from .._shapes.exact import Box, Capsule, Cylinder, Plane
from .._shapes.polytope import Polytope
from .._shapes.shape import Shape
from .._shapes.smooth import Ellipsoid, Sphere
from .._shapes.table import ShapeTable
from . import genesis_releases
from .description import SceneDescription, hull_of_mesh

_ABSENT = -1  # This is the shape index of a geom that an environment lacks.
_TURNING_DOFS = 3  # A spherical or free joint has these last.
_FILTER_OPTIONS = {"fixed", "contype", "conaffinity", "welds", "exclude", "include"}


def _primitive(kind: str, size: Array) -> Shape:
    """Genesis gives whole lengths where abut takes halves."""
    match kind:
        case "plane":
            return Plane(size[:3])
        case "sphere":
            return Sphere(size[0])
        case "capsule":
            return Capsule(size[0], size[1] / 2)
        case "cylinder":
            return Cylinder(size[0], size[1] / 2)
        case "ellipsoid":
            return Ellipsoid(size[:3])
        case "box":
            return Box(size[:3] / 2)
    raise ValueError(f"it is of type {kind}")


def _shape(
    geom: Any, max_faces: int | None, hulls: dict[bytes, tuple[Polytope, float]]
) -> tuple[Shape, float | None]:
    """Returns the geom's shape, and for a mesh its hull's error. `hulls` is a cache of both."""
    kind = geom.type.name.lower()
    if kind == "terrain":
        raise ValueError("it is a terrain")
    if not geom.is_convex:
        raise ValueError("Genesis treats its mesh as not convex")
    if kind != "mesh":
        return _primitive(kind, np.asarray(geom.data, float)), None
    vertices = np.asarray(geom.init_verts, float)
    key = vertices.tobytes()
    if key not in hulls:
        hulls[key] = hull_of_mesh(vertices, max_faces)
    return hulls[key]


def _dof_groups(solver: Any) -> Array:
    groups = np.arange(solver.n_dofs)
    for joint in solver.joints:
        if joint.type.name in ("SPHERICAL", "FREE"):
            first_turning = joint.dof_end - _TURNING_DOFS
            groups[first_turning : joint.dof_end] = first_turning
    return groups


def describe(scene: Any, max_faces: int | None, options: dict[str, Any]) -> SceneDescription:
    if not getattr(scene, "is_built", False):
        raise ValueError("scene must be a genesis.Scene on which build() has been called")
    solver = scene.rigid_solver
    release = genesis_releases.installed()
    for name in _FILTER_OPTIONS & {*options}:
        raise TypeError(
            f"from_genesis() takes Genesis's own pairs, so give pairs in place of {name}"
        )
    pairs = options.get("pairs", getattr(solver.collider, release.pairs))
    pairs = read_index_pairs("Scene", "pairs", pairs, solver.n_geoms)
    n_envs = max(solver.n_envs, 1)

    shapes: list[Shape] = []
    hull_errors: dict[int, float] = {}
    hulls: dict[bytes, tuple[Polytope, float]] = {}
    index = np.zeros((n_envs, solver.n_geoms), np.int32)  # A geom in no pair is never looked at.
    index[:, pairs] = _ABSENT
    for number in np.unique(pairs).tolist():
        geom = solver.geoms[number]
        try:
            shape, hull_error = _shape(geom, max_faces, hulls)
        except ValueError as cause:
            raise ValueError(
                f"geom {number}, of link {geom.link.name!r} in {geom.entity.name!r}, is refused: "
                f"{cause}"
            ) from None
        if hull_error is not None:
            hull_errors[number] = hull_error
        envs = slice(None) if geom.active_envs_idx is None else geom.active_envs_idx
        index[envs, number] = len(shapes)
        shapes.append(shape)

    from_solver = {
        "links": [geom.link.idx for geom in solver.geoms],
        "parents": [link.parent_idx for link in solver.links],
        "pairs": pairs,
        # With Genesis's own room, the option that it names on overflow is the one to raise.
        "max_pairs": int(getattr(solver.collider.collider_info, release.max_pairs)[None]),
        "dof_counts": [link.n_dofs for link in solver.links],
        "dof_groups": _dof_groups(solver),
    }
    table = ShapeTable(shapes or [Sphere(1)])  # A table cannot be empty.
    rows = index[0] if (index == index[0]).all() else index
    info = {
        "least_friction": release.least_friction,
        "least_time_constant": 2 * float(solver.rigid_info.substep_dt[None]),
    }
    return SceneDescription(table[rows], n_envs, from_solver | options, info, hull_errors)
