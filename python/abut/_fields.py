"""The arrays that a solve reads and writes, by name."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from . import _native

Array = Any  # a NumPy array, a PyTorch tensor or a JAX array
Extents = tuple[int, ...]

WXYZ, XYZW, MATRIX = range(3)
REAL, INT32, BOOLEAN = range(3)
WARM_SIZE = _native.WARM_SIZE

PLACE = {field[0]: place for place, field in enumerate(_native.FIELDS)}
ELEMENT = {field[0]: field[3] for field in _native.FIELDS}
_AXES = {field[0]: field[1:3] for field in _native.FIELDS}

POSES = ("pos_a", "rot_a", "pos_b", "rot_b")
SIZES = ("size_a", "size_b")
INPUTS = ("index_a", "index_b", *POSES, *SIZES, "warm")
QUANTITIES = (
    "alpha",
    "point",
    "normal",
    "witness_a",
    "witness_b",
    "gap",
    "separation",
    "multipliers",
)
VALUES = (*QUANTITIES, "iterations", "status", "ok", "next_warm")
JACOBIANS = tuple(f"d_{name}{body}" for body in ("", "_a") for name in QUANTITIES)
HESSIANS = ("dd_alpha", "dd_alpha_a", "dd_alpha_ab")
NOT_DIFFERENTIABLE = ("iterations", "status", "ok", "next_warm")


class Setting(NamedTuple):
    """All that a solve needs besides its arrays."""

    key_a: int
    key_b: int
    rotation_format: int
    threads: int
    size_count_a: int
    size_count_b: int


def trailing_axes(name: str, setting: Sequence[int]) -> Extents:
    """The axes of one pair's part of a field. `setting` is a Setting's numbers."""
    rows, columns = _AXES[name]
    if rows < 0:  # as in native/batch.h
        rotation = (3, 3) if setting[2] == MATRIX else (4,)
        return (rotation, (setting[4],), (setting[5],), (WARM_SIZE,))[-1 - rows]
    return (rows, columns) if rows and columns else (rows + columns,) if rows or columns else ()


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
