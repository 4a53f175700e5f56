"""Describes a model of MuJoCo Warp, whose worlds may differ, as a scene."""

import copy
import math
from typing import Any

import mujoco
import mujoco_warp as mjw
import numpy as np

from .._core.arrays import Array
from . import mujoco as mujoco_model
from . import mujoco_warp_kernels as kernels
from . import warp_hosts
from .description import MeshOptions, SceneDescription
from .mujoco_assets import mesh_numbers
from .mujoco_warp_private import FILTERED_PAIR, HOST

# Each of these has a part of its own in the simulator's collider. Not every release has them all.
_REFUSED_FLAGS = ("sleep", "speculative", "ipc")
# The scene takes its filters from the MjModel, so these must be the same in both.
_SHARED_ARRAYS = (
    *("geom_type", "geom_bodyid", "geom_contype", "geom_conaffinity"),
    *("pair_geom1", "pair_geom2"),
)


def check_flags(m: Any) -> None:
    for name in _REFUSED_FLAGS:
        if m.opt.enableflags & getattr(mjw.EnableBit, name.upper(), 0):
            raise ValueError(f"the model's {name} flag needs MuJoCo Warp's own collider")


def _check_layout(m: Any, d: Any) -> None:
    HOST.require(m, "callback", "nxn_geom_pair", "flg_surfacevel", "geom_surfacevel")
    HOST.require(m, "nxn_geom_pair_filtered", "nxn_pairid_filtered", "geom_pair_type_count")
    HOST.require(m.callback, "contactfilter")
    HOST.require(m.opt, "broadphase", "warn_overflow", "run_collision_detection")
    HOST.require(d.contact, "surfacevel")
    HOST.gather(kernels.Model, m)
    HOST.gather(kernels.Data, d)
    HOST.gather(kernels.Pool, d.contact)


def _check_arguments(mjm: Any, m: Any, d: Any) -> None:
    kinds = {"mjm": (mjm, mujoco.MjModel), "m": (m, mjw.Model), "d": (d, mjw.Data)}
    for name, (given, kind) in kinds.items():
        if not isinstance(given, kind):
            raise TypeError(
                f"from_mujoco_warp: {name} must be a {kind.__name__}, not {type(given).__name__}"
            )
    _check_layout(m, d)
    for name in _SHARED_ARRAYS:
        if not np.array_equal(getattr(mjm, name), getattr(m, name).numpy()):
            raise ValueError(f"from_mujoco_warp: m is not mjm's model, since their {name} differ")
    if d.geom_xpos.shape[1] != mjm.ngeom:
        raise ValueError("from_mujoco_warp: d is for another model")
    if mjm.nflex:
        raise ValueError("a model that has a flex needs MuJoCo Warp's own collider")
    check_flags(m)


def colliding_geoms(m: Any) -> Array:
    """By geom, whether the simulator's filters leave it in any pair."""
    pairs = m.nxn_geom_pair.numpy()[m.nxn_pairid.numpy()[:, 0] != FILTERED_PAIR]
    return np.isin(np.arange(m.ngeom), pairs)


def widest_margins(margins: Any, gaps: Any) -> Array:
    """By geom or by explicit pair, no less than its margin plus its gap in any world."""
    return margins.numpy().max(0) + gaps.numpy().max(0)


def describe(
    mjm: Any, m: Any, d: Any, mesh_options: MeshOptions, options: dict[str, Any]
) -> SceneDescription:
    warp_hosts.check_options("from_mujoco_warp", options)
    _check_arguments(mjm, m, d)
    HOST.warn_if_unknown()

    widened = copy.copy(mjm)
    widened.geom_margin = widest_margins(m.geom_margin, m.geom_gap)
    widened.pair_margin = widest_margins(m.pair_margin, m.pair_gap)
    widened.geom_gap = 0
    widened.pair_gap = 0

    is_mesh = colliding_geoms(m) & (mjm.geom_type == mujoco.mjtGeom.mjGEOM_MESH.value)
    in_use = m.geom_dataid.numpy()[:, is_mesh]
    is_swapped_in = (in_use >= 0) & (in_use != mjm.geom_dataid[is_mesh])
    spares = mesh_numbers(mjm, "spare_meshes", mesh_options.spare_meshes)
    spares += np.unique(in_use[is_swapped_in]).tolist()
    mesh_options = mesh_options._replace(spare_meshes=spares)
    description = mujoco_model.describe(widened, d.nworld, mesh_options, options)
    return description._replace(least_contacts=math.ceil(d.naconmax / d.nworld))
