"""Scene.step_mujoco: holds a model to its scene, and gives the stepper that scene's `collide`."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from .._core.arrays import Array
from .._simulators import mujoco_rules, mujoco_step
from .._simulators.description import MUJOCO
from . import static
from .results import Collisions
from .static import Info


def _check_unchanged(info: Info, model: Any, takes_sizes: bool) -> None:
    """A scene that an earlier release pickled has no record of its model."""
    recorded = info.get("model", {})
    is_static = static.flags(info)
    for name, now in mujoco_rules.built_in_parts(model).items():
        then = recorded.get(name, now)
        if name == "geom_size" and takes_sizes:
            name, now, then = "geom_size of a static geom", now[is_static], then[is_static]
        if not np.array_equal(now, then):
            raise ValueError(
                f"step_mujoco: the model's {name} is not what the scene was made with; make the "
                "scene again"
            )
    has_joints = model.body_dofnum[model.body_weldid[model.geom_bodyid]] > 0
    for geom in np.flatnonzero(is_static & has_joints):
        raise ValueError(f"step_mujoco: geom {geom} is static in the scene, but a joint moves it")


def _sizes_of(model: Any, info: Info, own_sizes: Array, shape_index: Array) -> Array:
    """The model's own, but for a geom that has another row of the table, which keeps that row's."""
    if shape_index is None or shape_index.dtype.kind not in "iu":
        return model.geom_size
    if shape_index.shape[-1:] != (model.ngeom,):
        return model.geom_size  # `collide` names the fault.
    swapped_in = own_sizes[shape_index.clip(0, len(own_sizes) - 1)]
    is_own = (shape_index == info["shape_idx"])[..., None]
    return np.where(is_own, model.geom_size[:, : swapped_in.shape[-1]], swapped_in)


def step_mujoco(
    info: Info,
    own_sizes: Array,
    collide: Callable[..., Collisions],
    model: Any,
    data: Any,
    sizes: Any,
    shape_index: Any,
) -> Collisions:
    """The first three are the scene's. `own_sizes` is by row of its table, or None if the scene
    was made smooth and so takes no sizes."""
    if info["host"] != MUJOCO:
        raise ValueError("step_mujoco: only a scene from from_mujoco can step a model")
    datas = mujoco_step.read_worlds(model, data, info["n_envs"], info["n_geoms"])
    _check_unchanged(info, model, own_sizes is not None)
    shape_index = None if shape_index is None else np.asarray(shape_index)
    if sizes is not None:
        sizes = np.asarray(sizes)
    elif own_sizes is not None:
        sizes = _sizes_of(model, info, own_sizes, shape_index)
    sized = functools.partial(collide, sizes=sizes, shape_index=shape_index)
    found: Collisions = mujoco_step.step(model, datas, sized, info["signs"] == MUJOCO)
    return found
