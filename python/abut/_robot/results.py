"""A robot's list of near pairs."""

from .._core.arrays import Array
from .._frameworks.bundle import CheckedBundle
from .._frameworks.pytrees import pytree


@pytree
class NearPairs(CheckedBundle):
    """Each configuration's pairs that are nearer than the cutoff, in the order of `Robot.pairs`.

    Beyond `n_pairs`, a slot has -1 for its pair, the cutoff for its distance, and zeros for all
    else.
    """

    n_pairs: Array
    """[...], as are the next two."""
    n_pairs_needed: Array
    """More than `n_pairs` if `max_pairs` was too few. The last were then left out."""
    status: Array
    """`Status` flags."""
    pair_idx: Array
    """[..., slot]: the row of `Robot.pairs`."""
    distance: Array
    """[..., slot]: the signed distance."""
    normal: Array
    """[..., slot, 3]: from the pair's first geom to its second, in the world."""
    witness_a: Array
    """[..., slot, 3]: the first geom's nearest point, in the world."""
    witness_b: Array
    d_distance: Array
    """[..., slot, coordinate]: the gradient by q."""
    dd_distance: Array = None
    """[..., slot, coordinate, coordinate]: given `hessian`, the Hessian by q."""

    def __repr__(self) -> str:
        return f"NearPairs(n_pairs={vars(self).get('n_pairs')})"
