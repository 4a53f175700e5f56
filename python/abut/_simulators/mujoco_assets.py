"""Turns a MuJoCo model's meshes and height fields into shapes."""

from collections.abc import Iterable
from typing import Any

import mujoco
import numpy as np

from .._core.arrays import Array
from .._shapes.shape import Shape
from .._shapes.sheets import HeightField
from .concave_meshes import concave_body, is_far_from_hull
from .description import MeshOptions, hull_of_mesh

_GRAPH_HEADER = 2  # A mesh's graph starts with its counts of vertices and of faces.


def _vertices(model: Any, mesh: int) -> Array:
    return model.mesh_vert[model.mesh_vertadr[mesh] :][: model.mesh_vertnum[mesh]]


def _triangles(model: Any, mesh: int) -> Array:
    return model.mesh_face[model.mesh_faceadr[mesh] :][: model.mesh_facenum[mesh]]


def _hull_vertices(model: Any, mesh: int) -> Array:
    """Those of MuJoCo's own hull, which `maxhullvert` may have made smaller than the mesh's."""
    if model.mesh_graphadr[mesh] < 0:
        return _vertices(model, mesh)
    graph = model.mesh_graph[model.mesh_graphadr[mesh] :]
    count = graph[0]
    numbers = graph[_GRAPH_HEADER + count :][:count]  # They follow each vertex's first edge.
    return _vertices(model, mesh)[np.sort(numbers)]


def mesh_numbers(model: Any, option: str, meshes: Iterable[int | str] | int | str) -> list[int]:
    """Reads one mesh or several, by name or by number."""
    numbers = []
    for mesh in (
        meshes if isinstance(meshes, Iterable) and not isinstance(meshes, str) else [meshes]
    ):
        is_name = isinstance(mesh, str)
        number = mujoco.mj_name2id(model, mujoco.mjtObj.mjOBJ_MESH, mesh) if is_name else mesh
        if not (isinstance(number, int | np.integer) and 0 <= number < model.nmesh):
            raise ValueError(f"{option} holds {mesh!r}, which is not one of the model's meshes")
        numbers.append(int(number))
    return numbers


class Assets:
    """Makes each one when it is first asked for. `moving_geoms` lists those that can collide."""

    def __init__(self, model: Any, options: MeshOptions, moving_geoms: list[int]) -> None:
        self._model = model
        self._options = options
        self._meshes: dict[int, tuple[Shape, float]] = {}
        self._height_fields: dict[int, HeightField] = {}
        listed = () if isinstance(options.concave_meshes, bool) else options.concave_meshes
        self._concave = mesh_numbers(model, "concave_meshes", listed)
        self._takes_any = options.concave_meshes is True or (
            options.concave_meshes is False and options.decompose is not None
        )

        # A spare mesh may be given to any geom, so it counts as one that moves.
        spares = mesh_numbers(model, "spare_meshes", options.spare_meshes)
        is_mesh = model.geom_type[moving_geoms] == mujoco.mjtGeom.mjGEOM_MESH.value
        self._moving = {*spares, *model.geom_dataid[moving_geoms][is_mesh].tolist()}
        for mesh in spares:
            self.mesh(mesh)

    def _make_mesh(self, mesh: int) -> tuple[Shape, float]:
        surface = _vertices(self._model, mesh), _triangles(self._model, mesh)
        if mesh in self._concave or (self._takes_any and is_far_from_hull(*surface)):
            return concave_body(*surface, mesh in self._moving, self._options.decompose)
        return hull_of_mesh(_hull_vertices(self._model, mesh), self._options.max_faces)

    def mesh(self, mesh: int) -> tuple[Shape, float]:
        """Returns its body, and how far that stands out from it."""
        if mesh not in self._meshes:
            self._meshes[mesh] = self._make_mesh(mesh)
        return self._meshes[mesh]

    def height_field(self, number: int) -> HeightField:
        """MuJoCo's rows run along x, its heights are from 0 to 1, and its middle is the origin."""
        if number not in self._height_fields:
            model = self._model
            samples = np.array([model.hfield_ncol[number], model.hfield_nrow[number]])
            shares = model.hfield_data[model.hfield_adr[number] :][: samples.prod()]
            half_sides, top = model.hfield_size[number, :2], model.hfield_size[number, 2]
            self._height_fields[number] = HeightField(
                top * shares.reshape(samples[::-1]).T.astype(float),
                2 * half_sides / np.maximum(samples - 1, 1),
                origin=-half_sides,
                diagonal="main",
            )
        return self._height_fields[number]

    def all_meshes(self) -> list[Shape | None]:
        """By number, with None for each that was not asked for."""
        made = {mesh: body for mesh, (body, _) in self._meshes.items()}
        return [made.get(mesh) for mesh in range(self._model.nmesh)]

    def all_height_fields(self) -> list[Shape | None]:
        """By number. If any geom has one, then any other may take its place."""
        if not self._height_fields:
            return [None] * self._model.nhfield
        return [self.height_field(number) for number in range(self._model.nhfield)]
