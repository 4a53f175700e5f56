"""The chain rule between a pose's own numbers and its body twist, for PyTorch and JAX alike.

`xp` is the framework's namespace. A missing array is None. All of it can be differentiated again.
"""

from typing import Any

from ._fields import MATRIX, WXYZ, Array

NO_SECOND_DERIVATIVE = (
    "abut does not offer this derivative. Every output has first derivatives in the poses; only "
    "alpha and distance have second derivatives in them (in PyTorch, of a reverse-mode gradient), "
    "and first derivatives in the sizes. Given joints, Scene.measure has derivatives in q alone, "
    "and "
    "second ones only with hessian=True."
)


def _cross(xp: Any, a: Array, b: Array) -> Array:
    return xp.linalg.cross(
        *(xp.broadcast_to(v, xp.broadcast_shapes(a.shape, b.shape)) for v in (a, b))
    )


def times(matrix: Array, vector: Array) -> Array:
    """As a sum, since a GPU's matrix product may round to fewer bits."""
    return (matrix * vector[..., None, :]).sum(-1)


def _parts(quaternion: Array, rotation_format: int) -> tuple[Array, Array]:
    if rotation_format == WXYZ:
        return quaternion[..., :1], quaternion[..., 1:]
    return quaternion[..., 3:], quaternion[..., :3]


def _unit(xp: Any, quaternion: Array, rotation_format: int) -> tuple[Array, Array, Array]:
    """w and v of the unit quaternion, and the length. A failed pair's is made harmless."""
    size = abs(quaternion).sum(-1)[..., None]
    quaternion = xp.where(xp.isfinite(size) & (size > 0), quaternion, 1.0)
    size = abs(quaternion).sum(-1)[..., None]
    length = size * xp.sqrt(((quaternion / size) ** 2).sum(-1))[..., None]
    return *_parts(quaternion / length, rotation_format), length


def _finite(xp: Any, matrix: Array) -> Array:
    return xp.where(xp.isfinite(matrix), matrix, 0.0)


def _rotate(xp: Any, rotation: Array, rotation_format: int, vector: Array, way: int) -> Array:
    """To the world's axes if `way` is 1, and to the body's if it is -1."""
    if rotation is None:
        return vector
    if rotation_format == MATRIX:
        return times(_finite(xp, rotation if way > 0 else rotation.mT), vector)
    w, v, _ = _unit(xp, rotation, rotation_format)
    once = _cross(xp, v, vector)
    return vector + 2 * (way * w * once + _cross(xp, v, once))


def twist_of(xp: Any, rotation: Array, rotation_format: int, moved: Array, turned: Array) -> Array:
    """The body twist for tangents of the position and rotation, of which one may be None."""
    linear: Array = None
    angular: Array = None
    if moved is not None:
        linear = _rotate(xp, rotation, rotation_format, moved, -1)
    if turned is not None and rotation_format == MATRIX:
        angular = _cross(xp, turned, _finite(xp, rotation)).sum(-2) / 2
    elif turned is not None:
        w, v, length = _unit(xp, rotation, rotation_format)
        turned_w, turned_v = _parts(turned, rotation_format)
        angular = 2 * (w * turned_v - turned_w * v - _cross(xp, v, turned_v)) / length
    angular = 0 * linear if angular is None else angular
    linear = 0 * angular if linear is None else linear
    shape = xp.broadcast_shapes(angular.shape, linear.shape)
    return xp.concatenate([xp.broadcast_to(angular, shape), xp.broadcast_to(linear, shape)], -1)


def position_gradient(xp: Any, rotation: Array, rotation_format: int, by_twist: Array) -> Array:
    return _rotate(xp, rotation, rotation_format, by_twist[..., 3:], 1)


def rotation_gradient(xp: Any, rotation: Array, rotation_format: int, by_twist: Array) -> Array:
    torque = by_twist[..., :3]
    if rotation_format == MATRIX:
        return _cross(xp, _finite(xp, rotation), torque[..., None, :]) / 2
    w, v, length = _unit(xp, rotation, rotation_format)
    parts = [-(v * torque).sum(-1)[..., None], w * torque + _cross(xp, v, torque)]
    return 2 * xp.concatenate(parts if rotation_format == WXYZ else parts[::-1], -1) / length


def gradient_rate(
    xp: Any, solved: dict[str, Array], body: str, twists: dict[str, Array], way: int = 1
) -> Array:
    """How one body's d_alpha changes as the bodies move by `twists`; the transpose if `way` is -1.

    It is the Hessian's product, plus half a Lie bracket since the body's axes turn with it.
    """
    suffix = "_a" if body == "a" else ""
    total = 0
    for mover, twist in twists.items():
        if mover != body:
            total = total + times(
                solved["dd_alpha_ab"] if body == "a" else solved["dd_alpha_ab"].mT, twist
            )
            continue
        torque, force = solved["d_alpha" + suffix][..., :3], solved["d_alpha" + suffix][..., 3:]
        turn = _cross(xp, torque, twist[..., :3]) + _cross(xp, force, twist[..., 3:])
        bracket = xp.concatenate([turn, _cross(xp, force, twist[..., :3])], -1)
        total = total + times(solved["dd_alpha" + suffix], twist) + way / 2 * bracket
    return total
