"""Poses that are constants on the host, such as those of a compound's parts."""

from typing import Any

import numpy as np

from .._core.arguments import XYZW, read_quat_order
from .._core.arrays import Array
from .sheets import read_constant

UNTURNED = (1.0, 0.0, 0.0, 0.0)  # Quaternions here are in the order wxyz.


def rotation_of(quat: Array) -> Any:
    from scipy.spatial.transform import Rotation  # It is slow to load.

    return Rotation.from_quat(np.roll(quat, -1, -1))


def quat_of(rotation: Any) -> Array:
    return np.roll(rotation.as_quat(), 1, -1)


def read_constant_pose(owner: str, name: str, pose: Any, quat_order: str) -> tuple[Array, Array]:
    if pose is None:
        pose = (None, None)
    if not isinstance(pose, tuple | list) or len(pose) != 2:
        raise TypeError(f"{owner}: the pose of {name} must be None or a pair (pos, quat)")
    pos = np.zeros(3) if pose[0] is None else read_constant(owner, f"{name}'s pos", pose[0])
    if pos.shape != (3,):
        raise ValueError(f"{owner}: {name}'s pos has shape {pos.shape}; expected (3,)")
    if pose[1] is None:
        return pos, np.array(UNTURNED)
    rot = read_constant(owner, f"{name}'s quat", pose[1])
    if rot.shape == (4,):
        if not 0 < np.abs(rot).sum() < np.inf:
            raise ValueError(f"{owner}: {name}'s quat is zero or not finite")
        return pos, np.roll(rot, 1 if read_quat_order(quat_order) == XYZW else 0)
    if rot.shape != (3, 3):
        raise ValueError(f"{owner}: {name}'s quat has shape {rot.shape}; expected (4,) or (3, 3)")
    if not (np.allclose(rot.T @ rot, np.eye(3), atol=1e-3) and np.linalg.det(rot) > 0):
        raise ValueError(f"{owner}: {name}'s matrix is not a rotation")
    from scipy.spatial.transform import Rotation  # It is slow to load.

    return pos, quat_of(Rotation.from_matrix(np.array(rot, float)))
