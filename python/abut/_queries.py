"""abut.contact and abut.distance."""

from collections.abc import Iterable
from typing import Any, Literal, TypeVar

import numpy as np

from . import _arguments, _fields, _native
from ._fields import DISTANCE, GROWTH, HESSIANS, INPUTS, MATRIX, PLACE, WXYZ, XYZW, Array, Setting
from ._results import Contact, Distance, Result, WarmState
from ._shape import Shape

Pose = tuple[Array, Array] | None
ResultType = TypeVar("ResultType", bound=Result)
Outputs = tuple[tuple[str, ...], tuple[int, ...], tuple[str, ...]]
"""The fields' names, their places, and the names that the result gives them."""

_FORMATS = {"wxyz": WXYZ, "xyzw": XYZW}
_READY = frozenset((np.ndarray, type(None)))
_NO_MANIFOLD = (1, 0)


def _public_name(query: int, name: str) -> str:
    return name.replace("alpha", "distance") if query == DISTANCE else name


def _outputs(query: int, jacobians: bool | Iterable[str], hessian: bool, manifold: bool) -> Outputs:
    quantities = (
        *(_fields.DISTANCE_QUANTITIES if query == DISTANCE else _fields.GROWTH_QUANTITIES),
        *(_fields.MANIFOLD_QUANTITIES if manifold else ()),
    )
    every = [f"d_{name}{body}" for body in ("", "_a") for name in quantities]
    offered = {_public_name(query, name): name for name in every}
    if isinstance(jacobians, str):
        jacobians = (jacobians,)
    asked = tuple(jacobians if isinstance(jacobians, Iterable) else offered if jacobians else ())
    for name in asked:
        if name not in offered:
            raise ValueError(f"jacobians holds {name!r}; expected some of {', '.join(offered)}")
    names = (
        *quantities,
        *_fields.REPORTS,
        *(_fields.MANIFOLD_REPORTS if manifold else ()),
        *(name for public, name in offered.items() if public in asked),
        *(HESSIANS if hessian else ()),
    )
    return (
        names,
        tuple(PLACE[name] for name in names),
        tuple(_public_name(query, name) for name in names),
    )


_VALUES = [_outputs(query, False, False, False) for query in (GROWTH, DISTANCE)]


def split_pose(name: str, pose: Pose) -> tuple[Array, Array]:
    if pose is None:
        return None, None
    if not isinstance(pose, (tuple, list)) or len(pose) != 2:  # noqa: UP038 (a union is slower)
        raise TypeError(f"{name} must be None or a pair (pos, quat), not {type(pose).__name__}")
    return pose


def contact(
    a: Shape,
    pose_a: Pose,
    b: Shape,
    pose_b: Pose,
    *,
    jacobians: bool | Iterable[str] = False,
    hessian: bool = False,
    manifold: bool = False,
    max_points: int = 4,
    manifold_angle: float = 0.02,
    warm: WarmState | None = None,
    quat_order: Literal["wxyz", "xyzw"] = "wxyz",
    threads: int | None = None,
) -> Contact:
    """The growth contact of each pair: the least scale `alpha` at which the two bodies, each grown
    about its own centre, share a point.

    Leading axes broadcast. The results have the poses' array type, precision and device. PyTorch
    and JAX can differentiate every real one in both poses, and `alpha` also twice, and in the
    sizes.

    Args:
        a, b: a shape, or `table[index]` for a shape that varies across the batch.
        pose_a, pose_b: `(pos, quat)`, as [..., 3] and [..., 4]; or matrices [..., 3, 3] in place of
            the quaternions. None, for the pose or either part, is the identity.
        jacobians: True for every `d_` output, or the names of those wanted.
        hessian: whether to compute the `dd_alpha` blocks.
        manifold: whether to find the contact patch, and the dimensions of the contact.
        max_points: K, the most points of a patch, up to 8.
        manifold_angle: the tilt in radians, up to 0.5, that still lets a face or edge into a patch.
        warm: the `warm` of the last result for this batch.
        quat_order: where the quaternions keep w. They need not be unit.
        threads: the most CPU threads to use; None is one for each core.

    Raises:
        TypeError, ValueError: if an argument is unfit. A pair that cannot be solved raises nothing,
            but has `ok` false.
    """
    patch = _arguments.read_manifold(max_points, manifold_angle) if manifold else _NO_MANIFOLD
    return _solve(
        Contact(),
        GROWTH,
        a,
        pose_a,
        b,
        pose_b,
        jacobians,
        hessian,
        patch,
        warm,
        quat_order,
        threads,
    )


def distance(
    a: Shape,
    pose_a: Pose,
    b: Shape,
    pose_b: Pose,
    *,
    jacobians: bool | Iterable[str] = False,
    hessian: bool = False,
    manifold: bool = False,
    max_points: int = 4,
    manifold_angle: float = 0.02,
    warm: WarmState | None = None,
    quat_order: Literal["wxyz", "xyzw"] = "wxyz",
    threads: int | None = None,
) -> Distance:
    """The signed distance of each pair: the Euclidean distance if the bodies are apart, and minus
    the least translation that parts them if they overlap.

    The arguments, the errors and the derivatives are as for `contact`, with `distance` in the place
    of `alpha`.
    """
    patch = _arguments.read_manifold(max_points, manifold_angle) if manifold else _NO_MANIFOLD
    return _solve(
        Distance(),
        DISTANCE,
        a,
        pose_a,
        b,
        pose_b,
        jacobians,
        hessian,
        patch,
        warm,
        quat_order,
        threads,
    )


def _solve(
    result: ResultType,
    query: int,
    a: Shape,
    pose_a: Pose,
    b: Shape,
    pose_b: Pose,
    jacobians: bool | Iterable[str],
    hessian: bool,
    patch: tuple[int, int],
    warm: WarmState | None,
    quat_order: str,
    threads: int | None,
) -> ResultType:
    if not (isinstance(a, Shape) and isinstance(b, Shape)):
        name, given = ("b", b) if isinstance(a, Shape) else ("a", a)
        raise TypeError(f"{name} must be a Shape or table[index], not {type(given).__name__}")
    if warm is not None and not isinstance(warm, WarmState):
        raise TypeError(f"warm must be a WarmState, not {type(warm).__name__}")
    if quat_order not in ("wxyz", "xyzw"):
        raise ValueError(f'quat_order is {quat_order!r}; expected "wxyz" or "xyzw"')
    threads = 0 if threads is None else _arguments.read_threads(threads)
    manifold = patch is not _NO_MANIFOLD
    plain = jacobians is False and not (hessian or manifold)
    names, places, labels = (
        _VALUES[query] if plain else _outputs(query, jacobians, hessian, manifold)
    )
    settings = (_FORMATS[quat_order], threads, query, *patch)
    pos_a, rot_a = split_pose("pose_a", pose_a)
    pos_b, rot_b = split_pose("pose_b", pose_b)
    state = None if warm is None else warm.data
    given_inputs = (a._index, b._index, pos_a, rot_a, pos_b, rot_b, None, None, state)

    if (
        type(pos_b) is np.ndarray
        and not (a._varies or b._varies)
        and _READY.issuperset(map(type, given_inputs))
    ):
        # Arrays that are fit as they are skip the checks, which find what is wrong with others.
        try:
            arrays = _native.solve_numpy(a._table, b._table, settings, given_inputs, places)
        except ValueError:
            pass
        else:
            result.__dict__ = values = dict(zip(labels, arrays, strict=False))
            result.warm = WarmState(values.pop("next_warm"))
            return result

    solved = _check_and_solve(a, b, given_inputs, settings, names)
    result.warm = WarmState(solved["next_warm"])
    for name, label in zip(names, labels, strict=True):
        if name != "next_warm":
            setattr(result, label, solved[name])  # which torch.compile can follow
    return result


def _check_and_solve(
    a: Shape,
    b: Shape,
    given: tuple[Any, ...],
    settings: tuple[int, int, int, int, int],
    names: tuple[str, ...],
) -> dict[str, Any]:
    framework, inputs = _arguments.convert(
        a, b, {name: value for name, value in zip(INPUTS, given, strict=True) if value is not None}
    )
    rotation_format = MATRIX if _arguments.has_matrices(inputs) else settings[0]
    setting = Setting(a._key, b._key, rotation_format, *settings[1:], a._size_count, b._size_count)
    _arguments.check_shapes(inputs, setting)
    results: dict[str, Any] = framework.solve(setting, inputs, names)
    return results
