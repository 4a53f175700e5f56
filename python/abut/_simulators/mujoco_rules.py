"""The installed MuJoCo's rules for a contact's margin and materials, and for its joints.

release     two geoms' margins, and gaps    contacts are found within    and push within
3.3, 3.4    the greater                     margin                       margin - gap
3.5 to 3.8  the sum                         margin                       margin - gap
from 3.9    the sum                         margin + gap                 margin
"""

from typing import Any

import mujoco
import numpy as np

from .._core.arrays import Array

RELEASE = tuple(int(part) for part in mujoco.mj_versionString().split(".")[:2])
_TAKES_GREATER_MARGIN = RELEASE < (3, 5)
_FINDS_WITHIN_GAP = RELEASE >= (3, 9)

MIN_FRICTION = mujoco.mjMINMU
NO_PAIR = -1
_TRANSLATION_DOFS = 3  # A free joint has these first.
# MuJoCo has five frictions: two sliding, one torsional and two rolling. These are one of each.
_DISTINCT_FRICTIONS = [0, 2, 3]
# A geom's size is among these only if that geom is static.
_BUILT_IN_ARRAYS = (
    *("geom_type", "geom_dataid", "geom_size", "geom_contype", "geom_conaffinity"),
    *("geom_margin", "geom_gap", "geom_priority", "geom_condim", "geom_solmix"),
    *("pair_geom1", "pair_geom2", "pair_margin", "pair_gap", "pair_dim", "exclude_signature"),
    "hfield_size",
)
# Each step compares at most this many of a model's heights, since all could take longer than it.
_WATCHED_HEIGHTS = 2**16
_SOLVER_PARAMETERS = mujoco.mjNREF + mujoco.mjNIMP


def is_overridden(model: Any) -> bool:
    """Whether every contact takes its margin and its materials from the model's options."""
    return bool(model.opt.enableflags & mujoco.mjtEnableBit.mjENBL_OVERRIDE.value)


def join_margins(first: Array, second: Array) -> Array:
    """A pair's margin from its two geoms', and likewise its gap."""
    return np.maximum(first, second) if _TAKES_GREATER_MARGIN else first + second


def _margins(model: Any) -> tuple[Array, Array]:
    """By geom, and by explicit pair."""
    if not is_overridden(model):
        return model.geom_margin, model.pair_margin
    share = 1 if _TAKES_GREATER_MARGIN else 0.5
    margin = model.opt.o_margin
    return np.full(model.ngeom, share * margin), np.full(model.npair, margin)


def detection_margins(model: Any) -> tuple[Array, Array]:
    """How far apart a contact is found: each geom's part, and each explicit pair's whole."""
    by_geom, by_pair = _margins(model)
    if _FINDS_WITHIN_GAP:
        return by_geom + model.geom_gap, by_pair + model.pair_gap
    return by_geom, by_pair


def force_margins(model: Any, geoms: Array, pairs: Array) -> Array:
    """Each contact's `includemargin`, from its two geoms and its explicit pair or NO_PAIR."""
    by_geom, by_pair = _margins(model)
    margins = join_margins(*by_geom[geoms].T)
    gaps = join_margins(*model.geom_gap[geoms].T)
    is_explicit = pairs != NO_PAIR
    margins[is_explicit] = by_pair[pairs[is_explicit]]
    gaps[is_explicit] = model.pair_gap[pairs[is_explicit]]
    return margins if _FINDS_WITHIN_GAP else margins - gaps


def find_explicit_pairs(model: Any, geoms: Array) -> Array:
    """For each row of two geoms, the number of the model's explicit pair, or NO_PAIR."""
    if model.npair == 0:
        return np.full(len(geoms), NO_PAIR)
    weights = np.array([model.ngeom, 1], np.int64)
    own_keys = np.sort(np.stack([model.pair_geom1, model.pair_geom2], -1)) @ weights
    keys = np.sort(geoms) @ weights
    order = np.argsort(own_keys)
    pairs = order[np.searchsorted(own_keys, keys, sorter=order).clip(max=model.npair - 1)]
    return np.where(own_keys[pairs] == keys, pairs, NO_PAIR)


def turning_dofs(model: Any) -> Array:
    """[joint, 3]: a ball joint's dofs, or a free joint's last three, which turn as one vector."""
    is_free = model.jnt_type == mujoco.mjtJoint.mjJNT_FREE.value
    is_ball = model.jnt_type == mujoco.mjtJoint.mjJNT_BALL.value
    first = model.jnt_dofadr + _TRANSLATION_DOFS * is_free
    return first[is_free | is_ball, None] + np.arange(3)


def built_in_parts(model: Any) -> dict[str, Array]:
    """Copies of what a scene reads only when it is made, by their names in the model."""
    parts = {name: getattr(model, name) for name in _BUILT_IN_ARRAYS if hasattr(model, name)}
    parts |= {f"opt.{name}": getattr(model.opt, name, 0) for name in ("solmix", "fricmix")}
    parts["hfield_data"] = model.hfield_data[:: len(model.hfield_data) // _WATCHED_HEIGHTS + 1]
    parts["overriding margin"] = [model.opt.o_margin] if is_overridden(model) else []
    parts["filterparent flag"] = (
        model.opt.disableflags & mujoco.mjtDisableBit.mjDSBL_FILTERPARENT.value
    )
    return {name: np.array(part) for name, part in parts.items()}


def geom_materials(model: Any) -> dict[str, Array]:
    """The arguments of Scene.collide that are the geoms' materials."""
    sliding, torsional, rolling = model.geom_friction.T
    return {
        "friction": sliding,
        "friction_torsional": torsional,
        "friction_rolling": rolling,
        "sol_params": np.hstack([model.geom_solref, model.geom_solimp]),
    }


def mixing_info(model: Any, listed: Array) -> dict[str, Any]:
    """The members of a scene's info by which it mixes materials. `listed` is its given pairs."""
    pairs = find_explicit_pairs(model, listed)
    is_explicit = pairs != NO_PAIR
    own = pairs[is_explicit]
    condim = np.zeros(len(listed), np.int32)
    friction = np.zeros((len(listed), len(_DISTINCT_FRICTIONS)))
    sol_params = np.zeros((len(listed), _SOLVER_PARAMETERS))
    condim[is_explicit] = model.pair_dim[own]
    friction[is_explicit] = model.pair_friction[own][:, _DISTINCT_FRICTIONS]
    sol_params[is_explicit] = np.hstack([model.pair_solref, model.pair_solimp])[own]
    return {
        "greater_margin": int(_TAKES_GREATER_MARGIN),
        "least_friction": MIN_FRICTION,
        "priority": model.geom_priority.astype(np.int32),
        "condim": model.geom_condim.astype(np.int32),
        # MuJoCo 3 has a weight for each geom, and MuJoCo 4 has two rules for the whole model.
        "solmix": np.array(getattr(model, "geom_solmix", np.ones(model.ngeom))),
        "friction_mix": int(getattr(model.opt, "fricmix", 0)),
        "solver_mix": int(getattr(model.opt, "solmix", 0)),
        "pair_condim": condim,
        "pair_friction": friction,
        "pair_sol_params": sol_params,
    }
