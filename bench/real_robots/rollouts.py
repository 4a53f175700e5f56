"""Seeded rollouts under random controls.

Each environment is a stretch of consecutive steps, so that its warm starts are those that a
simulator would give. The stretches are spread evenly over several rollouts, and neighbouring
environments come from different ones, so that they are as unlike as a simulator's.
"""

import copy
import hashlib
from collections.abc import Iterator
from pathlib import Path

import mujoco
import numpy as np

WARM_UP_STEPS = 2
TIMED_STEPS = 8
STEPS = WARM_UP_STEPS + TIMED_STEPS

ROLLOUTS = 64
SETTLING_SECONDS = 0.25  # before the first stretch, by when the rollouts have parted
ROLLOUT_SECONDS = 2.0  # over which the stretches are spread
CONTROL_SECONDS = 0.1  # for which each random control is held
START_SPEED = 0.05  # the standard deviation of each velocity at the start, in m/s or rad/s
# A model with no actuators is driven by torques in proportion to each hinge's inertia.
HINGE_ACCELERATION = 50.0  # rad/s², at most
HINGE_DAMPING = 10.0  # 1/s; without it the torques would add energy until the model diverged
ATTEMPTS = 8  # seeds to try for one rollout, since random controls can make a model diverge


class RolloutError(Exception):
    """A model could not be simulated."""


def start(model: mujoco.MjModel, rollout: int = 0) -> mujoco.MjData:
    """Rollouts take the model's keyframes in turn, if it has any."""
    data = mujoco.MjData(model)
    if model.nkey:
        mocap = data.mocap_pos.copy(), data.mocap_quat.copy()
        mujoco.mj_resetDataKeyframe(model, data, rollout % model.nkey)
        data.mocap_pos, data.mocap_quat = mocap  # so that qpos alone says where everything is
    return data


def _hinge_dofs(model: mujoco.MjModel) -> np.ndarray:
    return model.jnt_dofadr[model.jnt_type == mujoco.mjtJoint.mjJNT_HINGE.value]


def _damped(model: mujoco.MjModel) -> mujoco.MjModel:
    damped = copy.copy(model)
    hinges = _hinge_dofs(model)
    damped.dof_damping[hinges] += HINGE_DAMPING * model.dof_M0[hinges]
    return damped


def _choose_controls(model: mujoco.MjModel, data: mujoco.MjData, rng: np.random.Generator) -> None:
    if model.nu:
        limited = model.actuator_ctrllimited.astype(bool)[:, None]
        low, high = np.where(limited, model.actuator_ctrlrange, (-1, 1)).T
        data.ctrl = rng.uniform(low, high)
    else:
        hinges = _hinge_dofs(model)
        accelerations = HINGE_ACCELERATION * rng.uniform(-1, 1, len(hinges))
        data.qfrc_applied[hinges] = model.dof_M0[hinges] * accelerations


def _simulate(model: mujoco.MjModel, steps: int, seed: int, attempt: int) -> np.ndarray | None:
    """qpos after each step, or None if MuJoCo warned of anything, such as divergence."""
    rng = np.random.default_rng([seed, attempt])
    data = start(model, seed)
    data.qvel += START_SPEED * rng.standard_normal(model.nv)
    held_steps = max(1, round(CONTROL_SECONDS / model.opt.timestep))
    qpos = np.empty((steps, model.nq))
    for step in range(steps):
        if step % held_steps == 0:
            _choose_controls(model, data, rng)
        mujoco.mj_step(model, data)
        qpos[step] = data.qpos
    return None if data.warning.number.any() else qpos


def _rollout(model: mujoco.MjModel, steps: int, seed: int) -> np.ndarray:
    for attempt in range(ATTEMPTS):
        qpos = _simulate(model, steps, seed, attempt)
        if qpos is not None:
            return qpos
    raise RolloutError(f"MuJoCo warned in each of {ATTEMPTS} rollouts under random controls")


def record(model: mujoco.MjModel, envs: int) -> np.ndarray:
    """qpos as [step, env, coordinate]."""
    model = model if model.nu else _damped(model)
    rollouts = min(envs, ROLLOUTS)
    stretches = -(-envs // rollouts)
    settling = round(SETTLING_SECONDS / model.opt.timestep)
    spacing = max(STEPS, round(ROLLOUT_SECONDS / model.opt.timestep / stretches))
    qpos = np.empty((STEPS, envs, model.nq))
    for seed in range(rollouts):
        rollout = _rollout(model, settling + stretches * spacing, seed)[settling:]
        # Each rollout takes its stretches in its own order, so any run of environments has both
        # early and late ones.
        for turn, env in enumerate(range(seed, envs, rollouts)):
            end = ((turn + seed) % stretches + 1) * spacing
            qpos[:, env] = rollout[end - STEPS : end]
    if (qpos[1:] == qpos[:-1]).all(-1).any():
        raise RolloutError("the model stands still, which would flatter any warm start")
    return qpos


def record_once(model: mujoco.MjModel, envs: int, cache: Path) -> np.ndarray:
    """The same, kept for as long as the compiled model, MuJoCo and this file stay as they are."""
    compiled = np.empty(mujoco.mj_sizeModel(model), np.uint8)
    mujoco.mj_saveModel(model, None, compiled)
    key = hashlib.sha256(compiled)
    key.update(mujoco.__version__.encode())
    key.update(Path(__file__).read_bytes())
    path = cache / "rollouts" / f"{key.hexdigest()[:16]}-{envs}.npy"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(".partial.npy")
        np.save(partial, record(model, envs))
        partial.rename(path)
    return np.load(path)


def posed(model: mujoco.MjModel, qpos: np.ndarray) -> Iterator[mujoco.MjData]:
    """One MjData, with its kinematics done for each row of qpos in turn."""
    data = start(model)
    for row in qpos.reshape(-1, model.nq):
        data.qpos = row
        mujoco.mj_kinematics(model, data)
        yield data


def geom_poses(model: mujoco.MjModel, qpos: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """geom_xpos and geom_xmat in float32, as [step, env, geom, 3 or 9]."""
    pos = np.empty((*qpos.shape[:2], model.ngeom, 3), np.float32)
    rot = np.empty((*qpos.shape[:2], model.ngeom, 9), np.float32)
    for world, data in zip(np.ndindex(qpos.shape[:2]), posed(model, qpos), strict=True):
        pos[world] = data.geom_xpos
        rot[world] = data.geom_xmat
    return pos, rot
