"""The derivative rules of the queries on pairs, for PyTorch and JAX alike.

Each rule solves the same pairs again for the Jacobians that it needs. That costs about one
evaluation, since it starts from the state that the first solve ended in.

    output                          by the poses        by the sizes
    the measure                     twice               once
    the measure's two gradients     once                not offered
    the multipliers                 once                not offered
    any other value                 once                once
"""

from collections.abc import Collection, Sequence
from typing import Any

from .._core.arrays import Array, add_last_axes
from .._core.operation import (
    NOT_OFFERED,
    Call,
    Derivatives,
    Linearization,
    NamedArrays,
    Operation,
)
from . import twists
from .names import (
    BODIES,
    BY,
    POSES,
    SIZES,
    body_of,
    hessian_name,
    jacobian_name,
    size_gradient_name,
)

_MULTIPLIERS = "multipliers"
_FORWARD_MODE_HINT = (
    " Forward mode differentiates every output, so leave out jacobians and hessian."
)


def _masked(xp: Any, ok: Array, array: Array) -> Array:
    """Zero for failed pairs, whatever NaN the array holds there."""
    return xp.where(add_last_axes(ok, array.ndim - ok.ndim), array, 0.0)


def _body_twists(at: Linearization, tangents: NamedArrays) -> NamedArrays:
    """From the tangents of the poses' own numbers, the twist of each body that moves."""
    body_twists = {}
    for body in BODIES:
        moved = tangents.get(f"pos_{body}")
        turned = tangents.get(f"rot_{body}")
        if moved is not None or turned is not None:
            rotation = at.saved.get(f"rot_{body}")
            body_twists[body] = twists.twist_of(
                at.xp, rotation, at.call.settings.rotation_format, moved, turned
            )
    return body_twists


def _value_tangents(
    at: Linearization, values: Sequence[str], body_twists: NamedArrays
) -> NamedArrays:
    """Multiplies each value's Jacobians by the twists."""
    jacobians = [jacobian_name(value, body) for value in values for body in body_twists]
    solved = at.solve_for("ok", *jacobians)
    tangents = {}
    for value in values:
        over_components = (..., *(None,) * len(at.call.field_axes(value)), slice(None))
        total = sum(
            (solved[jacobian_name(value, body)] * twist[over_components]).sum(-1)
            for body, twist in body_twists.items()
        )
        tangents[value] = _masked(at.xp, solved["ok"], total)
    return tangents


class QueryDerivatives(Derivatives):
    """The rules of a query, given its measure, all of its values, and its VJP."""

    constant_outputs = ("next_warm",)

    def __init__(self, measure: str, values: Collection[str], vjp: Operation) -> None:
        self._measure = measure
        self._values = values
        self._vjp = vjp
        self._sized_values = [value for value in values if value != _MULTIPLIERS]
        self._body_of_gradient = {jacobian_name(measure, body): body for body in BODIES}
        # The measure is left to `tangents`, which can be differentiated a second time.
        self.vjp_outputs = tuple(value for value in values if value != measure)

    def sources(self, inputs: NamedArrays) -> list[str]:
        return [name for name in inputs if name in POSES or name in SIZES]

    def is_offered(self, call: Call, output: str, source: str) -> bool:
        if source in SIZES:
            return output in self._sized_values
        return output in self._values or output in self._body_of_gradient

    def save(self, inputs: NamedArrays, results: NamedArrays) -> NamedArrays:
        return {**inputs, "warm": results["next_warm"]} if "next_warm" in results else inputs

    def check_forward_mode(self, call: Call, sources: Collection[str], can_defer: bool) -> None:
        """Only a value may be NaN. A Jacobian's tangent is part of a second derivative, which is
        refused rather than left to come out as NaN."""
        if can_defer:
            return
        for output in call.outputs:
            is_derivative = call.operation.is_differentiable(output) and output not in self._values
            if is_derivative and not all(self.is_offered(call, output, each) for each in sources):
                hint = _FORWARD_MODE_HINT if self._measure in call.outputs else ""
                raise NotImplementedError(NOT_OFFERED + hint)

    def tangents(
        self, at: Linearization, outputs: Sequence[str], tangents: NamedArrays
    ) -> NamedArrays:
        body_twists = _body_twists(at, tangents)
        values = [name for name in outputs if name in self._values]
        gradients = [name for name in outputs if name in self._body_of_gradient]
        sizes = [name for name in SIZES if name in tangents]
        rates: NamedArrays = {}
        if body_twists and values:
            rates |= _value_tangents(at, values, body_twists)
        if body_twists and gradients:
            solved = self._solve_second_order(at)
            for name in gradients:
                rate = self._gradient_rate(at, solved, self._body_of_gradient[name], body_twists)
                rates[name] = _masked(at.xp, solved["ok"], rate)
        if sizes:
            for name, rate in self._size_tangents(at, values, sizes, tangents).items():
                rates[name] = rates[name] + rate if body_twists else rate
        return rates

    def gradients(
        self, at: Linearization, cotangents: NamedArrays, sources: Sequence[str], create_graph: bool
    ) -> NamedArrays:
        poses = [name for name in sources if name in POSES]
        sizes = [name for name in sources if name in SIZES]
        # The library's VJP is the fastest way, but its result has no derivative by the poses. So
        # the measure bypasses it if the gradient may be differentiated again.
        for_chain_rule = {
            name: each
            for name, each in cotangents.items()
            if name in self._body_of_gradient or (create_graph and name == self._measure)
        }
        for_vjp = {
            BY + name: each
            for name, each in cotangents.items()
            if name in self._values and name not in for_chain_rule
        }
        gradients = {}
        if poses and for_vjp:
            call = Call(self._vjp, at.call.settings, tuple(BY + name for name in poses))
            solved = at.run(call, at.saved | for_vjp)
            gradients = {name: solved[BY + name] for name in poses}
        if poses and for_chain_rule:
            for name, term in self._pose_gradients(at, for_chain_rule, poses).items():
                gradients[name] = gradients[name] + term if for_vjp else term
        if sizes:
            gradients |= self._size_gradients(at, cotangents, sizes)
        return gradients

    def _pose_gradients(
        self, at: Linearization, cotangents: NamedArrays, poses: Sequence[str]
    ) -> NamedArrays:
        """From the cotangents of the measure and of its two gradients, by the chain rule."""
        bodies = sorted({body_of(name) for name in poses})
        moving = [name for name in self._body_of_gradient if name in cotangents]
        if moving:
            solved = self._solve_second_order(at)
        else:
            solved = at.solve_for("ok", *(jacobian_name(self._measure, body) for body in bodies))
        directions = {
            self._body_of_gradient[name]: _masked(at.xp, solved["ok"], cotangents[name])
            for name in moving
        }
        by_twist = {
            body: self._gradient_rate(at, solved, body, directions, transposed=True)
            for body in bodies
        }
        if self._measure in cotangents:
            weight = _masked(at.xp, solved["ok"], cotangents[self._measure])[..., None]
            for body in bodies:
                slope = solved[jacobian_name(self._measure, body)]
                by_twist[body] = by_twist[body] + weight * slope

        gradients = {}
        for name in poses:
            body = body_of(name)
            rule = twists.position_gradient if name.startswith("pos") else twists.rotation_gradient
            rotation = at.saved.get(f"rot_{body}")
            gradients[name] = rule(
                at.xp, rotation, at.call.settings.rotation_format, by_twist[body]
            )
        return gradients

    def _gradient_rate(
        self,
        at: Linearization,
        solved: NamedArrays,
        body: str,
        body_twists: NamedArrays,
        transposed: bool = False,
    ) -> Array:
        """How the measure's gradient by one body's twist changes as the bodies move.

        It is the Hessian's product with the twists, plus half a Lie bracket since the body's axes
        turn with it. The bracket is skew in the twist, so the transpose only changes its sign.
        """
        total = 0
        for mover, twist in body_twists.items():
            hessian = solved[hessian_name(self._measure, body, mover)]
            total = total + twists.times(
                hessian.mT if (body, mover) == ("b", "a") else hessian, twist
            )
            if mover == body:
                gradient = solved[jacobian_name(self._measure, body)]
                total = total + (-0.5 if transposed else 0.5) * twists.lie_bracket(
                    at.xp, gradient, twist
                )
        return total

    def _solve_second_order(self, at: Linearization) -> NamedArrays:
        hessians = [hessian_name(self._measure, *bodies) for bodies in ("bb", "aa", "ab")]
        return at.solve_for("ok", *self._body_of_gradient, *hessians)

    def _solve_size_jacobians(
        self, at: Linearization, values: Sequence[str], sizes: Sequence[str]
    ) -> NamedArrays:
        names = [size_gradient_name(value, size) for value in values for size in sizes]
        return at.solve_for("ok", *names)

    def _size_tangents(
        self, at: Linearization, values: Sequence[str], sizes: Sequence[str], tangents: NamedArrays
    ) -> NamedArrays:
        """A value that is not offered gets zeros, to which the adapter adds its refusal."""
        if not values:
            return {}
        offered = [value for value in values if value in self._sized_values]
        unknown = [value for value in values if value not in offered]
        solved = self._solve_size_jacobians(at, offered, sizes)
        rates = {}
        for value in offered:
            over_components = (..., *(None,) * len(at.call.field_axes(value)), slice(None))
            total = sum(
                (solved[size_gradient_name(value, size)] * tangents[size][over_components]).sum(-1)
                for size in sizes
            )
            rates[value] = _masked(at.xp, solved["ok"], total)
        for value in unknown:
            zeros = at.xp.zeros_like(solved["ok"], dtype=tangents[sizes[0]].dtype)[..., None]
            rates[value] = at.xp.broadcast_to(
                zeros, (*zeros.shape[:-1], *at.call.field_axes(value))
            )
        return rates

    def _size_gradients(
        self, at: Linearization, cotangents: NamedArrays, sizes: Sequence[str]
    ) -> NamedArrays:
        values = [value for value in cotangents if value in self._sized_values]
        if not values:
            return {}
        solved = self._solve_size_jacobians(at, values, sizes)
        gradients = {}
        for size in sizes:
            total = 0
            for value in values:
                weight = _masked(at.xp, solved["ok"], cotangents[value])[..., None]
                term = weight * solved[size_gradient_name(value, size)]
                for _ in at.call.field_axes(value):
                    term = term.sum(-2)
                total = total + term
            gradients[size] = _masked(at.xp, solved["ok"], total)
        return gradients


class VjpDerivatives(Derivatives):
    """The rules of a query's vector-Jacobian product.

    The product is linear in its cotangents, and its transpose is the query's forward rule. That
    lets PyTorch take a forward product by two backward passes. It has no other derivative.
    """

    def __init__(self, query: Operation) -> None:
        self._query = query

    def sources(self, inputs: NamedArrays) -> list[str]:
        cotangents = [name for name in inputs if name.startswith(BY)]
        return self._query.derivatives.sources(inputs) + cotangents

    def is_offered(self, call: Call, output: str, source: str) -> bool:
        return source.startswith(BY)

    def check_forward_mode(self, call: Call, sources: Collection[str], can_defer: bool) -> None:
        raise NotImplementedError(NOT_OFFERED)

    def gradients(
        self, at: Linearization, cotangents: NamedArrays, sources: Sequence[str], create_graph: bool
    ) -> NamedArrays:
        values = [name.removeprefix(BY) for name in sources if name.startswith(BY)]
        if not (values and cotangents):
            return {}
        inputs = {name: each for name, each in at.saved.items() if not name.startswith(BY)}
        at_query = Linearization(Call(self._query, at.call.settings, ()), inputs, at.xp, at.run)
        tangents = {name.removeprefix(BY): each for name, each in cotangents.items()}
        rates = _value_tangents(at_query, values, _body_twists(at_query, tangents))
        return {BY + value: rate for value, rate in rates.items()}
