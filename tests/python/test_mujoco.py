"""Scenes against MuJoCo itself."""

import geometry
import models
import mujoco
import numpy as np
import pytest
from common import assert_close
from scipy.spatial.transform import Rotation

import abut


def states(name):
    model = getattr(models, name)()
    if name == "ur10e":
        return model, np.random.default_rng(0).uniform(-3, 3, (200, 6))
    return model, np.concatenate(
        [models.rollout(model, seed, 100, 600, 40)[::30] for seed in range(3)]
    )


def deepest(geoms, normals, gaps):
    """By pair of geoms, its least distance and the normal from the lesser geom."""
    found = {}
    for (a, b), normal, gap in zip(geoms, normals, gaps, strict=True):
        if gap < found.get((min(a, b), max(a, b)), (np.inf,))[0]:
            found[min(a, b), max(a, b)] = gap, normal * (1 if a < b else -1)
    return found


def parting(scene, pos, xmat, pair, n):
    """How far apart two geoms are along n, from support functions. A plane has only its normal."""
    total = n @ (pos[pair[1]] - pos[pair[0]])
    for geom, way in zip(pair, (1, -1), strict=True):
        shape, local = scene.table[int(scene._index[geom])], way * n @ xmat[geom].reshape(3, 3)
        total -= 0 if isinstance(shape, abut.Plane) else geometry.support(shape, local)
    return total


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("name", ["humanoid", "ur10e", "pile"])
def test_contacts_are_mujocos(name, dtype):
    """Where they differ, abut's depth must be that of its normal, and MuJoCo's normal no better."""
    model, qpos = states(name)
    pos, xmat = models.kinematics(model, qpos)
    scene, data = abut.Scene.from_mujoco(model, len(qpos), signs="mujoco"), mujoco.MjData(model)
    k = scene.collide(pos.astype(dtype), xmat.astype(dtype))
    assert k.ok.all() and np.isfinite(k.penetration).all()
    tolerance, alike, unlike = 1e-5 if dtype == np.float32 else 1e-7, 0, 0
    for env, data.qpos[:] in enumerate(qpos):
        mujoco.mj_forward(model, data)
        theirs = deepest(data.contact.geom, data.contact.frame[:, :3], data.contact.dist)
        own = slice(k.n_contacts[env])
        ours = deepest(
            zip(k.geom_a[env, own], k.geom_b[env, own], strict=True),
            k.normal[env, own],
            k.penetration[env, own],
        )
        for pair in {*ours, *theirs}:
            assert list(pair) in np.sort(scene.pairs).tolist()
            if pair not in ours:
                assert theirs[pair][0] > -tolerance
                continue
            gap, normal = ours[pair]
            assert (
                abs(
                    parting(scene, pos[env], xmat[env], pair, geometry.unit(normal.astype(float)))
                    - gap
                )
                < tolerance
            )
            if pair not in theirs:
                assert gap > -10 * tolerance, pair
                continue
            assert (
                parting(scene, pos[env], xmat[env], pair, theirs[pair][1])
                < gap + tolerance + 0.01 * (gap < -0.02) * (dtype == np.float32) * -gap
            )
            same = abs(gap - theirs[pair][0]) < 2e-5 and normal @ theirs[pair][1] > 0.999
            alike, unlike = alike + same, unlike + (not same)
    assert alike > 100 and alike > 9 * unlike


def test_filters_and_margins_are_mujocos():
    ball = '<geom size="1"/>'
    model = mujoco.MjModel.from_xml_string(
        f"""<mujoco><worldbody>{ball}<body pos=".1 0 0">{ball}</body>
        <body mocap="true" pos="0 .1 0">{ball}<body pos="0 .1 .1">{ball}</body>
          <body pos="0 .2 0"><joint/>{ball}<body pos=".1 .1 .2">{ball}</body></body></body>
        <body name="a" pos="0 0 .1"><joint/>{ball}
        <geom name="lone" size="1" contype="0" conaffinity="0"/>
          <body pos=".2 0 0">{ball}<body pos=".2 0 0"><joint/>{ball}<body name="b" pos=".2 0 0">
          <joint/>{ball}</body></body></body></body>
        <body name="c" pos="0 .3 0"><freejoint/>{ball}<geom size="1" contype="2" conaffinity="2"/>
        </body>
        <body pos="0 -.3 0"><freejoint/><geom size="1" contype="2" conaffinity="0"/></body>
        <body pos="0 0 2.2"><freejoint/><geom size="1" margin=".15" gap=".04"/></body>
        <body pos="0 0 -2.3"><freejoint/><geom name="far" size="1"/></body></worldbody>
        <contact><exclude body1="b" body2="c"/>
        <pair geom1="lone" geom2="far" margin=".5" gap=".01"/>
        </contact></mujoco>"""
    )
    parents, override = (
        mujoco.mjtDisableBit.mjDSBL_FILTERPARENT,
        mujoco.mjtEnableBit.mjENBL_OVERRIDE,
    )
    for model.opt.disableflags, model.opt.enableflags, model.opt.o_margin in (
        (0, 0, 0),
        (parents, 0, 0),
        (0, override, 0.07),
        (0, override, 0.395),
        (0, override, 0.61),
    ):
        data = mujoco.MjData(model)
        mujoco.mj_forward(model, data)
        for broad_phase in ("list", "tree"):
            k = abut.Scene.from_mujoco(
                model, broad_phase=broad_phase, max_contacts=200, max_pairs=200
            ).collide(data.geom_xpos, data.geom_xmat)
            own = slice(k.n_contacts[0])
            order = np.lexsort(np.sort(data.contact.geom).T[::-1])
            assert_close(
                np.column_stack([k.geom_a[0, own], k.geom_b[0, own]]),
                np.sort(data.contact.geom)[order],
            )
            assert_close(k.penetration[0, own], -data.contact.dist[order], 1e-12)


def test_the_callers_lists_add_to_the_models():
    bodies = "".join(
        f'<body name="{k}" pos="{x} 0 0"><freejoint/><geom name="{k}" size="1"/></body>'
        for k, x in enumerate([0, 0.1, 0.2, 2.3])
    )
    model = mujoco.MjModel.from_xml_string(
        f"""<mujoco><worldbody>{bodies}</worldbody><contact><exclude body1="0" body2="1"/>
        <pair geom1="3" geom2="0" margin=".5"/></contact></mujoco>"""
    )
    for options, expected in [
        ({}, [(0, 2), (0, 3), (1, 2)]),
        ({"exclude": [(2, 3)]}, [(0, 2), (0, 3)]),
        ({"include": [(1, 0), (0, 3)]}, [(0, 1), (0, 2), (0, 3), (1, 2)]),
        ({"include": [(2, 3)], "pair_margins": [0.2]}, [(0, 2), (0, 3), (1, 2), (2, 3)]),
        ({"pairs": [(3, 0), (2, 3)]}, [(0, 3)]),
    ]:
        k = abut.Scene.from_mujoco(model, **options).collide(model.body_pos[1:])
        assert [*zip(k.geom_a[0], k.geom_b[0], strict=True)][: k.n_contacts[0]] == expected


def test_sizes_by_world_and_meshes():
    model = models.pile(6)
    pos, xmat = models.kinematics(model, models.rollout(model, 0, 400, 1))
    scene = abut.Scene.from_mujoco(model, 2, max_faces=12)
    assert list(scene.hull_errors) == [8] and 0 < scene.hull_errors[8] < 0.05
    plain = scene.collide(pos, xmat)
    sizes = model.geom_size * np.array([1, 1.1])[:, None, None]
    sized = scene.collide(pos, xmat, sizes=sizes)
    assert_close(sized.penetration[0], plain.penetration[0], 1e-12)
    assert sized.penetration[1].sum() > plain.penetration[1].sum() + 0.01
    with pytest.warns(UserWarning, match="root_com is not given"):
        jointed = scene.measure(pos, xmat, sizes=sizes, cdof=np.zeros((model.nv, 6)))
    assert_close(scene.measure(pos, xmat, sizes=sizes).value, jointed.value, 1e-9)


def stepped(model, qpos, step):
    moved = qpos.copy()
    for row, each in zip(moved, step, strict=True):
        mujoco.mj_integratePos(model, row, each, 1)
    return moved


@pytest.mark.parametrize("query", ["contact", "distance"])
@pytest.mark.parametrize("name", ["ur10e", "humanoid"])
def test_joint_derivatives_match_differences_through_mujoco(name, query):
    model, random = getattr(models, name)(), np.random.default_rng(1)
    qpos = stepped(model, np.tile(model.qpos0, (10, 1)), random.normal(size=(10, model.nv)))
    direction, scene, found = (
        geometry.unit(random.normal(size=(10, model.nv))),
        abut.Scene.from_mujoco(model, 10),
        [],
    )
    for size in (0, 1e-4, -1e-4):
        pos, xmat, cdof, com = models.kinematics(
            model,
            stepped(model, qpos, size * direction),
            ("geom_xpos", "geom_xmat", "cdof", "subtree_com"),
        )
        found.append(scene.measure(pos, xmat, query=query, cdof=cdof, root_com=com, hessian=True))
    here, ahead, behind = found
    bends = [np.einsum("ei,epij,ej->ep", direction, each.dd_value, direction) for each in found]
    smooth = here.status == 0
    assert here.ok.all() and smooth.mean() > 0.8
    assert_close(
        np.einsum("epi,ei->ep", here.d_value, direction)[smooth],
        ((ahead.value - behind.value) / 2e-4)[smooth],
        1e-6,
    )
    assert_close(
        bends[0][smooth], ((ahead.value + behind.value - 2 * here.value) / 1e-8)[smooth], 1e-5
    )
    assert_close(here.dd_value, here.dd_value.swapaxes(-1, -2))


def test_link_jacobians_and_frameworks():
    torch, jax = pytest.importorskip("torch"), pytest.importorskip("jax")
    model, data = models.ur10e(), mujoco.MjData(models.ur10e())
    data.qpos[:] = np.random.default_rng(2).normal(size=6)
    mujoco.mj_forward(model, data)
    jacobians = np.zeros((model.nbody, 6, 6))
    for link, each in enumerate(jacobians):
        mujoco.mj_jacBody(model, data, each[3:], each[:3], link)
    scene, arrays = (
        abut.Scene.from_mujoco(model),
        (data.geom_xpos, data.geom_xmat, jacobians, data.xpos),
    )
    expected = scene.measure(*arrays[:2], cdof=data.cdof, root_com=data.subtree_com, hessian=True)

    def cost(q, convert):
        pos, xmat, jacobians, origins = map(convert, arrays)
        return scene.measure(
            pos, xmat, link_jacobians=jacobians, root_com=origins, q=q, hessian=True
        ).value.sum()

    q = torch.tensor(data.qpos)
    assert_close(
        torch.autograd.functional.jacobian(lambda q: cost(q, torch.tensor), q),
        expected.d_value[0].sum(0),
        1e-9,
    )
    assert_close(
        torch.autograd.functional.hessian(lambda q: cost(q, torch.tensor), q),
        expected.dd_value[0].sum(0),
        1e-7,
    )
    assert_close(
        jax.jit(jax.hessian(lambda q: cost(q, jax.numpy.asarray)))(data.qpos),
        expected.dd_value[0].sum(0),
        1e-7,
    )

    quat = torch.tensor(
        np.roll(Rotation.from_matrix(data.geom_xmat.reshape(-1, 3, 3)).as_quat(), 1, -1)
    )
    pos = torch.tensor(data.geom_xpos, requires_grad=True)
    assert_close(scene.measure(pos, quat).value, expected.value, 1e-9)
    assert torch.autograd.gradcheck(
        lambda pos: scene.measure(pos, quat, query="distance").value.sum(), pos
    )
