"""What a solve returns."""

import enum
import operator
from typing import Any, ClassVar

import numpy as np

from . import _frameworks
from ._fields import Array, broadcast


class Status(enum.IntFlag):
    """The flags in a result's `status`."""

    BAD_POSE = 1 << 0
    """A pose is not finite, or has a zero quaternion or a matrix that is no rotation."""
    BAD_SHAPE = 1 << 1
    """An index is outside its table, the pair's sizes are unfit, or both bodies are planes."""
    NOT_CONVERGED = 1 << 2
    COINCIDENT = 1 << 8
    """The centres coincide: alpha is 0, and the rest is the limit as b nears along a's +z."""
    WITNESS_JACOBIAN_INVALID = 1 << 9
    """Flat on flat: the contact point is one of many."""
    NORMAL_JACOBIAN_INVALID = 1 << 10
    """The normal is one of many."""
    DEEP = 1 << 11
    """The depth parts the bodies, but is not proved to be the least that does."""
    CONTACTS_FULL = 1 << 12
    """A scene's environment had more contacts than room, and kept the deepest."""
    PAIRS_FULL = 1 << 13
    """Its broad phase found more pairs than `max_pairs`, and the last were not looked at."""

    @classmethod
    def _missing_(cls, value: Any) -> Any:
        """Also takes one pair's status as the array that it comes in."""
        return super()._missing_(value) if isinstance(value, int) else cls(operator.index(value))


class WarmState:
    """Where a batch's last solve ended. `WarmState()` is cold.

    A state is a value: no call changes it. A stale one costs time, never correctness.
    """

    __slots__ = ("data",)

    def __init__(self, data: Array | None = None) -> None:
        self.data = data
        """The private numbers of each pair, on the last axis; None if the state is empty."""

    def reset(self, mask: Array = True) -> "WarmState":
        """A state that is cold where `mask` is true, or everywhere.

        The mask's axes are the batch's first ones: [env] resets whole rows of [env, pair].
        """
        if self.data is None:
            return self
        xp = _frameworks.namespace(self.data)
        on_device = {"device": self.data.device} if xp.__name__ == "torch" else {}
        mask = xp.asarray(mask, **on_device)
        if mask.dtype != (np.bool_ if xp is np else xp.bool):
            raise TypeError(f"mask must be boolean, not {mask.dtype}")
        batch = tuple(self.data.shape[:-1])
        first = batch[: mask.ndim]
        if mask.ndim > len(batch) or broadcast(tuple(mask.shape), first) != first:
            raise ValueError(
                f"mask has shape {tuple(mask.shape)}; expected the first axes of {batch}"
            )
        return WarmState(
            xp.where(mask[(..., *(None,) * (self.data.ndim - mask.ndim))], 0, self.data)
        )

    def __repr__(self) -> str:
        return (
            "WarmState()"
            if self.data is None
            else f"WarmState(<batch {tuple(np.shape(self.data))[:-1]}>)"
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return WarmState, (self.data,)

    def _flatten(self) -> tuple[tuple[Any, ...], None]:
        return (self.data,), None

    @classmethod
    def _unflatten(cls, _: None, leaves: tuple[Any, ...]) -> "WarmState":
        return cls(*leaves)


class Arrays:
    """Arrays by name, as a JAX pytree."""

    def _flatten(self) -> tuple[tuple[Any, ...], tuple[str, ...]]:
        names = tuple(sorted(self.__dict__))
        return tuple(self.__dict__[name] for name in names), names

    @classmethod
    def _unflatten(cls, names: tuple[str, ...], leaves: tuple[Any, ...]) -> "Arrays":
        result = cls()
        for name, leaf in zip(names, leaves, strict=True):
            setattr(result, name, leaf)
        return result


class Result(Arrays):
    """What both queries return, in arrays of the poses' type, precision and device.

    A failed pair has `ok` false, NaN values and zero derivatives. Each `d_` array has a last axis
    of 6: b's body twist [angular; linear], or a's where the name ends in a further `_a`.
    What was not asked for is None.
    """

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

    manifold_dim: Array = None
    """0 for a point, 1 for a line and 2 for a patch."""
    normal_cone_dim: Array = None
    """The same for the set of normals: 0 if there is only one."""
    manifold_count: Array = None
    manifold_points: Array = None
    """[..., K, 3]: the deepest first, and padded by repeating it."""
    manifold_witness_a: Array = None
    manifold_witness_b: Array = None
    manifold_gap: Array = None
    """[..., K]: each point's own gap, or signed distance."""

    d_point: Array = None
    d_normal: Array = None
    d_witness_a: Array = None
    d_witness_b: Array = None
    d_manifold_points: Array = None
    d_manifold_witness_a: Array = None
    d_manifold_witness_b: Array = None
    d_manifold_gap: Array = None
    d_point_a: Array = None
    d_normal_a: Array = None
    d_witness_a_a: Array = None
    d_witness_b_a: Array = None
    d_manifold_points_a: Array = None
    d_manifold_witness_a_a: Array = None
    d_manifold_witness_b_a: Array = None
    d_manifold_gap_a: Array = None

    @property
    def witness_jacobian_valid(self) -> Array:
        """False for a failed pair, and where the contact point is not unique."""
        return self.ok & (self.status & _WITNESS_FLAG == 0)

    @property
    def normal_jacobian_valid(self) -> Array:
        """False for a failed pair, and where the normal is not unique."""
        return self.ok & (self.status & _NORMAL_FLAG == 0)

    def __repr__(self) -> str:
        shown = [f"{name}={getattr(self, name)}" for name in self._SHOWN]
        derivatives = [name for name in self.__dict__ if name.startswith(("d_", "dd_"))]
        extra = f", with {', '.join(derivatives)}" if derivatives else ""
        return f"{type(self).__name__}({', '.join(shown)}{extra})"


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

    d_alpha: Array = None
    d_gap: Array = None
    d_separation: Array = None
    d_multipliers: Array = None
    d_alpha_a: Array = None
    d_gap_a: Array = None
    d_separation_a: Array = None
    d_multipliers_a: Array = None
    dd_alpha: Array = None
    """[..., 6, 6]: the Hessian of alpha in b's twist."""
    dd_alpha_a: Array = None
    """[..., 6, 6]: the same in a's."""
    dd_alpha_ab: Array = None
    """[..., 6, 6]: the mixed block, with a's rows and b's columns."""


class Distance(Result):
    """The signed distance of each pair."""

    _SHOWN = ("distance", "ok")

    distance: Array
    """Negative in overlap. witness_b - witness_a = distance·normal."""

    d_distance: Array = None
    d_distance_a: Array = None
    dd_distance: Array = None
    """[..., 6, 6]: the Hessian in b's twist. The next two are a's, and the mixed block."""
    dd_distance_a: Array = None
    dd_distance_ab: Array = None


class Collisions(Arrays):
    """A scene's contacts, in order of geom_a and then geom_b, and each pair's deepest first.

    Beyond an environment's `n_contacts`, indices are -1 and reals are 0.
    """

    n_contacts: Array
    """[env], as are the next three."""
    n_contacts_needed: Array
    """More than `n_contacts` if only the deepest could be kept."""
    n_pairs_needed: Array
    """How many pairs the broad phase found."""
    status: Array
    """`Status` flags: full buffers, and the failures of geoms and pairs that gave no contacts."""
    geom_a: Array
    """[env, contact], as are the rest."""
    geom_b: Array
    link_a: Array
    link_b: Array
    pair_idx: Array
    """The place in `Scene.pairs`; with a tree, -1 unless the pair was given."""
    pos: Array
    """[..., 3]: midway between the surfaces."""
    normal: Array
    """[..., 3]: from b to a, with Genesis's signs."""
    penetration: Array
    """Positive in overlap, with Genesis's signs."""
    friction: Array = None
    friction_torsional: Array = None
    friction_rolling: Array = None
    sol_params: Array = None

    def __init__(self, **arrays: Array) -> None:
        vars(self).update(arrays)

    @property
    def ok(self) -> Array:
        """[env]: whether nothing failed and nothing was left out."""
        return self.status == 0

    def __repr__(self) -> str:
        return f"Collisions(n_contacts={self.n_contacts})"


class Measures(Arrays):
    """alpha or the signed distance of each of a scene's pairs."""

    value: Array
    """[env, pair]: NaN where it is not `ok`."""
    status: Array
    d_value: Array = None
    """[env, pair, dof]: by the joint coordinates."""
    dd_value: Array = None
    """[env, pair, dof, dof]."""

    def __init__(self, **arrays: Array) -> None:
        vars(self).update(arrays)

    @property
    def ok(self) -> Array:
        return self.status & 0xFF == 0

    def __repr__(self) -> str:
        return f"Measures(value={self.value})"


_WITNESS_FLAG, _NORMAL_FLAG = (
    int(Status.WITNESS_JACOBIAN_INVALID),
    int(Status.NORMAL_JACOBIAN_INVALID),
)

for _kind in (WarmState, Contact, Distance, Collisions, Measures):
    _frameworks.add_pytree(_kind)
