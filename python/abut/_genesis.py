"""A scene from a built Genesis scene, on its solver's own buffers.

Genesis has no public way to them, and moves them between releases. These are those of 1.4.
"""

from typing import Any

import numpy as np

from ._exact import Box, Capsule, Cylinder, Plane, Polytope
from ._fields import Array
from ._mujoco import SceneType
from ._results import Collisions
from ._scene import Scene
from ._scene_info import read_pairs
from ._shape import Shape, ShapeTable
from ._smooth import Ellipsoid, Sphere

_MATERIALS = ("friction", "friction_torsional", "friction_rolling", "sol_params")


def _view(field: Any, by_env: bool = True) -> Array:
    """A tensor on the field's memory, with the environment's axis first."""
    from genesis.utils.misc import qd_to_torch

    return qd_to_torch(field, transpose=by_env, copy=False)


class Host:
    def __init__(self, solver: Any) -> None:
        self.solver = solver

    def poses(self) -> tuple[Array, Array]:
        geoms = self.solver.dyn_state.geoms
        return _view(geoms.pos), _view(geoms.quat)

    def materials(self) -> dict[str, Array]:
        found = {
            name: _view(getattr(self.solver.dyn_info.geoms, name), False) for name in _MATERIALS
        }
        return found | {"friction_ratio": _view(self.solver.dyn_state.geoms.friction_ratio)}

    def joints(self) -> tuple[tuple[Array, Array], Array]:
        state = self.solver.dyn_state
        return (_view(state.dofs.cdof_ang), _view(state.dofs.cdof_vel)), _view(state.links.root_COM)

    def replace_collider(self, scene: Scene) -> None:
        import quadrants
        import torch

        if scene._info["signs"] != 0:
            raise ValueError('Genesis steps only on contacts with signs="genesis"')
        collider = self.solver.collider
        state, data = collider.collider_state, collider.collider_state.contact_data
        room = int(collider.collider_info.max_contacts[None])
        order = _view(state.contact_sort_idx)
        in_order = torch.arange(order.shape[1], dtype=order.dtype, device=order.device)
        names = {name: name for name in ("pos", "normal", "penetration", "pair_idx", *_MATERIALS)}
        names |= {name: f"{name}_idx" for name in ("geom_a", "geom_b", "link_a", "link_b")}
        out = Collisions(
            **{name: _view(getattr(data, theirs))[:, :room] for name, theirs in names.items()}
        )
        out.n_contacts = _view(state.n_contacts, False)
        out.status, out.n_contacts_needed, out.n_pairs_needed = (
            torch.zeros_like(out.n_contacts) for _ in range(3)
        )
        scene.live = out

        def detection(envs_idx: Any = None, *, is_step: bool = True) -> None:
            """Outside a step it is asked for a report, which Genesis keeps its own books on."""
            if not is_step:
                own_detection(envs_idx, is_step=False)
                return
            if order.is_cuda:  # its kernels and PyTorch's are not known to share a stream
                quadrants.sync()
            scene.collide(out=out)
            order[:] = in_order
            if order.is_cuda:
                torch.cuda.current_stream(order.device).synchronize()

        own_detection, collider.detection = collider.detection, detection


def _shape(
    geom: Any, max_faces: int, hulls: dict[bytes, tuple[Polytope, float]]
) -> tuple[Shape, float | None]:
    kind, size = geom.type.name.lower(), np.asarray(geom.data, float)
    if kind == "terrain" or not geom.is_convex:
        raise ValueError(
            "it is a terrain" if kind == "terrain" else "Genesis treats its mesh as not convex"
        )
    if kind == "mesh":
        points = np.asarray(geom.init_verts, float)
        if points.tobytes() not in hulls:
            hull = Polytope.from_vertices(points, max_faces=max_faces)
            hulls[points.tobytes()] = hull, hull.overhang(points)
        return hulls[points.tobytes()]
    if kind in ("capsule", "cylinder"):
        return (Capsule if kind == "capsule" else Cylinder)(size[0], size[1] / 2), None
    if kind in ("ellipsoid", "box"):
        return (Ellipsoid(size[:3]) if kind == "ellipsoid" else Box(size[:3] / 2)), None
    if kind not in ("plane", "sphere"):
        raise ValueError(f"it is of type {kind}")
    return (Plane(size[:3]) if kind == "plane" else Sphere(size[0])), None


def _dof_groups(solver: Any) -> Any:
    groups = np.arange(solver.n_dofs)
    for joint in solver.joints:
        if joint.type.name in ("SPHERICAL", "FREE"):
            groups[joint.dof_end - 3 : joint.dof_end] = joint.dof_end - 3
    return groups


def build(
    scene_type: type[SceneType], scene: Any, max_faces: int, options: dict[str, Any]
) -> SceneType:
    if not getattr(scene, "is_built", False):
        raise ValueError("scene must be a genesis.Scene on which build() has been called")
    solver = scene.rigid_solver
    if not hasattr(solver, "dyn_state") or not hasattr(solver.collider, "_valid_geom_pairs"):
        raise RuntimeError(
            "this release of Genesis keeps its buffers elsewhere; abut knows those of 1.4"
        )
    for name in {"fixed", "contype", "conaffinity", "welds", "exclude", "include"} & {*options}:
        raise TypeError(
            f"from_genesis() takes Genesis's own pairs, so give pairs in place of {name}"
        )
    pairs = read_pairs(
        "pairs", options.get("pairs", solver.collider._valid_geom_pairs), solver.n_geoms
    )
    n_envs = max(solver.n_envs, 1)
    shapes: list[Shape] = []
    errors: dict[int, float] = {}
    hulls: dict[bytes, tuple[Polytope, float]] = {}
    index = np.zeros((n_envs, solver.n_geoms), np.int32)  # a geom in no pair is never looked at
    index[:, pairs] = -1
    for number in np.unique(pairs).tolist():
        geom = solver.geoms[number]
        try:
            shape, error = _shape(geom, max_faces, hulls)
        except ValueError as cause:
            raise ValueError(
                f"geom {number}, of link {geom.link.name!r} in {geom.entity.name!r}, is refused: "
                f"{cause}"
            ) from None
        errors |= {} if error is None else {number: error}
        index[slice(None) if geom.active_envs_idx is None else geom.active_envs_idx, number] = len(
            shapes
        )
        shapes.append(shape)

    described = {
        "links": [geom.link.idx for geom in solver.geoms],
        "parents": [link.parent_idx for link in solver.links],
        "pairs": pairs,
        "dof_counts": [link.n_dofs for link in solver.links],
        "dof_groups": _dof_groups(solver),
    }
    rows = index[0] if (index == index[0]).all() else index
    result = scene_type(ShapeTable(shapes or [Sphere(1)])[rows], n_envs, **(described | options))
    result._info["least_time_constant"] = 2 * float(solver.rigid_info.substep_dt[None])
    result._host, result.hull_errors = Host(solver), errors
    return result
