"""A scene's calls on JAX arrays."""

from typing import Any

import jax
import numpy as np
from jax.extend.core import Primitive
from jax.interpreters import batching, mlir

from ._fields import Array, Extents
from ._jax import unknown_tangent


def gpu_of(array: Array) -> int:
    """The GPU's number, or -1. A traced array is taken to be on the default device."""
    traced = isinstance(array, jax.core.Tracer)
    device = jax.local_devices()[0] if traced else next(iter(array.devices()))
    return -1 if device.platform == "cpu" else int(device.local_hardware_id)


# XLA holds only a scene's key. This identity keeps the scene alive for as long as a result is being
# worked out, or a traced or compiled program may use it.

_running: list[tuple[Array, object]] = []


def _hold_now(*results: Array, owner: object) -> tuple[Array, ...]:
    _running[:] = [each for each in _running if not (each[0].is_deleted() or each[0].is_ready())]
    _running.append((results[0], owner))
    return results


def _hold_compiled(context: Any, *results: Any, owner: object) -> tuple[Any, ...]:
    context.module_context.add_keepalive(owner)
    return results


_hold_p = Primitive("abut_hold")
_hold_p.multiple_results = True
_hold_p.def_impl(_hold_now)
_hold_p.def_abstract_eval(lambda *results, owner: results)
batching.primitive_batchers[_hold_p] = lambda results, axes, owner: (
    _hold_p.bind(*results, owner=owner),
    axes,
)
mlir.register_lowering(_hold_p, _hold_compiled)


def run(
    numbers: list[int],
    places: list[int],
    inputs: list[Array],
    types: list[tuple[Extents, str]],
    owner: object,
    _: None,
) -> list[Array]:
    call = jax.ffi.ffi_call(
        "abut_scene", [jax.ShapeDtypeStruct(*each) for each in types], vmap_method="sequential"
    )
    results = call(*jax.lax.stop_gradient(inputs), call=np.array(numbers + places, np.int64))
    return list(_hold_p.bind(*results, owner=owner))


@jax.custom_jvp
def attach(value: Array, source: Array, slope: Array) -> Array:
    """The value, with this derivative by the source. If that is None, asking for it is an error."""
    return value


def _attach_with_tangents(primals: tuple[Array, ...], tangents: tuple[Any, ...]) -> Any:
    (value, _, slope), (own, step, _) = primals, tangents
    zero = jax.custom_derivatives.SymbolicZero
    if isinstance(step, zero):
        return attach(*primals), own
    rate = (
        unknown_tangent(value, step)
        if slope is None
        else (slope * jax.numpy.expand_dims(step, range(1, slope.ndim - 1))).sum(-1)
    )
    return attach(*primals), rate if isinstance(own, zero) else own + rate


attach.defjvp(_attach_with_tangents, symbolic_zeros=True)
