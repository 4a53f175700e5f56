"""A Scene's static geoms, whose poses are kept in its Info by geom, in float64."""

from typing import Any

import numpy as np

from .. import _native
from .._core.arguments import ANY_EXTENT, MATRIX, XYZW, read_array, read_numbers, read_quat_order
from .._core.arrays import Array, framework_of, namespace
from .._shapes.table import ShapeTable
from .inputs import GeomInputs

# It holds members of abut_scene_info and abut_scene_options by name. A Scene's pickle holds it as
# it is, so a key may be added, with a default for pickles that lack it, but never renamed.
Info = dict[str, Any]

_OWNER = "set_static"
_IDENTITY = (1.0, 0.0, 0.0, 0.0)
# These are the library's own limits on a pose.
_MAX_COORDINATE = 1e37
_ORTHONORMAL_TOLERANCE = 1e-3


def flags(info: Info) -> Array:
    """By geom, whether it is static."""
    return info.get("is_static", np.zeros(info["n_geoms"], bool))


def _on_host(name: str, value: Any) -> Any:
    if framework_of(value) != "torch":
        return value
    if value.requires_grad:
        raise NotImplementedError(f"{_OWNER}: {name} needs a gradient, but static poses have none")
    return value.cpu()


def _refuse_any(is_bad: Array, geoms: Array, name: str, cause: str) -> None:
    for place in np.flatnonzero(is_bad):
        raise ValueError(f"{_OWNER}: {name}[{place}], of geom {geoms[place]}, is {cause}")


def _read_geoms(value: Any, n_geoms: int) -> Array:
    geoms = read_array(_OWNER, "geoms", _on_host("geoms", value), (ANY_EXTENT,), "int32")
    for place in np.flatnonzero((geoms < 0) | (geoms >= n_geoms)):
        raise ValueError(
            f"{_OWNER}: geoms[{place}] is {geoms[place]}; it must be from 0 to {n_geoms - 1}"
        )
    for geom in np.flatnonzero(np.bincount(geoms) > 1):
        raise ValueError(f"{_OWNER}: geoms holds {geom} more than once")
    return geoms


def _read_quats(rot: Any, geoms: Array, quat_order: str) -> Array:
    """Returns unit quaternions in the order wxyz."""
    order = read_quat_order(quat_order)
    if rot is None or len(geoms) == 0:
        return np.tile(_IDENTITY, (len(geoms), 1))
    rot = read_numbers(_OWNER, "rot", _on_host("rot", rot)).astype(float)
    if rot.shape not in [(len(geoms), *axes) for axes in ((4,), (3, 3), (9,))]:
        count = len(geoms)
        raise ValueError(
            f"{_OWNER}: rot has shape {rot.shape}; expected [{count}, 4], [{count}, 3, 3] or "
            f"[{count}, 9]"
        )
    _refuse_any(~np.isfinite(rot).reshape(len(geoms), -1).all(-1), geoms, "rot", "not finite")
    if rot.shape[-1] == len(_IDENTITY):
        lengths = np.hypot.reduce(rot, axis=-1, keepdims=True)
        _refuse_any(lengths == 0, geoms, "rot", "zero")
        return np.roll(rot / lengths, 1 if order == XYZW else 0, -1)

    from scipy.spatial.transform import Rotation  # It is slow to load.

    matrices = rot.reshape(-1, 3, 3)
    errors = np.linalg.norm(np.triu(matrices @ matrices.swapaxes(1, 2) - np.eye(3)), axis=(1, 2))
    is_rotation = (errors < _ORTHONORMAL_TOLERANCE) & (np.linalg.det(matrices) > 0)
    _refuse_any(~is_rotation, geoms, "rot", "not a rotation")
    return np.roll(Rotation.from_matrix(matrices).as_quat(), 1, -1)


def with_poses(info: Info, index: Array, geoms: Any, pos: Any, rot: Any, quat_order: str) -> Info:
    """Returns a copy in which these geoms are static too. `index` is each geom's row of the table,
    as [geom] or [env, geom]."""
    n_geoms = info["n_geoms"]
    geoms = _read_geoms(geoms, n_geoms)
    pos = read_array(_OWNER, "pos", _on_host("pos", pos), (ANY_EXTENT, 3), "float64")
    if len(pos) != len(geoms):
        raise ValueError(f"{_OWNER}: pos has shape {pos.shape}; expected [{len(geoms)}, 3]")
    _refuse_any(~(abs(pos) <= _MAX_COORDINATE).all(-1), geoms, "pos", "not finite")
    quats = _read_quats(rot, geoms, quat_order)
    rows = np.atleast_2d(index)[:, geoms]
    for geom in geoms[((rows < 0) | (rows != rows[0])).any(0)]:
        raise ValueError(f"{_OWNER}: geom {geom} does not have one shape in every environment")

    changed = {
        "is_static": flags(info).copy(),
        "static_pos": info.get("static_pos", np.zeros((n_geoms, 3))).copy(),
        "static_quat": info.get("static_quat", np.tile(_IDENTITY, (n_geoms, 1))).copy(),
    }
    changed["is_static"][geoms] = True
    changed["static_pos"][geoms] = pos
    changed["static_quat"][geoms] = quats
    return info | changed


def send_poses(info: Info, native: _native.Scene, real: str) -> None:
    geoms = np.flatnonzero(flags(info)).astype(np.int32)
    if len(geoms):
        pos = info["static_pos"][geoms].astype(real)
        native.set_static(geoms, pos, info["static_quat"][geoms].astype(real))


def _rotations(info: Info, rotation_format: int) -> Array:
    """Each geom's static rotation in this format, with a matrix as [3, 3]."""
    xyzw = np.roll(info["static_quat"], -1, -1)
    if rotation_format != MATRIX:
        return xyzw if rotation_format == XYZW else info["static_quat"]

    from scipy.spatial.transform import Rotation  # It is slow to load.

    return Rotation.from_quat(xyzw).as_matrix()


def _sizes(table: ShapeTable) -> Array:
    """Each row's own, padded with ones."""
    sizes = np.ones((len(table), table._size_count))
    for row, shape in enumerate(table):
        own = [part for part, _ in shape._size_parts()]
        sizes[row, : len(own)] = own
    return sizes


def fill_rows(geoms: GeomInputs, info: Info, table: ShapeTable) -> None:
    """Gives the inputs a row for every geom, with the static geoms' own values in theirs.

    This is for the queries that a framework differentiates, which know nothing of scenes.
    """
    is_static = flags(info)
    rows = info["shape_idx"]
    own = {
        "geom_pos": info["static_pos"],
        "rot": _rotations(info, geoms.rotation_format),
        "shape_idx": rows,
        "size": _sizes(table)[rows],
    }
    if "rot" not in geoms.arrays:
        identities = info | {"static_quat": np.tile(_IDENTITY, (geoms.n_rows, 1))}
        geoms.add("rot", _rotations(identities, geoms.rotation_format), (geoms.n_rows, 4))

    # The static values follow the caller's rows, and each geom then takes one or the other.
    places = np.arange(len(is_static))
    given_places = np.cumsum(~is_static) - 1 if geoms.moving_rows_only else places
    chosen = np.where(is_static, geoms.n_rows + places, given_places)
    xp = namespace(geoms.like)
    for name in own.keys() & geoms.arrays.keys():
        given = geoms.arrays[name]
        values = geoms.convert(name, own[name], "int32" if name == "shape_idx" else geoms.real)
        shape = (len(given), len(is_static), *given.shape[2:])
        both = xp.concatenate([given, xp.broadcast_to(values.reshape(shape[1:]), shape)], 1)
        geoms.arrays[name] = both[:, geoms.convert("rows", chosen, "int32")]
