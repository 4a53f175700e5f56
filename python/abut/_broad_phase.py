"""The parts of the broad phase that work without a scene."""

import math
from typing import Any, Literal, NamedTuple

from . import _arguments, _native, _queries, _tables
from ._fields import Array, broadcast
from ._frameworks import constant_when_compiled, namespace
from ._parameters import read_point, read_whole
from ._scene_calls import BOUNDS, Call, Layout
from ._shape import Shape


class Bounds(NamedTuple):
    """A plane's are infinite, and those of a body with a bad pose or shape are NaN."""

    aabb_min: Array
    aabb_max: Array
    center: Array
    radius: Array


@constant_when_compiled
def _pinned(key: int) -> int:
    _tables.pin(key)
    return key


def bounds(
    shape: Shape,
    pose: Any,
    *,
    quat_order: Literal["wxyz", "xyzw"] = "wxyz",
    threads: int | None = None,
) -> Bounds:
    """The least world box of each body, and a sphere about its centre. The arguments broadcast as
    `contact`'s do. The results carry no gradient."""
    if not isinstance(shape, Shape):
        raise TypeError(f"shape must be a Shape or table[index], not {type(shape).__name__}")
    given = dict(
        zip(
            ("index_b", "pos_b", "rot_b"),
            (shape._index, *_queries.split_pose("pose", pose)),
            strict=True,
        )
    )
    _, inputs = _arguments.convert(
        Shape(), shape, {name: each for name, each in given.items() if each is not None}
    )
    first = next(array for name, array in inputs.items() if name != "index_b")
    xp = namespace(first)
    ranks = {"index_b": 0, "rot_b": 1 + _arguments.has_matrices(inputs)}
    axes: Any = ()
    for name, array in inputs.items():
        axes = broadcast(axes, tuple(array.shape[: array.ndim - ranks.get(name, 1)]))
        if axes is None:
            raise ValueError("the shape and the pose have leading axes that do not broadcast")
    count = math.prod(axes)
    flat = {}
    for name, array in inputs.items():
        last = tuple(array.shape[array.ndim - ranks.get(name, 1) :])
        flat[name] = xp.broadcast_to(array, (*axes, *last)).reshape(1, count, *last)
    origin = (
        flat["pos_b"]
        if "pos_b" in flat
        else xp.zeros_like(flat["rot_b"][..., 0] if ranks["rot_b"] == 2 else flat["rot_b"][..., :3])
    )
    call = Call(origin, flat.get("rot_b"), 1, count, quat_order, threads)
    call.add("shape_idx", flat.get("index_b"), (count,), "int32")
    call.add("size", flat.get("size_b"), (count, shape._size_count), label="the sizes")
    layout: Layout = {
        name: ((1, count) if name == "radius" else (1, count, 3), call.real)
        for name in Bounds._fields
    }
    found = call.run(BOUNDS, _pinned(shape._key), layout, None)
    return Bounds(*(found[name].reshape((*axes, *layout[name][0][2:])) for name in Bounds._fields))


class Tree:
    """A balanced tree of boxes on the host, for bodies that come, move and go one at a time."""

    def __init__(self) -> None:
        self._tree = _native.Tree()

    @staticmethod
    def _box(lower: Any, upper: Any) -> tuple[Any, Any]:
        return read_point("Tree", "lower", lower), read_point("Tree", "upper", upper)

    def insert(self, lower: Any, upper: Any) -> int:
        """Returns the box's id, which may be given out again once it is removed."""
        return self._tree.insert(*self._box(lower, upper))

    def update(self, id: int, lower: Any, upper: Any) -> None:
        self._tree.update(read_whole("Tree", id, "id"), *self._box(lower, upper))

    def remove(self, id: int) -> None:
        self._tree.remove(read_whole("Tree", id, "id"))

    def query(self, lower: Any, upper: Any) -> list[int]:
        """The ids of the boxes that touch this one, in order."""
        return sorted(self._tree.query(*self._box(lower, upper)))
