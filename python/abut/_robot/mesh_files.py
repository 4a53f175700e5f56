"""Finds and reads the meshes that a URDF names."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import trimesh

from .._core.arrays import Array

_PACKAGE = "package://"
_FILE = "file://"


def _candidates(name: str, folder: Path, package_dirs: Sequence[Path]) -> Iterator[Path]:
    """A package is in one of `package_dirs` or is one itself. Failing that it is above the URDF's
    folder, where one that has been renamed is known by its package.xml."""
    if not name.startswith(_PACKAGE):
        yield folder / name.removeprefix(_FILE)
        return
    path = name.removeprefix(_PACKAGE).lstrip("/")
    within = path.partition("/")[2]
    above = (folder, *folder.parents)
    yield from (place / path for place in package_dirs)
    yield from (place / within for place in package_dirs)
    yield from (place / path for place in above)
    yield from (place / within for place in above if (place / "package.xml").is_file())


def find_mesh(name: str, folder: Path, package_dirs: Sequence[Path]) -> Path:
    for path in _candidates(name, folder, package_dirs):
        if path.is_file():
            return path
    hint = "; give the folder of its package in package_dirs" if name.startswith(_PACKAGE) else ""
    raise FileNotFoundError(f"the mesh {name} is missing{hint}")


def read_mesh_file(path: Path) -> tuple[Array, Array]:
    """Returns the vertices and the triangles of all its parts. COLLADA's unit is applied."""
    try:
        scene = trimesh.load_scene(path, process=False, skip_materials=True)
        mesh = (scene.convert_units("meters") if scene.units else scene).to_mesh()
    except Exception as error:  # Each of its readers has errors of its own.
        raise ValueError(f"the mesh {path} cannot be read: {error}") from error
    if len(mesh.faces) == 0:
        raise ValueError(f"the mesh {path} has no triangles")
    mesh.remove_unreferenced_vertices()
    return np.asarray(mesh.vertices), np.asarray(mesh.faces)
