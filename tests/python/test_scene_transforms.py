"""Scenes and bounds under the transforms of PyTorch and JAX."""

import gc

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import torch
from common import assert_close

import abut

SHAPES = [abut.Box((1, 1, 1)), abut.Ellipsoid((1, 0.8, 0.7))]
POS = np.array([[0, 0, 0], [0.1, 0.2, 1.5]])
QUAT = np.array([[1, 0, 0, 0], [1, 0.1, 0.2, 0]])
CDOF = np.array([[1, 1, 1, 0, 0, 1], [0, 1, 0, 1, 0, 0.0]])


def jointed(n_envs=1):
    return abut.Scene(SHAPES, n_envs, dof_counts=[0, 2])


@pytest.mark.parametrize("backend", ["eager", "aot_eager"])
def test_torch_compiles_and_maps_them(backend):
    quat, cdof = torch.tensor(QUAT), torch.tensor(CDOF)

    def everything(scene, pos):
        return (
            scene.collide(pos, quat).penetration,
            scene.measure(pos, quat).value,
            scene.measure(pos, quat, cdof=cdof).d_value,
            abut.bounds(SHAPES[1], (pos, quat)).aabb_max,
        )

    torch.compiler.reset()
    compiled = torch.compile(everything, fullgraph=True, backend=backend)
    poses = torch.tensor(np.stack([POS, 0.9 * POS]))
    absent = abut.ShapeTable(SHAPES)[[[1, 1], [0, -1]]]
    for scene in (jointed(), jointed(3), abut.Scene(absent, 2, dof_counts=[2, 0])):
        got = compiled(scene, poses[1])
        mapped = torch.vmap(everything, (None, 0))(scene, poses)
        failed = ~scene.measure(poses[1], quat).ok
        assert failed.sum() == (scene.n_envs == 2) and (got[1].isnan() == failed).all()
        assert all(got[place].isfinite().all() for place in (0, 2, 3))
        for first, second, expected in zip(got, mapped, everything(scene, poses[1]), strict=True):
            assert_close(first.nan_to_num(-7), expected.nan_to_num(-7), 1e-9)
            assert_close(second[1].nan_to_num(-7), expected.nan_to_num(-7), 1e-9)
    out = scene.collide(2 * poses[0], quat)
    torch.compile(lambda pos: scene.collide(pos, quat, out=out), fullgraph=True, backend=backend)(
        poses[1]
    )
    assert_close(out.penetration, got[0], 1e-9)


@pytest.mark.parametrize("framework", ["torch", "jax"])
def test_derivatives_by_joints_are_right_or_refused(framework):
    transforms, convert = (torch.func, torch.tensor) if framework == "torch" else (jax, jnp.array)
    scene, q = jointed(3), convert(np.zeros(2))
    expected = scene.measure(POS, QUAT, cdof=CDOF, hessian=True)
    given = {"pos": convert(POS), "rot": convert(QUAT), "cdof": convert(CDOF)}

    def cost(q, name="value", **changes):
        return getattr(scene.measure(q=q, **given | changes), name).sum()

    slope, bend = expected.d_value.sum((0, 1)), expected.dd_value.sum((0, 1))
    for differentiate in (transforms.grad, transforms.jacfwd):
        assert_close(differentiate(cost)(q), slope, 1e-9)
        assert_close(
            differentiate(lambda q: cost(q, "d_value", hessian=True))(q), bend.sum(0), 1e-9
        )
    assert_close(transforms.hessian(lambda q: cost(q, hessian=True))(q), bend, 1e-9)
    weights, rows = convert([1.0, 2, 3]), convert(np.zeros((3, 2)))
    mapped = transforms.grad(lambda rows: (weights * transforms.vmap(cost)(rows)).sum())(rows)
    assert_close(mapped, np.outer([1, 2, 3], slope), 1e-9)
    forward_twice = transforms.jacfwd(transforms.jacfwd(lambda q: cost(q, hessian=True)))
    if framework == "jax":
        assert_close(forward_twice(q), bend, 1e-9)
    else:
        with pytest.raises(NotImplementedError, match="does not offer"):
            forward_twice(q)
    for function, argument in [
        (lambda q: transforms.grad(cost)(q).sum(), q),
        (lambda q: cost(q, "d_value"), q),
        (lambda q: cost(q, "dd_value", hessian=True), q),
        (lambda pos: cost(None, pos=pos), given["pos"]),
        (lambda cdof: cost(None, "d_value", cdof=cdof), given["cdof"]),
        (lambda sizes: cost(q, sizes=sizes), convert(np.ones((2, 3)))),
    ]:
        with pytest.raises(NotImplementedError, match="Scene.measure"):
            transforms.grad(function)(argument)
    if framework == "jax":
        assert_close(jax.jit(jax.grad(cost))(q), slope, 1e-9)
    else:
        torch.compiler.reset()
        torch.compile(cost, fullgraph=True, backend="aot_eager")(q.requires_grad_()).backward()
        assert_close(q.grad, slope, 1e-9)


def test_jax_keeps_a_scene_for_as_long_as_it_needs_it():
    def count(pos):
        return abut.Scene(SHAPES).collide(pos).n_contacts

    late = jax.jit(lambda pos, matrix: pos + 0 * (matrix @ matrix).sum())
    compiled, matrix = jax.jit(count), jnp.ones((1000, 1000))
    for function in (count, count, compiled, compiled, lambda pos: jax.vmap(count)(pos[None])):
        result = function(late(POS, matrix))
        gc.collect()
        assert result == 1
