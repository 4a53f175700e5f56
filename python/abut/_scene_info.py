"""Reads and checks what a Scene is made from, as the fields of abut_scene_info."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np

from . import _native, _tables
from ._fields import Array
from ._shape import Selection, Shape, ShapeTable, as_numbers
from ._smooth import Sphere

Info = dict[str, Any]

# Each argument's field, what its axis counts, and its dtype.
_ARRAYS = {
    "links": ("link_idx", "geoms", "int32"),
    "fixed": ("is_fixed", "geoms", "bool"),
    "contype": ("contype", "geoms", "int32"),
    "conaffinity": ("conaffinity", "geoms", "int32"),
    "geom_margins": ("geom_margin", "geoms", "float64"),
    "parents": ("parent_idx", "links", "int32"),
    "welds": ("weld_idx", "links", "int32"),
    "dof_counts": ("dof_count", "links", "int32"),
    "pair_margins": ("pair_margin", "pairs", "float64"),
}
_ARGUMENTS = {field: name for name, (field, _, _) in _ARRAYS.items()} | {
    "excluded": "exclude",
    "info.margin": "geom_margins",
    "n_geoms": "the number of shapes",
}


def choose(name: str, value: str, choices: tuple[str, ...]) -> int:
    if value not in choices:
        raise ValueError(f"{name} is {value!r}; expected one of {', '.join(map(repr, choices))}")
    return choices.index(value)


def read_array(name: str, value: Any, axes: tuple[int, ...], dtype: str) -> Array:
    """A copy on the host. An extent of -1 is any."""
    array = np.array(value) if dtype == "bool" else as_numbers("Scene", name, value)
    array = array.reshape(0, *axes[1:]) if array.size == 0 and axes[0] == -1 else array
    if array.ndim != len(axes) or any(
        want not in (-1, got) for want, got in zip(axes, array.shape, strict=True)
    ):
        expected = ", ".join("n" if each < 0 else str(each) for each in axes)
        raise ValueError(f"Scene: {name} has shape {array.shape}; expected [{expected}]")
    if (
        dtype == "int32"
        and array.size
        and (array.dtype.kind == "f" or abs(array.astype(float)).max() >= 2**32)
    ):
        raise TypeError(f"Scene: {name} must hold integers of 32 bits")
    return array.astype(dtype)


def read_pairs(name: str, value: Any, count: int) -> Array:
    pairs = read_array(name, value, (-1, 2), "int32")
    for place, side in np.argwhere((pairs < 0) | (pairs >= count)):
        raise ValueError(
            f"Scene: {name}[{place}] is {pairs[place, side]}; it must be from 0 to {count - 1}"
        )
    return pairs


def read_shapes(shapes: Shape | Iterable[Shape | None]) -> tuple[ShapeTable, Array, Array]:
    """A table, each geom's row as [geom] or [env, geom], and which geoms never collide."""
    if isinstance(shapes, Selection):
        table, index = shapes._parameters["table"], np.array(shapes._index)
        if index.ndim not in (1, 2) or shapes._varies:
            raise ValueError(
                "Scene: table[index] must be [geom] or [env, geom]; give sizes to each call"
            )
        for place in np.argwhere((index < -1) | (index >= len(table))).tolist():
            raise ValueError(f"Scene: index{place} is neither -1 nor one of {len(table)} rows")
        return table, index.astype(np.int32), np.zeros(index.shape[-1], bool)
    if isinstance(shapes, Shape):
        raise TypeError("Scene: shapes must be one for each geom, or table[index]")
    rows: dict[Shape, int] = {}
    given = list(shapes)
    index = np.array(
        [0 if shape is None else rows.setdefault(shape, len(rows)) for shape in given], np.int32
    )
    return ShapeTable(rows or [Sphere(1)]), index, np.array([each is None for each in given], bool)


def read_structure(
    shapeless: Array, exclude: Any, include: Any, pairs: Any, dof_groups: Any, **arrays: Any
) -> Info:
    """The filters and the joints. `arrays` are those of _ARRAYS."""
    if pairs is not None and len(include):
        raise ValueError("Scene: give pairs or include, but not both")
    geoms = len(shapeless)
    listed = read_pairs(*(("include", include) if pairs is None else ("pairs", pairs)), geoms)
    for geom in np.intersect1d(listed, np.flatnonzero(shapeless)):
        raise ValueError(f"Scene: geom {geom} is in a pair, but its shape is None")
    ones = np.ones(geoms, int)
    given = {"links": np.arange(geoms), "contype": ones, "conaffinity": ones}
    given |= {name: value for name, value in arrays.items() if value is not None}
    counts = {"geoms": geoms, "pairs": len(listed)}
    info: Info = {}
    for name, (field, axis, dtype) in _ARRAYS.items():
        if name in given:
            info[field] = read_array(name, given[name], (counts.get(axis, -1),), dtype)
            counts[axis] = len(info[field])
    info["contype"][shapeless] = info["conaffinity"][shapeless] = 0
    info["excluded"] = read_array("exclude", exclude, (-1, 2), "int32")
    dofs = info.get("dof_count", np.zeros(0, np.int32))
    if "dof_count" in info:
        info["dof_start"] = (np.cumsum(dofs) - dofs).astype(np.int32)
    if dof_groups is not None:
        info["dof_group"] = read_array("dof_groups", dof_groups, (int(dofs.sum()) or -1,), "int32")
    return info | {
        "pairs": listed,
        "n_geoms": geoms,
        "n_links": counts.get("links", int(info["link_idx"].max(initial=0)) + 1),
        "n_dofs": int(dofs.sum()),
        "n_excluded": len(info["excluded"]),
        "n_pairs": len(listed),
        "pairs_only": int(pairs is not None),
        "host": 0,
        "keep_parents": 0,
        "least_time_constant": 0.0,
    }


def make(
    table: ShapeTable, described: Info, real: str, device: int, dofs: int | None
) -> _native.Scene:
    """`dofs` is None unless it is for the dense mode."""
    info: Info = described | {
        "precision": int(real == "float32"),
        "dense": int(dofs is not None),
        "n_dofs": dofs or 0,
    }
    for name in ("pair_margin", "geom_margin"):
        info |= {name: info[name].astype(real)} if name in info else {}
    if dofs is not None and dofs != described["n_dofs"]:
        info.pop("dof_count", None)
        if len(info.get("dof_group", range(dofs))) != dofs and dofs:
            raise ValueError(
                f"link_jacobians has {dofs} columns, which is not one for each of dof_groups"
            )
    try:
        return _native.make_scene(_tables.find(table._key), info, device)
    except ValueError as error:
        names = _ARGUMENTS | {"pairs": "pairs" if info["pairs_only"] else "include"}
        message = re.sub(
            r"(?:info|options)\.(\w+)",
            lambda found: names.get(found[0], names.get(found[1], found[1])),
            str(error),
        )
        raise ValueError(f"Scene: {message}") from None
