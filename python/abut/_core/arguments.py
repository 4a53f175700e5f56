"""Reads arguments as plain numbers and NumPy arrays, or says what is wrong with them.

Where a function takes an `owner`, that is the class which its messages name.
"""

import numbers
from typing import Any

import numpy as np

from .. import _native
from . import warp_recording
from .arrays import Array, Extents, framework_of, is_warp_array

# These are the values of abut_rotation_format.
WXYZ, XYZW, MATRIX = range(3)

EVERY_CORE = 0  # The C API takes this in place of a count of threads.
MAX_MANIFOLD_ANGLE = 0.5
ANY_EXTENT = -1


def read_quat_order(quat_order: str) -> int:
    """Returns the rotation format that quaternions in this order have."""
    if quat_order == "wxyz":
        return WXYZ
    if quat_order == "xyzw":
        return XYZW
    raise ValueError(f'quat_order is {quat_order!r}; expected "wxyz" or "xyzw"')


def read_threads(threads: Any) -> int:
    if threads is None:
        return EVERY_CORE
    if not isinstance(threads, numbers.Integral) or isinstance(threads, bool):
        raise TypeError(f"threads must be an integer or None, not {type(threads).__name__}")
    if threads < 1:
        raise ValueError(f"threads is {threads}; expected at least 1, or None for every core")
    return min(int(threads), 2**31)


def read_manifold(max_points: Any, angle: Any) -> tuple[int, float]:
    if not isinstance(max_points, numbers.Integral) or isinstance(max_points, bool):
        raise TypeError(f"max_points must be an integer, not {type(max_points).__name__}")
    if not 1 <= int(max_points) <= _native.MAX_POINTS:
        raise ValueError(f"max_points is {max_points}; expected 1 to {_native.MAX_POINTS}")
    if not isinstance(angle, numbers.Real):
        raise TypeError(f"manifold_angle must be one number, not {type(angle).__name__}")
    if not 0 <= float(angle) <= MAX_MANIFOLD_ANGLE:
        raise ValueError(f"manifold_angle is {angle}; expected 0 to {MAX_MANIFOLD_ANGLE} radians")
    return int(max_points), float(angle)


def read_choice(name: str, value: str, choices: tuple[str, ...]) -> int:
    """Returns the value's place among the choices."""
    if value not in choices:
        raise ValueError(f"{name} is {value!r}; expected one of {', '.join(map(repr, choices))}")
    return choices.index(value)


def read_integer(owner: str, name: str, value: Any) -> int:
    if not isinstance(value, numbers.Real) or isinstance(value, bool):
        raise TypeError(f"{owner}: {name} must be a whole number, not {type(value).__name__}")
    number: Any = value
    if not abs(number) < 2**31 or number != int(number):
        raise ValueError(f"{owner}: {name} is {number}; it must be a small whole number")
    return int(number)


def read_number(owner: str, name: str, value: Any) -> float:
    if not isinstance(value, numbers.Real) or isinstance(value, bool):
        raise TypeError(f"{owner}: {name} must be one number, not {type(value).__name__}")
    return float(value)


def _holds_tensor(value: object) -> bool:
    if isinstance(value, tuple | list):
        return any(type(part) is not float and _holds_tensor(part) for part in value)
    return framework_of(value) is not None


def read_numbers(owner: str, name: str, value: object) -> Array:
    """Returns a NumPy array of integers or reals, which is the value itself if that is one."""
    if isinstance(value, tuple | list) and _holds_tensor(value):  # It would lose their gradients.
        raise TypeError(f"{owner}: {name} is a sequence that holds tensors; stack them into one")
    if is_warp_array(value):
        warp_recording.refuse_gradient(value)
    try:
        array = np.asarray(value)
    except (ValueError, TypeError, RuntimeError) as error:
        raise ValueError(f"{owner}: {name} is not a regular array of numbers ({error})") from None
    if array.dtype.kind not in "iuf":
        if type(value).__module__.startswith("warp.") and not is_warp_array(value):
            raise TypeError(
                f"{owner}: {name} is a wp.{type(value).__name__}; pass its contiguous()"
            )
        raise TypeError(f"{owner}: {name} must hold real numbers, not {array.dtype}")
    return array


def read_point(owner: str, name: str, value: Any, width: int = 3) -> tuple[float, ...]:
    point = read_numbers(owner, name, value).astype(float)
    if point.shape != (width,):
        raise ValueError(f"{owner}: {name} has shape {point.shape}; expected ({width},)")
    return tuple(point.tolist())


def read_array(owner: str, name: str, value: Any, axes: Extents, dtype: str) -> Array:
    """Returns a copy in NumPy. The first of `axes` may be ANY_EXTENT."""
    array = np.array(value) if dtype == "bool" else read_numbers(owner, name, value)
    if array.size == 0 and axes[0] == ANY_EXTENT:
        array = array.reshape(0, *axes[1:])
    if array.ndim != len(axes) or any(
        wanted not in (ANY_EXTENT, got) for wanted, got in zip(axes, array.shape, strict=True)
    ):
        expected = ", ".join("n" if each == ANY_EXTENT else str(each) for each in axes)
        raise ValueError(f"{owner}: {name} has shape {array.shape}; expected [{expected}]")
    if (
        dtype == "int32"
        and array.size
        and (array.dtype.kind == "f" or abs(array.astype(float)).max() >= 2**32)
    ):
        raise TypeError(f"{owner}: {name} must hold integers of 32 bits")
    return array.astype(dtype)


def read_index_pairs(owner: str, name: str, value: Any, count: int) -> Array:
    """Returns [pair, 2], in which each number is from 0 to count - 1."""
    pairs = read_array(owner, name, value, (ANY_EXTENT, 2), "int32")
    for place, side in np.argwhere((pairs < 0) | (pairs >= count)):
        raise ValueError(
            f"{owner}: {name}[{place}] is {pairs[place, side]}; it must be from 0 to {count - 1}"
        )
    return pairs


def read_cutoff(owner: str, cutoff: Any) -> float:
    value = read_number(owner, "cutoff", cutoff)
    if not value >= -_native.MAX_LENGTH:
        raise ValueError(f"{owner}: cutoff is {value}; it must be a length, or inf for none")
    return value


def read_tolerance(owner: str, name: str, tolerance: Any) -> float:
    if isinstance(tolerance, bool):
        raise TypeError(f"{owner}: {name} is {tolerance}; expected a length, such as 0.004")
    length = read_number(owner, name, tolerance)
    if not 0 < length < float("inf"):
        raise ValueError(f"{owner}: {name} is {tolerance}; it must be finite and positive")
    return length
