"""Describes a MuJoCo model as a scene."""

from typing import Any

import mujoco
import numpy as np

from .._core.arguments import read_array, read_index_pairs
from .._core.arrays import Array
from .._shapes.exact import Box, Capsule, Cylinder, Plane
from .._shapes.shape import Shape
from .._shapes.smooth import Ellipsoid, Sphere
from . import mujoco_rules
from .description import MUJOCO, MeshOptions, SceneDescription
from .mujoco_assets import Assets

# The caller's lists are merged with the model's. Any other option replaces the model's value.
_MERGED_OPTIONS = ("pairs", "include", "exclude", "pair_margins")
_WORLD_BODY = 0
_SIGNATURE_BITS = 16  # An exclusion's signature holds one body above these bits, and one in them.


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
    groups = np.arange(model.nv)
    turning = mujoco_rules.turning_dofs(model)
    groups[turning] = turning[:, :1]
    return groups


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
    geom_margins, own_margins = mujoco_rules.detection_margins(model)
    geom_margins = options.get("geom_margins", geom_margins)
    geom_margins = read_array("Scene", "geom_margins", geom_margins, (model.ngeom,), "float64")
    own_pairs = map(frozenset, zip(model.pair_geom1, model.pair_geom2, strict=True))
    margin_of_own = dict(zip(own_pairs, own_margins, strict=True))

    # A pair that both list is taken out of the model's, and keeps the model's margin by default.
    name = "include" if options.get("pairs") is None else "pairs"
    pairs = read_index_pairs("Scene", name, options.get(name, ()), model.ngeom).tolist()
    margins = [
        margin_of_own.pop(frozenset(pair), mujoco_rules.join_margins(*geom_margins[pair]))
        for pair in pairs
    ]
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
    model: Any, geoms: list[int], assets: Assets
) -> tuple[list[Shape | None], dict[int, float]]:
    """Returns the shapes of these geoms, with None for all others, and the errors of the meshes."""
    shapes: list[Shape | None] = [None] * model.ngeom
    hull_errors = {}
    for geom in geoms:
        kind = mujoco.mjtGeom(model.geom_type[geom]).name.removeprefix("mjGEOM_").lower()
        label = f"geom {model.geom(geom).name or geom!r}"
        try:
            if kind == "mesh":
                shapes[geom], hull_errors[geom] = assets.mesh(int(model.geom_dataid[geom]))
            elif kind == "hfield":
                shapes[geom] = assets.height_field(int(model.geom_dataid[geom]))
            else:
                shapes[geom] = _primitive(kind, model.geom_size[geom])
        except ValueError as error:
            raise ValueError(f"{label}: {error}") from None
        if shapes[geom] is None:
            raise ValueError(
                f"{label} is of type {kind}, which abut does not have; set its contype and "
                "conaffinity to 0 to leave it out"
            )
    return shapes, hull_errors


def describe(
    model: Any, n_envs: int, mesh_options: MeshOptions, options: dict[str, Any]
) -> SceneDescription:
    if not isinstance(model, mujoco.MjModel):
        raise TypeError(f"model must be a mujoco.MjModel, not {type(model).__name__}")
    for flex in np.flatnonzero(model.flex_contype | model.flex_conaffinity):
        name = mujoco.mj_id2name(model, mujoco.mjtObj.mjOBJ_FLEX, flex)
        raise ValueError(f"flex {name or flex!r} can collide, but abut's bodies are rigid")
    listed = _listed_pairs(model, options)
    geom_welds = model.body_weldid[model.geom_bodyid]
    is_fixed = (geom_welds == _WORLD_BODY) | (model.body_mocapid[geom_welds] >= 0)
    colliding = _colliding_geoms(model, options, listed)
    assets = Assets(model, mesh_options, [geom for geom in colliding if not is_fixed[geom]])
    shapes, hull_errors = _shapes(model, colliding, assets)

    from_model = {
        "links": model.geom_bodyid,
        "fixed": is_fixed,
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
        "model": mujoco_rules.built_in_parts(model),
        "root_idx": np.int32(model.body_rootid),
        "keep_parents": int(_parents_collide(model)),
        **mujoco_rules.mixing_info(model, listed["pairs" if "pairs" in listed else "include"]),
    }
    arguments = listed | from_model | from_caller
    return SceneDescription(
        shapes,
        n_envs,
        arguments,
        info,
        hull_errors,
        assets.all_meshes(),
        assets.all_height_fields(),
    )
