"""Signed distances from Coal, and what support functions say where they differ from abut's."""

import coal
import geometry
import numpy as np
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

import abut

SHARED = [geometry.SHAPES[kind] for kind in (0, 1, 2, 3, 4, 5, 7)]


def coal_shape(shape):
    """Coal's own, and where its origin is in abut's."""
    kind = type(shape)
    if kind is abut.Cone:
        return coal.Cone(shape.height * np.tan(shape.half_angle), shape.height), (
            0,
            0,
            shape.height / 4,
        )
    if kind is abut.Polytope:
        points, triangles = coal.StdVec_Vec3s(), coal.StdVec_Triangle()
        vertices = np.unique(geometry.vertices(shape).round(13), axis=0)
        points.extend(list(vertices))
        triangles.extend(
            [coal.Triangle(*map(int, each)) for each in ConvexHull(vertices).simplices]
        )
        return coal.Convex(points, triangles), (0, 0, 0)
    if kind in (abut.Capsule, abut.Cylinder):
        return getattr(coal, kind.__name__)(shape.radius, 2 * shape.half_length), (0, 0, 0)
    sizes = (
        [shape.radius]
        if kind is abut.Sphere
        else shape.semi_axes
        if kind is abut.Ellipsoid
        else np.multiply(2, shape.half_extents)
    )
    return getattr(coal, kind.__name__)(*sizes), (0, 0, 0)


def mesh_distances(vertices, triangles, body, pos, quat):
    """The mesh is at the identity. Coal's distance to one in overlap says only that it overlaps."""
    mesh = coal.BVHModelOBBRSS()
    mesh.beginModel(len(triangles), len(vertices))
    mesh.addVertices(np.asarray(vertices, float))
    mesh.addTriangles(np.asarray(triangles, np.int64))
    mesh.endModel()
    request = coal.DistanceRequest()
    request.gjk_tolerance = 1e-10
    shape, identity = coal_shape(body)[0], coal.Transform3s()
    poses = zip(*coal_poses(abut.Sphere(1), body, pos, quat), strict=True)
    places = [coal.Transform3s(matrix, origin) for origin, matrix in poses]
    return np.array(
        [
            coal.distance(mesh, identity, shape, each, request, coal.DistanceResult())
            for each in places
        ]
    )


def coal_poses(a, b, pos, quat):
    """b's position and matrix, in the frame of Coal's a."""
    offsets = [np.array(coal_shape(shape)[1], float) for shape in (a, b)]
    return pos + geometry.turn(quat, offsets[1]) - offsets[0], Rotation.from_quat(
        np.roll(quat, -1, -1)
    ).as_matrix()


def compare(a, b, pos, quat, tolerance=1e-7):
    """Counts the poses that agree, that Coal has wrong, and that abut has wrong or too deep."""
    request = coal.DistanceRequest()
    request.gjk_tolerance = request.epa_tolerance = 1e-10
    request.gjk_max_iterations = request.epa_max_iterations = 1000
    solve, theirs, normals = (
        coal.ComputeDistance(*(shapes := [coal_shape(each)[0] for each in (a, b)])),
        [],
        [],
    )
    for origin, matrix in zip(*coal_poses(a, b, pos, quat), strict=True):
        result = coal.DistanceResult()
        theirs.append(solve(coal.Transform3s(), coal.Transform3s(matrix, origin), request, result))
        normals.append(result.normal.copy())
    del solve, shapes  # the functor does not keep its shapes alive
    ours = abut.distance(a, None, b, (pos, quat))
    agree = abs(ours.distance - theirs) <= tolerance
    # abut's own proof must hold, and Coal's normal must part the bodies no sooner.
    beaten = (
        geometry.parting(a, b, pos, quat, geometry.unit(np.array(normals)))
        > ours.distance + tolerance
    )
    wrong = (geometry.distance_error(a, b, pos, quat, ours) > 1) | beaten
    deep = wrong & ~geometry.is_shallow(a, b, ours.distance) & (ours.status & abut.Status.DEEP != 0)
    return {
        "agree": (agree & ~wrong).sum(),
        "Coal wrong": (~agree & ~wrong).sum(),
        "abut deep": deep.sum(),
        "abut wrong": (wrong & ~deep).sum(),
    }
