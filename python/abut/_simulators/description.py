"""What a simulator's module hands to Scene."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from .._core.arrays import Array
from .._shapes.polytope import Polytope
from .._shapes.shape import Shape

# These are the values of abut_host, which says whose conventions a scene follows.
GENESIS, MUJOCO = range(2)

MATERIALS = ("friction", "friction_torsional", "friction_rolling", "sol_params")


class SceneDescription(NamedTuple):
    shapes: Shape | Iterable[Shape | None]
    n_envs: int
    options: dict[str, Any]
    """These are the keyword arguments of Scene's constructor."""
    info: dict[str, Any]
    """These are further members of abut_scene_info and abut_scene_options, which that lacks."""
    hull_errors: dict[int, float]
    meshes: Sequence[Shape | None] = ()
    """By the simulator's own numbers, these are the meshes that a geom may be given."""
    height_fields: Sequence[Shape | None] = ()
    """The same for its height fields."""
    least_contacts: int = 0
    """The default room is at least this, which is the simulator's own for an environment."""


class MeshOptions(NamedTuple):
    """The arguments of `from_mujoco` and its like that say what becomes of a mesh."""

    max_faces: int | None
    decompose: float | None = None
    concave_meshes: bool | Iterable[int | str] = False
    spare_meshes: Iterable[int | str] = ()


def hull_of_mesh(vertices: Array, max_faces: int | None) -> tuple[Polytope, float]:
    """Returns the hull, and how far a cap on its faces has made it stand out."""
    hull = Polytope.from_vertices(vertices, max_faces=max_faces)
    return hull, 0.0 if max_faces is None else hull.overhang(vertices)
