"""The chain rule between a pose's own numbers and its body twist [angular; linear].

`xp` is the namespace of PyTorch or JAX. A rotation that is None is the identity. All of this can be
differentiated again.
"""

from typing import Any

from .._core.arguments import MATRIX, WXYZ
from .._core.arrays import Array

_TO_WORLD = 1
_TO_BODY = -1


def _cross(xp: Any, a: Array, b: Array) -> Array:
    shape = xp.broadcast_shapes(a.shape, b.shape)
    return xp.linalg.cross(xp.broadcast_to(a, shape), xp.broadcast_to(b, shape))


def times(matrix: Array, vector: Array) -> Array:
    """The product is written as a sum, since a GPU's matrix product may round to fewer bits."""
    return (matrix * vector[..., None, :]).sum(-1)


def _split(quaternion: Array, rotation_format: int) -> tuple[Array, Array]:
    """Returns the scalar part w and the vector part v."""
    if rotation_format == WXYZ:
        return quaternion[..., :1], quaternion[..., 1:]
    return quaternion[..., 3:], quaternion[..., :3]


def _normalize(xp: Any, quaternion: Array, rotation_format: int) -> tuple[Array, Array, Array]:
    """Returns w and v of the unit quaternion, and the length.

    A failed pair's quaternion is replaced by ones, so that its zero gradient does not become NaN.
    """
    size = abs(quaternion).sum(-1)[..., None]
    quaternion = xp.where(xp.isfinite(size) & (size > 0), quaternion, 1.0)
    size = abs(quaternion).sum(-1)[..., None]
    length = size * xp.sqrt(((quaternion / size) ** 2).sum(-1))[..., None]
    return *_split(quaternion / length, rotation_format), length


def _finite(xp: Any, matrix: Array) -> Array:
    return xp.where(xp.isfinite(matrix), matrix, 0.0)


def _rotate(xp: Any, rotation: Array, rotation_format: int, vector: Array, way: int) -> Array:
    if rotation is None:
        return vector
    if rotation_format == MATRIX:
        return times(_finite(xp, rotation if way == _TO_WORLD else rotation.mT), vector)
    w, v, _ = _normalize(xp, rotation, rotation_format)
    once = _cross(xp, v, vector)
    return vector + 2 * (way * w * once + _cross(xp, v, once))


def twist_of(xp: Any, rotation: Array, rotation_format: int, moved: Array, turned: Array) -> Array:
    """The body twist for tangents of the position and the rotation, of which one may be None."""
    linear: Array = None
    angular: Array = None
    if moved is not None:
        linear = _rotate(xp, rotation, rotation_format, moved, _TO_BODY)
    if turned is not None and rotation_format == MATRIX:
        # This is the skew part of Rᵀ dR, as a vector.
        angular = _cross(xp, turned, _finite(xp, rotation)).sum(-2) / 2
    elif turned is not None:
        # This is the vector part of 2 q⁻¹ dq.
        w, v, length = _normalize(xp, rotation, rotation_format)
        turned_w, turned_v = _split(turned, rotation_format)
        angular = 2 * (w * turned_v - turned_w * v - _cross(xp, v, turned_v)) / length
    angular = 0 * linear if angular is None else angular
    linear = 0 * angular if linear is None else linear
    shape = xp.broadcast_shapes(angular.shape, linear.shape)
    return xp.concatenate([xp.broadcast_to(angular, shape), xp.broadcast_to(linear, shape)], -1)


def position_gradient(xp: Any, rotation: Array, rotation_format: int, by_twist: Array) -> Array:
    """This and `rotation_gradient` are the transpose of `twist_of`."""
    return _rotate(xp, rotation, rotation_format, by_twist[..., 3:], _TO_WORLD)


def rotation_gradient(xp: Any, rotation: Array, rotation_format: int, by_twist: Array) -> Array:
    torque = by_twist[..., :3]
    if rotation_format == MATRIX:
        return _cross(xp, _finite(xp, rotation), torque[..., None, :]) / 2
    w, v, length = _normalize(xp, rotation, rotation_format)
    parts = [-(v * torque).sum(-1)[..., None], w * torque + _cross(xp, v, torque)]
    return 2 * xp.concatenate(parts if rotation_format == WXYZ else parts[::-1], -1) / length


def lie_bracket(xp: Any, gradient: Array, twist: Array) -> Array:
    """The coadjoint action of a twist [ω; v] on a gradient [τ; f], which is [τ×ω + f×v; f×ω]."""
    torque = gradient[..., :3]
    force = gradient[..., 3:]
    angular = _cross(xp, torque, twist[..., :3]) + _cross(xp, force, twist[..., 3:])
    return xp.concatenate([angular, _cross(xp, force, twist[..., :3])], -1)
