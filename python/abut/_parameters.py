"""Reads the shapes' parameters that are not sizes, as plain numbers that can be hashed."""

import numbers
from typing import Any

from ._shape import as_numbers

Size = Any  # a number, or an array of them for the pairs of a batch
Sizes = Any  # three numbers, or an array [..., 3]


def read_whole(owner: str, n: Any, name: str = "n") -> int:
    if not isinstance(n, numbers.Real) or isinstance(n, bool):
        raise TypeError(f"{owner}: {name} must be a whole number, not {type(n).__name__}")
    if not abs(n) < 2**31 or n != int(n):  # type: ignore[call-overload, operator]
        raise ValueError(f"{owner}: {name} is {n}; it must be a small whole number")
    return int(n)  # type: ignore[call-overload, no-any-return]


def read_number(owner: str, name: str, value: Any) -> float:
    if not isinstance(value, numbers.Real) or isinstance(value, bool):
        raise TypeError(f"{owner}: {name} must be one number, not {type(value).__name__}")
    return float(value)


def read_point(owner: str, name: str, value: Any, width: int = 3) -> tuple[float, ...]:
    point = as_numbers(owner, name, value).astype(float)
    if point.shape != (width,):
        raise ValueError(f"{owner}: {name} has shape {point.shape}; expected ({width},)")
    return tuple(point.tolist())


def read_faces(owner: str, A: Any, b: Any, width: int) -> dict[str, Any]:
    A, b = (as_numbers(owner, *each).astype(float) for each in (("A", A), ("b", b)))
    if A.ndim != 2 or A.shape[1] != width:
        raise ValueError(f"{owner}: A has shape {A.shape}; expected [faces, {width}]")
    if b.shape != A.shape[:1]:
        raise ValueError(f"{owner}: b has shape {b.shape}; expected {A.shape[:1]}, as A has")
    return {"A": tuple(map(tuple, A.tolist())), "b": tuple(b.tolist())}
