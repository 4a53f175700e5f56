"""MuJoCo models and rollouts for the scene tests and benchmarks."""

import mujoco
import numpy as np

FLOOR = '<geom name="floor" type="plane" size="0 0 1"/>'


def _body(name, pos, joints, geoms, *children):
    hinges = "".join(f'<joint axis="{axis}" range="{limits}"/>' for axis, limits in joints)
    return f'<body name="{name}" pos="{pos}">{hinges}{geoms}{"".join(children)}</body>'


def _rod(radius, start, end):
    return f'<geom type="capsule" size="{radius}" fromto="{start} {end}"/>'


def humanoid():
    """19 capsules and spheres on 21 hinges and a free joint, as in the usual RL task."""
    x, y, z, origin = "1 0 0", "0 1 0", "0 0 1", "0 0 0"
    legs, arms = [], []
    for side in (1, -1):
        soles = _rod(0.027, "-.07 -.01 0", ".14 -.03 0") + _rod(0.027, "-.07 .01 0", ".14 .03 0")
        foot = _body(f"foot{side}", "0 0 -.39", [(y, "-50 50"), (x, "-50 50")], soles)
        shin = _body(
            f"shin{side}", "0 0 -.4", [(y, "-2 150")], _rod(0.049, origin, "0 0 -.3"), foot
        )
        hip = [(x, "-25 25"), (z, "-45 45"), (y, "-120 20")]
        legs.append(
            _body(f"thigh{side}", f"0 {0.1 * side} -.04", hip, _rod(0.06, origin, "0 0 -.34"), shin)
        )
        hand = _body(f"hand{side}", f".18 {-0.18 * side} .18", [], '<geom size=".04"/>')
        lower = _rod(0.031, origin, f".16 {-0.16 * side} .16")
        forearm = _body(
            f"forearm{side}", f".18 {0.18 * side} -.18", [(f"0 {side} 1", "-90 50")], lower, hand
        )
        shoulder = [(f"2 {-side} 1", "-80 60"), (f"0 {side} 1", "-80 60")]
        arms.append(
            _body(
                f"arm{side}",
                f"0 {0.17 * side} .06",
                shoulder,
                _rod(0.04, origin, f".16 {0.16 * side} -.16"),
                forearm,
            )
        )
    pelvis = _body(
        "pelvis", "0 0 -.165", [(x, "-35 35")], _rod(0.09, "-.02 -.07 0", "-.02 .07 0"), *legs
    )
    waist = _body(
        "waist",
        "0 0 -.26",
        [(z, "-45 45"), (y, "-75 30")],
        _rod(0.06, "0 -.06 0", "0 .06 0"),
        pelvis,
    )
    chest = _rod(0.07, "0 -.07 0", "0 .07 0") + _rod(0.06, "0 -.06 -.12", "0 .06 -.12")
    head = _body("head", "0 0 .19", [], '<geom size=".09"/>')
    return mujoco.MjModel.from_xml_string(
        f"""<mujoco><option timestep=".005"/><default>
        <joint damping="1" armature=".02" stiffness="2"/></default>
        <worldbody>{FLOOR}<body name="torso" pos="0 0 1.3">
        <freejoint/>{chest}{head}{waist}{"".join(arms)}</body></worldbody>
        <contact><exclude body1="waist" body2="thigh1"/><exclude body1="waist" body2="thigh-1"/>
        </contact></mujoco>"""
    )


def ur10e():
    """A UR10e's joints, with capsules for its links, among three obstacles."""
    x, y, z = "1 0 0", "0 1 0", "0 0 1"
    free = "-360 360"
    tool = _body(
        "tool",
        "0 0 .12",
        [(y, free)],
        '<geom type="cylinder" size=".046" fromto="0 .077 0 0 .117 0"/>',
    )
    hand = _body("hand", "0 .135 0", [(z, free)], _rod(0.046, "0 0 -.015", "0 0 .115"), tool)
    wrist = _body("wrist", "0 0 .571", [(y, free)], _rod(0.05, "0 0 0", "0 .13 0"), hand)
    forearm = _body(
        "forearm",
        "0 -.137 .613",
        [(y, free)],
        _rod(0.043, "0 0 0", "0 0 .57") + _rod(0.058, "0 .015 0", "0 .145 0"),
        wrist,
    )
    arm = _body(
        "arm",
        "0 .176 0",
        [(y, free)],
        _rod(0.06, "0 0 0", "0 0 .6") + _rod(0.078, "0 -.13 0", "0 .03 0"),
        forearm,
    )
    shoulder = _body("shoulder", "0 0 .181", [(z, free)], _rod(0.078, "0 0 -.07", "0 0 .03"), arm)
    obstacles = f"""<geom type="box" size=".3 .2 .25" pos=".6 0 .3"/>
    <geom type="ellipsoid" size=".2 .3 .25" pos="-.5 .3 .7"/>
        <geom type="cylinder" size=".15 .5" pos="0 -.6 .6" zaxis="{x}"/>"""
    return mujoco.MjModel.from_xml_string(
        f"<mujoco><worldbody>{FLOOR}{obstacles}{shoulder}</worldbody></mujoco>"
    )


def pile(count=30, kinds=("box", "cylinder", "ellipsoid", "mesh", "capsule", "sphere")):
    """Free bodies, dropped into a bin whose walls are planes."""
    random, bodies = np.random.default_rng(0), []
    hulls = [random.normal(size=(16, 3)) for _ in range(2)]
    hulls = [
        each / np.linalg.norm(each, axis=-1, keepdims=True) * (0.09, 0.07, 0.06) for each in hulls
    ]
    meshes = "".join(
        f'<mesh name="hull{k}" vertex="{" ".join(map(str, each.ravel()))}"/>'
        for k, each in enumerate(hulls)
    )
    for k in range(count):
        kind = kinds[k % len(kinds)]
        size = (
            f'mesh="hull{k // len(kinds) % 2}"'
            if kind == "mesh"
            else 'size="{} {} {}"'.format(*random.uniform(0.04, 0.075, 3))
        )
        place = f"{0.2 * (k % 2) - 0.1} {0.2 * (k // 2 % 2) - 0.1} {0.15 + 0.25 * (k // 4)}"
        bodies.append(f'<body pos="{place}"><freejoint/><geom type="{kind}" {size}/></body>')
    walls = "".join(
        f'<geom type="plane" size="0 0 1" pos="{-0.25 * x} {-0.25 * y} 0" zaxis="{x} {y} 0"/>'
        for x, y in ((1, 0), (-1, 0), (0, 1), (0, -1))
    )
    return mujoco.MjModel.from_xml_string(
        f"<mujoco><asset>{meshes}</asset><worldbody>{FLOOR}{walls}{''.join(bodies)}</worldbody></mujoco>"
    )


def rollout(model, seed, skipped, steps, force=0.0):
    """qpos after each of `steps`, which follow `skipped` others, under random joint forces."""
    random, data, found = np.random.default_rng(seed), mujoco.MjData(model), []
    mujoco.mj_integratePos(model, data.qpos, random.normal(size=model.nv), 0.02)
    hinges = model.jnt_dofadr[model.jnt_type == mujoco.mjtJoint.mjJNT_HINGE.value]
    for step in range(skipped + steps):
        if step % 10 == 0:
            data.qfrc_applied[hinges] = force * random.uniform(-1, 1, len(hinges))
        mujoco.mj_step(model, data)
        found += [data.qpos.copy()] * (step >= skipped)
    return np.array(found)


def kinematics(model, qpos, names=("geom_xpos", "geom_xmat")):
    """Those arrays of MjData, for each row of qpos."""
    data, found = mujoco.MjData(model), []
    for data.qpos[:] in qpos:
        mujoco.mj_kinematics(model, data)
        mujoco.mj_comPos(model, data)
        found.append([getattr(data, name).copy() for name in names])
    return [np.array(each) for each in zip(*found, strict=True)]
