"""Telling NumPy, PyTorch and JAX apart without importing the last two."""

import sys
from typing import Any

import numpy as np

from ._fields import Array

_waiting_for_jax: list[Any] = []


def framework_of(value: object) -> str | None:
    """Says "torch" or "jax" for their arrays, and None for anything else."""
    if "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor):
        return "torch"
    if "jax" in sys.modules and isinstance(value, sys.modules["jax"].Array):
        return "jax"
    return None


def namespace(array: Array) -> Any:
    framework = framework_of(array)
    return sys.modules["jax.numpy" if framework == "jax" else framework] if framework else np


def is_compiling() -> bool:
    return "torch" in sys.modules and bool(sys.modules["torch"].compiler.is_compiling())


def add_pytree(kind: type) -> None:
    """Makes a class with _flatten and _unflatten a JAX pytree, once JAX has been imported."""
    _waiting_for_jax.append(kind)
    register_pytrees()


def register_pytrees() -> None:
    if "jax" in sys.modules and not is_compiling():
        while _waiting_for_jax:
            kind = _waiting_for_jax.pop()
            sys.modules["jax"].tree_util.register_pytree_node(kind, kind._flatten, kind._unflatten)
