"""Every use of JAX's inner interfaces, each with a fallback for a release that lacks them.

Three things need a primitive of their own: a tangent that is refused only if it is used, a linear
map with its own transpose, and keeping a Python object alive for a compiled program.
"""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import jax
import jax.numpy as jnp

from .._core.arrays import Array
from .._core.operation import NOT_OFFERED


class LinearMap(Protocol):
    """A map that is linear in its tangents, and may depend in any way on its constants."""

    def apply(self, constants: Sequence[Array], tangents: Sequence[Array]) -> list[Array]: ...

    def transpose(
        self, constants: Sequence[Array], cotangents: Sequence[Array], wanted: Sequence[bool]
    ) -> list[Array]:
        """Gives a gradient for each wanted tangent. None stands for zero, going in and out."""


class _Mapped(NamedTuple):
    """A linear map under vmap. Its tangents and results have the mapped axis first."""

    inner: LinearMap
    constant_axes: tuple[int | None, ...]

    def apply(self, constants: Sequence[Array], tangents: Sequence[Array]) -> list[Array]:
        mapped = jax.vmap(self.inner.apply, (self.constant_axes, 0))
        return list(mapped(tuple(constants), tangents))

    def transpose(
        self, constants: Sequence[Array], cotangents: Sequence[Array], wanted: Sequence[bool]
    ) -> list[Array]:
        transpose = functools.partial(self.inner.transpose, wanted=wanted)
        return list(jax.vmap(transpose, (self.constant_axes, 0))(tuple(constants), cotangents))


def _mapped_size(operands: Sequence[Array], axes: Sequence[int | None]) -> int:
    pairs = zip(operands, axes, strict=True)
    return next(int(operand.shape[axis]) for operand, axis in pairs if axis is not None)


def _mapped_axis_first(operand: Array, axis: int | None, size: int) -> Array:
    if axis is None:
        return jnp.broadcast_to(operand, (size, *operand.shape))
    return jnp.moveaxis(operand, axis, 0)


def _new_primitive(name: str, evaluate: Any, infer_types: Any, run_mapped: Any, lower: Any) -> Any:
    from jax.extend.core import Primitive
    from jax.interpreters import batching, mlir

    primitive = Primitive(name)
    primitive.multiple_results = True
    primitive.def_impl(evaluate)
    primitive.def_abstract_eval(infer_types)
    batching.primitive_batchers[primitive] = run_mapped
    mlir.register_lowering(primitive, lower)
    return primitive


def _define_unknown() -> Any:
    """Its operands are an array of the result's type, and then the tangents that it depends on."""
    from jax.interpreters import ad

    zero = ad.Zero

    def evaluate(like: Array, *_: Array) -> list[Array]:
        return [jnp.full_like(like, jnp.nan)]

    def lower(*_: Any) -> None:
        raise NotImplementedError(NOT_OFFERED)

    def transpose(cotangents: list[Any], *operands: Any) -> list[None]:
        if type(cotangents[0]) is not zero:
            raise NotImplementedError(NOT_OFFERED)
        return [None] * len(operands)

    def run_mapped(operands: list[Array], axes: list[int | None]) -> Any:
        like = _mapped_axis_first(operands[0], axes[0], _mapped_size(operands, axes))
        return primitive.bind(like, *operands[1:]), [0]

    def differentiate(primals: list[Array], tangents: list[Any]) -> Any:
        moving = [each for each in tangents if type(each) is not zero]
        return primitive.bind(*primals), primitive.bind(primals[0], *moving)

    primitive = _new_primitive("abut_unknown", evaluate, lambda like, *_: [like], run_mapped, lower)
    ad.primitive_transposes[primitive] = transpose
    ad.primitive_jvps[primitive] = differentiate
    return primitive


def _define_linear() -> Any:
    """Its operands are `count` constants, and then the tangents."""
    from jax.interpreters import ad, mlir

    zero = ad.Zero
    is_undefined = ad.is_undefined_primal
    instantiate_zeros = ad.instantiate_zeros

    def evaluate(*operands: Array, linear: LinearMap, count: int) -> list[Array]:
        return linear.apply(operands[:count], operands[count:])

    def infer_types(*operands: Any, **parameters: Any) -> list[Any]:
        return list(jax.make_jaxpr(functools.partial(evaluate, **parameters))(*operands).out_avals)

    def transpose(cotangents: list[Any], *operands: Any, linear: LinearMap, count: int) -> Any:
        given = [None if type(each) is zero else each for each in cotangents]
        if all(each is None for each in given):
            return [None] * len(operands)
        wanted = [is_undefined(each) for each in operands[count:]]
        return [None] * count + linear.transpose(operands[:count], given, wanted)

    def run_mapped(operands: list[Array], axes: list[Any], linear: LinearMap, count: int) -> Any:
        size = _mapped_size(operands, axes)
        tangents = [
            _mapped_axis_first(operand, axis, size)
            for operand, axis in zip(operands[count:], axes[count:], strict=True)
        ]
        mapped = _Mapped(linear, tuple(axes[:count]))
        results = primitive.bind(*operands[:count], *tangents, linear=mapped, count=count)
        return results, [0] * len(results)

    def differentiate(primals: list[Array], tangents: list[Any], **parameters: Any) -> Any:
        count = parameters["count"]
        results = primitive.bind(*primals, **parameters)
        moving_constants = [each for each in tangents[:count] if type(each) is not zero]
        if moving_constants:
            return results, [unknown_tangent(result, *moving_constants) for result in results]
        rates = map(instantiate_zeros, tangents[count:])
        return results, primitive.bind(*primals[:count], *rates, **parameters)

    lower = mlir.lower_fun(evaluate)
    primitive = _new_primitive("abut_linear", evaluate, infer_types, run_mapped, lower)
    ad.primitive_transposes[primitive] = transpose
    ad.primitive_jvps[primitive] = differentiate
    return primitive


_held_for_good: set[object] = set()


def _define_hold() -> Any:
    """It returns its operands as they are."""
    running: list[tuple[Array, object]] = []

    def evaluate(*results: Array, owner: object) -> tuple[Array, ...]:
        running[:] = [each for each in running if not (each[0].is_deleted() or each[0].is_ready())]
        running.append((results[0], owner))
        return results

    def lower(context: Any, *results: Any, owner: object) -> tuple[Any, ...]:
        try:
            context.module_context.add_keepalive(owner)
        except AttributeError:
            _held_for_good.add(owner)
        return results

    def run_mapped(results: list[Array], axes: list[int | None], owner: object) -> Any:
        return primitive.bind(*results, owner=owner), axes

    primitive = _new_primitive("abut_hold", evaluate, lambda *each, owner: each, run_mapped, lower)
    return primitive


class _Primitives(NamedTuple):
    unknown: Any
    linear: Any
    hold: Any


def _define_primitives() -> _Primitives | None:
    try:
        return _Primitives(_define_unknown(), _define_linear(), _define_hold())
    except (ImportError, AttributeError):
        return None


_primitives = _define_primitives()


def unknown_tangent(like: Array, *tangents: Array) -> Array:
    """A tangent that is not offered, with the type of `like`.

    JAX works out every output's tangent, needed or not, so this cannot be an error at once. It is
    one if it is transposed or compiled, and it is NaN if it is run eagerly. The fallback is NaN in
    all three cases.
    """
    if _primitives is None:
        return jnp.full_like(like, jnp.nan) * sum(each.sum() for each in tangents)
    return _primitives.unknown.bind(like, *tangents)[0]


def apply_linear(
    linear: LinearMap, constants: Sequence[Array], tangents: Sequence[Array]
) -> list[Array]:
    """Applies a map so that reverse mode uses its `transpose`. It has no derivative by a constant.

    The fallback lets JAX transpose `apply` for itself, which stores whole Jacobians.
    """
    if _primitives is None:
        return linear.apply(constants, tangents)
    return list(_primitives.linear.bind(*constants, *tangents, linear=linear, count=len(constants)))


def hold(owner: object, results: Sequence[Array]) -> list[Array]:
    """Keeps `owner` alive while the results are being worked out, or a traced or compiled program
    may work them out again. The fallback keeps it for good."""
    if _primitives is None:
        _held_for_good.add(owner)
        return list(results)
    return list(_primitives.hold.bind(*results, owner=owner))
