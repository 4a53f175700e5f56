"""Describes the operations on geoms. native/scene_operations.cpp binds their fields to C's."""

from collections.abc import Sequence
from typing import NamedTuple

from .._core.arrays import Array
from .._core.operation import Call, Derivatives, Field, Linearization, NamedArrays, Operation

SOLVER_PARAMETERS = 7  # MuJoCo and Genesis both give a contact this many.


class CollideSettings(NamedTuple):
    n_envs: int
    n_geoms: int
    rotation_format: int
    threads: int
    scene: int
    max_contacts: int
    pad: int
    n_excluded: int
    moving_rows_only: int
    sizes_scale_meshes: int


_BY_ENV = ("n_envs",)
_BY_CONTACT = ("n_envs", "max_contacts")

COLLIDE = Operation(
    "collide",
    CollideSettings,
    {
        "n_contacts": Field(_BY_ENV, "int32"),
        "n_contacts_needed": Field(_BY_ENV, "int32"),
        "n_pairs_needed": Field(_BY_ENV, "int32"),
        "status": Field(_BY_ENV, "int32"),
        "geom_a": Field(_BY_CONTACT, "int32"),
        "geom_b": Field(_BY_CONTACT, "int32"),
        "link_a": Field(_BY_CONTACT, "int32"),
        "link_b": Field(_BY_CONTACT, "int32"),
        "pair_idx": Field(_BY_CONTACT, "int32"),
        "pos": Field((*_BY_CONTACT, 3)),
        "normal": Field((*_BY_CONTACT, 3)),
        "penetration": Field(_BY_CONTACT),
        "friction": Field(_BY_CONTACT),
        "friction_torsional": Field(_BY_CONTACT),
        "friction_rolling": Field(_BY_CONTACT),
        "sol_params": Field((*_BY_CONTACT, SOLVER_PARAMETERS)),
        "condim": Field(_BY_CONTACT, "int32"),
    },
    broadcasts=False,
)


class MeasureSettings(NamedTuple):
    n_envs: int
    n_geoms: int
    rotation_format: int
    threads: int
    scene: int
    measure_is_distance: int
    n_pairs: int
    n_dofs: int
    moving_rows_only: int
    sizes_scale_meshes: int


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


_BY_PAIR = ("n_envs", "n_pairs")

MEASURE = Operation(
    "measure",
    MeasureSettings,
    {
        "status": Field(_BY_PAIR, "int32"),
        "value": Field(_BY_PAIR),
        "d_value": Field((*_BY_PAIR, "n_dofs")),
        "dd_value": Field((*_BY_PAIR, "n_dofs", "n_dofs")),
    },
    broadcasts=False,
    derivatives=JointDerivatives(),
)


class BoundsSettings(NamedTuple):
    n_envs: int
    n_geoms: int
    rotation_format: int
    threads: int
    table: int


_BY_GEOM = ("n_envs", "n_geoms")

BOUNDS = Operation(
    "bounds",
    BoundsSettings,
    {
        "aabb_min": Field((*_BY_GEOM, 3)),
        "aabb_max": Field((*_BY_GEOM, 3)),
        "center": Field((*_BY_GEOM, 3)),
        "radius": Field(_BY_GEOM),
    },
    broadcasts=False,
    tables=("table",),
)
