"""The derivative rules of the operations on geoms, for PyTorch and JAX alike."""

from collections.abc import Sequence

from .._core.arrays import Array
from .._core.operation import RATE, Call, Derivatives, Linearization, NamedArrays, Operation
from .._simulators.description import MATERIALS

_GEOMETRY = ("pos", "normal", "penetration")  # A contact has derivatives of these,
_PLACEMENT = ("geom_pos", "rot", "size")  # by these arrays of its geoms.
_JOINTS = ("cdof_ang", "cdof_vel", "link_jacobians", "root_com")
_GEOM_MATERIALS = (*(f"geom_{name}" for name in MATERIALS), "friction_ratio")
_OF_STEP = ("n_contacts", "geom_a", "geom_b", "pos", "normal", "tape")


def _take_product(
    at: Linearization, product: Operation, given: NamedArrays, wanted: Sequence[str]
) -> NamedArrays:
    """From the tangents or gradients that are `given`, those of the `wanted` arrays."""
    if not wanted:
        return {}
    step = {name: at.saved[name] for name in (*_PLACEMENT, "shape_idx") if name in at.saved}
    step |= {name: at.saved[name] for name in _OF_STEP}
    call = Call(product, at.call.settings, tuple(RATE + name for name in wanted))
    solved = at.run(call, step | {RATE + name: each for name, each in given.items()})
    rates = {name: solved[RATE + name] for name in wanted}
    if "rot" in rates:  # A matrix may have been given as one row.
        rates["rot"] = rates["rot"].reshape(-1, *at.saved["rot"].shape[1:])
    return rates


class ContactDerivatives(Derivatives):
    """The rules of `collide`, given its two products.

    A contact's materials do not depend on where its geoms are, nor its place on their materials. So
    those derivatives are offered, and are zero.
    """

    constant_outputs = ("tape", "warm")
    recorded_outputs = ("tape",)
    vjp_outputs = _GEOMETRY

    def __init__(self, jvp: Operation, vjp: Operation) -> None:
        self._jvp = jvp
        self._vjp = vjp

    def sources(self, inputs: NamedArrays) -> list[str]:
        return [name for name in inputs if name in (*_PLACEMENT, *_JOINTS, *_GEOM_MATERIALS)]

    def is_offered(self, call: Call, output: str, source: str) -> bool:
        if output in MATERIALS:
            return source not in _GEOM_MATERIALS
        return output in _GEOMETRY or source in _GEOM_MATERIALS

    def save(self, inputs: NamedArrays, results: NamedArrays) -> NamedArrays:
        saved = {name: inputs[name] for name in self.sources(inputs)}
        if "shape_idx" in inputs:
            saved["shape_idx"] = inputs["shape_idx"]
        return saved | {name: results[name] for name in _OF_STEP}

    def tangents(
        self, at: Linearization, outputs: Sequence[str], tangents: NamedArrays
    ) -> NamedArrays:
        given = {name: each for name, each in tangents.items() if name in _PLACEMENT}
        return _take_product(at, self._jvp, given, [name for name in outputs if name in _GEOMETRY])

    def gradients(
        self, at: Linearization, cotangents: NamedArrays, sources: Sequence[str], create_graph: bool
    ) -> NamedArrays:
        given = {name: each for name, each in cotangents.items() if name in _GEOMETRY}
        wanted = [name for name in sources if given and name in _PLACEMENT]
        return _take_product(at, self._vjp, given, wanted)


def _without_prefix(rates: NamedArrays) -> NamedArrays:
    return {name.removeprefix(RATE): each for name, each in rates.items() if name.startswith(RATE)}


class ProductDerivatives(Derivatives):
    """The rules of one of those products, which is linear in the rates that it is given.

    It has no derivative by the geoms, since that would be a second derivative of the contacts.
    """

    def __init__(self, own: Operation, transpose: Operation) -> None:
        self._own = own
        self._transpose = transpose
        self.vjp_outputs = tuple(own.fields)

    def sources(self, inputs: NamedArrays) -> list[str]:
        return [name for name in inputs if name in _PLACEMENT or name.startswith(RATE)]

    def is_offered(self, call: Call, output: str, source: str) -> bool:
        return source.startswith(RATE)

    def _apply(
        self, at: Linearization, product: Operation, given: NamedArrays, wanted: Sequence[str]
    ) -> NamedArrays:
        names = [name.removeprefix(RATE) for name in wanted if name.startswith(RATE)]
        rates = _take_product(at, product, _without_prefix(given), names)
        return {RATE + name: each for name, each in rates.items()}

    def tangents(
        self, at: Linearization, outputs: Sequence[str], tangents: NamedArrays
    ) -> NamedArrays:
        rates = self._apply(at, self._own, tangents, outputs)
        if RATE + "rot" in rates:  # The operation's own output has its rotation's usual axes.
            axes = at.call.field_axes(RATE + "rot")
            rates[RATE + "rot"] = rates[RATE + "rot"].reshape(axes)
        return rates

    def gradients(
        self, at: Linearization, cotangents: NamedArrays, sources: Sequence[str], create_graph: bool
    ) -> NamedArrays:
        return self._apply(at, self._transpose, cotangents, sources)


class JointDerivatives(Derivatives):
    """The rules of `measure`, whose outputs include their own derivatives by the coordinates q.

    Native code never reads q. The poses and joints are taken to follow it, so given q they are held
    constant. Without q they are sources, so that a derivative by them is refused and not zero.
    """

    _SLOPE_OF = {"value": "d_value", "d_value": "dd_value"}

    def sources(self, inputs: NamedArrays) -> list[str]:
        if "q" in inputs:
            return [name for name in inputs if name in ("q", "size")]
        return [name for name in inputs if name != "shape_idx"]

    def is_offered(self, call: Call, output: str, source: str) -> bool:
        return source == "q" and self._SLOPE_OF.get(output) in call.outputs

    def save(self, inputs: NamedArrays, results: NamedArrays) -> NamedArrays:
        saved = {name: inputs[name] for name in self.sources(inputs)}
        if "q" in inputs:
            saved |= {name: results[name] for name in self._SLOPE_OF.values() if name in results}
        return saved

    def _slope(self, at: Linearization, output: str) -> Array:
        """The output's derivative by q, as [env, pair, ..., dof]."""
        return at.saved[self._SLOPE_OF[output]]

    def tangents(
        self, at: Linearization, outputs: Sequence[str], tangents: NamedArrays
    ) -> NamedArrays:
        rates = {}
        for output in outputs:
            if "q" in tangents and self.is_offered(at.call, output, "q"):
                slope = self._slope(at, output)
                step = tangents["q"][(slice(None), *(None,) * (slope.ndim - 2))]
                rates[output] = (slope * step).sum(-1)
        return rates

    def gradients(
        self, at: Linearization, cotangents: NamedArrays, sources: Sequence[str], create_graph: bool
    ) -> NamedArrays:
        terms = []
        for output, cotangent in cotangents.items():
            if "q" in sources and self.is_offered(at.call, output, "q"):
                product = cotangent[..., None] * self._slope(at, output)
                terms.append(product.sum(tuple(range(1, product.ndim - 1))))
        return {"q": sum(terms[1:], terms[0])} if terms else {}


class RefusedDerivatives(Derivatives):
    """The rules of an operation that has none, so that a derivative is refused and not zero."""

    def sources(self, inputs: NamedArrays) -> list[str]:
        return [name for name in inputs if name in _PLACEMENT]
