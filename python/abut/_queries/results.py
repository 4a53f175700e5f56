"""What the queries on pairs return."""

from typing import Any, ClassVar

import numpy as np

from .._core.arrays import (
    Array,
    add_last_axes,
    as_result,
    broadcast,
    framework_of,
    namespace,
    with_plain_axes,
)
from .._core.status import Status
from .._frameworks.bundle import Bundle
from .._frameworks.pytrees import arrange_registration, pytree

# PyTorch and JAX combine their arrays with plain integers, but not with enums.
_WITNESS_FLAG = int(Status.WITNESS_JACOBIAN_INVALID)
_NORMAL_FLAG = int(Status.NORMAL_JACOBIAN_INVALID)


@pytree
class WarmState:
    """Where a batch's last solve ended. `WarmState()` is cold.

    A state is a value: no call changes it. A stale one costs time, never correctness.
    """

    __slots__ = ("data",)

    def __init__(self, data: Array | None = None) -> None:
        arrange_registration()
        self.data = data
        """The private numbers of each pair, on the last axis; None if the state is empty."""

    def reset(self, mask: Array = True) -> "WarmState":
        """A state that is cold where `mask` is true, or everywhere.

        The mask's axes are the batch's first ones: [env] resets whole rows of [env, pair].
        """
        if self.data is None:
            return self
        data = with_plain_axes(self.data)
        xp = namespace(data)
        framework = framework_of(data)
        on_device = {"device": data.device} if framework in ("torch", "warp") else {}
        mask = xp.asarray(mask, **on_device)
        if mask.dtype != (xp.bool if framework == "torch" else "bool"):
            raise TypeError(f"mask must be boolean, not {mask.dtype}")
        batch = tuple(data.shape[:-1])
        first = batch[: mask.ndim]
        if mask.ndim > len(batch) or broadcast(tuple(mask.shape), first) != first:
            raise ValueError(
                f"mask has shape {tuple(mask.shape)}; expected the first axes of {batch}"
            )
        return WarmState(as_result(xp.where(add_last_axes(mask, data.ndim - mask.ndim), 0, data)))

    def __repr__(self) -> str:
        if self.data is None:
            return "WarmState()"
        return f"WarmState(<batch {tuple(np.shape(with_plain_axes(self.data)))[:-1]}>)"

    def __reduce__(self) -> tuple[Any, ...]:
        return WarmState, (self.data,)

    def _flatten(self) -> tuple[tuple[Any, ...], None]:
        return (self.data,), None

    @classmethod
    def _unflatten(cls, _: None, leaves: tuple[Any, ...]) -> "WarmState":
        return cls(*leaves)


class Result(Bundle):
    """What both queries return, in arrays of the poses' type, precision and device.

    A failed pair has `ok` false, NaN values and zero derivatives. Each real value has the
    Jacobians `d_NAME` and `d_NAME_a`, whose last axis of 6 is the body twist [angular; linear] of b
    and of a. What was not asked for is None.
    """

    # The outputs come from the library's list of fields. These annotations only document them.

    _SHOWN: ClassVar[tuple[str, ...]]

    point: Array
    """[..., 3]: where the scaled bodies touch, or for the distance midway between the witnesses."""
    normal: Array
    """[..., 3]: unit, from a to b."""
    witness_a: Array
    """[..., 3]: on a's real surface."""
    witness_b: Array
    """[..., 3]: on b's."""
    iterations: Array
    """How many times the two shapes were evaluated."""
    status: Array
    """`Status` flags."""
    ok: Array
    """Whether the values can be trusted."""
    warm: WarmState
    """To pass to the next solve of the same batch."""
    part_a: Array
    """The part or the triangle of a that the result is for, or -1 if a is convex or the pair has
    failed. It is None if both bodies are convex."""
    part_b: Array

    manifold_dim: Array
    """0 for a point, 1 for a line and 2 for an area."""
    normal_cone_dim: Array
    """The same for the set of normals: 0 if there is only one."""
    manifold_count: Array
    manifold_points: Array
    """[..., K, 3]: the deepest first, and padded by repeating it."""
    manifold_witness_a: Array
    manifold_witness_b: Array
    manifold_gap: Array
    """[..., K]: each point's own gap, or signed distance."""

    @property
    def witness_jacobian_valid(self) -> Array:
        """False for a failed pair, and where the contact point is not unique."""
        return self._is_ok_without(_WITNESS_FLAG)

    @property
    def normal_jacobian_valid(self) -> Array:
        """False for a failed pair, and where the normal is not unique."""
        return self._is_ok_without(_NORMAL_FLAG)

    def _is_ok_without(self, flag: int) -> Array:
        return as_result(with_plain_axes(self.ok) & (with_plain_axes(self.status) & flag == 0))

    def __repr__(self) -> str:
        shown = [f"{name}={getattr(self, name)}" for name in self._SHOWN]
        derivatives = [name for name in self.__dict__ if name.startswith(("d_", "dd_"))]
        extra = f", with {', '.join(derivatives)}" if derivatives else ""
        return f"{type(self).__name__}({', '.join(shown)}{extra})"


@pytree
class Contact(Result):
    """The growth contact of each pair."""

    _SHOWN = ("alpha", "gap", "ok")

    alpha: Array
    """The least common scale at which the bodies meet: below 1 overlapping, above 1 apart."""
    gap: Array
    """(1 - 1/alpha) |r|: the clearance along r, which joins the centres."""
    separation: Array
    """(1 - 1/alpha) r·normal: never above the true signed distance."""
    multipliers: Array
    """[..., 2]: the Lagrange multipliers of a and b."""

    dd_alpha: Array
    """[..., 6, 6]: the Hessian of alpha in b's twist."""
    dd_alpha_a: Array
    """[..., 6, 6]: the same in a's."""
    dd_alpha_ab: Array
    """[..., 6, 6]: the mixed block, with a's rows and b's columns."""


@pytree
class Distance(Result):
    """The signed distance of each pair."""

    _SHOWN = ("distance", "ok")

    distance: Array
    """Negative in overlap. witness_b - witness_a = distance·normal."""

    dd_distance: Array
    """[..., 6, 6]: the Hessian in b's twist. The next two are a's, and the mixed block."""
    dd_distance_a: Array
    dd_distance_ab: Array
