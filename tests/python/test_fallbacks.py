"""The package on releases of PyTorch and JAX that lack the private parts which it prefers."""

import gc
import weakref

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import torch
from common import assert_close, assert_same, poses, solve

import abut
from abut._frameworks import jax_private, torch_private

SHAPES = [abut.Box((1, 1, 1)), abut.Sphere(1)]
POS = np.array([[0, 0, 0], [0.1, 0.2, 1.5]])


@pytest.fixture
def torch_without_private_parts(monkeypatch):
    monkeypatch.setattr(torch_private, "_PATHS", (*torch_private._PATHS[1:], "_C._renamed"))
    torch_private._find_probes.cache_clear()
    assert not torch_private.are_ordinary([torch.ones(3)])
    yield
    torch_private._find_probes.cache_clear()


@pytest.fixture
def jax_without_primitives(monkeypatch):
    with monkeypatch.context() as patched:
        patched.delattr("jax.extend.core.Primitive")
        primitives = jax_private._define_primitives()
    assert primitives is None
    monkeypatch.setattr(jax_private, "_primitives", primitives)


def test_the_installed_releases_need_no_fallback():
    assert torch_private.are_ordinary([torch.ones(3)])
    assert jax_private._primitives is not None
    ours = torch_private.constant_when_compiled(lambda: None)
    assert vars(ours) == vars(torch.compiler.assume_constant_result(lambda: None))


def test_torch_solves_and_differentiates(torch_without_private_parts):
    arrays = poses(2)
    assert_same(solve(*map(torch.tensor, arrays)), solve(*arrays))
    inputs = [torch.tensor(each, requires_grad=True) for each in arrays]
    assert torch.autograd.gradcheck(lambda *x: solve(*x).normal, inputs, check_forward_ad=True)
    assert torch.autograd.gradgradcheck(lambda *x: solve(*x).alpha, inputs)
    radius = torch.tensor(0.5, requires_grad=True)
    with pytest.raises(NotImplementedError, match="does not offer"):
        solve(*inputs, b=abut.Sphere(radius)).multipliers.sum().backward()


def test_torch_collides(torch_without_private_parts):
    scene = abut.Scene(SHAPES)
    out = scene.collide(torch.tensor(2 * POS))
    assert out.n_contacts == 0
    scene.collide(torch.tensor(POS), out=out)
    assert_close(out.penetration[0, 0], 0.5, 1e-12)


def test_jax_differentiates_and_gives_nan_for_what_is_not_offered(jax_without_primitives):
    pos = jnp.asarray(poses()[2])

    def gap(x):
        return solve(None, None, x, None, b=abut.Sphere(0.5)).gap

    expected = solve(None, None, pos, None, b=abut.Sphere(0.5), jacobians="d_gap").d_gap[3:]
    for differentiate in (jax.grad, jax.jacfwd):
        assert_close(jax.jit(differentiate(gap))(pos), expected, 1e-9)
    by_radius = jax.grad(lambda r: solve(None, None, pos, None, b=abut.Sphere(r)).multipliers[0])
    assert jnp.isnan(jax.jit(by_radius)(0.5))
    assert jnp.isnan(jax.jit(jax.hessian(gap))(pos)).all()


def test_jax_keeps_a_scene_for_good(jax_without_primitives):
    scenes = []

    @jax.jit
    def count(pos):
        scene = abut.Scene(SHAPES)
        scenes.append(weakref.ref(scene))
        return scene.collide(pos).n_contacts

    assert count(POS) == 1
    gc.collect()
    assert scenes[0]() in jax_private._held_for_good and count(POS) == 1
