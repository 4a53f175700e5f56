"""Solves on PyTorch tensors, and their derivatives."""

import contextlib
import functools
import inspect
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
import torch as xp

from . import _tangents, _twists
from ._fields import (
    NOT_DIFFERENTIABLE,
    PLACE,
    POSES,
    QUANTITIES,
    SIZES,
    Array,
    trailing_axes,
)
from ._tangents import ALPHA_GRADIENTS, SECOND_ORDER, jacobian_name, masked
from ._torch_operator import NAMES, Refuse, are_ordinary, are_tracked, compute, operator

Call = tuple[tuple[int, ...], tuple[str, ...], tuple[str, ...]]
"""A Setting's numbers, the inputs' names and the outputs' names."""


def _as_tensor(value: Any, dtype: Any, first: Array) -> Array:
    if isinstance(value, torch.Tensor):
        return value.to(dtype)
    if isinstance(value, np.ndarray) and torch.compiler.is_compiling():
        return torch.from_numpy(value).to(first.device, dtype)
    # A copy has the native byte order and forward strides that PyTorch needs.
    numbers = value.astype(float) if isinstance(value, np.ndarray) else value
    return torch.tensor(numbers, dtype=dtype, device=first.device)


def as_real(value: Any, precision: str | None, first: Array) -> Array:
    return _as_tensor(
        value, getattr(torch, precision) if precision else torch.get_default_dtype(), first
    )


def as_index(value: Any, first: Array) -> Array:
    if isinstance(value, torch.Tensor) and value.dtype != torch.int32:
        value = value.long().clamp(-1, 2**31 - 1)
    return _as_tensor(value, torch.int32, first)


def solve(
    setting: Sequence[int], inputs: dict[str, Array], outputs: tuple[str, ...]
) -> dict[str, Array]:
    call = (tuple(setting), tuple(inputs), outputs)
    tensors = list(inputs.values())
    for name, tensor in inputs.items():
        if tensor.device.type not in ("cpu", "cuda", "meta") or tensor.layout != torch.strided:
            raise ValueError(
                f"{name} is a {tensor.layout} tensor on {tensor.device}; expected a dense one on a "
                "CPU or CUDA device"
            )
    # torch.compile takes an operator's own backward, and the torch.func transforms need a Function.
    # Each of those layers costs more than a GPU solve, so they are left out where they would do
    # nothing.
    if torch.compiler.is_compiling():
        results = torch.ops.abut.solve(tensors, *_numbered(call))
    elif are_ordinary(tensors) and not are_tracked(tensors):
        results = compute(tensors, *_numbered(call))
    else:
        results = _Solve.apply(_Opaque(call), *tensors)
    return dict(zip(outputs, results, strict=True))


def _numbered(call: Call) -> tuple[list[int], list[int], list[int]]:
    setting, inputs, outputs = call
    return list(setting), [PLACE[name] for name in inputs], [PLACE[name] for name in outputs]


def _remember(
    context: Any, call: Call, tensors: Sequence[Array], results: Sequence[Array]
) -> tuple[Array, ...]:
    """Keeps the inputs, with the state that this solve ended in as their warm start."""
    setting, names, outputs = call
    inputs, solved = (
        dict(zip(names, tensors, strict=True)),
        dict(zip(outputs, results, strict=True)),
    )
    if "next_warm" in solved:
        inputs["warm"] = solved["next_warm"]
    context.call, context.saved_names = call, tuple(inputs)
    context.shapes = [tensor.shape for tensor in tensors]
    context.set_materialize_grads(False)
    context.mark_non_differentiable(
        *(solved[name] for name in NOT_DIFFERENTIABLE if name in solved)
    )
    context.save_for_backward(*inputs.values())
    return tuple(inputs.values())


def _twist_gradients(
    setting: Sequence[int], inputs: dict[str, Array], given: dict[str, Array], bodies: list[str]
) -> dict[str, Array]:
    """From the cotangents of alpha and its two gradients, in steps that can be differentiated."""
    directions = {body: given[name] for name, body in ALPHA_GRADIENTS.items() if name in given}
    solved = solve(
        setting,
        inputs,
        SECOND_ORDER if directions else ("ok", *(jacobian_name("alpha", body) for body in bodies)),
    )
    directions = {
        body: masked(xp, solved["ok"], direction, 1) for body, direction in directions.items()
    }
    gradients = {body: _twists.gradient_rate(xp, solved, body, directions, -1) for body in bodies}
    if "alpha" in given:
        weight = masked(xp, solved["ok"], given["alpha"], 0)[..., None]
        gradients = {
            body: gradients[body] + weight * solved[jacobian_name("alpha", body)] for body in bodies
        }
    return gradients


def _pull_back(context: Any, cotangents: Sequence[Array], needed: Sequence[bool]) -> list[Array]:
    setting, names, outputs = context.call
    inputs = dict(zip(context.saved_names, context.saved_tensors, strict=True))
    given = {
        name: each
        for name, each in zip(outputs, cotangents, strict=True)
        if each is not None and name not in NOT_DIFFERENTIABLE
    }
    wanted = [name for name, need in zip(names, needed, strict=True) if need and name != "warm"]
    poses, sizes = (
        [name for name in wanted if name in POSES],
        [name for name in wanted if name in SIZES],
    )
    terms: dict[str, list[Array]] = {name: [] for name in wanted}

    # alpha leaves the library's product only if its gradient may be differentiated in turn.
    stepwise = {
        name: each
        for name, each in given.items()
        if name in ALPHA_GRADIENTS or (name == "alpha" and torch.is_grad_enabled())
    }
    direct = {
        f"by_{name}": each
        for name, each in given.items()
        if name in QUANTITIES and name not in stepwise
    }
    if poses and direct:
        for name, gradient in solve(
            setting, {**inputs, **direct}, tuple(f"by_{name}" for name in poses)
        ).items():
            terms[name[3:]].append(gradient)
    if poses and stepwise:
        by_twist = _twist_gradients(setting, inputs, stepwise, sorted({name[-1] for name in poses}))
        for name in poses:
            rule = (
                _twists.position_gradient if name.startswith("pos") else _twists.rotation_gradient
            )
            terms[name].append(
                rule(xp, inputs.get(f"rot_{name[-1]}"), setting[2], by_twist[name[-1]])
            )
    if sizes and "alpha" in given:
        solved = solve(setting, inputs, ("ok", *(f"d_alpha_{name}" for name in sizes)))
        for name in sizes:
            terms[name].append(
                masked(xp, solved["ok"], given["alpha"], 0)[..., None] * solved[f"d_alpha_{name}"]
            )

    # A vector-Jacobian product is linear in its cotangents, and its transpose is the forward
    # product.
    linear = [name[3:] for name in wanted if name.startswith("by_")]
    if linear and given:
        twists = _tangents.body_twists(
            xp, setting[2], inputs, {name[3:]: each for name, each in given.items()}
        )
        poses_only = {name: each for name, each in inputs.items() if not name.startswith("by_")}
        solver = functools.partial(solve, setting, poses_only)
        for name, rate in _tangents.quantity_tangents(xp, solver, linear, twists).items():
            terms[f"by_{name}"].append(rate)

    for output, cotangent in given.items():
        for name in (*poses, *sizes):
            if not _tangents.is_offered(output, name):
                terms[name].append(Refuse.apply(cotangent, inputs[name].detach()))
    gradients = []
    for name, shape in zip(names, context.shapes, strict=True):
        parts = [term.sum_to_size(shape) for term in terms.get(name, ())]
        gradients.append(sum(parts[1:], parts[0]) if parts else None)
    return gradients


def _push_forward(context: Any, given: Sequence[Array]) -> tuple[Array, ...]:
    setting, names, outputs = context.call
    inputs = dict(zip(context.saved_names, context.saved_tensors, strict=True))
    tangents = {
        name: each
        for name, each in zip(names, given, strict=True)
        if each is not None and name != "warm"
    }
    sizes = {name: tangents[name] for name in SIZES if name in tangents}
    quantities, gradients = (
        [name for name in outputs if name in QUANTITIES],
        [name for name in outputs if name in ALPHA_GRADIENTS],
    )
    if (sizes and gradients) or any(
        name not in (*quantities, *gradients, *NOT_DIFFERENTIABLE) for name in outputs
    ):
        hint = " Forward mode differentiates every output, so leave out jacobians and hessian."
        raise NotImplementedError(_twists.NO_SECOND_DERIVATIVE + hint * ("alpha" in outputs))
    solver = functools.partial(solve, setting, inputs)
    twists = _tangents.body_twists(xp, setting[2], inputs, tangents)
    rates = (
        _tangents.quantity_tangents(xp, solver, quantities, twists) if twists and quantities else {}
    )
    rates |= (
        _tangents.gradient_tangents(xp, solver, gradients, twists) if twists and gradients else {}
    )
    if sizes:  # forward mode must give every output a tangent, and the unknown ones are NaN
        by_sizes = _tangents.alpha_by_sizes(xp, solver, sizes)
        for name in quantities:
            trailing = trailing_axes(name, setting)
            unknown = (by_sizes * torch.nan)[(..., *(None,) * len(trailing))].expand(
                *by_sizes.shape, *trailing
            )
            rates[name] = rates.get(name, 0) + (by_sizes if name == "alpha" else unknown)
    return tuple(rates.get(name) for name in outputs)


def _needed(context: Any) -> list[bool]:
    """The inputs that this backward pass is after, which may be fewer than those that require
    grad."""
    needed = list(context.needs_input_grad[1:])
    edges = getattr(context, "next_functions", ())
    if len(edges) == len(needed) and not torch._C._are_functorch_transforms_active():
        for place, (node, _) in enumerate(edges):
            with contextlib.suppress(RuntimeError):  # raised for a leaf that autograd.grad wants
                needed[place] = needed[place] and torch._C._will_engine_execute_node(node)
    return needed


class _Opaque:
    """Keeps torch.func from taking a Call apart as if it held tensors."""

    def __init__(self, call: Call) -> None:
        self.call = call


class _Solve(torch.autograd.Function):
    generate_vmap_rule = True

    @staticmethod
    def forward(opaque: _Opaque, *tensors: Array) -> tuple[Array, ...]:
        run = compute if are_ordinary(tensors) else torch.ops.abut.solve
        return tuple(run(list(tensors), *_numbered(opaque.call)))

    @staticmethod
    def setup_context(context: Any, inputs: tuple[Any, ...], output: tuple[Array, ...]) -> None:
        context.save_for_forward(*_remember(context, inputs[0].call, inputs[1:], output))

    @staticmethod
    def backward(context: Any, *cotangents: Array) -> tuple[Array, ...]:
        return None, *_pull_back(context, cotangents, _needed(context))

    @staticmethod
    def jvp(context: Any, _: None, *tangents: Array) -> tuple[Array, ...]:
        return _push_forward(context, tangents)


# Function.apply would otherwise work this out at every call.
_Solve.forward.__signature__ = inspect.signature(_Solve.forward)  # type: ignore[attr-defined]


def _set_up_operator(ctx: Any, inputs: tuple[Any, ...], output: list[Array]) -> None:
    tensors, setting, *places = inputs
    names, outputs = (tuple(NAMES[place] for place in each) for each in places)
    ctx.needed = [tensor.requires_grad for tensor in tensors]
    _remember(ctx, (tuple(setting), names, outputs), tensors, output)


def _operator_backward(ctx: Any, cotangents: list[Array]) -> tuple[Any, ...]:
    return _pull_back(ctx, cotangents, ctx.needed), None, None, None


operator.register_autograd(_operator_backward, setup_context=_set_up_operator)
