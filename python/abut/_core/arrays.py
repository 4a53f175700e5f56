"""Tells the arrays of NumPy, PyTorch and JAX apart, without importing the last two."""

import sys
from typing import Any

import numpy as np

Array = Any  # It is a NumPy array, a PyTorch tensor or a JAX array.
Extents = tuple[int, ...]

CPU_DEVICE = -1  # This takes the place of a GPU's number.
MAX_INT32 = 2**31 - 1
BAD_INDEX = -2  # It is neither a row of a table nor the -1 that marks an absent geom.


def framework_of(value: object) -> str | None:
    """Says "torch" or "jax" for their arrays, and None for anything else."""
    if "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor):
        return "torch"
    if "jax" in sys.modules and isinstance(value, sys.modules["jax"].Array):
        return "jax"
    return None


def namespace(array: Array) -> Any:
    """The module that has the array's functions, which this package always calls `xp`."""
    framework = framework_of(array)
    if framework is None:
        return np
    return sys.modules["jax.numpy" if framework == "jax" else framework]


def is_compiling() -> bool:
    """Whether torch.compile is tracing the caller."""
    return "torch" in sys.modules and bool(sys.modules["torch"].compiler.is_compiling())


def is_traced_numpy(value: object) -> bool:
    """Whether it is a NumPy array under torch.compile, which cannot tell such an array's dtype."""
    return is_compiling() and isinstance(value, np.ndarray)


def dtype_name(array: Array) -> str:
    return str(array.dtype).removeprefix("torch.") if framework_of(array) else str(array.dtype.name)


def clip_to_int32(index: Array) -> Array:
    """Clips a NumPy or JAX index, so that a cast to int32 cannot wrap it round into a table."""
    if index.dtype.kind == "u" and index.dtype.itemsize >= 4:
        return index.clip(None, MAX_INT32)
    return index.clip(BAD_INDEX, MAX_INT32) if index.dtype.itemsize > 4 else index


def add_last_axes(array: Array, count: int) -> Array:
    return array[(..., *(None,) * count)]


def broadcast(first: Extents, second: Extents) -> Extents | None:
    """NumPy's rule, in a form that also takes a compiler's symbolic extents.

    The result is None if the two do not broadcast.
    """
    if not first or first == second:
        return second
    rank = max(len(first), len(second))
    first = (1,) * (rank - len(first)) + first
    second = (1,) * (rank - len(second)) + second
    result = []
    for one, other in zip(first, second, strict=True):
        if one != 1 and other != 1 and one != other:
            return None
        result.append(other if one == 1 else one)
    return tuple(result)
