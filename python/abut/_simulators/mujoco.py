"""Describes a MuJoCo model as a scene."""

from typing import Any

import mujoco
import numpy as np

from .._core.arguments import read_array, read_index_pairs
from .._core.arrays import Array
from .._shapes.exact import Box, Capsule, Cylinder, Plane
from .._shapes.polytope import Polytope
from .._shapes.shape import Shape
from .._shapes.smooth import Ellipsoid, Sphere
from .description import MUJOCO, SceneDescription, hull_of_mesh

# The caller's lists are merged with the model's. Any other option replaces the model's value.
_MERGED_OPTIONS = ("pairs", "include", "exclude", "pair_margins")
_WORLD_BODY = 0
_SIGNATURE_BITS = 16  # An exclusion's signature holds one body above these bits, and one in them.
_TRANSLATION_DOFS = 3  # A free joint has these first.


def _primitive(kind: str, size: Array) -> Shape | None:
    match kind:
        case "plane":
            return Plane()
        case "sphere":
            return Sphere(size[0])
        case "capsule":
            return Capsule(size[0], size[1])
        case "cylinder":
            return Cylinder(size[0], size[1])
        case "ellipsoid":
            return Ellipsoid(size)
        case "box":
            return Box(size)
    return None


def _dof_groups(model: Any) -> Array:
    """A ball joint turns as one rotation vector, and so do a free joint's last three dofs."""
    dofs = np.arange(model.nv)
    first = model.jnt_dofadr[model.dof_jntid]
    kinds = model.jnt_type[model.dof_jntid]
    groups = np.where(kinds == mujoco.mjtJoint.mjJNT_BALL.value, first, dofs)
    first_turning = first + _TRANSLATION_DOFS
    turns_freely = (kinds == mujoco.mjtJoint.mjJNT_FREE.value) & (dofs >= first_turning)
    return np.where(turns_freely, first_turning, groups)


def _parents_collide(model: Any) -> bool:
    return bool(model.opt.disableflags & mujoco.mjtDisableBit.mjDSBL_FILTERPARENT.value)


def _exclusions(model: Any) -> list[Any]:
    """The model's excluded pairs of bodies, and each mocap body with its children.

    A mocap body is fixed, but unlike the world it does not collide with them.
    """
    excluded = [divmod(each, 1 << _SIGNATURE_BITS) for each in model.exclude_signature.tolist()]
    if not _parents_collide(model):
        welds = model.body_weldid
        parent_welds = welds[model.body_parentid[welds]]
        for child in np.flatnonzero(model.body_mocapid[parent_welds] >= 0):
            excluded += [(body, child) for body in np.flatnonzero(welds == parent_welds[child])]
    return excluded


def _listed_pairs(model: Any, options: dict[str, Any]) -> dict[str, Any]:
    """The model's margins and lists, with the caller's lists added."""
    geom_margins = model.geom_margin
    own_margins = model.pair_margin
    if model.opt.enableflags & mujoco.mjtEnableBit.mjENBL_OVERRIDE.value:
        geom_margins = np.full_like(geom_margins, model.opt.o_margin / 2)
        own_margins = np.full_like(own_margins, model.opt.o_margin)
    geom_margins = options.get("geom_margins", geom_margins + model.geom_gap)
    geom_margins = read_array("Scene", "geom_margins", geom_margins, (model.ngeom,), "float64")
    own_pairs = map(frozenset, zip(model.pair_geom1, model.pair_geom2, strict=True))
    margin_of_own = dict(zip(own_pairs, own_margins + model.pair_gap, strict=True))

    # A pair that both list is taken out of the model's, and keeps the model's margin by default.
    name = "include" if options.get("pairs") is None else "pairs"
    pairs = read_index_pairs("Scene", name, options.get(name, ()), model.ngeom).tolist()
    margins = [margin_of_own.pop(frozenset(pair), geom_margins[pair].sum()) for pair in pairs]
    if options.get("pair_margins") is not None:
        given = options["pair_margins"]
        margins = [*read_array("Scene", "pair_margins", given, (len(pairs),), "float64")]
    if name == "include":
        pairs += [sorted(pair) for pair in margin_of_own]
        margins += margin_of_own.values()
    excluded = read_index_pairs("Scene", "exclude", options.get("exclude", ()), model.nbody)
    return {
        "include": options.get("include", ()),
        name: np.array(pairs, int).reshape(-1, 2),
        "pair_margins": margins,
        "geom_margins": geom_margins,
        "exclude": excluded.tolist() + _exclusions(model),
    }


def _colliding_geoms(model: Any, options: dict[str, Any], listed: dict[str, Any]) -> list[int]:
    """Lists the geoms that are in a listed pair, or that the masks may let collide."""
    masks = [
        options.get(name, getattr(model, f"geom_{name}")) for name in ("contype", "conaffinity")
    ]
    masks = [read_array("Scene", "contype", each, (model.ngeom,), "int32") for each in masks]
    pairs_only = "pairs" in listed
    collides = np.any(masks, 0) & (not pairs_only)
    collides[listed["pairs" if pairs_only else "include"]] = True
    return list(np.flatnonzero(collides).tolist())


def _shapes(
    model: Any, geoms: list[int], max_faces: int | None
) -> tuple[list[Shape | None], dict[int, float]]:
    """Returns the shapes of these geoms, with None for all others, and the errors of the hulls."""
    shapes: list[Shape | None] = [None] * model.ngeom
    hulls: dict[int, tuple[Polytope, float]] = {}
    hull_errors = {}
    for geom in geoms:
        kind = mujoco.mjtGeom(model.geom_type[geom]).name.removeprefix("mjGEOM_").lower()
        label = f"geom {model.geom(geom).name or geom!r}"
        try:
            if kind == "mesh":
                mesh = int(model.geom_dataid[geom])
                if mesh not in hulls:
                    vertices = model.mesh_vert[model.mesh_vertadr[mesh] :][
                        : model.mesh_vertnum[mesh]
                    ]
                    hulls[mesh] = hull_of_mesh(vertices, max_faces)
                shapes[geom], hull_errors[geom] = hulls[mesh]
            else:
                shapes[geom] = _primitive(kind, model.geom_size[geom])
        except ValueError as error:
            raise ValueError(f"{label}: {error}") from None
        if shapes[geom] is None:
            raise ValueError(
                f"{label} is of type {kind}, which is not convex; set its contype and "
                "conaffinity to 0 to leave it out"
            )
    return shapes, hull_errors


def describe(
    model: Any, n_envs: int, max_faces: int | None, options: dict[str, Any]
) -> SceneDescription:
    if not isinstance(model, mujoco.MjModel):
        raise TypeError(f"model must be a mujoco.MjModel, not {type(model).__name__}")
    for flex in np.flatnonzero(model.flex_contype | model.flex_conaffinity):
        name = mujoco.mj_id2name(model, mujoco.mjtObj.mjOBJ_FLEX, flex)
        raise ValueError(f"flex {name or flex!r} can collide, but abut's bodies are rigid")
    listed = _listed_pairs(model, options)
    shapes, hull_errors = _shapes(model, _colliding_geoms(model, options, listed), max_faces)

    geom_welds = model.body_weldid[model.geom_bodyid]
    from_model = {
        "links": model.geom_bodyid,
        "fixed": (geom_welds == _WORLD_BODY) | (model.body_mocapid[geom_welds] >= 0),
        "contype": model.geom_contype,
        "conaffinity": model.geom_conaffinity,
        "parents": model.body_parentid,
        "welds": model.body_weldid,
        "dof_counts": model.body_dofnum,
        "dof_groups": _dof_groups(model),
    }
    from_caller = {name: each for name, each in options.items() if name not in _MERGED_OPTIONS}
    info = {
        "host": MUJOCO,
        "root_idx": np.int32(model.body_rootid),
        "keep_parents": int(_parents_collide(model)),
    }
    return SceneDescription(shapes, n_envs, listed | from_model | from_caller, info, hull_errors)
