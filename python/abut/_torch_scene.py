"""A scene's calls on PyTorch tensors, as the operators abut::scene and abut::scene_into."""

from typing import Any

import torch

from . import _native
from ._fields import Array, Extents
from ._scene_calls import is_by_rows
from ._torch_operator import Refuse, are_ordinary, are_tracked, stream_of

_DTYPES = ("int32", "float32", "float64")


def gpu_of(tensor: Array) -> int:
    if tensor.device.type not in ("cpu", "cuda"):
        raise ValueError(f"pos is on {tensor.device}; expected a CPU or CUDA device")
    return int(tensor.device.index) if tensor.is_cuda else -1


def _write(inputs: list[Array], out: list[Array], numbers: list[int], places: list[int]) -> None:
    inputs = [
        each if is_by_rows(each.shape, each.stride()) else each.contiguous() for each in inputs
    ]
    capsules = [torch.utils.dlpack.to_dlpack(each.detach()) for each in inputs + out]
    _native.run_scene(numbers, places, capsules, out[0].is_cuda, stream_of(out[0].device))


def _allocate(inputs: list[Array], layout: list[int], *_: list[int]) -> list[Array]:
    """`layout` holds each output's dtype, its rank and then its extents."""
    out = []
    while layout:
        dtype, end = getattr(torch, _DTYPES[layout[0]]), 2 + layout[1]
        out.append(inputs[0].new_empty(layout[2:end], dtype=dtype))
        layout = layout[end:]
    return out


def _compute(
    inputs: list[Array], layout: list[int], numbers: list[int], places: list[int]
) -> list[Array]:
    out = _allocate(inputs, layout)
    _write(inputs, out, numbers, places)
    return out


_operator = torch.library.custom_op(
    "abut::scene",
    _compute,
    mutates_args=(),
    schema="(Tensor[] inputs, SymInt[] layout, SymInt[] numbers, int[] places) -> Tensor[]",
)
_operator.register_fake(_allocate)
torch.library.custom_op(
    "abut::scene_into",
    _write,
    mutates_args=("out",),
    schema="(Tensor[] inputs, Tensor(a!)[] out, SymInt[] numbers, int[] places) -> ()",
)


@_operator.register_vmap
def _map(info: Any, mapped: Any, inputs: list[Array], *rest: list[int]) -> Any:
    """A scene takes one call at a time."""
    results = [
        torch.ops.abut.scene(
            [
                each if axis is None else each.select(axis, place)
                for each, axis in zip(inputs, mapped[0], strict=True)
            ],
            *rest,
        )
        for place in range(info.batch_size)
    ]
    return [torch.stack(each) for each in zip(*results, strict=True)], [0] * len(results[0])


def run(
    numbers: list[int],
    places: list[int],
    inputs: list[Array],
    types: list[tuple[Extents, str]],
    _: object,
    out: list[Array] | None,
) -> list[Array]:
    inputs = [each.detach() for each in inputs]
    direct = not torch.compiler.is_compiling() and are_ordinary(inputs)
    if out is not None:
        (_write if direct else torch.ops.abut.scene_into)(inputs, out, numbers, places)
        return out
    layout = [each for axes, dtype in types for each in (_DTYPES.index(dtype), len(axes), *axes)]
    return list((_compute if direct else torch.ops.abut.scene)(inputs, layout, numbers, places))


def _spread(step: Array, slope: Array) -> Array:
    """[env, dof], with the axes between that the slope has."""
    return step[(slice(None), *(None,) * (slope.ndim - 2))]


class _Reverse(torch.autograd.Function):
    generate_vmap_rule = True

    @staticmethod
    def forward(value: Array, source: Array, slope: Array) -> Array:
        return value.clone()

    @staticmethod
    def setup_context(context: Any, inputs: tuple[Array, ...], output: Array) -> None:
        context.set_materialize_grads(False)
        context.save_for_backward(*inputs[1:])

    @staticmethod
    def backward(context: Any, cotangent: Array) -> tuple[Array, ...]:
        source, slope = context.saved_tensors
        if cotangent is None or not context.needs_input_grad[1]:
            return cotangent, None, None
        if slope is None:
            refuse = torch.ops.abut.refuse if torch.compiler.is_compiling() else Refuse.apply
            return cotangent, refuse(cotangent, source.detach()), None
        gradient = (cotangent[..., None] * slope).flatten(1, -2).sum(1)
        return cotangent, gradient.sum_to_size(source.shape), None


class _BothModes(_Reverse):
    """torch.compile cannot trace a Function that has a forward mode."""

    @staticmethod
    def setup_context(context: Any, inputs: tuple[Array, ...], output: Array) -> None:
        _Reverse.setup_context(context, inputs, output)
        context.save_for_forward(inputs[0], inputs[2])

    @staticmethod
    def jvp(context: Any, own: Array, step: Array, _: Array) -> Array:
        value, slope = context.saved_tensors
        rate = torch.zeros_like(value) if own is None else own
        if step is None:
            return rate
        return rate + (torch.nan if slope is None else (slope * _spread(step, slope)).sum(-1))


def attach(value: Array, source: Array, slope: Array) -> Array:
    """The value, with this derivative by the source. If that is None, asking for it is an error."""
    if torch.compiler.is_compiling():
        return _Reverse.apply(value, source, slope) if source.requires_grad else value
    if are_ordinary([source]) and not are_tracked([source]):
        return value
    return _BothModes.apply(value, source, slope)
