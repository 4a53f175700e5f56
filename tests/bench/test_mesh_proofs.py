"""The checks of `./run bench hulls` pass right results, and catch one planted error."""

import dataclasses
import itertools
import sys
from pathlib import Path

import numpy as np
import pytest

import abut

sys.path.append(str(Path(__file__).parents[2] / "bench"))

from real_meshes import bodies, cases, checks, meshes, misses, proof, resting, workloads  # noqa: E402

CUBE = np.array(list(itertools.product((-1.0, 1.0), repeat=3)))
PARTNERS = "Plane", "Sphere", "Box", "Capsule", "Cylinder", "Mesh"
PRECISIONS = np.float32, np.float64
# Several times the tolerances on these bodies, whose outer radii are near 1.
PLANTED = {np.float32: 1e-3, np.float64: 1e-7}
ROW = 1  # which is apart, at a random orientation


@pytest.fixture(scope="module")
def drawn():
    rng = np.random.default_rng(0)
    mesh = bodies.Mesh(workloads.on_ellipsoid(24).vertices + (0.3, -0.2, 0.1))
    partners = proof.partners(mesh, workloads.on_ellipsoid(12).vertices, rng)
    return {type(each).__name__: proof.draw_case("drawn", mesh, each, rng) for each in partners}


def missed(errors):
    """The kinds of miss, each with its poses."""
    rows = {kind: np.flatnonzero(~(each <= 1)).tolist() for kind, each in errors.items()}
    return {kind: each for kind, each in rows.items() if each}


def errors_of(case, query, result):
    if query is abut.contact:
        return checks.growth_errors(case, result)
    best = checks.best_directions(case, [case.solve(abut.distance, np.float64), result])
    return checks.distance_errors(case, result, best)


def plant(result, name, change):
    array = getattr(result, name).copy()
    array[ROW] += change
    return dataclasses.replace(result, **{name: array})


def level_case(mesh, partner, pos):
    return cases.Case("level", mesh, partner, False, (np.array([pos]), np.array([[1.0, 0, 0, 0]])))


@pytest.mark.parametrize("partner", PARTNERS)
def test_right_results_pass(drawn, partner):
    assert misses.missed(proof.PROOF, drawn[partner]) == (8 * 6 * proof.REPEATS, [])


@pytest.mark.parametrize("partner", ["Plane", "Cylinder", "Mesh"])
@pytest.mark.parametrize("precision", PRECISIONS)
@pytest.mark.parametrize("query", [abut.distance, abut.contact])
def test_planted_errors_are_caught(drawn, query, precision, partner):
    case = drawn[partner]
    result = case.solve(query, precision)
    error = PLANTED[precision]
    outward = error * result.normal[ROW]
    for name, change, kind in (
        ("measure", error * max(1, result.measure[ROW]), "support heights"),
        ("witness_a", outward, "witness outside"),
        ("witness_b", -outward, "witness outside"),
        ("witness_b", outward, "witnesses' offset"),
        ("normal", outward, "bad normal"),
        ("measure", np.nan, "not finite"),
        ("normal", np.nan, "not finite"),
        ("witness_b", np.nan, "not finite"),
    ):
        assert missed(errors_of(case, query, plant(result, name, change)))[kind] == [ROW], name
    failed = dataclasses.replace(result, ok=np.arange(len(result.ok)) != ROW)
    assert missed(errors_of(case, query, failed)) == {"failed": [ROW]}


def test_a_negative_alpha_is_caught(drawn):
    result = drawn["Mesh"].solve(abut.contact, np.float32)
    negated = plant(result, "measure", -2 * result.measure[ROW])
    assert missed(checks.growth_errors(drawn["Mesh"], negated))["negative alpha"] == [ROW]


def test_a_depth_that_is_only_a_local_minimum_is_caught_unless_it_is_deep():
    """The cubes overlap by `depth` along y, and by a little more along x."""
    for depth, status, is_caught in (
        (0.1, 0, True),
        (0.1, abut.Status.DEEP, True),
        (0.9, 0, True),
        (0.9, abut.Status.DEEP, False),
    ):
        along_x = depth + 1e-6
        case = level_case(bodies.Mesh(CUBE), bodies.Box([1, 1, 1]), [2 - along_x, 2 - depth, 0])
        local = dataclasses.replace(
            case.solve(abut.distance, np.float64),
            status=np.array([status]),
            measure=np.array([-along_x]),
            normal=np.array([[1.0, 0, 0]]),
            witness_a=np.array([[1, 0.95, 0]]),
            witness_b=np.array([[1 - along_x, 0.95, 0]]),
        )
        expected = {"not the least depth": [0]} if is_caught else {}
        assert missed(errors_of(case, abut.distance, local)) == expected


@pytest.mark.parametrize("form", meshes.FORMS)
def test_distances_from_a_flattened_mesh_are_true_beyond_its_edge(form):
    """The planes of a thin hull's faces would pass a point that is far beyond its rim."""
    points = CUBE * (3, 2, 1)
    mesh = bodies.Mesh(meshes.in_form(points, form, np.random.default_rng(0)))
    vertex = mesh.numbers[0]
    beyond = vertex + 1e-3 * workloads.unit(vertex)
    distances = mesh.outside(np.array([beyond, 0.999 * vertex]))
    np.testing.assert_allclose(distances, [1e-3, 0], atol=1e-12)


def test_stable_faces_hold_the_centroid():
    rounded = CUBE + np.random.default_rng(0).normal(size=CUBE.shape) * 1e-7
    assert len(resting.stable_normals(bodies.Mesh(rounded))) == 6
    leaning = CUBE + CUBE[:, 2:] * (1.5, 0, 0)  # It falls over if it is stood on either end.
    normals = resting.stable_normals(bodies.Mesh(leaning))
    assert len(normals) == 4
    assert (abs(normals[:, 2]) < 0.9).all()
    assert len(resting.stable_normals(bodies.Mesh(CUBE * (1, 1, 0)))) == 2


@pytest.mark.parametrize("precision", PRECISIONS)
def test_errors_planted_in_a_manifold_are_caught(precision):
    for case in resting.draw_cases("cube", bodies.Mesh(CUBE), np.random.default_rng(0)):
        result = case.solve(abut.distance, precision, manifold=True)
        assert missed(checks.resting_errors(case, result)) == {}
        points = result.manifold_points[ROW]
        for name, change, kind in (
            ("manifold_points", 0.6 * (points[0] - points), "centroid outside the manifold"),
            ("manifold_points", np.nan, "not finite"),
            ("manifold_witness_b", -PLANTED[precision] * bodies.UP, "manifold's witness outside"),
            ("measure", PLANTED[precision], "wrong depth"),
        ):
            errors = checks.resting_errors(case, plant(result, name, change))
            assert missed(errors) == {kind: [ROW]}


def test_a_miss_fails_the_run_and_is_saved_for_a_replay(tmp_path, monkeypatch, capsys):
    np.save(tmp_path / "cube.npy", CUBE)
    chosen = [meshes.Mesh("cube", tmp_path / "cube.npy")]
    assert misses.run(resting.PROOF, chosen, ["shipped"], tmp_path, jobs=1)

    solve = cases.Case.solve
    with monkeypatch.context() as patch:
        patch.setattr(
            cases.Case, "solve", lambda *args, **named: plant(solve(*args, **named), "measure", 0.1)
        )
        assert not misses.run(resting.PROOF, chosen, ["shipped"], tmp_path, jobs=1)
        assert "24 results, 4 misses" in capsys.readouterr().out
        on_plane_or_box, _ = (tmp_path / "resting").glob("*.json")
        assert not misses.replay(resting.PROOF, on_plane_or_box)
        assert f"Pose {ROW}, float32: wrong depth" in capsys.readouterr().out
    assert misses.replay(resting.PROOF, on_plane_or_box)
