"""A scene from a MuJoCo model."""

from typing import Any, TypeVar

import numpy as np

from ._exact import Box, Capsule, Cylinder, Plane, Polytope
from ._scene import Scene
from ._scene_info import read_array, read_pairs
from ._shape import Shape
from ._smooth import Ellipsoid, Sphere

SceneType = TypeVar("SceneType", bound=Scene)

_LISTS = ("pairs", "include", "exclude")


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


def _keeps_parents(mujoco: Any, model: Any) -> bool:
    return bool(model.opt.disableflags & mujoco.mjtDisableBit.mjDSBL_FILTERPARENT.value)


def _exclusions(mujoco: Any, model: Any) -> list[Any]:
    """A mocap body is fixed, but unlike the world it does not collide with its children."""
    found = [(each >> 16, each & 0xFFFF) for each in model.exclude_signature.tolist()]
    welds = model.body_weldid
    above = welds[model.body_parentid[welds]]
    for child in np.flatnonzero(model.body_mocapid[above] >= 0):
        if not _keeps_parents(mujoco, model):
            found += [(body, child) for body in np.flatnonzero(welds == above[child])]
    return found


def _listed_pairs(mujoco: Any, model: Any, options: dict[str, Any]) -> dict[str, Any]:
    """The model's margins and lists, with the caller's lists added."""
    margins, own = model.geom_margin, model.pair_margin
    if model.opt.enableflags & mujoco.mjtEnableBit.mjENBL_OVERRIDE.value:
        margins, own = (
            np.full_like(margins, model.opt.o_margin / 2),
            np.full_like(own, model.opt.o_margin),
        )
    margins = read_array(
        "geom_margins",
        options.get("geom_margins", margins + model.geom_gap),
        (model.ngeom,),
        "float64",
    )
    explicit = dict(
        zip(
            map(frozenset, zip(model.pair_geom1, model.pair_geom2, strict=True)),
            own + model.pair_gap,
            strict=True,
        )
    )
    name = "include" if options.get("pairs") is None else "pairs"
    pairs = read_pairs(name, options.get(name, ()), model.ngeom).tolist()
    usual = [explicit.pop(frozenset(pair), margins[pair].sum()) for pair in pairs]
    given = options.get("pair_margins")
    chosen = (
        usual if given is None else [*read_array("pair_margins", given, (len(pairs),), "float64")]
    )
    if name == "include":
        pairs, chosen = pairs + [sorted(pair) for pair in explicit], chosen + [*explicit.values()]
    excluded = read_pairs("exclude", options.get("exclude", ()), model.nbody).tolist()
    return {
        "include": options.get("include", ()),
        name: np.array(pairs, int).reshape(-1, 2),
        "pair_margins": chosen,
        "geom_margins": margins,
        "exclude": excluded + _exclusions(mujoco, model),
    }


def build(
    scene_type: type[SceneType], model: Any, n_envs: int, max_faces: int, options: dict[str, Any]
) -> SceneType:
    import mujoco

    if not isinstance(model, mujoco.MjModel):
        raise TypeError(f"model must be a mujoco.MjModel, not {type(model).__name__}")
    for flex in np.flatnonzero(model.flex_contype | model.flex_conaffinity):
        name = mujoco.mj_id2name(model, mujoco.mjtObj.mjOBJ_FLEX, flex)
        raise ValueError(f"flex {name or flex!r} can collide, but abut's bodies are rigid")
    described = _listed_pairs(mujoco, model, options)
    only = "pairs" in described
    options = {
        name: each for name, each in options.items() if name not in (*_LISTS, "pair_margins")
    }
    masks = (
        options.get(name, getattr(model, f"geom_{name}")) for name in ("contype", "conaffinity")
    )
    collides = np.any(
        [read_array("contype", each, (model.ngeom,), "int32") for each in masks], 0
    ) & (not only)
    collides[described["pairs" if only else "include"]] = True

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
    described |= {
        "links": links,
        "fixed": (welds[links] == 0) | (model.body_mocapid[welds[links]] >= 0),
        "contype": model.geom_contype,
        "conaffinity": model.geom_conaffinity,
        "parents": model.body_parentid,
        "welds": welds,
        "dof_counts": model.body_dofnum,
        "dof_groups": _dof_groups(mujoco, model),
    }
    scene = scene_type(shapes, n_envs, **(described | options))
    scene._info |= {
        "host": 1,
        "root_idx": np.int32(model.body_rootid),
        "keep_parents": int(_keeps_parents(mujoco, model)),
    }
    scene.hull_errors = errors
    return scene
