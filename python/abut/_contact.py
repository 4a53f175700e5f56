"""abut.contact."""

import functools
from collections.abc import Iterable
from typing import Any, Literal

import numpy as np

from . import _arguments, _native
from ._fields import HESSIANS, INPUTS, JACOBIANS, MATRIX, PLACE, VALUES, WXYZ, XYZW, Array, Setting
from ._results import Contact, WarmState
from ._shape import Shape

Pose = tuple[Array, Array] | None

_FORMATS = {"wxyz": WXYZ, "xyzw": XYZW}
_READY = frozenset((np.ndarray, type(None)))


def _output_names(jacobians: bool | Iterable[str], hessian: bool) -> tuple[str, ...]:
    if isinstance(jacobians, str):
        jacobians = (jacobians,)
    asked = tuple(jacobians) if isinstance(jacobians, Iterable) else JACOBIANS if jacobians else ()
    for name in asked:
        if name not in JACOBIANS:
            raise ValueError(f"jacobians holds {name!r}; expected some of {', '.join(JACOBIANS)}")
    return (*VALUES, *(name for name in JACOBIANS if name in asked), *(HESSIANS if hessian else ()))


@functools.lru_cache(maxsize=64)
def _places(names: tuple[str, ...]) -> tuple[int, ...]:
    return tuple(PLACE[name] for name in names)


_VALUE_PLACES = _places(VALUES)


def _split(name: str, pose: Pose) -> tuple[Array, Array]:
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
        warm: the `warm` of the last result for this batch.
        quat_order: where the quaternions keep w. They need not be unit.
        threads: the most CPU threads to use; None is one for each core.

    Raises:
        TypeError, ValueError: if an argument is unfit. A pair that cannot be solved raises nothing,
            but has `ok` false.
    """
    if not (isinstance(a, Shape) and isinstance(b, Shape)):
        name, given = ("b", b) if isinstance(a, Shape) else ("a", a)
        raise TypeError(f"{name} must be a Shape or table[index], not {type(given).__name__}")
    if warm is not None and not isinstance(warm, WarmState):
        raise TypeError(f"warm must be a WarmState, not {type(warm).__name__}")
    if quat_order not in ("wxyz", "xyzw"):
        raise ValueError(f'quat_order is {quat_order!r}; expected "wxyz" or "xyzw"')
    threads = 0 if threads is None else _arguments.read_threads(threads)
    names = VALUES if jacobians is False and not hessian else _output_names(jacobians, hessian)
    pos_a, rot_a = _split("pose_a", pose_a)
    pos_b, rot_b = _split("pose_b", pose_b)
    state = None if warm is None else warm.data
    given_inputs = (a._index, b._index, pos_a, rot_a, pos_b, rot_b, None, None, state)

    results = None
    if (
        type(pos_b) is np.ndarray
        and not (a._varies or b._varies)
        and _READY.issuperset(map(type, given_inputs))
    ):
        # Arrays that are fit as they are skip the checks below, which find what is wrong with
        # others.
        try:
            places = _VALUE_PLACES if names is VALUES else _places(names)
            arrays = _native.solve_numpy(
                a._table, b._table, _FORMATS[quat_order], threads, given_inputs, places
            )
            results = dict(zip(names, arrays, strict=False))
        except ValueError:
            results = None
    if results is None:
        results = _check_and_solve(a, b, given_inputs, _FORMATS[quat_order], threads, names)

    result = Contact()
    results["warm"] = WarmState(results.pop("next_warm"))
    if type(pos_b) is np.ndarray:
        result.__dict__ = results
    else:  # in a way that torch.compile can follow
        for name, value in results.items():
            setattr(result, name, value)
    return result


def _check_and_solve(
    a: Shape,
    b: Shape,
    given: tuple[Any, ...],
    rotation_format: int,
    threads: int,
    names: tuple[str, ...],
) -> dict[str, Any]:
    framework, inputs = _arguments.convert(
        a, b, {name: value for name, value in zip(INPUTS, given, strict=True) if value is not None}
    )
    rotation_format = MATRIX if _arguments.has_matrices(inputs) else rotation_format
    setting = Setting(a._key, b._key, rotation_format, threads, a._size_count, b._size_count)
    _arguments.check_shapes(inputs, setting)
    results: dict[str, Any] = framework.solve(setting, inputs, names)
    return results
