"""mj_step, on a scene's contacts.

MuJoCo has no place for another collider. So its position stage runs with contacts turned off, the
scene's are added, and the part of that stage which follows collision is run again.
"""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import mujoco
import numpy as np

from .._core.arrays import Array
from .._core.status import Status
from . import mujoco_contacts, mujoco_rules

Collide = Callable[..., Any]  # It is Scene.collide, given the poses and the materials.

# Each of these has a part of its own in MuJoCo's collider. Not every release has them all.
_REFUSED_FLAGS = ("sleep", "ipc", "speculative")

_NO_CONTACTS = (
    mujoco.mjtDisableBit.mjDSBL_CONTACT.value | mujoco.mjtDisableBit.mjDSBL_CONSTRAINT.value
)

# The discrete integrator builds its metric after collision, by a function that is not public.
_INTEGRATORS = ("euler", "rk4", "implicit", "implicitfast")

# The classical Runge-Kutta method: how far into the step each later stage is, and each stage's
# weight.
_RK4_SHARES = (0.5, 0.5, 1.0)
_RK4_WEIGHTS = (1 / 6, 1 / 3, 1 / 3, 1 / 6)

_FIRST_MUNTHE_KAAS_RELEASE = (4, 0)

_REMEDIES = {
    Status.CONTACTS_FULL: ("max_contacts", "n_contacts_needed"),
    Status.PAIRS_FULL: ("max_pairs", "n_pairs_needed"),
}


def _check_model(model: Any, n_geoms: int) -> None:
    if not isinstance(model, mujoco.MjModel):
        raise TypeError(f"step_mujoco: model must be a mujoco.MjModel, not {type(model).__name__}")
    if model.ngeom != n_geoms:
        raise ValueError(f"step_mujoco: the model has {model.ngeom} geoms, and the scene {n_geoms}")
    for name in _REFUSED_FLAGS:
        flag = getattr(mujoco.mjtEnableBit, f"mjENBL_{name.upper()}", None)
        if flag is not None and model.opt.enableflags & flag.value:
            raise ValueError(f"step_mujoco: the model's {name} flag needs MuJoCo's own collider")
    integrator = mujoco.mjtIntegrator(model.opt.integrator).name.removeprefix("mjINT_").lower()
    if integrator not in _INTEGRATORS:
        raise ValueError(
            f"step_mujoco: the {integrator} integrator needs MuJoCo's own collider; use one of "
            f"{', '.join(_INTEGRATORS)}"
        )
    is_munthe_kaas = integrator == "rk4" and mujoco_rules.RELEASE >= _FIRST_MUNTHE_KAAS_RELEASE
    if is_munthe_kaas and model.sensor_history[:, 0].any():
        raise ValueError("step_mujoco: rk4 with a sensor's history needs MuJoCo's own collider")
    if model.nflex:
        raise ValueError("step_mujoco: a model that has a flex needs MuJoCo's own collider")


def read_worlds(model: Any, data: Any, n_envs: int, n_geoms: int) -> list[Any]:
    """Checks the arguments of Scene.step_mujoco, and returns each environment's MjData."""
    _check_model(model, n_geoms)
    datas = list(data) if isinstance(data, Sequence) else [data]
    for each in datas:
        if not isinstance(each, mujoco.MjData):
            raise TypeError(f"step_mujoco: data must be mujoco.MjData, not {type(each).__name__}")
        sizes = len(each.geom_xpos), len(each.xpos), len(each.qpos), len(each.qvel), len(each.ctrl)
        if sizes != (model.ngeom, model.nbody, model.nq, model.nv, model.nu):
            raise ValueError("step_mujoco: data is for another model")
    if len(datas) != n_envs:
        raise ValueError(
            f"step_mujoco: each of the scene's {n_envs} environments needs its own MjData, but "
            f"data has {len(datas)}"
        )
    if len({id(each) for each in datas}) < n_envs:
        raise ValueError("step_mujoco: data holds one MjData twice")
    return datas


@contextlib.contextmanager
def _disabled(model: Any, flag: Any) -> Iterator[None]:
    before = model.opt.disableflags
    model.opt.disableflags = before | flag.value
    try:
        yield
    finally:
        model.opt.disableflags = before


def _check_status(found: Any) -> None:
    for env in np.flatnonzero(found.status):
        status = Status(int(found.status[env]))
        remedies = [
            f"; make the scene with {option}={getattr(found, needed).max()} or more"
            for flag, (option, needed) in _REMEDIES.items()
            if flag in status
        ]
        if Status.BAD_SHAPE in status:
            remedies.append(
                "; a size, a scale or an index is bad, or a mesh is not in spare_meshes"
            )
        raise RuntimeError(f"step_mujoco: environment {env} has {status!r}{''.join(remedies)}")


def _add_contacts(model: Any, datas: list[Any], counts: Array, contacts: dict[str, Array]) -> None:
    blank = mujoco.MjContact()
    blank.flex = blank.elem = blank.vert = (-1, -1)
    blank.efc_address = -1
    for data, count, end in zip(datas, counts.tolist(), np.cumsum(counts).tolist(), strict=True):
        if count == 0:
            continue
        for _ in range(count):
            if mujoco.mj_addContact(model, data, blank):
                raise RuntimeError("step_mujoco: the contacts do not fit; raise the model's memory")
        added = data.contact
        for name, values in contacts.items():
            getattr(added, name)[:] = values[end - count : end]
        mujoco.mj_makeConstraint(model, data)
        mujoco.mj_island(model, data)
        mujoco.mj_projectConstraint(model, data)
        mujoco.mj_transmission(model, data)


def _position_stage(model: Any, datas: list[Any], collide: Collide, mujoco_signs: bool) -> Any:
    """mj_fwdPosition. It returns the scene's contacts."""
    with _disabled(model, mujoco.mjtDisableBit.mjDSBL_CONTACT):
        for data in datas:
            mujoco.mj_fwdPosition(model, data)
    pos = np.array([data.geom_xpos for data in datas])
    rot = np.array([data.geom_xmat for data in datas])
    has_contacts = not model.opt.disableflags & _NO_CONTACTS
    active = np.full(len(datas), has_contacts)
    found = collide(pos, rot, active=active, **mujoco_rules.geom_materials(model))
    _check_status(found)
    contacts = mujoco_contacts.convert(model, found, mujoco_signs, pos, rot)
    _add_contacts(model, datas, found.n_contacts, contacts)
    return found


def _has_energy(model: Any) -> bool:
    return bool(model.opt.enableflags & mujoco.mjtEnableBit.mjENBL_ENERGY.value)


def _prepare_forces(model: Any, data: Any) -> None:
    """The rest of mj_step1, but for its call of the controller."""
    mujoco.mj_sensorPos(model, data)
    if _has_energy(model):
        mujoco.mj_energyPos(model, data)
    mujoco.mj_fwdVelocity(model, data)
    mujoco.mj_sensorVel(model, data)
    if _has_energy(model):
        mujoco.mj_energyVel(model, data)


def _run_controller(model: Any, data: Any) -> None:
    controller = mujoco.get_mjcb_control()
    if controller and not model.opt.disableflags & mujoco.mjtDisableBit.mjDSBL_ACTUATION.value:
        controller(model, data)


class _RungeKutta:
    """One world's state at the start of a step, and its rates at each stage so far."""

    def __init__(self, model: Any, data: Any) -> None:
        self.model = model
        self.data = data
        self.time = data.time
        self.qpos = data.qpos.copy()
        self.qvel = data.qvel.copy()
        self.act = data.act.copy()
        self.offset = np.zeros(model.nv)  # of the present stage's positions
        self.turning_dofs = mujoco_rules.turning_dofs(model)
        self.rates: list[tuple[Array, Array, Array]] = []

    def record_rates(self) -> None:
        """The positions' rate is that of their offset from the start.

        For a rotation vector θ and an angular velocity ω, Munthe-Kaas's method takes it as
        ω + θ×ω/2 + θ×(θ×ω)/12, which keeps the fourth order.
        """
        rate = self.data.qvel.copy()
        if mujoco_rules.RELEASE >= _FIRST_MUNTHE_KAAS_RELEASE:
            turn = self.offset[self.turning_dofs]
            across = np.cross(turn, rate[self.turning_dofs])
            rate[self.turning_dofs] += across / 2 + np.cross(turn, across) / 12
        self.rates.append((rate, self.data.qacc.copy(), self.data.act_dot.copy()))

    def move(self, share: float) -> None:
        """Goes from the start by this share of the step, at the last stage's rates."""
        data = self.data
        seconds = share * self.model.opt.timestep
        qvel, qacc, act_dot = self.rates[-1]
        data.time = self.time + seconds
        data.qpos = self.qpos
        mujoco.mj_integratePos(self.model, data.qpos, qvel, seconds)
        self.offset = seconds * qvel
        data.qvel = self.qvel + seconds * qacc
        data.act = self.act + seconds * act_dot

    def finish(self) -> None:
        """mj_Euler on the mean rates advances all but the positions as mj_RungeKutta does."""
        model = self.model
        data = self.data
        qvel, qacc, act_dot = (np.dot(_RK4_WEIGHTS, each) for each in zip(*self.rates, strict=True))
        self.move(0)
        data.qacc = qacc
        data.act_dot = act_dot
        with _disabled(model, mujoco.mjtDisableBit.mjDSBL_EULERDAMP):
            mujoco.mj_Euler(model, data)
        data.qpos = self.qpos
        mujoco.mj_integratePos(model, data.qpos, qvel, model.opt.timestep)
        _, data.qacc_warmstart, data.act_dot = self.rates[-1]
        if mujoco_rules.RELEASE < _FIRST_MUNTHE_KAAS_RELEASE:
            data.qacc = data.qacc_warmstart


def _runge_kutta(model: Any, datas: list[Any], position_stage: Callable[[], object]) -> None:
    """The rest of a step whose first position stage has run."""
    after_position = mujoco.mjtStage.mjSTAGE_POS
    worlds = []
    for data in datas:
        _prepare_forces(model, data)
        mujoco.mj_forwardSkip(model, data, mujoco.mjtStage.mjSTAGE_VEL, skipsensor=False)
        mujoco.mj_checkAcc(model, data)
        worlds.append(_RungeKutta(model, data))
        worlds[-1].record_rates()
    for share in _RK4_SHARES:
        for world in worlds:
            world.move(share)
        try:
            position_stage()
        except BaseException:
            for world in worlds:
                world.move(0)
            raise
        for world in worlds:
            if _has_energy(model):
                mujoco.mj_energyPos(model, world.data)
            mujoco.mj_forwardSkip(model, world.data, after_position, skipsensor=True)
            world.record_rates()
    for world in worlds:
        world.finish()


def step(model: Any, datas: list[Any], collide: Collide, mujoco_signs: bool) -> Any:
    """Returns the scene's contacts at the start of the step."""

    def position_stage() -> Any:
        return _position_stage(model, datas, collide, mujoco_signs)

    for data in datas:
        mujoco.mj_checkPos(model, data)
        mujoco.mj_checkVel(model, data)
    found = position_stage()
    if model.opt.integrator == mujoco.mjtIntegrator.mjINT_RK4.value:
        _runge_kutta(model, datas, position_stage)
        return found
    for data in datas:
        _prepare_forces(model, data)
        _run_controller(model, data)
        mujoco.mj_step2(model, data)
    return found
