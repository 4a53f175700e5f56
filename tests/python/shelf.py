"""The robots of example-robot-data, a shelf, and plain references for motions and robots."""

import functools
import importlib.metadata
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

import abut

DATA = Path(
    importlib.metadata.distribution("example-robot-data").locate_file(
        "cmeel.prefix/share/example-robot-data/robots"
    )
)
PANDA_URDF = DATA / "panda_description/urdf/panda.urdf"
PANDA_SRDF = DATA / "panda_description/srdf/panda.srdf"

BOARD = 0.004  # Half of a board's thickness.
SHELF = [
    *[(abut.Box([0.15, 0.4, BOARD]), ((0.65, 0, z), None)) for z in (0.0, 0.3, 0.6, 0.9)],
    *[(abut.Box([0.15, BOARD, 0.45]), ((0.65, y, 0.45), None)) for y in (-0.4, 0.4)],
    (abut.Box([BOARD, 0.4, 0.45]), ((0.8, 0, 0.45), None)),
]
START = 0.0, -0.785, 0.0, -2.356, 0.0, 1.571, 0.785
GOAL = 0.0, 0.35, 0.0, -1.9, 0.0, 3.7, 0.785  # The hand is on the middle shelf.


@functools.cache
def panda(smooth=None):
    locked = {"panda_finger_joint1": 0.02}
    return abut.Robot.from_urdf(PANDA_URDF, PANDA_SRDF, locked=locked, smooth=smooth)


def random_q(robot, random, *batch):
    return random.uniform(
        robot.lower.clip(-3), robot.upper.clip(None, 3), (*batch, len(robot.lower))
    )


def rotation_of(quat):
    return Rotation.from_quat(np.reshape(quat, (-1, 4)), scalar_first=True)


def compose(outer, inner):
    turn = rotation_of(outer[1])
    quat = (turn * rotation_of(inner[1])).as_quat(scalar_first=True)
    return outer[0] + turn.apply(inner[0]).reshape(outer[0].shape), quat.reshape(outer[1].shape)


def pair_distances(robot, obstacles, q):
    """[..., pair], from the links' poses and one call of abut.distance for each pair."""
    pos, quat = robot.link_poses(np.asarray(q, float))
    geoms = [
        (shape, compose((pos[..., link, :], quat[..., link, :]), pose))
        for shape, link, pose in robot.geoms
    ]
    geoms += obstacles
    return np.stack([abut.distance(*geoms[a], *geoms[b]).distance for a, b in robot.pairs], -1)


def along_segments(knots, count):
    """[..., segment, count, coordinate]."""
    share = np.linspace(0, 1, count)[:, None]
    return (1 - share) * knots[..., :-1, None, :] + share * knots[..., 1:, None, :]


def pose_at(start, end, time):
    """The poses of a sweep, which are [pair, ...], at times [pair, sample]."""
    first, last = (
        each / np.linalg.norm(each, axis=-1, keepdims=True) for each in (start[1], end[1])
    )
    last = last * np.sign((first * last).sum(-1, keepdims=True))
    # Spherical interpolation. With sinc it holds for a body that does not turn too.
    arc = 2 * np.arcsin(np.linalg.norm(last - first, axis=-1, keepdims=True) / 2) / np.pi
    weights = [(share * np.sinc(share * arc))[..., None] for share in (1 - time, time)]
    quat = weights[0] * first[:, None] + weights[1] * last[:, None]
    return start[0][:, None] + time[..., None] * (end[0] - start[0])[:, None], quat


def differences(function, x, step=1e-6):
    """Central differences by the last axis of x, as a new last axis."""
    steps = step * np.eye(x.shape[-1])
    return np.stack([(function(x + each) - function(x - each)) / (2 * step) for each in steps], -1)
