"""abut.sweep."""

import math
from typing import Literal, NamedTuple

from .._core.arguments import MATRIX, read_cutoff, read_number, read_quat_order, read_threads
from .._core.arrays import Extents
from .._core.operation import Call, Field, Operation
from .._queries.batches import find_batch, with_batch_axes, with_two_axes
from .._queries.inputs import LABELS, Pose, convert, has_matrices, split_pose
from .._queries.names import SWEPT_POSES
from .._shapes.shape import Shape
from .derivatives import PoseInputs, RecordedGradients, Variable
from .results import Sweep


class SweepSettings(NamedTuple):
    n_envs: int
    n_items: int
    rotation_format: int
    threads: int
    table_a: int
    table_b: int
    margin: float
    cutoff: float


_BY_PAIR = ("n_envs", "n_items")
_VALUES = {
    "hit": Field(_BY_PAIR, "bool"),
    "time": Field(_BY_PAIR),
    "distance": Field(_BY_PAIR),
    "time_of_distance": Field(_BY_PAIR),
    "normal": Field((*_BY_PAIR, 3)),
    "witness_a": Field((*_BY_PAIR, 3)),
    "witness_b": Field((*_BY_PAIR, 3)),
    "status": Field(_BY_PAIR, "int32"),
}


def _gradients_of(value: str) -> dict[Variable, str]:
    return {PoseInputs(*names): f"d_{value}_{pose}" for pose, names in SWEPT_POSES.items()}


_RULES = RecordedGradients({value: _gradients_of(value) for value in ("time", "distance")})
_SWEEP = Operation(
    "sweep",
    SweepSettings,
    _VALUES | dict.fromkeys(_RULES.recorded_outputs, Field((*_BY_PAIR, 6))),
    broadcasts=False,
    tables=("table_a", "table_b"),
    derivatives=_RULES,
)


def sweep(
    a: Shape,
    start_a: Pose,
    end_a: Pose,
    b: Shape,
    start_b: Pose,
    end_b: Pose,
    margin: float = 0,
    *,
    cutoff: float = math.inf,
    jacobians: bool = False,
    quat_order: Literal["wxyz", "xyzw"] = "wxyz",
    threads: int | None = None,
) -> Sweep:
    """The time of impact and the least distance of two bodies, as each goes from pose to pose.

    From time 0 to 1 each origin moves in a straight line, and each body turns about it at a
    constant rate, by the shorter arc. The arguments broadcast as `distance`'s do. A pose that is
    None is the identity, so a body at rest has the same pose twice. PyTorch and JAX can
    differentiate `time` and `distance` once, in all four poses.

    Args:
        margin: the signed distance that counts as an impact.
        cutoff: a least distance above this is not looked for, which is faster. Such a miss has
            the cutoff for its distance, and zeros for all that goes with that.
        jacobians: whether to give those gradients as arrays.
    """
    for name, shape in (("a", a), ("b", b)):
        if not isinstance(shape, Shape):
            raise TypeError(f"{name} must be a Shape or table[index], not {type(shape).__name__}")
    order = read_quat_order(quat_order)
    given = {"index_a": a._index, "index_b": b._index}
    poses = (start_a, end_a, start_b, end_b)
    for (label, (position, rotation)), pose in zip(SWEPT_POSES.items(), poses, strict=True):
        given[position], given[rotation] = split_pose(label, pose, quat_order)
    if all(given[name] is None for names in SWEPT_POSES.values() for name in names):
        given["start_pos_a"] = (0.0, 0.0, 0.0)  # Some input must carry the precision.
    adapter, inputs = convert(given, {"size_a": a, "size_b": b})

    is_matrix = has_matrices(inputs)
    own_axes: dict[str, Extents] = {"index_a": (), "index_b": ()}
    own_axes |= {"size_a": (a._size_count,), "size_b": (b._size_count,)}
    for position, rotation in SWEPT_POSES.values():
        own_axes |= {position: (3,), rotation: (3, 3) if is_matrix else (4,)}
    batch = find_batch(inputs, own_axes, LABELS)
    arrays = {name: with_two_axes(array, own_axes[name], batch) for name, array in inputs.items()}
    for name, array in arrays.items():
        if array.ndim == 4:
            arrays[name] = array.reshape(*array.shape[:2], 9)

    settings = SweepSettings(
        n_envs=math.prod(batch[:-1]),
        n_items=batch[-1] if batch else 1,
        rotation_format=MATRIX if is_matrix else order,
        threads=read_threads(threads),
        table_a=a._key,
        table_b=b._key,
        margin=read_number("sweep", "margin", margin),
        cutoff=read_cutoff("sweep", cutoff),
    )
    outputs = (*_VALUES, *_RULES.recorded_outputs) if jacobians else tuple(_VALUES)
    results = adapter.run(Call(_SWEEP, settings, outputs), arrays)
    return Sweep(**{name: with_batch_axes(results[name], batch) for name in outputs})
