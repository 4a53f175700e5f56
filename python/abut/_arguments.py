"""Brings a call's arguments to one framework, precision and device, or says what is wrong."""

import numbers
from typing import Any

import numpy as np

from . import _native, _numpy
from ._fields import POSES, Array, Extents, Setting, broadcast, leading_axes, trailing_axes
from ._frameworks import framework_of, is_compiling
from ._shape import Shape, as_numbers

_LABELS = {
    "index_a": "a's index",
    "index_b": "b's index",
    "size_a": "a's sizes",
    "size_b": "b's sizes",
    "pos_a": "pose_a's pos",
    "rot_a": "pose_a's quat",
    "pos_b": "pose_b's pos",
    "rot_b": "pose_b's quat",
    "warm": "warm",
}


def read_threads(threads: Any) -> int:
    if not isinstance(threads, numbers.Integral) or isinstance(threads, bool):
        raise TypeError(f"threads must be an integer or None, not {type(threads).__name__}")
    if threads < 1:
        raise ValueError(f"threads is {threads}; expected at least 1, or None for every core")
    return min(int(threads), 2**31)


def read_manifold(max_points: Any, angle: Any) -> tuple[int, int]:
    """The count of points, and the angle in nanoradians."""
    if not isinstance(max_points, numbers.Integral) or isinstance(max_points, bool):
        raise TypeError(f"max_points must be an integer, not {type(max_points).__name__}")
    if not 1 <= int(max_points) <= _native.MAX_POINTS:
        raise ValueError(f"max_points is {max_points}; expected 1 to {_native.MAX_POINTS}")
    if not isinstance(angle, numbers.Real):
        raise TypeError(f"manifold_angle must be one number, not {type(angle).__name__}")
    if not 0 <= float(angle) <= 0.5:
        raise ValueError(f"manifold_angle is {angle}; expected 0 to 0.5 radians")
    return int(max_points), int(float(angle) * 1e9 + 0.5)


def _is_plain(value: object) -> bool:
    """A number or a flat list of them, which takes whatever precision the arrays have."""
    parts = value if isinstance(value, tuple | list) else (value,)
    return all(type(part) is float or (type(part) is int and abs(part) < 2**31) for part in parts)


def _is_traced_numpy(value: object) -> bool:
    """torch.compile cannot tell such an array's dtype."""
    return is_compiling() and isinstance(value, np.ndarray)


def _as_array(name: str, value: Any) -> Any:
    if framework_of(value) or _is_plain(value) or _is_traced_numpy(value):
        return value
    if hasattr(value, "__dlpack__") and not isinstance(value, np.ndarray):
        if value.__dlpack_device__()[0] != 1:
            raise TypeError(
                f"{_LABELS[name]} is a {type(value).__name__} on a GPU; pass it through "
                "torch.from_dlpack or jax.dlpack.from_dlpack"
            )
        value = np.from_dlpack(value)
    return as_numbers("abut", _LABELS[name], value)


def _dtype_name(array: Array) -> str:
    return str(array.dtype).removeprefix("torch.") if framework_of(array) else str(array.dtype.name)


def _choose_framework(arrays: list[tuple[str, Any]]) -> tuple[Any, Any]:
    """The framework's module, and the first of its arrays."""
    owned = [(name, array) for name, array in arrays if framework_of(array)]
    if not owned:
        return _numpy, None
    first_name, first = owned[0]
    kind = framework_of(first)
    for name, array in owned:
        if framework_of(array) != kind:
            raise TypeError(
                f"{_LABELS[name]} is a {framework_of(array)} array, but {_LABELS[first_name]} is a "
                f"{kind} one"
            )
        if kind == "torch" and array.device != first.device:
            raise ValueError(
                f"{_LABELS[name]} is on device {array.device}, but {_LABELS[first_name]} is on "
                f"{first.device}"
            )
    if kind == "torch":
        from . import _torch

        return _torch, first
    from . import _jax

    return _jax, first


def _choose_precision(arrays: list[tuple[str, Any]], given: dict[str, Any]) -> str | None:
    """That of the poses, or else of the other arrays. Within each, a framework's arrays come before
    NumPy's. Lists and JAX's weak types have no say."""
    found: list[tuple[int, str, str]] = []
    for name, array in arrays:
        if _is_plain(array) or _is_traced_numpy(array):
            continue
        dtype = _dtype_name(array)
        whole = dtype.startswith(("int", "uint"))
        if name.startswith("index") and not whole:
            raise TypeError(f"{_LABELS[name]} has dtype {dtype}; expected integers")
        if not whole and dtype not in ("float32", "float64"):
            raise TypeError(
                f"{_LABELS[name]} has dtype {dtype}; expected float32, float64 or integers"
            )
        weak = framework_of(array) == "jax" and array.weak_type
        if not (whole or weak or isinstance(given.get(name), tuple | list)):
            found.append((2 * (name not in POSES) + (not framework_of(array)), name, dtype))
    if not found:
        return None
    rank, first_name, precision = sorted(found)[0]
    for each_rank, name, dtype in found:
        if each_rank == rank and name in POSES and dtype != precision:
            raise TypeError(
                f"{_LABELS[name]} has dtype {dtype}; expected {precision}, as "
                f"{_LABELS[first_name]} has"
            )
    return precision


def _join_sizes(name: str, xp: Any, parts: list[Any]) -> Array:
    axes: Extents | None = ()
    for part in parts:
        axes = None if axes is None else broadcast(axes, tuple(part.shape[:-1]))
    if axes is None:
        raise ValueError(f"{_LABELS[name]} do not broadcast with each other")
    return (
        parts[0]
        if len(parts) == 1
        else xp.concatenate([xp.broadcast_to(part, (*axes, part.shape[-1])) for part in parts], -1)
    )


def convert(a: Shape, b: Shape, given: dict[str, Any]) -> tuple[Any, dict[str, Array]]:
    """The framework's module, and the inputs as its arrays. Those that are fit are not copied."""
    inputs = {name: _as_array(name, value) for name, value in given.items()}
    sizes = {
        name: shape._size_parts() for name, shape in (("size_a", a), ("size_b", b)) if shape._varies
    }
    arrays = [(name, inputs[name]) for name in POSES if name in inputs]
    arrays += [(name, part) for name, parts in sizes.items() for part, _ in parts]
    arrays += [(name, array) for name, array in inputs.items() if name not in POSES]
    framework, first = _choose_framework(arrays)
    precision = _choose_precision(arrays, given)
    for name, value in inputs.items():
        index = name.startswith("index")
        inputs[name] = (
            framework.as_index(value, first)
            if index
            else framework.as_real(value, precision, first)
        )
    for name, parts in sizes.items():
        reals = [
            framework.as_real(part, precision, first)[(...,) if width else (..., None)]
            for part, width in parts
        ]
        inputs[name] = _join_sizes(name, framework.xp, reals)
    if not any(name in inputs for name in POSES):  # something must carry the precision
        inputs["pos_b"] = framework.as_real((0.0, 0.0, 0.0), precision, first)
    return framework, inputs


def has_matrices(inputs: dict[str, Array]) -> bool:
    return any(
        tuple(inputs[name].shape[-2:]) == (3, 3) for name in ("rot_a", "rot_b") if name in inputs
    )


def check_shapes(inputs: dict[str, Array], setting: Setting) -> None:
    axes: Extents = ()
    for name, array in inputs.items():
        trailing, shape = trailing_axes(name, setting), tuple(array.shape)
        if name == "warm":
            continue
        if trailing and shape[-len(trailing) :] != trailing:
            expected = ", ".join(map(str, trailing))
            hint = ", or [..., 3, 3] for both bodies" if trailing == (4,) else ""
            raise ValueError(f"{_LABELS[name]} has shape {shape}; expected [..., {expected}]{hint}")
        merged = broadcast(axes, leading_axes(name, array, setting))
        if merged is None:
            raise ValueError(
                f"{_LABELS[name]} has shape {shape}; expected leading axes that broadcast with "
                f"{axes}"
            )
        axes = merged
    if "warm" in inputs and tuple(inputs["warm"].shape) != (*axes, *trailing_axes("warm", setting)):
        raise ValueError(
            f"warm holds a state of shape {tuple(inputs['warm'].shape)}; expected "
            f"{(*axes, *trailing_axes('warm', setting))}, from a batch of shape {axes}, or an "
            "empty WarmState()"
        )
