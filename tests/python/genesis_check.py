"""Scenes against Genesis itself, on its CPU back end. It is too heavy for CI: `./run genesis`."""

import genesis as gs
import numpy as np
import pytest
import torch
from common import assert_close
from scipy.spatial.transform import Rotation

import abut

ENVS = 16


@pytest.fixture(scope="module")
def world():
    """A stack of three boxes, and four other bodies that rest beside it."""
    gs.init(backend=gs.cpu, logging_level="error")
    scene = gs.Scene(show_viewer=False)
    scene.add_entity(gs.morphs.Plane())
    boxes = [
        scene.add_entity(
            gs.morphs.Box(size=(0.3 - 0.05 * k,) * 2 + (0.2,), pos=(0, 0, 0.1 + 0.2 * k))
        )
        for k in range(3)
    ]
    scene.add_entity(gs.morphs.Cylinder(radius=0.1, height=0.3, pos=(1, 0, 0.15)))
    scene.add_entity(gs.morphs.Sphere(radius=0.1, pos=(2, 0, 0.1)))
    scene.add_entity(
        gs.morphs.Mesh(
            file="meshes/duck.obj",
            scale=0.05,
            pos=(3, 0, 0.2),
            convexify=True,
            decompose_object_error_threshold=np.inf,
        )
    )
    scene.add_entity(gs.morphs.MJCF(file="xml/ant.xml", pos=(5, 0, 0)))
    scene.build(n_envs=ENVS)
    random = np.random.default_rng(0)
    for k, box in enumerate(boxes):
        turn = random.uniform(-0.4, 0.4, ENVS)
        box.set_pos(
            np.column_stack([random.uniform(-0.02, 0.02, (ENVS, 2)), np.full(ENVS, 0.1 + 0.2 * k)])
        )
        box.set_quat(np.column_stack([np.cos(turn), 0 * turn, 0 * turn, np.sin(turn)]))
    for _ in range(100):
        scene.step()
    return scene, boxes, abut.Scene.from_genesis(scene, max_faces=4096)


def deepest(a, b, normals, depths):
    found = {}
    for first, second, normal, depth in zip(
        a.tolist(), b.tolist(), normals, depths.tolist(), strict=True
    ):
        pair = min(first, second), max(first, second)
        if first >= 0 and depth > found.get(pair, (0,))[0]:
            found[pair] = depth, normal * (1 if first < second else -1)
    return found


def test_contacts_agree(world):
    scene, _, ours = world
    theirs = scene.rigid_solver.collider.get_contacts(force_update=True, is_padded=True)
    k, compared = ours.collide(), 0
    assert k.ok.all()
    for env in range(ENVS):
        got = deepest(k.geom_a[env], k.geom_b[env], k.normal[env], k.penetration[env])
        expected = deepest(
            *(theirs[name][env] for name in ("geom_a", "geom_b", "normal", "penetration"))
        )
        for pair in {*got, *expected}:
            assert abs(got.get(pair, (0,))[0] - expected.get(pair, (0,))[0]) < 2e-5 + sum(
                ours.hull_errors.get(geom, 0) for geom in pair
            ), pair
            if pair in got and pair in expected:
                assert got[pair][1] @ expected[pair][1] > 0.9999, pair
                compared += 1
    print(f"{compared} touching pairs agree; the hulls' errors are {ours.hull_errors}")
    assert compared >= 8 * ENVS


def test_joint_derivatives_predict_the_next_step(world):
    scene, _, ours = world
    solver = scene.rigid_solver
    speed = 1e-3 * torch.randn(ENVS, solver.n_dofs, generator=torch.Generator().manual_seed(0))
    qpos, before = solver.get_qpos(), ours.measure(query="distance")
    moved = qpos.clone()
    for joint in solver.joints:
        step = speed[:, joint.dof_start : joint.dof_end]
        if joint.n_dofs == 6:
            moved[:, joint.q_start : joint.q_start + 3] += step[:, :3]
            turned = Rotation.from_quat(
                qpos[:, joint.q_start + 3 : joint.q_end].numpy(), scalar_first=True
            ) * Rotation.from_rotvec(step[:, 3:].numpy())
            moved[:, joint.q_start + 3 : joint.q_end] = torch.tensor(
                turned.as_quat(scalar_first=True)
            )
        else:
            moved[:, joint.q_start : joint.q_end] += step
    solver.set_qpos(moved)
    solver.get_geoms_pos()
    after = ours.measure(query="distance")
    change = after.value - before.value
    first, last = ((each.d_value * speed[:, None]).sum(-1) for each in (before, after))
    assert (change - first).abs().median() < 0.01 * change.abs().median()
    # Nearly level faces may tip over within the step. The change then lies between the two slopes.
    beyond = (change - change.clamp(first.minimum(last), first.maximum(last))).abs()
    assert before.ok.all() and after.ok.all()
    assert beyond[(before.status | after.status) == 0].max() < 1e-5
    solver.set_qpos(qpos)


def test_a_stack_stays_up_on_these_contacts(world):
    scene, boxes, ours = world
    before = boxes[2].get_pos().clone()
    ours.replace_collider()
    for _ in range(1000):
        scene.step()
    assert ours.live.ok.all() and (ours.live.n_contacts >= 12).all()
    print(f"the top box moved {(boxes[2].get_pos() - before).norm(dim=-1).max():.2g} in 1000 steps")
    assert_close(boxes[2].get_pos(), before, 2e-3)

    # With no pairs it must fall, or it was not these contacts that held it.
    ours._natives, ours._info["n_pairs"] = {}, 0
    for _ in range(50):
        scene.step()
    assert (boxes[2].get_pos()[:, 2] < 0).all()
