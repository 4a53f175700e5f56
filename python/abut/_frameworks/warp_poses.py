"""Reads Warp's dtypes for poses. Nothing here imports Warp until one of its arrays has come."""

import ctypes
import sys
from typing import Any

from .._core.arrays import Array, is_warp_array
from .._core.warp_view import WarpView

_TRANSLATION_WIDTH = 3  # A transform has this many numbers before its quaternion.


def holds_transforms(value: object) -> bool:
    if not is_warp_array(value):
        return False
    import warp as wp

    array: Any = value
    return bool(wp.types.type_is_transformation(array.dtype))


def split_transforms(name: str, transforms: Array, quat_order: str) -> tuple[Array, Array]:
    """Returns views of the positions and of the quaternions."""
    if quat_order != "xyzw":
        raise ValueError(f'{name} holds wp.transform, which is xyzw; give quat_order="xyzw"')
    view = WarpView.of(transforms)
    return view[..., :_TRANSLATION_WIDTH], view[..., _TRANSLATION_WIDTH:]


def _holds_quats(value: Any) -> bool:
    """Whether it is a wp.quat, or an array or a nested list of them."""
    while isinstance(value, tuple | list) and value:
        value = value[0]
    if not (is_warp_array(value) or isinstance(value, ctypes.Array)):  # Warp's values are ctypes.
        return False
    import warp as wp

    return bool(wp.types.type_is_quaternion(value.dtype if is_warp_array(value) else type(value)))


def check_quat_order(name: str, rot: Any, quat_order: str) -> None:
    """The dtype does not settle the order, since MuJoCo Warp keeps wxyz in it. So the default order
    is refused, and neither is guessed."""
    if quat_order != "xyzw" and "warp" in sys.modules and _holds_quats(rot):
        raise ValueError(
            f'{name} holds wp.quat, which Warp and Newton order xyzw; give quat_order="xyzw". If '
            "its numbers are wxyz, as MuJoCo Warp's are, pass its .view(wp.vec4)"
        )
