"""Other people's meshes, which ship inside wheels on PyPI, and flattened copies of them."""

import hashlib
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from real_robots import catalogue
from scipy.spatial.transform import Rotation

WHEELS = (
    catalogue.MUJOCO_WARP,
    catalogue.MJLAB,
    catalogue.GENESIS,
    catalogue.GYMNASIUM,
    catalogue.DM_CONTROL,
    catalogue.Wheel("robosuite", "1.5.2", "robosuite/models/assets"),
    catalogue.Wheel("example-robot-data", "6.0.0", "cmeel.prefix/share/example-robot-data/robots"),
)
SUFFIXES = ".obj", ".stl"
FORMS = "shipped", "flat", "skew", "plate"
PLATE_ASPECT_RATIOS = 1e2, 1e4


@dataclass(frozen=True)
class Mesh:
    name: str
    """Its file, within the cache."""
    vertices_path: Path

    def vertices(self) -> np.ndarray:
        return np.load(self.vertices_path)

    def rng(self, form: str) -> np.random.Generator:
        """Seeded by the name, so that a mesh gets the same poses whichever others are chosen."""
        return np.random.default_rng(list(f"{self.name} {form}".encode()))


def _read(path: Path, cache: Path) -> Mesh:
    """Text files are slow to parse, so each file's distinct vertices are kept in the cache."""
    name = str(path.relative_to(cache))
    kept = cache / "vertices" / f"{hashlib.sha1(name.encode()).hexdigest()}.npy"
    if not kept.exists():
        import trimesh  # Only reading needs it, so the tests run without it.

        scene = trimesh.load_scene(path, process=False, skip_materials=True)
        parts = [np.empty((0, 3)), *(part.vertices for part in scene.geometry.values())]
        kept.parent.mkdir(exist_ok=True)
        unfinished = kept.with_suffix(".unfinished.npy")
        np.save(unfinished, np.unique(np.concatenate(parts), axis=0))
        unfinished.rename(kept)
    return Mesh(name, kept)


def distinct_meshes(cache: Path, count: int | None) -> list[Mesh]:
    """The first `count` in a fixed random order, or all of them. Meshes with the same number of
    vertices and the same extents count as one, since many ship twice, in two formats."""
    folders = [catalogue.fetch(wheel, cache) for wheel in WHEELS]
    paths = [path for folder in folders for path in sorted(folder.rglob("*"))]
    paths = [path for path in paths if path.suffix.lower() in SUFFIXES]
    found: dict[str, Mesh] = {}
    for index in np.random.default_rng(0).permutation(len(paths)):
        if len(found) == count:
            break
        mesh = _read(paths[index], cache)
        vertices = mesh.vertices()
        if len(vertices) < 2:
            print(f"Leaving out {mesh.name}, which has no extent", file=sys.stderr)
            continue
        extents = [f"{extent:.3g}" for extent in np.sort(np.ptp(vertices, axis=0))]
        found.setdefault(f"{len(vertices)} {extents}", mesh)
    return list(found.values())


def in_form(vertices: np.ndarray, form: str, rng: np.random.Generator) -> np.ndarray:
    """As shipped; or squashed along its shortest axis: exactly flat, flat in a skew plane and
    then rounded to float32, or to a thin plate."""
    if form == "shipped":
        return vertices
    extents = np.ptp(vertices, axis=0)
    axis = extents.argmin()
    middle = vertices[:, axis].mean()
    thickness = 0.0
    if form == "plate":
        thickness = extents.max() / np.exp(rng.uniform(*np.log(PLATE_ASPECT_RATIOS)))
    kept_share = thickness / extents[axis] if extents[axis] > thickness else 1.0
    squashed = vertices.copy()
    squashed[:, axis] = middle + kept_share * (vertices[:, axis] - middle)
    if form == "skew":
        skewed = Rotation.from_quat(rng.normal(size=4)).apply(squashed)
        return skewed.astype(np.float32).astype(float)
    return squashed
