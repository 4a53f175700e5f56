"""Telling NumPy, PyTorch and JAX apart without importing the last two."""

import copy
import sys
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from ._fields import Array

Function = TypeVar("Function", bound=Callable[..., Any])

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


def constant_when_compiled(function: Function) -> Function:
    """torch.compile then calls it while tracing, instead of trying to trace it."""
    function._dynamo_marked_constant = True  # type: ignore[attr-defined]
    return function


def add_pytree(kind: type) -> None:
    """Makes a class with _flatten and _unflatten a JAX pytree, now or when JAX is imported."""
    _waiting_for_jax.append(kind)
    if "jax" in sys.modules:
        _register_pytrees()


def _register_pytrees() -> None:
    while _waiting_for_jax:
        kind = _waiting_for_jax.pop()
        sys.modules["jax"].tree_util.register_pytree_node(kind, kind._flatten, kind._unflatten)


class _AfterJax:
    """Finds JAX as the other finders would, and registers the pytrees once it has loaded."""

    def find_spec(self, name: str, *where: Any) -> Any:
        others = (finder for finder in sys.meta_path if finder is not self) if name == "jax" else ()
        spec: Any = next(filter(None, (finder.find_spec(name, *where) for finder in others)), None)
        if spec is not None and spec.loader is not None:
            spec.loader = copy.copy(spec.loader)
            load = spec.loader.exec_module

            def load_and_register(module: Any) -> None:
                load(module)
                _register_pytrees()

            spec.loader.exec_module = load_and_register
        return spec


if "jax" not in sys.modules:
    sys.meta_path.insert(0, _AfterJax())
