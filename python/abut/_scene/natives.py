"""A Scene's twins in native code, each of which is made at its first call."""

import contextlib
import re
from collections.abc import Iterator

import numpy as np

from .. import _native
from .._core.arrays import Array
from .._shapes import native_tables
from .._shapes.table import ShapeTable
from . import static
from .info import ARGUMENTS
from .saved import States, Variant
from .static import Info

_REAL_ARRAYS = ("pair_margin", "geom_margin", "solmix", "pair_friction", "pair_sol_params")
# These are the defaults of the options that a pickled scene may lack.
_LATER_OPTIONS = {"greater_margin": 0, "friction_mix": 0, "solver_mix": 0, "least_friction": 0.01}
_PRECISIONS = ("float64", "float32")  # They are in the order of abut_precision.
_MAX_DOFS = 32768  # The library takes no more. A scene that has more needs none for its contacts.


@contextlib.contextmanager
def _naming_arguments(info: Info) -> Iterator[None]:
    """The library's messages name members of its structs, which users know as arguments."""
    try:
        yield
    except ValueError as error:
        names = ARGUMENTS | {"pairs": "pairs" if info["pairs_only"] else "include"}
        message = re.sub(
            r"(?:info|options)\.(\w+)",
            lambda found: names.get(found[0], names.get(found[1], found[1])),
            str(error),
        )
        raise ValueError(f"Scene: {message}") from None


def _describe(table: ShapeTable, described: Info, real: str, dofs: int | None) -> _native.Scene:
    own_dofs = described["n_dofs"] if described["n_dofs"] <= _MAX_DOFS else 0
    info: Info = _LATER_OPTIONS | described
    info |= {
        "precision": _PRECISIONS.index(real),
        "dense": int(dofs is not None),
        "n_dofs": own_dofs if dofs is None else dofs,
    }
    if dofs is not None:
        info["max_pairs"] = 1  # This twin only measures, so it needs no room for candidates.
    for name, value in info.items():
        if isinstance(value, np.ndarray):
            info[name] = np.ascontiguousarray(value, real if name in _REAL_ARRAYS else None)
    if dofs is not None and dofs != described["n_dofs"]:
        # Only link_jacobians can bring another count, and they need no dof_count.
        info.pop("dof_count", None)
        if len(info.get("dof_group", range(dofs))) != dofs and dofs:
            raise ValueError(
                f"link_jacobians has {dofs} columns, which is not one for each of dof_groups"
            )
    return _native.make_scene(native_tables.find(table._key), info)


def check(table: ShapeTable, info: Info) -> None:
    """Raises if the library would refuse this scene."""
    native = _describe(table, info, "float32", None)
    with _naming_arguments(info):
        native.check(min(info["n_envs"], 1))


def list_pairs(table: ShapeTable, info: Info) -> Array:
    native = _describe(table, info, "float32", 0)
    with _naming_arguments(info):
        return np.frombuffer(native.check(1), np.int32).reshape(-1, 2).copy()


class NativeScenes:
    def __init__(self) -> None:
        self._made: dict[Variant, _native.Scene] = {}
        self._restored: States = {}  # These wait for their native scenes.

    def key(self, table: ShapeTable, info: Info, variant: Variant, device: int | None) -> int:
        """The key by which calls name one. `device` is None if it is not known until they run."""
        if variant not in self._made:
            real, dofs = variant
            native = _describe(table, info, real, dofs)
            static.send_poses(info, native, real)
            native.restore(self._restored.pop(variant, {}))
            with _naming_arguments(info):
                if device is None:
                    native.check(1)
                else:
                    native.prepare(device, info["n_envs"])
            self._made[variant] = native
        return self._made[variant].key

    def send_static_poses(self, info: Info) -> None:
        for (real, _), native in self._made.items():
            static.send_poses(info, native, real)

    def save(self) -> States:
        return self._restored | {variant: native.save() for variant, native in self._made.items()}

    def restore(self, states: States) -> None:
        waiting = dict(states)
        for variant, native in self._made.items():
            native.restore(waiting.pop(variant, {}))
        self._restored = waiting
