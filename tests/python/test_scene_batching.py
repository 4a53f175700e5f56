"""A scene under vmap and shard_map, on several devices, and with its warm state as a value."""

import concurrent.futures
import gc

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import torch
from common import assert_close
from jax.sharding import NamedSharding, PartitionSpec

import abut
from abut import _native

SHAPES = [abut.Ellipsoid((1, 0.7, 0.5)), abut.Cylinder(0.6, 0.5), abut.Box((0.5, 0.4, 0.6))]


def crowd(*axes, seed=0):
    rng = np.random.default_rng(seed)
    return 0.45 * rng.normal(size=(*axes, 3, 3)), rng.normal(size=(*axes, 3, 4))


def deepest(k):
    return np.asarray(k.penetration).max(-1)


def expected_depths(pos, quat):
    scene = abut.Scene(SHAPES, pos[..., 0, 0].size)
    k = scene.collide(
        pos.reshape(-1, 3, 3), np.broadcast_to(quat, (*pos.shape[:-1], 4)).reshape(-1, 3, 4)
    )
    assert k.n_contacts.sum() > 0
    return deepest(k).reshape(pos.shape[:-2])


def counts_of_environments(scene):
    """Those that the scene has run with, by device."""
    return {each for states in scene.save()._states.values() for each in states}


@pytest.mark.parametrize("n_envs", [1, 2])
def test_jax_maps_environments_in_one_call(n_envs):
    scene = abut.Scene(SHAPES, n_envs, dof_counts=[1, 0, 0])
    pos, quat = crowd(3, 5, n_envs)
    mapped = jax.jit(jax.vmap(jax.vmap(scene.collide, (0, None)), (0, None)))
    program = mapped.lower(pos, quat[0, 0]).as_text()
    assert program.count("@abut_scene") == 1 and "while" not in program
    assert_close(deepest(mapped(pos, quat[0, 0])), expected_depths(pos, quat[0, 0]), 1e-8)
    assert counts_of_environments(scene) == {(-1, 15 * n_envs)}

    def others(pos):
        measures = scene.measure(pos, cdof=jnp.ones((1, 6)))
        return measures.d_value, abut.bounds(SHAPES[0], (pos, None)).aabb_max

    assert "while" not in jax.jit(jax.vmap(others)).lower(pos[0]).as_text()
    for got, expected in zip(jax.vmap(others)(pos[0]), others(jnp.array(pos[0, 4])), strict=True):
        assert_close(got[4], expected, 1e-8)


def test_torch_maps_environments_in_one_call(monkeypatch):
    scene = abut.Scene(abut.ShapeTable(SHAPES)[[[0, 1, 2]] * 2], 2)
    pos, quat = crowd(5, 2)
    calls, run = [], _native.run
    monkeypatch.setattr(_native, "run", lambda *given: calls.append(given[0]) or run(*given))
    by_rows = torch.vmap(lambda pos, quat: scene.collide(pos, quat).penetration, (1, 0))
    got = by_rows(torch.tensor(pos).movedim(0, 1), torch.tensor(quat))
    assert calls == ["collide"]
    assert_close(got.amax(-1), expected_depths(pos, quat), 1e-8)


def test_a_mapped_scene_has_its_static_geoms_and_saves_its_state():
    scene = abut.Scene(SHAPES)
    pos, quat = crowd(6)
    scene.set_static([0], [[9, 9, 9]])
    step = jax.jit(jax.vmap(scene.collide))
    step(pos, quat).pos.block_until_ready()
    pos[:, 0], quat[:, 0] = pos[0, 0], quat[0, 0]
    scene.set_static([0], pos[:1, 0], quat[:1, 0])
    assert_close(deepest(step(pos, quat))[:, 0], expected_depths(pos, quat), 1e-8)
    saved = scene.save()
    first = np.asarray(step(1.01 * pos, quat).pos)
    scene.restore(saved)
    assert (step(1.01 * pos, quat).pos == first).all()


def test_a_scene_runs_on_whichever_device_has_its_arrays():
    scene = abut.Scene(SHAPES, 4)
    pos, quat = crowd(4)
    for device in jax.devices("cpu"):
        k = jax.jit(scene.collide)(*jax.device_put((pos, quat), device))
        assert k.pos.devices() == {device}
        assert_close(deepest(k), expected_depths(pos, quat), 1e-8)
    assert counts_of_environments(scene) == {(-1, 4), (-2, 4)}


@pytest.mark.parametrize("is_mapped", [False, True])
def test_each_shard_has_its_own_environments_and_gradients(is_mapped):
    mesh = jax.make_mesh((2,), ("env",), devices=jax.devices("cpu"))
    by_env, shared = PartitionSpec("env"), PartitionSpec()
    scene = abut.Scene(SHAPES, 1 if is_mapped else 3)
    pos, quat = crowd(6)
    sizes = scene.table._own_sizes()

    def depths(pos, quat, sizes):
        return scene.collide(pos, quat, sizes=sizes).penetration.max(-1)

    def shard(pos, quat, sizes):
        if is_mapped:
            return jax.vmap(depths, (0, 0, None))(pos, quat, sizes)[:, 0]
        return depths(pos, quat, sizes)

    sharded = jax.shard_map(shard, mesh=mesh, in_specs=(by_env, by_env, shared), out_specs=by_env)
    placed = jax.device_put((pos, quat), NamedSharding(mesh, by_env))
    with jax.set_mesh(mesh):
        got = jax.jit(sharded)(*placed, sizes)
        slopes = jax.jit(jax.grad(lambda *given: sharded(*given).sum(), (0, 2)))(*placed, sizes)
    assert_close(got, expected_depths(pos, quat), 1e-8)
    assert counts_of_environments(scene) == {(-1, 3), (-2, 3)}
    whole = abut.Scene(SHAPES, 6)
    expected = jax.grad(
        lambda pos, sizes: whole.collide(pos, quat, sizes=sizes).penetration.max(-1).sum(), (0, 1)
    )(pos, sizes)
    for each, wanted in zip(slopes, expected, strict=True):
        assert_close(each, wanted, 1e-7)


def test_calls_that_overlap_do_not_race():
    scene = abut.Scene(SHAPES, 200)
    poses = [crowd(200, seed=seed) for seed in range(4)]
    cold = jnp.zeros((200, scene.warm_size))

    @jax.jit
    def independent_steps(poses):
        return [scene.collide(*each, warm=cold).pos for each in poses]

    expected = [scene.collide(*each, warm=np.asarray(cold)).pos for each in poses]
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        for results in pool.map(independent_steps, [poses] * 8):
            assert all((got == each).all() for got, each in zip(results, expected, strict=True))


@pytest.mark.parametrize("convert", [np.array, torch.tensor, jnp.array])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_warm_state_that_is_passed_along_gives_the_scenes_own_bits(convert, dtype):
    own, pure = abut.Scene(SHAPES, 20), abut.Scene(SHAPES, 20)
    pos, quat = (each.astype(dtype) for each in crowd(20))
    warm = convert(np.zeros(pure.warm_size, dtype))
    for step in range(3):
        moved = convert(pos * dtype(1 + 0.01 * step)), convert(quat)
        pure.collide(moved[0] * 0.5)  # This changes only the state that is not used.
        k = pure.collide(*moved, warm=warm)
        assert (k.pos == own.collide(*moved).pos).all()
        warm = k.warm
    assert warm.shape == (20, pure.warm_size)
    assert (pure.collide(*moved, warm=0 * warm).pos != k.pos).any()


def test_any_warm_state_gives_right_contacts():
    scene = abut.Scene(SHAPES, 20)
    pos, quat = crowd(20)
    rng = np.random.default_rng(0)
    for size in (1, 2, 14, 500):
        warm = rng.choice([np.nan, -1, 0, 1, 2, 4, 1e30], (20, size))
        k = scene.collide(pos, quat, warm=warm)
        assert scene.collide(pos, quat, warm=k.warm, out=k) is k and k.ok.all()
        assert_close(deepest(k), expected_depths(pos, quat), 1e-6)
    for warm in (0.0, np.zeros((20, 0)), np.zeros((3, 14))):
        with pytest.raises(ValueError, match="warm has shape"):
            scene.collide(pos, warm=warm)


def test_a_pure_step_is_scanned_mapped_and_differentiated():
    scene = abut.Scene(SHAPES)
    pos, quat = crowd(4)

    def rollout(pos, quat):
        def step(warm, scale):
            k = scene.collide(scale * pos, quat, warm=warm)
            return k.warm, k.penetration.max()

        return jax.lax.scan(step, jnp.zeros((1, scene.warm_size)), jnp.array([1, 1.01]))[1].sum()

    value, slope = jax.jit(jax.vmap(jax.value_and_grad(rollout)))(pos, quat)

    def expected(pos):
        return expected_depths(pos, quat) + expected_depths(1.01 * pos, quat)

    assert_close(value, expected(pos), 1e-8)
    assert_close(
        (slope * pos).sum((1, 2)),
        (expected(1.000001 * pos) - expected(0.999999 * pos)) / 2e-6,
        1e-5,
    )


def test_a_captured_step_keeps_its_scene(monkeypatch):
    """A CPU's tensors stand in for a GPU's, as far as the call that would be captured."""
    scene = abut.Scene(SHAPES)
    pos = torch.zeros(3, 3)
    keys = []
    monkeypatch.setattr(_native, "run", lambda name, settings, *_: keys.append(settings["scene"]))
    out = scene.collide(pos)
    abut.Scene(SHAPES).collide(pos)
    monkeypatch.setattr(torch.Tensor, "is_cuda", property(lambda tensor: tensor is out.n_contacts))
    monkeypatch.setattr(torch.cuda, "is_current_stream_capturing", lambda: True)
    monkeypatch.setattr(
        torch.cuda, "current_stream", lambda _: type("Stream", (), {"cuda_stream": 0})
    )
    scene.collide(pos, out=out)
    del scene
    gc.collect()
    assert [_native.find_scene(key) is not None for key in keys] == [True, False, True]
