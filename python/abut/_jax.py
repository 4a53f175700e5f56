"""Solves on JAX arrays, through XLA's foreign function interface."""

import functools
from typing import Any

import jax
import jax.numpy as xp
import numpy as np
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir

from . import _native, _tables, _tangents, _twists
from ._fields import (
    ELEMENT,
    NATIVE_SETTINGS,
    NOT_DIFFERENTIABLE,
    PLACE,
    POSES,
    QUANTITIES,
    SIZES,
    Array,
    Setting,
    batch_axes,
    leading_axes,
    trailing_axes,
)

for _target, _for_scene in (("abut_solve", False), ("abut_scene", True)):
    jax.ffi.register_ffi_target(_target, _native.xla_handler(_for_scene, False), platform="cpu")
    jax.ffi.register_ffi_target(_target, _native.xla_handler(_for_scene, True), platform="CUDA")


def as_real(value: Any, precision: str | None, _: Array) -> Array:
    return xp.asarray(value, jax.dtypes.canonicalize_dtype(precision or float))


def as_index(value: Any, _: Array) -> Array:
    index = xp.asarray(value)
    return (
        xp.where((index >= 0) & (index < 2**31 - 1), index.astype("int32"), -1)
        if index.dtype.itemsize > 4
        else index.astype("int32")
    )


def solve(setting: Setting, inputs: dict[str, Array], outputs: tuple[str, ...]) -> dict[str, Array]:
    _tables.pin(setting.key_a), _tables.pin(setting.key_b)
    # With one rank for all, vmap has only to add an axis to each.
    rank = len(batch_axes(inputs, setting))
    aligned = {
        name: xp.expand_dims(array, range(rank - len(leading_axes(name, array, setting))))
        for name, array in inputs.items()
    }
    return dict(_solve(setting, outputs, aligned))


@functools.partial(jax.jit, static_argnums=(0, 1))
def _call(setting: Setting, outputs: tuple[str, ...], inputs: dict[str, Array]) -> dict[str, Array]:
    axes = batch_axes(inputs, setting)
    real = next(inputs[name].dtype for name in POSES if name in inputs)
    # Only the type of this is used: under shard_map it varies over whichever mesh axes any input
    # does.
    like = sum(array.sum() for array in inputs.values())
    types = [
        jax.typeof(
            xp.broadcast_to(like, (*axes, *trailing_axes(name, setting))).astype(
                (real, "int32", "bool")[ELEMENT[name]]
            )
        )
        for name in outputs
    ]
    call = np.array(
        [*setting[: NATIVE_SETTINGS.stop], *(PLACE[name] for name in (*inputs, *outputs))], np.int64
    )
    results = jax.ffi.ffi_call("abut_solve", types, vmap_method="expand_dims")(
        *inputs.values(), call=call
    )
    return dict(zip(outputs, results, strict=True))


@functools.partial(jax.custom_jvp, nondiff_argnums=(0, 1))
def _solve(
    setting: Setting, outputs: tuple[str, ...], inputs: dict[str, Array]
) -> dict[str, Array]:
    return dict(_call(setting, outputs, inputs))


def _primitive(name: str, forward: Any, transpose: Any) -> Primitive:
    primitive = Primitive(name)
    primitive.multiple_results = True
    primitive.def_impl(forward)
    ad.primitive_transposes[primitive] = transpose
    return primitive


# A tangent that is not offered. JAX works out every output's tangent, needed or not, so it cannot
# be an error at once. It is one if it is transposed or compiled, and it is NaN if it is run
# eagerly.


def _refuse(*_: Any, **__: Any) -> Any:
    raise NotImplementedError(_twists.NO_SECOND_DERIVATIVE)


def _transpose_unknown(cotangents: list[Any], *operands: Any) -> list[None]:
    return [None] * len(operands) if type(cotangents[0]) is ad.Zero else list(_refuse())


def _map_unknown(operands: list[Array], axes: list[int | None]) -> Any:
    size = next(
        operand.shape[axis]
        for operand, axis in zip(operands, axes, strict=True)
        if axis is not None
    )
    return _unknown_p.bind(batching.bdim_at_front(operands[0], axes[0], size), *operands[1:]), [0]


def _differentiate_unknown(primals: list[Array], tangents: list[Any]) -> Any:
    live = [tangent for tangent in tangents if type(tangent) is not ad.Zero]
    return _unknown_p.bind(*primals), _unknown_p.bind(primals[0], *live)


_unknown_p = _primitive(
    "abut_unknown", lambda like, *_: [xp.full_like(like, xp.nan)], _transpose_unknown
)
_unknown_p.def_abstract_eval(lambda like, *_: [like])
batching.primitive_batchers[_unknown_p] = _map_unknown
ad.primitive_jvps[_unknown_p] = _differentiate_unknown
mlir.register_lowering(_unknown_p, _refuse)


def unknown_tangent(like: Array, *tangents: Array) -> Array:
    return _unknown_p.bind(like, *tangents)[0]


# The tangents of the outputs other than alpha, whose transpose is the library's vector-Jacobian
# product. The operands are the inputs and then the poses' tangents, which have the whole batch's
# axes.


def _split(
    operands: Any, names: tuple[str, ...], moving: tuple[str, ...]
) -> tuple[dict[str, Any], dict[str, Any]]:
    return dict(zip(names, operands[: len(names)], strict=True)), dict(
        zip(moving, operands[len(names) :], strict=True)
    )


def _push(
    *operands: Array,
    setting: Setting,
    names: tuple[str, ...],
    moving: tuple[str, ...],
    outputs: tuple[str, ...],
) -> list[Array]:
    inputs, tangents = _split(operands, names, moving)
    twists = _tangents.body_twists(xp, setting.rotation_format, inputs, tangents)
    return list(
        _tangents.quantity_tangents(
            xp, lambda wanted: _call(setting, wanted, inputs), list(outputs), twists
        ).values()
    )


def _pull(
    cotangents: list[Any],
    *operands: Any,
    setting: Setting,
    names: tuple[str, ...],
    moving: tuple[str, ...],
    outputs: tuple[str, ...],
) -> list[Any]:
    inputs, tangents = _split(operands, names, moving)
    given = {
        f"by_{name}": each
        for name, each in zip(outputs, cotangents, strict=True)
        if type(each) is not ad.Zero
    }
    wanted = tuple(f"by_{name}" for name in moving if ad.is_undefined_primal(tangents[name]))
    gradients = _solve(setting, wanted, {**inputs, **given}) if given else {}
    return [None] * len(names) + [gradients.get(f"by_{name}") for name in moving]


def _push_types(
    *operands: Any,
    setting: Setting,
    names: tuple[str, ...],
    moving: tuple[str, ...],
    outputs: tuple[str, ...],
) -> list[Any]:
    traced = jax.make_jaxpr(
        functools.partial(_push, setting=setting, names=names, moving=moving, outputs=outputs)
    )(*operands)
    return list(traced.out_avals)


def _map_push(operands: list[Array], axes: list[int | None], **parameters: Any) -> Any:
    size = next(
        operand.shape[axis]
        for operand, axis in zip(operands, axes, strict=True)
        if axis is not None
    )
    inputs = len(parameters["names"])
    moved = [
        batching.bdim_at_front(operand, axis, 1 if place < inputs else size)
        for place, (operand, axis) in enumerate(zip(operands, axes, strict=True))
    ]
    return _push_p.bind(*moved, **parameters), [0] * len(parameters["outputs"])


def _differentiate_push(primals: list[Array], tangents: list[Any], **parameters: Any) -> Any:
    results, inputs = _push_p.bind(*primals, **parameters), len(parameters["names"])
    moved = [tangent for tangent in tangents[:inputs] if type(tangent) is not ad.Zero]
    if moved:
        return results, [unknown_tangent(result, *moved) for result in results]
    return results, _push_p.bind(
        *primals[:inputs], *map(ad.instantiate_zeros, tangents[inputs:]), **parameters
    )


_push_p = _primitive("abut_push_forward", _push, _pull)
_push_p.def_abstract_eval(_push_types)
batching.primitive_batchers[_push_p] = _map_push
ad.primitive_jvps[_push_p] = _differentiate_push
mlir.register_lowering(_push_p, mlir.lower_fun(_push))


def _solve_with_tangents(
    setting: Setting, outputs: tuple[str, ...], primals: Any, given: Any
) -> Any:
    results = _solve(setting, outputs, primals[0])
    inputs = {**primals[0], "warm": results["next_warm"]} if "next_warm" in results else primals[0]
    tangents = {
        name: each
        for name, each in given[0].items()
        if name != "warm" and not isinstance(each, jax.custom_derivatives.SymbolicZero)
    }
    poses = {name: tangents[name] for name in POSES if name in tangents}
    sizes = {name: tangents[name] for name in SIZES if name in tangents}
    others = tuple(name for name in outputs if name in QUANTITIES[1:])
    gradients = [name for name in outputs if name in _tangents.ALPHA_GRADIENTS]

    if any(name.startswith("by_") for name in outputs):
        _refuse()

    def solver(wanted: tuple[str, ...]) -> dict[str, Array]:
        return dict(_solve(setting, wanted, inputs))

    rates: dict[str, Array] = {}
    twists = _tangents.body_twists(xp, setting.rotation_format, inputs, poses)
    if poses and "alpha" in outputs:
        rates |= _tangents.quantity_tangents(xp, solver, ["alpha"], twists)
    if sizes and "alpha" in outputs:
        by_sizes = _tangents.alpha_by_sizes(xp, solver, sizes)
        rates["alpha"] = rates["alpha"] + by_sizes if poses else by_sizes
    if poses and gradients:
        rates |= _tangents.gradient_tangents(xp, solver, gradients, twists)
    if poses and others:
        # Adding zeros of the batch's own type also tells shard_map that every tangent varies.
        zeros = xp.zeros_like(results["alpha"])
        spread = [
            tangent * (1 + zeros)[(..., *(None,) * len(trailing_axes(name, setting)))]
            for name, tangent in poses.items()
        ]
        pushed = _push_p.bind(
            *inputs.values(),
            *spread,
            setting=setting,
            names=tuple(inputs),
            moving=tuple(poses),
            outputs=others,
        )
        rates |= dict(zip(others, pushed, strict=True))

    for name, result in results.items():
        unknown = [
            each for source, each in tangents.items() if not _tangents.is_offered(name, source)
        ]
        if unknown and name not in NOT_DIFFERENTIABLE:
            missing = unknown_tangent(result, *unknown)
            rates[name] = rates[name] + missing if name in rates else missing
        elif name not in rates:
            rates[name] = jax.custom_derivatives.zero_from_primal(result, symbolic_zeros=True)
    return results, rates


_solve.defjvp(_solve_with_tangents, symbolic_zeros=True)
