"""Reads a shape's parameters. Those that are the same for every pair become floats and tuples."""

import math
from typing import Any

import numpy as np

from .._core.arguments import read_numbers
from .._core.arrays import framework_of, with_plain_axes

Size = Any  # It is a number, or an array of them for the pairs of a batch.
Sizes = Any  # It is three numbers, or an array [..., 3].

SCALAR = 0  # This is the width of a size that is one number, with no axis of its own.


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def parts_of(size: Any) -> tuple[Any, ...]:
    return size if isinstance(size, tuple) else (size,)


def is_constant(size: Any) -> bool:
    """Whether a size from `read_size` is the same for every pair."""
    return all(isinstance(part, float) for part in parts_of(size))


def read_size(owner: str, name: str, value: Any, width: int) -> Any:
    """Returns a float or a tuple of floats if the size is the same for every pair.

    Otherwise it returns an array, or a tuple of one array or float for each axis.
    """
    if width == SCALAR and _is_number(value):
        return float(value)
    if width != SCALAR and isinstance(value, tuple | list) and len(value) == width:
        if all(_is_number(part) for part in value):
            return tuple(float(part) for part in value)
        # A tuple of arrays is one for each axis. A list could as well be one for each pair.
        ranks = [part.ndim for part in value if framework_of(part) or isinstance(part, np.ndarray)]
        if ranks and (isinstance(value, tuple) or not any(ranks)):
            return tuple(read_size(owner, name, part, SCALAR) for part in value)
    array = value if framework_of(value) else read_numbers(owner, name, value)
    shape = tuple(with_plain_axes(array).shape)
    if width != SCALAR and shape[-1:] != (width,):
        raise ValueError(f"{owner}: {name} has shape {shape}; expected [..., {width}]")
    if framework_of(array):
        return array
    if width == SCALAR:
        return float(array) if array.ndim == 0 else array
    return tuple(array.astype(float).tolist()) if array.ndim == 1 else array


def _is_fit(size: Any, may_be_zero: bool) -> Any:
    return (size >= 0 if may_be_zero else size > 0) & (size < math.inf)


def _sign(may_be_zero: bool) -> str:
    return "positive, or 0" if may_be_zero else "positive"


def check_array_parts(owner: str, name: str, size: Any, may_be_zero: bool) -> None:
    """Only NumPy's arrays are checked, since reading a framework's could wait for a GPU."""
    for part in parts_of(size):
        if isinstance(part, np.ndarray) and not np.all(_is_fit(part, may_be_zero)):
            raise ValueError(f"{owner}: every {name} must be finite and {_sign(may_be_zero)}")


def check_constant_parts(owner: str, name: str, size: Any, may_be_zero: bool) -> None:
    for part in parts_of(size):
        if isinstance(part, float) and not _is_fit(part, may_be_zero):
            raise ValueError(f"{owner}: {name} holds {part}; it must be finite and positive")


def read_faces(owner: str, A: Any, b: Any, width: int) -> dict[str, Any]:
    """Reads the half-spaces A y ≤ b, in `width` dimensions."""
    A = read_numbers(owner, "A", A).astype(float)
    b = read_numbers(owner, "b", b).astype(float)
    if A.ndim != 2 or A.shape[1] != width:
        raise ValueError(f"{owner}: A has shape {A.shape}; expected [faces, {width}]")
    if b.shape != A.shape[:1]:
        raise ValueError(f"{owner}: b has shape {b.shape}; expected {A.shape[:1]}, as A has")
    return {"A": tuple(map(tuple, A.tolist())), "b": tuple(b.tolist())}


def with_face_count(parameters: dict[str, Any]) -> tuple[Any, ...]:
    """The arguments of a C constructor that takes A, b and their count of rows first."""
    A, b, *others = parameters.values()
    if len(A) != len(b):  # A pickle's parameters do not go through read_faces.
        raise ValueError("b must have one number for each row of A")
    return A, b, len(b), *others
