"""Reads a robot from a MuJoCo model. Its q is the model's qpos, less any joints that are locked."""

from collections.abc import Iterable, Mapping
from typing import Any

import mujoco
import numpy as np

from .._scene.scene import Scene
from .._simulators.description import MeshOptions
from .._simulators.mujoco import describe
from .model import (
    LOCKED,
    WORLD,
    Coordinates,
    Geom,
    Joint,
    JointType,
    Link,
    Model,
    quaternion_rows,
    read_link_pairs,
    read_locked,
    unlimited,
)

_JOINT_TYPES = {
    mujoco.mjtJoint.mjJNT_HINGE.value: JointType.REVOLUTE,
    mujoco.mjtJoint.mjJNT_SLIDE.value: JointType.PRISMATIC,
    mujoco.mjtJoint.mjJNT_BALL.value: JointType.SPHERICAL,
    mujoco.mjtJoint.mjJNT_FREE.value: JointType.FREE,
}


def _read_joints(model: Any, locked: Mapping[str, float] | None) -> tuple[list[Joint], Coordinates]:
    names = [model.joint(k).name or f"joint {k}" for k in range(model.njnt)]
    kinds = [_JOINT_TYPES[each] for each in model.jnt_type]
    singles = [name for name, kind in zip(names, kinds, strict=True) if kind < JointType.SPHERICAL]
    values = read_locked(locked, singles)
    coordinates = Coordinates()
    joints = []
    for k, (name, kind) in enumerate(zip(names, kinds, strict=True)):
        rest = model.qpos0[model.jnt_qposadr[k] :]  # The links' own poses are those at qpos0.
        offset = 0.0
        if kind == JointType.FREE:
            first = coordinates.add(name, unlimited(rest[:3]) + quaternion_rows(rest[3:7]))
        elif kind == JointType.SPHERICAL:
            first = coordinates.add(name, quaternion_rows(rest[:4]))
        else:
            lower, upper = model.jnt_range[k] if model.jnt_limited[k] else (-np.inf, np.inf)
            first = LOCKED if name in values else coordinates.add(name, [(lower, upper, rest[0])])
            offset = values.get(name, 0.0) - rest[0]
        link = int(model.jnt_bodyid[k])
        joints.append(Joint(link, kind, first, model.jnt_axis[k], model.jnt_pos[k], offset=offset))
    return joints, coordinates


def read_mujoco(
    model: Any,
    locked: Mapping[str, float] | None,
    exclude: Iterable[tuple[str, str]],
    meshes: MeshOptions,
) -> Model:
    if not isinstance(model, mujoco.MjModel):
        raise TypeError(f"model must be a mujoco.MjModel, not {type(model).__name__}")
    parents = [WORLD, *model.body_parentid[1:].tolist()]
    links = [
        Link(
            model.body(k).name or f"body {k}",
            parent,
            model.body_pos[k].copy(),
            model.body_quat[k].copy(),
        )
        for k, parent in enumerate(parents)
    ]
    joints, coordinates = _read_joints(model, locked)

    # A scene already knows the model's shapes and its filters.
    description = describe(model, 1, meshes, {"exclude": read_link_pairs(exclude, links)})
    shapes: Any = description.shapes
    kept = [k for k, shape in enumerate(shapes) if shape is not None]
    geoms = [
        Geom(
            model.geom(k).name or f"geom {k}",
            int(model.geom_bodyid[k]),
            shapes[k],
            model.geom_pos[k].copy(),
            model.geom_quat[k].copy(),
        )
        for k in kept
    ]
    pairs = np.searchsorted(kept, Scene._from_description(description).pairs) if kept else ()
    return Model(links, joints, geoms, coordinates, pairs=pairs)
