"""Making, storing and refusing height fields, meshes and compounds."""

import copy
import pickle
import sys

import composites
import geometry
import numpy as np
import peer
import pytest
from common import assert_close
from composites import COMPOSITES

import abut

BALL = abut.Sphere(0.1)
DOWN = (0, 0, -1.0)
SQUARE = np.array([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0.0]])
HALVES = np.array([[0, 1, 2], [0, 2, 3]])


def with_value(array, place, value):
    changed = np.array(array, type(value))
    changed[place] = value
    return changed


@pytest.mark.parametrize(
    "make, kind, cause",
    [
        (lambda: abut.HeightField(np.ma.masked_less(np.eye(3), 1)), ValueError, "masked entries"),
        (
            lambda: abut.HeightField(with_value(SQUARE, (2, 1), np.nan)),
            ValueError,
            r"heights\[2, 1\] is nan",
        ),
        (
            lambda: abut.HeightField(with_value(SQUARE, (0, 2), -np.inf)),
            ValueError,
            r"heights\[0, 2\] is -inf",
        ),
        (lambda: abut.HeightField(np.zeros((1, 5))), ValueError, r"shape \(1, 5\)"),
        (lambda: abut.HeightField(np.broadcast_to(0.0, (10**6, 10**6))), ValueError, "2 to 8193"),
        (lambda: abut.HeightField(SQUARE, (1, 0)), ValueError, r"spacing\[1\]"),
        (lambda: abut.HeightField(SQUARE, (1, 1, 1)), ValueError, "spacing"),
        (lambda: abut.HeightField(SQUARE, origin=(np.nan, 0)), ValueError, "origin"),
        (lambda: abut.HeightField(SQUARE, diagonal="left"), ValueError, "diagonal.*main"),
        (lambda: abut.TriangleMesh(SQUARE, [[0, 1, 4]]), ValueError, r"triangles\[0\] holds 4"),
        (
            lambda: abut.TriangleMesh(SQUARE, [[0, 1, 2], [0, -1, 2]]),
            ValueError,
            r"triangles\[1\] holds -1",
        ),
        (lambda: abut.TriangleMesh(SQUARE, [[0, 1, 2**32 + 2]]), ValueError, "holds 4294967298"),
        (
            lambda: abut.TriangleMesh(SQUARE, [[0, 1, 2, 3]]),
            ValueError,
            r"triangles has shape \(1, 4\)",
        ),
        (lambda: abut.TriangleMesh(SQUARE, 1.0 * HALVES), TypeError, "integers"),
        (lambda: abut.TriangleMesh(SQUARE, [[0, 1, 1]]), ValueError, "area"),
        (
            lambda: abut.TriangleMesh(with_value(SQUARE, (3, 0), np.nan), HALVES),
            ValueError,
            r"vertices\[3\]",
        ),
        (
            lambda: abut.TriangleMesh(SQUARE, np.broadcast_to(0, (10**9, 3))),
            ValueError,
            "1 to 8388608",
        ),
        (lambda: abut.TriangleMesh("mug.stl", HALVES), TypeError, "expected an array"),
        (lambda: abut.Compound([]), ValueError, "empty"),
        (lambda: abut.Compound([BALL]), TypeError, r"parts\[0\] must be a pair"),
        (
            lambda: abut.Compound([(BALL, None), (abut.Plane(), None)]),
            ValueError,
            r"parts\[1\] is a Plane",
        ),
        (lambda: abut.Compound([(COMPOSITES["torus"], None)]), ValueError, "is a TriangleMesh"),
        (lambda: abut.Compound([(BALL, ((np.nan, 0, 0), None))]), ValueError, "pos"),
        (lambda: abut.Compound([(BALL, (None, (0, 0, 0, 0)))]), ValueError, "quat is zero"),
        (lambda: abut.Compound([(abut.Sphere(np.ones(2)), None)]), ValueError, "varies"),
        (lambda: abut.Compound.from_points(SQUARE, [1, 2]), ValueError, "radius has shape"),
        (lambda: abut.Compound.from_points(SQUARE, 0), ValueError, "positive"),
        (lambda: abut.Compound.from_mesh(SQUARE, HALVES, 0), ValueError, "tolerance"),
    ],
)
def test_bad_input_is_named(make, kind, cause):
    with pytest.raises(kind, match=cause):
        make()


@pytest.mark.parametrize("name", COMPOSITES)
def test_shapes_and_scenes_can_be_pickled(name):
    shape = COMPOSITES[name]
    pos, quat = composites.random_poses(50, np.random.default_rng(0))
    for restored in pickle.loads(pickle.dumps(shape)), copy.deepcopy(shape):
        assert restored == shape and repr(restored) == repr(shape)
    scene = abut.Scene([shape, geometry.SHAPES[2]], 50, max_contacts=8)
    poses = composites.with_ground(pos, quat)
    found = scene.collide(*poses)
    again = pickle.loads(pickle.dumps(scene)).collide(*poses)
    assert found.n_contacts.any() and (again.penetration == found.penetration).all()
    hits = abut.ray_cast(shape, None, pos, DOWN)
    assert (pickle.loads(pickle.dumps(hits)).distance == hits.distance).all()


def test_a_shape_keeps_what_it_was_made_from():
    heights = np.zeros((3, 3))
    field = abut.HeightField(heights)
    heights += 1
    assert abut.ray_cast(field, None, (1, 1, 5), DOWN).distance == 5
    assert abut.ray_cast(abut.HeightField(heights), None, (1, 1, 5), DOWN).distance == 4


def test_heights_in_any_layout_and_dtype():
    heights = np.random.default_rng(0).integers(0, 9, (5, 7))
    expected = abut.HeightField(heights.astype(float))
    for same in heights.astype(np.int16), np.asfortranarray(heights, ">f4"), heights.tolist():
        assert abut.HeightField(same) == expected


def test_a_compound_within_a_compound():
    random = np.random.default_rng(0)
    pose = [each[0] for each in composites.random_poses(1, random)]
    nested = abut.Compound([(BALL, ((99, 0, 0), None)), (COMPOSITES["jumble"], tuple(pose))])
    points = random.normal(size=(100, 3))
    found = abut.distance(nested, None, BALL, (points, None))
    expected = abut.distance(COMPOSITES["jumble"], tuple(pose), BALL, (points, None))
    assert_close(found.distance, expected.distance, 1e-8)
    assert (found.part_a == expected.part_a + 1).all()


def test_the_largest_promised_sizes():
    """Each answer is from the formula that made the shape."""
    random = np.random.default_rng(0)
    places = random.uniform(1, 200, (500, 2))
    above = np.column_stack([places, np.full(500, 300)]).astype(np.float32)
    for samples, as_mesh in (4096, False), (1001, True):
        x = np.linspace(0, 204.75, samples)
        slope = abut.HeightField(0.5 * x[:, None] + 0.25 * x, x[1])
        slope = abut.TriangleMesh(*slope.mesh()) if as_mesh else slope
        ground = above[:, :2] @ (0.5, 0.25)
        assert_close(abut.ray_cast(slope, None, above, DOWN).distance, 300 - ground, 1e-6)
        near = np.column_stack([above[:, :2], ground + 0.05]).astype(np.float32)
        found = abut.Scene([slope, BALL], 500).collide(np.stack([0 * near, near], 1))
        assert (found.n_contacts == 1).all()
        assert_close(found.penetration[:, 0], np.full(500, 0.1 - 0.05 / np.sqrt(1.3125)), 5e-5)


def test_a_cloud_of_a_hundred_thousand_points():
    random = np.random.default_rng(0)
    points, probes = random.normal(size=(100_000, 3)), 2 * random.normal(size=(100, 3))
    found = abut.distance(abut.Compound.from_points(points, 0.01), None, BALL, (probes, None))
    spans = np.array([np.linalg.norm(points - probe, axis=-1) for probe in probes])
    assert_close(found.distance, spans.min(1) - 0.11, 1e-12)
    assert (found.part_a == spans.argmin(1)).all()


def test_mesh_distances_agree_with_coal():
    vertices, triangles = composites.torus(40, 24)
    random = np.random.default_rng(0)
    for body in peer.SHARED:
        pos, quat = composites.random_poses(100, random)
        pos *= 1.5
        ours = abut.distance(
            abut.TriangleMesh(vertices, triangles), None, body, (pos, quat)
        ).distance
        expected = peer.mesh_distances(vertices, triangles, body, pos, quat)
        is_apart = expected > 0
        assert 30 < is_apart.sum() < 100 and ((ours > 0) == is_apart).all()
        assert_close(ours[is_apart], expected[is_apart], 1e-6)


def test_a_decomposition_is_as_close_as_it_reports():
    """An L of two boxes, as an STL file has it."""
    outline = np.array([[0, 0], [2, 0], [2, 1], [1, 1], [1, 2], [0, 2]]) / 10
    vertices = np.vstack([np.pad(outline, ((0, 0), (0, 1)), constant_values=z) for z in (0, 0.1)])
    lid = np.array([[3, 4, 5], [3, 5, 0], [3, 0, 1], [3, 1, 2]])
    first, second = np.arange(6), (np.arange(6) + 1) % 6
    sides = np.column_stack([first, second, second + 6, first, second + 6, first + 6]).reshape(
        -1, 3
    )
    saved = composites.as_saved(vertices, np.vstack([lid, lid + 6, sides]))
    compound = abut.Compound.from_mesh(*saved, tolerance=0.005)
    assert compound.n_parts >= 2 and compound.error <= 0.005
    assert pickle.loads(pickle.dumps(compound)).error == compound.error

    points = np.random.default_rng(0).uniform(-0.1, 0.3, (2000, 3))
    exact = abut.Compound(
        [
            (abut.Box((0.1, 0.05, 0.05)), ((0.1, 0.05, 0.05), None)),
            (abut.Box((0.05, 0.1, 0.05)), ((0.05, 0.1, 0.05), None)),
        ]
    )
    found, expected = (
        abut.distance(each, None, BALL, (points, None)).distance for each in (compound, exact)
    )
    is_outside = expected > -BALL.radius
    assert_close(found[is_outside], expected[is_outside], compound.error + 1e-4)


def test_a_tolerance_that_is_missed_warns():
    with pytest.warns(UserWarning, match="over the tolerance of 1e-09"):
        abut.Compound.from_mesh(*abut.Sphere(1).mesh(4), tolerance=1e-9)


def test_without_coacd_the_error_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "coacd", None)
    with pytest.raises(ImportError, match="pip install coacd"):
        abut.Compound.from_mesh(*composites.torus())
