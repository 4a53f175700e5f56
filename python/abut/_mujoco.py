"""A scene from a MuJoCo model."""

from typing import Any, TypeVar

import numpy as np

from ._exact import Box, Capsule, Cylinder, Plane, Polytope
from ._scene import Scene
from ._shape import Shape
from ._smooth import Ellipsoid, Sphere

SceneType = TypeVar("SceneType", bound=Scene)


def _primitive(kind: str, size: Any) -> Shape | None:
    if kind in ("capsule", "cylinder"):
        return (Capsule if kind == "capsule" else Cylinder)(size[0], size[1])
    if kind in ("ellipsoid", "box"):
        return (Ellipsoid if kind == "ellipsoid" else Box)(size)
    return Plane() if kind == "plane" else Sphere(size[0]) if kind == "sphere" else None


def _dof_groups(mujoco: Any, model: Any) -> Any:
    """A ball joint turns as one rotation vector, and so does a free joint after it has moved."""
    dofs, joints = np.arange(model.nv), model.dof_jntid
    first, kinds = model.jnt_dofadr[joints], model.jnt_type[joints]
    groups = np.where(kinds == mujoco.mjtJoint.mjJNT_BALL.value, first, dofs)
    return np.where(
        (kinds == mujoco.mjtJoint.mjJNT_FREE.value) & (dofs >= first + 3), first + 3, groups
    )


def build(
    scene_type: type[SceneType], model: Any, n_envs: int, max_faces: int, options: dict[str, Any]
) -> SceneType:
    import mujoco

    if not isinstance(model, mujoco.MjModel):
        raise TypeError(f"model must be a mujoco.MjModel, not {type(model).__name__}")
    for flex in np.flatnonzero(model.flex_contype | model.flex_conaffinity):
        name = mujoco.mj_id2name(model, mujoco.mjtObj.mjOBJ_FLEX, flex)
        raise ValueError(f"flex {name or flex!r} can collide, but abut's bodies are rigid")
    include = np.column_stack([model.pair_geom1, model.pair_geom2])
    include, chosen = np.unique(np.sort(include, -1), return_index=True, axis=0)
    given = options.get("pairs")
    collides = (model.geom_contype | model.geom_conaffinity != 0) & (given is None)
    collides[include if given is None else np.asarray(given, int)] = True

    shapes: list[Shape | None] = [None] * model.ngeom
    hulls: dict[int, tuple[Polytope, float]] = {}
    errors = {}
    for geom in np.flatnonzero(collides).tolist():
        kind = mujoco.mjtGeom(model.geom_type[geom]).name.removeprefix("mjGEOM_").lower()
        label, mesh = f"geom {model.geom(geom).name or geom!r}", int(model.geom_dataid[geom])
        try:
            if kind == "mesh" and mesh not in hulls:
                points = model.mesh_vert[model.mesh_vertadr[mesh] :][: model.mesh_vertnum[mesh]]
                hull = Polytope.from_vertices(points, max_faces=max_faces)
                hulls[mesh] = hull, hull.overhang(points)
            if kind == "mesh":
                shapes[geom], errors[geom] = hulls[mesh]
            else:
                shapes[geom] = _primitive(kind, model.geom_size[geom])
        except ValueError as error:
            raise ValueError(f"{label}: {error}") from None
        if shapes[geom] is None:
            raise ValueError(
                f"{label} is of type {kind}, which is not convex; set its contype and "
                "conaffinity to 0 to leave it out"
            )

    welds, links = model.body_weldid, model.geom_bodyid
    related = not model.opt.disableflags & mujoco.mjtDisableBit.mjDSBL_FILTERPARENT.value
    described = {
        "links": links,
        "fixed": (welds[links] == 0) | (model.body_mocapid[welds[links]] >= 0),
        "contype": model.geom_contype,
        "conaffinity": model.geom_conaffinity,
        "parents": model.body_parentid,
        "welds": welds,
        "exclude": np.column_stack(
            [model.exclude_signature >> 16, model.exclude_signature & 0xFFFF]
        ),
        "geom_margins": model.geom_margin + model.geom_gap,
        "dof_counts": model.body_dofnum,
        "dof_groups": _dof_groups(mujoco, model),
    }
    if given is None:
        described |= {
            "include": include,
            "include_margins": (model.pair_margin + model.pair_gap)[chosen],
        }
    scene = scene_type(shapes, n_envs, **(described | options))
    scene._info |= {
        "host": 1,
        "root_idx": np.int32(model.body_rootid),
        "keep_parents": int(not related),
    }
    scene.hull_errors = errors
    return scene
