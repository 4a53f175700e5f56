"""Makes the package's classes JAX pytrees, without importing JAX.

A class must be registered before JAX meets one of its instances. So the classes are registered when
the first instance of any of them is made, if JAX has been imported by then.

That leaves a program which makes a shape, then imports JAX, and then passes the shape to a jitted
function. None of this package's code runs between those last two steps, and JAX has no entry point
that it loads on import. Only such an order gets a finder on sys.meta_path, which leaves again once
JAX has loaded.
"""

import copy
import importlib
import sys
import threading
from typing import Any, TypeVar

from .torch_private import constant_when_compiled

Class = TypeVar("Class", bound=type)

_unregistered: list[Any] = []
_lock = threading.RLock()
_is_arranged = False


def pytree(kind: Class) -> Class:
    """Declares that a class is a pytree, by its methods _flatten and _unflatten.

    Whatever makes an instance of it must call `arrange_registration`.
    """
    _unregistered.append(kind)
    if "jax" in sys.modules:
        _register()
    return kind


@constant_when_compiled
def arrange_registration() -> bool:
    """Registers the classes now, or as soon as JAX is imported. It always returns True."""
    global _is_arranged
    if not _is_arranged:
        if "jax" in sys.modules:
            _register()
        else:
            sys.meta_path.insert(0, _AfterJax())
        _is_arranged = True
    return True


def _register() -> None:
    jax = importlib.import_module("jax")  # This waits if another thread is still importing it.
    with _lock:
        while _unregistered:
            kind = _unregistered.pop()
            jax.tree_util.register_pytree_node(kind, kind._flatten, kind._unflatten)


def _other_finders() -> list[Any]:
    return [finder for finder in sys.meta_path if not isinstance(finder, _AfterJax)]


class _AfterJax:
    """Finds JAX as the other finders would, and registers the classes once it has loaded."""

    def find_spec(self, name: str, *where: Any) -> Any:
        if name != "jax":
            return None
        found = (finder.find_spec(name, *where) for finder in _other_finders())
        spec = next(filter(None, found), None)
        if spec is None or spec.loader is None:
            return spec
        spec.loader = copy.copy(spec.loader)
        load = spec.loader.exec_module

        def load_and_register(module: Any) -> None:
            load(module)
            _register()
            sys.meta_path = _other_finders()  # Another thread may be reading the old list.

        spec.loader.exec_module = load_and_register
        return spec
