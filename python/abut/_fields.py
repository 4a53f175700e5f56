"""The arrays that a solve reads and writes, by name."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from . import _native

Array = Any  # a NumPy array, a PyTorch tensor or a JAX array
Extents = tuple[int, ...]

WXYZ, XYZW, MATRIX = range(3)
GROWTH, DISTANCE = range(2)
REAL, INT32, BOOLEAN = range(3)
WARM_SIZE = _native.WARM_SIZE

PLACE = {field[0]: place for place, field in enumerate(_native.FIELDS)}
ELEMENT = {field[0]: field[3] for field in _native.FIELDS}
_AXES = {field[0]: field[1:] for field in _native.FIELDS}

POSES = ("pos_a", "rot_a", "pos_b", "rot_b")
SIZES = ("size_a", "size_b")
INPUTS = ("index_a", "index_b", *POSES, *SIZES, "warm")
HESSIANS = ("dd_alpha", "dd_alpha_a", "dd_alpha_ab")
REPORTS = ("iterations", "status", "ok", "next_warm")
MANIFOLD_REPORTS = ("manifold_count", "manifold_dim", "normal_cone_dim")
NOT_DIFFERENTIABLE = (*REPORTS, *MANIFOLD_REPORTS)

# The outputs that have derivatives. The distance goes by alpha's name until a result is made.
DISTANCE_QUANTITIES = ("alpha", "point", "normal", "witness_a", "witness_b")
GROWTH_QUANTITIES = (*DISTANCE_QUANTITIES, "gap", "separation", "multipliers")
MANIFOLD_QUANTITIES = (
    "manifold_points",
    "manifold_witness_a",
    "manifold_witness_b",
    "manifold_gap",
)
QUANTITIES = (*GROWTH_QUANTITIES, *MANIFOLD_QUANTITIES)


class Setting(NamedTuple):
    """All that a solve needs besides its arrays."""

    key_a: int
    key_b: int
    rotation_format: int
    threads: int
    query: int
    max_points: int
    manifold_nanoradians: int
    size_count_a: int
    size_count_b: int


NATIVE_SETTINGS = slice(2, 7)


def trailing_axes(name: str, setting: Sequence[int]) -> Extents:
    """The axes of one pair's part of a field. `setting` is a Setting's numbers."""
    rows, columns, _, per_point = _AXES[name]
    if rows < 0:  # as in native/batch.h
        rotation = (3, 3) if setting[2] == MATRIX else (4,)
        return (rotation, (setting[7],), (setting[8],), (WARM_SIZE,))[-1 - rows]
    axes = (rows, columns) if rows and columns else (rows + columns,) if rows or columns else ()
    return (setting[5], *axes) if per_point else axes


def leading_axes(name: str, array: Array, setting: Sequence[int]) -> Extents:
    return tuple(array.shape[: array.ndim - len(trailing_axes(name, setting))])


def broadcast(first: Extents, second: Extents) -> Extents | None:
    """NumPy's rule, in a form that also takes a compiler's symbolic extents."""
    if not first or first == second:
        return second
    rank = max(len(first), len(second))
    result = []
    for one, other in zip(
        (1,) * (rank - len(first)) + first, (1,) * (rank - len(second)) + second, strict=True
    ):
        if one != 1 and other != 1 and one != other:
            return None
        result.append(other if one == 1 else one)
    return tuple(result)


def batch_axes(inputs: dict[str, Array], setting: Sequence[int]) -> Extents:
    """The leading axes of inputs that are known to broadcast."""
    axes: Extents = ()
    for name, array in inputs.items():
        axes = broadcast(axes, leading_axes(name, array, setting)) or ()
    return axes
