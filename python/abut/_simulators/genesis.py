"""Describes a built Genesis scene, and reaches its solver's own buffers.

Genesis has no public way to those, and moves them between releases. These are the places in 1.4.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._core.arguments import read_index_pairs
from .._core.arrays import Array
from .._core.operation import NamedArrays
from .._shapes.exact import Box, Capsule, Cylinder, Plane
from .._shapes.polytope import Polytope
from .._shapes.shape import Shape
from .._shapes.smooth import Ellipsoid, Sphere
from .._shapes.table import ShapeTable
from .description import MATERIALS, SceneDescription, hull_of_mesh

_ABSENT = -1  # This is the shape index of a geom that an environment lacks.
_TURNING_DOFS = 3  # A spherical or free joint has these last.
_FILTER_OPTIONS = {"fixed", "contype", "conaffinity", "welds", "exclude", "include"}


def _view(field: Any, by_env: bool = True) -> Array:
    """A tensor on the field's memory, with the environment's axis first."""
    from genesis.utils.misc import qd_to_torch

    return qd_to_torch(field, transpose=by_env, copy=False)


class LiveBuffers:
    """The buffers of a scene's rigid solver, as PyTorch tensors."""

    def __init__(self, scene: Any) -> None:
        self._solver = scene.rigid_solver

    def poses(self) -> tuple[Array, Array]:
        geoms = self._solver.dyn_state.geoms
        return _view(geoms.pos), _view(geoms.quat)

    def materials(self) -> NamedArrays:
        geoms = self._solver.dyn_info.geoms
        shared = {name: _view(getattr(geoms, name), by_env=False) for name in MATERIALS}
        return shared | {"friction_ratio": _view(self._solver.dyn_state.geoms.friction_ratio)}

    def joints(self) -> tuple[tuple[Array, Array], Array]:
        """Returns the `cdof` and `root_com` of Scene.measure."""
        state = self._solver.dyn_state
        return (_view(state.dofs.cdof_ang), _view(state.dofs.cdof_vel)), _view(state.links.root_COM)

    def contacts(self) -> NamedArrays:
        """The arrays of a Collisions. Those that Genesis has no buffer for are new."""
        import torch

        collider = self._solver.collider
        state = collider.collider_state
        capacity = int(collider.collider_info.max_contacts[None])
        theirs = {name: name for name in ("pos", "normal", "penetration", "pair_idx", *MATERIALS)}
        theirs |= {name: f"{name}_idx" for name in ("geom_a", "geom_b", "link_a", "link_b")}
        arrays = {
            name: _view(getattr(state.contact_data, field))[:, :capacity]
            for name, field in theirs.items()
        }
        arrays["n_contacts"] = _view(state.n_contacts, by_env=False)
        for name in ("status", "n_contacts_needed", "n_pairs_needed"):
            arrays[name] = torch.zeros_like(arrays["n_contacts"])
        return arrays

    def replace_detection(self, fill_contacts: Callable[[], object]) -> None:
        """Makes each of Genesis's steps call `fill_contacts` in place of its own collider."""
        import quadrants
        import torch

        collider = self._solver.collider
        own_detection = collider.detection
        order = _view(collider.collider_state.contact_sort_idx)
        in_order = torch.arange(order.shape[1], dtype=order.dtype, device=order.device)

        def detection(envs_idx: Any = None, *, is_step: bool = True) -> None:
            """Outside a step it is asked for a report, which Genesis keeps its own books on."""
            if not is_step:
                own_detection(envs_idx, is_step=False)
                return
            if order.is_cuda:  # Its kernels and PyTorch's are not known to share a stream.
                quadrants.sync()
            fill_contacts()
            order[:] = in_order
            if order.is_cuda:
                torch.cuda.current_stream(order.device).synchronize()

        collider.detection = detection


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
    if not hasattr(solver, "dyn_state") or not hasattr(solver.collider, "_valid_geom_pairs"):
        raise RuntimeError(
            "this release of Genesis keeps its buffers elsewhere; abut knows those of 1.4"
        )
    for name in _FILTER_OPTIONS & {*options}:
        raise TypeError(
            f"from_genesis() takes Genesis's own pairs, so give pairs in place of {name}"
        )
    pairs = options.get("pairs", solver.collider._valid_geom_pairs)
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
        "dof_counts": [link.n_dofs for link in solver.links],
        "dof_groups": _dof_groups(solver),
    }
    table = ShapeTable(shapes or [Sphere(1)])  # A table cannot be empty.
    rows = index[0] if (index == index[0]).all() else index
    info = {"least_time_constant": 2 * float(solver.rigid_info.substep_dt[None])}
    return SceneDescription(table[rows], n_envs, from_solver | options, info, hull_errors)
