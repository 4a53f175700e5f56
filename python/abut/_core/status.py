"""The flags that say how a pair or an environment fared."""

import enum
import operator
from typing import Any

FAILURE_FLAGS = 0xFF  # Any of these makes `ok` false. The higher flags are remarks.


class Status(enum.IntFlag):
    """The flags in a result's `status`."""

    BAD_POSE = 1 << 0
    """A pose is not finite, or has a zero quaternion or a matrix that is no rotation."""
    BAD_SHAPE = 1 << 1
    """An index is outside its table, the pair's sizes are unfit, or the two shapes cannot meet:
    two planes, or two of the height fields and triangle meshes. Nor can one of those grow."""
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
    """Its broad phase found more pairs than `max_pairs`, or a robot had more that were near. The
    last were left out."""

    @classmethod
    def _missing_(cls, value: Any) -> Any:
        """Also takes one pair's status as the array that it comes in."""
        return super()._missing_(value) if isinstance(value, int) else cls(operator.index(value))
