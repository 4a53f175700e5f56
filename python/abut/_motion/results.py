"""What a sweep returns."""

from .._core.arrays import Array
from .._frameworks.bundle import CheckedBundle
from .._frameworks.pytrees import pytree


@pytree
class Sweep(CheckedBundle):
    """Two bodies' motion from time 0 to 1. A pair that is not `ok` has no hit, NaN values and zero
    derivatives."""

    hit: Array
    """Whether the signed distance comes down to the margin. With `ok`, a miss is a proof."""
    time: Array
    """The first at which it does, or inf."""
    distance: Array
    """The least signed distance. In overlap it grows with the translation that would part the
    bodies all the way, so that its gradient leads out."""
    time_of_distance: Array
    normal: Array
    """[..., 3]: from a to b, in the world; at the impact, or for a miss at the least distance."""
    witness_a: Array
    """[..., 3]: a's nearest point to b at that time, in the world."""
    witness_b: Array
    status: Array
    """`Status` flags."""
    d_time_start_a: Array = None
    """[..., 6]: given `jacobians`, the gradient by that pose's body twist [angular; linear]. So
    are the next seven."""
    d_time_end_a: Array = None
    d_time_start_b: Array = None
    d_time_end_b: Array = None
    d_distance_start_a: Array = None
    d_distance_end_a: Array = None
    d_distance_start_b: Array = None
    d_distance_end_b: Array = None

    def __repr__(self) -> str:
        return f"Sweep(time={vars(self).get('time')}, distance={vars(self).get('distance')})"
