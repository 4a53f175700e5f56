"""Turns a scene's contacts into MuJoCo's, as arrays that are named for the members of mjContact."""

from typing import Any

import mujoco
import numpy as np

from .._core.arrays import Array
from .._core.operation import NamedArrays
from . import mujoco_rules
from .mujoco_rules import NO_PAIR

# The first tangent is the part across the normal of the y axis, or of z if the normal is this much
# along y.
_MAX_NORMAL_ALONG_Y = 0.5
# A capsule whose axis has less than this across a plane's normal gives no tangent.
_MIN_TANGENT_LENGTH = 1e-8
_FRICTIONLESS_CONDIM = 1


def _across(normals: Array, directions: Array) -> Array:
    return directions - normals * (directions * normals).sum(-1, keepdims=True)


def _frames(model: Any, geoms: Array, normals: Array, rotations: Array) -> Array:
    """[contact, 3, 3]: the normal and two tangents, by rows. `rotations` is [contact, 2, 3, 3].

    A pyramidal cone of friction depends on the tangents, so these are the ones that MuJoCo takes.
    """
    _, y_axis, z_axis = np.eye(3)
    tangents = _across(
        normals, np.where(abs(normals[:, 1:2]) < _MAX_NORMAL_ALONG_Y, y_axis, z_axis)
    )
    kinds = [mujoco.mjtGeom.mjGEOM_PLANE.value, mujoco.mjtGeom.mjGEOM_CAPSULE.value]
    along_capsule = _across(normals, rotations[:, 1, :, 2])
    follows_capsule = (model.geom_type[geoms] == kinds).all(-1)
    follows_capsule &= np.linalg.norm(along_capsule, axis=-1) > _MIN_TANGENT_LENGTH
    tangents[follows_capsule] = along_capsule[follows_capsule]
    tangents /= np.linalg.norm(tangents, axis=-1, keepdims=True)
    return np.stack([normals, tangents, np.cross(normals, tangents)], 1)


def _materials(model: Any, found: NamedArrays, pairs: Array) -> NamedArrays:
    """An explicit pair is read from the model, since only that has its friction by direction."""
    names = "friction", "friction", "friction_torsional", "friction_rolling", "friction_rolling"
    materials = {
        "dim": found["condim"],
        "friction": np.stack([found[name] for name in names], -1),
        "solref": found["sol_params"][:, : mujoco.mjNREF],
        "solimp": found["sol_params"][:, mujoco.mjNREF :],
        "solreffriction": np.zeros((len(pairs), mujoco.mjNREF)),
    }
    is_explicit = pairs != NO_PAIR
    for name, values in materials.items():
        values[is_explicit] = getattr(model, f"pair_{name}")[pairs[is_explicit]]
    if mujoco_rules.is_overridden(model):
        materials["friction"][:] = model.opt.o_friction
        materials["solref"][:] = model.opt.o_solref
        materials["solreffriction"][:] = model.opt.o_solref
        materials["solimp"][:] = model.opt.o_solimp
    materials["friction"] = np.maximum(materials["friction"], mujoco_rules.MIN_FRICTION)
    return materials


def _adhesions(model: Any, geoms: Array, pairs: Array) -> Array:
    """The sum of the two geoms', unless one has the higher priority."""
    priorities = model.geom_priority[geoms]
    counts = priorities == priorities.max(-1, keepdims=True)
    adhesions = (counts * model.geom_adhesion[geoms]).sum(-1)
    is_explicit = pairs != NO_PAIR
    adhesions[is_explicit] = model.pair_adhesion[pairs[is_explicit]]
    return adhesions


def _surface_velocities(
    model: Any, geoms: Array, frames: Array, arms: Array, rotations: Array
) -> Array:
    """How the second geom's surface, such as a conveyor's belt, runs past the first's: along the
    two tangents, and about the normal. `arms` leads from each geom's origin to the contact."""
    own = model.geom_surfacevel[geoms]
    linear = np.einsum("cgij,cgj->cgi", rotations, own[..., :3])
    angular = np.einsum("cgij,cgj->cgi", rotations, own[..., 3:])
    linear += np.cross(angular, arms)
    sliding = np.einsum("cij,cj->ci", frames[:, 1:], linear[:, 1] - linear[:, 0])
    spinning = np.einsum("cj,cj->c", frames[:, 0], angular[:, 1] - angular[:, 0])
    return np.column_stack([sliding, spinning])


def convert(model: Any, collisions: Any, mujoco_signs: bool, pos: Array, rot: Array) -> NamedArrays:
    """All the environments' contacts, end to end. The poses are [env, geom, ...]."""
    envs, places = np.nonzero(collisions.geom_a >= 0)
    found = {name: each[envs, places] for name, each in vars(collisions).items() if each.ndim > 1}
    sign = 1 if mujoco_signs else -1

    # MuJoCo puts the geom of the lesser type first.
    geoms = np.stack([found["geom_a"], found["geom_b"]], -1)
    is_swapped = model.geom_type[geoms[:, :1]] > model.geom_type[geoms[:, 1:]]
    geoms = np.where(is_swapped, geoms[:, ::-1], geoms)
    normals = np.where(is_swapped, -sign, sign) * found["normal"]
    rotations = rot[envs[:, None], geoms].reshape(-1, 2, 3, 3)
    frames = _frames(model, geoms, normals, rotations)

    pairs = mujoco_rules.find_explicit_pairs(model, geoms)
    contacts = _materials(model, found, pairs) | {
        "geom": geoms,
        "geom1": geoms[:, 0],
        "geom2": geoms[:, 1],
        "pos": found["pos"],
        "frame": frames.reshape(-1, 9),
        "dist": sign * found["penetration"],
        "includemargin": mujoco_rules.force_margins(model, geoms, pairs),
    }
    in_gap = contacts["dist"] >= contacts["includemargin"]
    contacts["exclude"] = in_gap
    if getattr(model, "flg_adhesion", False):
        # Within the gap, an adhesive contact still pulls, but has no friction.
        contacts["adhesion"] = _adhesions(model, geoms, pairs)
        contacts["exclude"] = in_gap & (contacts["adhesion"] == 0)
        contacts["dim"][in_gap & (contacts["adhesion"] != 0)] = _FRICTIONLESS_CONDIM
    if getattr(model, "flg_surfacevel", False) and hasattr(mujoco.MjContact, "surfacevel"):
        arms = found["pos"][:, None] - pos[envs[:, None], geoms]
        contacts["surfacevel"] = _surface_velocities(model, geoms, frames, arms, rotations)
    return contacts
