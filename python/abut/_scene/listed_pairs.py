"""Scene.measure as a query on gathered pairs, which the frameworks differentiate in the poses."""

import math
from typing import Any

from .._core.arrays import add_last_axes, namespace
from .._queries.inputs import Pose
from .._queries.pairs import solve
from .._queries.query import Query
from .._shapes.shape import Shape
from .operations import WITNESS_OUTPUTS
from .results import Measures


def measure_gathered(
    query: Query,
    bodies: tuple[Shape, Pose, Shape, Pose],
    cutoff: float,
    witnesses: bool,
    **options: Any,
) -> Measures:
    solved = solve(query, *bodies, **options)
    value = getattr(solved, query.measure)
    arrays = {
        name: getattr(solved, name) for name in ("status", *(WITNESS_OUTPUTS if witnesses else ()))
    }
    if cutoff == math.inf:
        return Measures(value=value, **arrays)
    xp = namespace(value)
    is_far = value >= cutoff
    arrays = {
        name: xp.where(add_last_axes(is_far, each.ndim - 2), 0, each)
        for name, each in arrays.items()
    }
    return Measures(value=xp.where(is_far, cutoff, value), **arrays)
