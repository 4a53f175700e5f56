"""Forward-mode derivatives of a solve's outputs, for PyTorch and JAX alike."""

from collections.abc import Callable
from typing import Any

from . import _twists
from ._fields import HESSIANS, POSES, QUANTITIES, Array

Solver = Callable[[tuple[str, ...]], dict[str, Array]]
"""Solves the same pairs again, from their warm state, for other outputs."""

ALPHA_GRADIENTS = {"d_alpha_a": "a", "d_alpha": "b"}
SECOND_ORDER = ("ok", *ALPHA_GRADIENTS, *HESSIANS)


def is_offered(output: str, source: str) -> bool:
    """Whether an output has a derivative by a pose or a size."""
    return output == "alpha" or (source in POSES and output in (*QUANTITIES, *ALPHA_GRADIENTS))


def jacobian_name(quantity: str, body: str) -> str:
    return f"d_{quantity}_a" if body == "a" else f"d_{quantity}"


def masked(xp: Any, ok: Array, array: Array, trailing: int) -> Array:
    """Zero for failed pairs, whatever NaN the array holds there."""
    return xp.where(ok[(..., *(None,) * trailing)], array, 0.0)


def body_twists(
    xp: Any, rotation_format: int, inputs: dict[str, Array], tangents: dict[str, Array]
) -> dict[str, Array]:
    return {
        body: _twists.twist_of(
            xp,
            inputs.get(f"rot_{body}"),
            rotation_format,
            tangents.get(f"pos_{body}"),
            tangents.get(f"rot_{body}"),
        )
        for body in "ab"
        if f"pos_{body}" in tangents or f"rot_{body}" in tangents
    }


def quantity_tangents(
    xp: Any, solver: Solver, quantities: list[str], twists: dict[str, Array]
) -> dict[str, Array]:
    """The Jacobians' products with the twists."""
    solved = solver(("ok", *(jacobian_name(name, body) for name in quantities for body in twists)))
    tangents = {}
    for name in quantities:
        rank = solved[jacobian_name(name, next(iter(twists)))].ndim - solved["ok"].ndim - 1
        spread = (..., *(None,) * rank, slice(None))
        total = sum(
            (solved[jacobian_name(name, body)] * twist[spread]).sum(-1)
            for body, twist in twists.items()
        )
        tangents[name] = masked(xp, solved["ok"], total, rank)
    return tangents


def alpha_by_sizes(xp: Any, solver: Solver, tangents: dict[str, Array]) -> Array:
    solved = solver(("ok", *(f"d_alpha_{name}" for name in tangents)))
    return masked(
        xp,
        solved["ok"],
        sum((solved[f"d_alpha_{name}"] * tangent).sum(-1) for name, tangent in tangents.items()),
        0,
    )


def gradient_tangents(
    xp: Any, solver: Solver, names: list[str], twists: dict[str, Array]
) -> dict[str, Array]:
    """Of d_alpha and d_alpha_a."""
    solved = solver(SECOND_ORDER)
    return {
        name: masked(
            xp, solved["ok"], _twists.gradient_rate(xp, solved, ALPHA_GRADIENTS[name], twists), 1
        )
        for name in names
    }
