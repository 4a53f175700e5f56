"""Solves on NumPy arrays."""

from typing import Any

import numpy as xp

from . import _native, _tables
from ._fields import INPUTS, MATRIX, NATIVE_SETTINGS, PLACE, Array, Setting


def as_real(value: Any, precision: str | None, _: None) -> Array:
    return xp.require(value, precision or "float64", ("ALIGNED", "ENSUREARRAY"))


def as_index(value: Any, _: None) -> Array:
    return xp.require(value, "int32", ("ALIGNED", "ENSUREARRAY"))


def solve(setting: Setting, inputs: dict[str, Array], outputs: tuple[str, ...]) -> dict[str, Array]:
    for name in ("rot_a", "rot_b") if setting.rotation_format == MATRIX else ():
        if name in inputs and inputs[name].strides[-2] != 3 * inputs[name].strides[-1]:
            inputs[name] = xp.ascontiguousarray(inputs[name])
    arrays = _native.solve_numpy(
        _tables.find(setting.key_a),
        _tables.find(setting.key_b),
        tuple(setting)[NATIVE_SETTINGS],
        tuple(inputs.get(name) for name in INPUTS),
        tuple(PLACE[name] for name in outputs),
    )
    return dict(zip(outputs, arrays, strict=True))
