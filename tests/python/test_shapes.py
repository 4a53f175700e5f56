import copy
import importlib.metadata
import pickle
import re

import composites
import geometry
import numpy as np
import pytest
from common import EGG, OWN, PLAIN, A, assert_close, assert_same, poses, solve

import abut

SHAPES = [*PLAIN, A, OWN, OWN.resized(scale=2), A.resized(scale=0.5)]


@pytest.mark.parametrize("shape", SHAPES)
def test_print_pickle_and_compare(shape):
    for twin in (
        eval(repr(shape), vars(abut)),
        pickle.loads(pickle.dumps(shape)),
        copy.deepcopy(shape),
    ):
        assert twin == shape and hash(twin) == hash(shape) and twin is not shape
        assert_same(solve(*poses(3), a=twin), solve(*poses(3), a=shape))
    assert SHAPES.count(shape) == 1
    assert b"abut._" not in pickle.dumps(shape)


def test_every_family_has_a_public_class():
    families = {getattr(getattr(abut, name), "_FAMILY", None) for name in abut.__all__}
    assert families - {None} == set(abut._native.CONSTRUCTORS) - {"hull", "join"}


def test_the_tests_own_shapes_cover_every_family():
    """A family that is in none of these lists would be left out of most tests, unnoticed."""
    shapes = [*PLAIN, OWN, *geometry.SHAPES, geometry.PLANE]
    shapes += [composites.tiles(2, (1, 1, 1)), abut.HeightField(np.zeros((2, 2)))]
    shapes += [abut.TriangleMesh(*composites.torus())]
    assert {shape._FAMILY for shape in shapes} == set(abut._native.CONSTRUCTORS) - {"hull", "join"}


def test_the_package_has_the_librarys_version():
    assert importlib.metadata.version("abut") == abut.__version__


def test_parameters_are_read_only_attributes():
    ball = abut.Sphere(radius=2)
    assert ball.radius == 2 and repr(ball) == "Sphere(radius=2.0)"
    with pytest.raises(AttributeError, match="immutable"):
        ball.radius = 3


@pytest.mark.parametrize("shape", SHAPES)
def test_meshes_are_closed_outward_and_on_the_surface(shape):
    vertices, triangles = shape.mesh(12)
    edges = [(triangle[k], triangle[k - 1]) for triangle in triangles.tolist() for k in range(3)]
    assert len(set(edges)) == len(edges) and set(edges) == {edge[::-1] for edge in edges}
    assert_close(
        abut.contact(shape, None, abut.Sphere(1e-9), (vertices, None)).alpha,
        np.ones(len(vertices)),
        1e-6,
    )
    assert np.linalg.det(vertices[triangles]).sum() > 0


def test_a_fine_mesh_has_the_volume():
    vertices, triangles = abut.Ellipsoid((1, 0.1, 3)).mesh(64)
    assert_close(np.linalg.det(vertices[triangles]).sum() / 6, 0.4 * np.pi, 2e-3)


@pytest.mark.parametrize("shape", SHAPES[:-1])
def test_sizes_may_vary_across_the_batch(shape):
    random, arrays = np.random.default_rng(1), poses(4)
    sizes = {
        name: getattr(shape, name) * random.uniform(0.8, 1.2, (4, *np.shape(getattr(shape, name))))
        for name in shape._SIZES
    }
    c = solve(*arrays, a=pickle.loads(pickle.dumps(shape.resized(**sizes))))
    for pair in range(4):
        alone = shape.resized(**{name: size[pair] for name, size in sizes.items()})
        assert_close(
            c.witness_a[pair], solve(*(each[pair] for each in arrays), a=alone).witness_a, 1e-8
        )


def test_a_users_shape_is_its_built_in_twin():
    table = abut.ShapeTable([abut.UserShape(EGG, (0.25, 0.5, 0.75), scale=2), PLAIN[5]])
    c = solve(*poses(20), a=table[[[0], [1]]], jacobians=True)
    for output, tolerance in ((c.alpha, 1e-9), (c.normal, 1e-7), (c.d_point, 1e-6)):
        assert_close(output[0], output[1], tolerance)


def test_tables():
    table = pickle.loads(pickle.dumps(abut.ShapeTable(PLAIN)))
    assert len(table) == 8 and list(table) == PLAIN and table[np.int64(4)] == PLAIN[4]
    index, arrays = np.array([[4], [3]], np.uint8), poses(5)
    c = solve(*arrays, a=pickle.loads(pickle.dumps(table[index])))
    pickled = pickle.dumps(table[index].resized(sizes=[[[2, 0, 0, 0]], [[1, 3, 0, 0]]]))
    assert b"abut._" not in pickled
    resized = solve(*arrays, a=pickle.loads(pickled))
    assert_close(c.alpha, [solve(*arrays, a=PLAIN[k]).alpha for k in (4, 3)])
    assert_close(
        resized.alpha,
        [solve(*arrays, a=a).alpha for a in (abut.Sphere(2), abut.SuperCylinder(1, 3, 8))],
    )


@pytest.mark.parametrize("shape", [A, OWN])
def test_a_pairs_scale_replaces_the_tables(shape):
    chosen = abut.ShapeTable([shape.resized(scale=2)])[[0]].resized(sizes=[[3.0]])
    assert_same(solve(*poses(2), a=chosen), solve(*poses(2), a=shape.resized(scale=3)))


def test_a_tuple_of_arrays_is_one_for_each_axis():
    parts = (np.array([1.0, 2, 3]), 2.0, np.array([3.0, 1, 1]))
    stacked = np.stack(np.broadcast_arrays(*parts), -1)
    assert_same(
        solve(*poses(3), a=abut.Ellipsoid(parts)), solve(*poses(3), a=abut.Ellipsoid(stacked))
    )


def test_shapes_outlive_the_cache_of_tables():
    ball = abut.Sphere(0.123)
    table = abut.ShapeTable(abut.Sphere(1 + k) for k in range(600))
    assert_close(abut.contact(ball, None, table[[0]], ([0, 0, 1.123], None)).alpha, [1], 1e-14)


@pytest.mark.parametrize(
    "make, error, words",
    [
        (lambda: abut.Sphere(-1), ValueError, "radius is -1"),
        (lambda: abut.Sphere([1, np.nan]), ValueError, "every radius must be finite and positive"),
        (lambda: abut.Sphere("big"), TypeError, "radius must hold real numbers"),
        (lambda: abut.Ellipsoid((1, 2)), ValueError, "semi_axes has shape (2,); expected [..., 3]"),
        (lambda: abut.Superellipsoid((1, 1, 1), 2.5), ValueError, "n is 2.5"),
        (lambda: abut.Superellipsoid((1, 1, 1), np.nan), ValueError, "n is nan"),
        (lambda: abut.SuperCylinder(1, 1, 65), ValueError, "from 1 to 64"),
        (lambda: abut.SmoothBox((1, 1, 1), 1), ValueError, "raise beta"),
        (lambda: abut.SmoothBox((1, 1, 1), [20, 30]), TypeError, "beta must be one number"),
        (lambda: abut.SmoothCone(1, 1e-3, 1, 1, 20), ValueError, "not convex"),
        (lambda: abut.SmoothPolytope(A.A[:3], A.b[:3], 20), ValueError, "unbounded"),
        (lambda: abut.SmoothPolytope(A.A, A.b[:3], 20), ValueError, "b has shape (3,)"),
        (lambda: abut.SmoothPolytope(A.A, A.b, 20, center=(9, 0, 0)), ValueError, "not inside"),
        (lambda: A.resized(scale=0), ValueError, "scale is 0"),
        (lambda: A.resized(beta=3), TypeError, "beta is not one of SmoothPolytope's sizes"),
        (lambda: abut.Sphere([1, 2]).mesh(), ValueError, "same for every pair"),
        (lambda: abut.UserShape("\noops"), ValueError, "source:2"),
        (lambda: abut.UserShape(EGG, name="other"), ValueError, "does not compile"),
        (lambda: abut.UserShape("void shape(float y) {}"), ValueError, "does not compile"),
        (
            lambda: abut.UserShape(EGG.replace("] / 2", "]"), (1, 1, 1)),
            ValueError,
            "gradient is wrong",
        ),
        (lambda: abut.UserShape(EGG, (1, 1, 1), center=(2, 0, 0)), ValueError, "not inside"),
        (lambda: abut.UserShape(print), TypeError, "must be strings"),
        (lambda: abut.SuperCylinder([1, 2], -1, 2), ValueError, "half_length holds -1.0"),
        (lambda: abut.ShapeTable([A])[1], IndexError, "outside a table of 1"),
        (lambda: abut.ShapeTable([]), ValueError, "at least one shape"),
        (lambda: abut.ShapeTable([A, 3]), TypeError, "shapes[1] must be a Shape"),
        (lambda: abut.ShapeTable([abut.Sphere([1, 2])]), ValueError, "shapes[0] varies"),
        (lambda: abut.ShapeTable([A])[[0.5]], TypeError, "index must hold integers"),
    ],
)
def test_errors_name_the_parameter(make, error, words):
    with pytest.raises(error, match=re.escape(words)):
        make()
