from collections.abc import Sequence
from typing import Any

# (name, rows, columns, element, per point) of each field, as in native/batch.h.
FIELDS: tuple[tuple[str, int, int, int, bool], ...]
MAX_FACES: int
MAX_POINTS: int
WARM_SIZE: int
HAS_CUDA_KERNELS: bool
VERSION: str

class Table:
    @property
    def size_count(self) -> int: ...
    def pin(self, key: int, /) -> None: ...

def Sphere(radius: float, /) -> Table: ...
def Ellipsoid(semi_axes: Sequence[float], /) -> Table: ...
def Superellipsoid(semi_axes: Sequence[float], n: int, /) -> Table: ...
def SuperCylinder(radius: float, half_length: float, n: int, /) -> Table: ...
def SmoothBox(half_extents: Sequence[float], beta: float, /) -> Table: ...
def SmoothCone(bottom: float, top: float, below: float, above: float, beta: float, /) -> Table: ...
def SmoothPolytope(
    A: Sequence[Sequence[float]],
    b: Sequence[float],
    beta: float,
    relative: bool,
    center: Sequence[float],
    scale: float,
    /,
) -> Table: ...
def UserShape(
    function: int,
    source: str,
    name: str,
    parameters: Sequence[float],
    center: Sequence[float],
    scale: float,
    /,
) -> Table: ...
def Box(half_extents: Sequence[float], /) -> Table: ...
def Capsule(radius: float, half_length: float, /) -> Table: ...
def Cylinder(radius: float, half_length: float, /) -> Table: ...
def Cone(height: float, half_angle: float, /) -> Table: ...
def TruncatedCone(bottom: float, top: float, half_length: float, /) -> Table: ...
def Polytope(
    A: Sequence[Sequence[float]], b: Sequence[float], center: Sequence[float], scale: float, /
) -> Table: ...
def Polygon(
    A: Sequence[Sequence[float]],
    b: Sequence[float],
    center: Sequence[float],
    scale: float,
    radius: float,
    /,
) -> Table: ...
def Plane(normal: Sequence[float], point: Sequence[float], /) -> Table: ...
def join(tables: list[Table], /) -> Table: ...
def solve(
    a: Table,
    b: Table,
    settings: Sequence[int],
    fields: list[int],
    arrays: list[Any],
    on_gpu: bool,
    stream: int,
    /,
) -> None:
    """Reads and fills DLPack arrays, each of which is the field at the same place."""

def solve_numpy(
    a: Table,
    b: Table,
    settings: Sequence[int],
    inputs: tuple[Any, ...],
    outputs: tuple[int, ...],
    /,
) -> list[Any]:
    """Takes every input field in order, or None for it. Raises ValueError if any is unfit."""

def xla_handler(for_scene: bool, on_gpu: bool, /) -> object: ...

SCENE_FIELDS: tuple[str, ...]

class Scene:
    @property
    def key(self) -> int: ...
    def pairs(self) -> bytes: ...

def make_scene(shapes: Table, given: dict[str, Any], device: int, /) -> Scene: ...
def run_scene(
    numbers: Sequence[int], fields: list[int], arrays: list[Any], on_gpu: bool, stream: int, /
) -> None: ...

class Tree:
    def insert(self, lower: Sequence[float], upper: Sequence[float], /) -> int: ...
    def update(self, id: int, lower: Sequence[float], upper: Sequence[float], /) -> None: ...
    def remove(self, id: int, /) -> None: ...
    def query(self, lower: Sequence[float], upper: Sequence[float], /) -> list[int]: ...
