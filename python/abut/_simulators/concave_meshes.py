"""A simulator's meshes that are taken as they are, in place of their hulls."""

from .._core.arrays import Array
from .._shapes import decomposition
from .._shapes.compound import Compound
from .._shapes.polytope import Polytope
from .._shapes.shape import Shape
from .._shapes.sheets import TriangleMesh

# A mesh is far from its hull if some of the hull is this many metres from it, or this share of the
# mesh's size.
_FAR_DISTANCE = 0.005
_FAR_SHARE = 0.05


def is_far_from_hull(vertices: Array, triangles: Array) -> bool:
    mesh = TriangleMesh(vertices, triangles)
    farthest = decomposition.farthest_from(mesh, Polytope.from_vertices(vertices))
    return farthest > min(_FAR_DISTANCE, _FAR_SHARE * decomposition.size_of(mesh))


def concave_body(
    vertices: Array, triangles: Array, moves: bool, decompose: float | None
) -> tuple[Shape, float]:
    """Returns the body, and how far it is from the mesh.

    Two triangle meshes cannot collide, so `decompose` makes a compound of each one that moves.
    """
    if decompose is None or not moves:
        return TriangleMesh(vertices, triangles), 0.0
    compound = Compound.from_mesh(vertices, triangles, decompose)
    return compound, compound.error
