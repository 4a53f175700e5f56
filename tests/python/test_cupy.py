"""CuPy's arrays give NumPy's results, as CuPy's arrays.

With no GPU, the last test runs the others again on a stand-in for CuPy.
"""

import gc
import os
import weakref

import numpy as np
import pytest
from common import ROOT, A, assert_close, matrices, poses, run_python

import abut

EMULATOR = ROOT / "build/tests/cuda/driver"
CUBE = abut.Polytope.from_vertices(np.indices((2, 2, 2)).reshape(3, -1).T - 0.5)
SHAPES = [abut.Sphere(1), abut.Box((1, 0.5, 0.7)), CUBE]


@pytest.fixture
def cupy():
    cupy = pytest.importorskip("cupy", exc_type=ImportError)
    if cupy.__name__ == "cupy_stand_in":
        yield cupy
    elif not cupy.cuda.is_available():
        pytest.skip("no GPU")
    else:
        with cupy.cuda.Stream(non_blocking=True):
            yield cupy


def assert_numpys(cupy, got, expected, *names):
    for name in names:
        array, wanted = getattr(got, name), getattr(expected, name)
        assert isinstance(array, cupy.ndarray) and array.dtype == wanted.dtype
        assert_close(array.get(), wanted, 1e-7)


def test_queries_and_bounds(cupy):
    pos, quat = poses(6)[:2]
    by_columns = matrices(quat).swapaxes(1, 2).copy()
    radius = np.array([0.2, 0.3, 0.4])

    def solve(array):
        pose = array(pos)[::2], array(by_columns).swapaxes(1, 2)[::2]
        mixed = abut.ShapeTable(SHAPES)[array(np.arange(3))]
        capsules = abut.Capsule(array(radius), 0.5)
        cold = abut.distance(mixed, None, capsules, pose)
        warm = cold.warm.reset([True, False, False])
        return abut.distance(mixed, None, capsules, pose, warm=warm), abut.bounds(A, pose)

    (got, box), (expected, expected_box) = solve(cupy.asarray), solve(np.asarray)
    assert_numpys(cupy, got, expected, "distance", "normal", "ok", "normal_jacobian_valid")
    assert_numpys(cupy, box, expected_box, "aabb_min", "radius")


def test_a_scene_writes_into_out(cupy):
    pos, quat = poses(2, 3)[:2]

    def step(array):
        scene = abut.Scene(SHAPES, 2, max_points=1)
        scene.set_static(array([0]), array(pos[0, :1] / 4))
        out = scene.collide(array(pos / 3), array(quat))
        scales = array(np.full(3, 1.2))
        assert scene.collide(array(pos / 4), array(quat), mesh_scales=scales, out=out) is out
        return out, scene.measure(array(pos), array(quat), query="distance")

    (got, measures), (expected, expected_measures) = step(cupy.asarray), step(np.asarray)
    assert expected.n_contacts.min() > 0
    assert_numpys(cupy, got, expected, "n_contacts", "geom_b", "penetration", "normal", "ok")
    assert_numpys(cupy, measures, expected_measures, "value", "ok")
    with pytest.raises(ValueError, match="of pos's kind and device"):
        abut.Scene(SHAPES, 2).collide(cupy.asarray(pos), out=expected)


def test_a_captured_graph_keeps_its_scene(cupy, monkeypatch):
    pos = cupy.asarray(poses(3)[0] / 3)
    scene = abut.Scene(SHAPES)
    alive = weakref.ref(scene)
    out = scene.collide(pos)
    expected = out.penetration.get()
    out.penetration[:] = 0
    stream = cupy.cuda.get_current_stream()
    if cupy.__name__ == "cupy_stand_in":
        monkeypatch.setattr(stream, "capturing", True)
        scene.collide(pos, out=out)
        del scene
        gc.collect()
    else:
        stream.begin_capture()
        scene.collide(pos, out=out)
        graph = stream.end_capture()
        del scene
        gc.collect()
        graph.launch()
    assert alive() is not None and expected.any()
    assert_close(out.penetration.get()[:, 0], expected[:, 0], 1e-7)


@pytest.mark.skipif(not (EMULATOR / "libcuda.so.1").exists(), reason="./run test builds it")
def test_on_the_emulator():
    code = f"""import sys, pytest, cupy_stand_in
sys.modules["cupy"] = cupy_stand_in
sys.exit(pytest.main(["-q", "-k", "not emulator", {__file__!r}]))"""
    environment = os.environ | {"LD_LIBRARY_PATH": str(EMULATOR)}
    assert "3 passed" in run_python("-c", code, env=environment, cwd=ROOT / "tests/python")
