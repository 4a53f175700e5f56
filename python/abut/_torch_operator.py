"""The operators abut::solve and abut::refuse, and when they can be bypassed."""

from collections.abc import Sequence
from typing import Any

import torch
from torch.autograd import forward_ad

from . import _native, _tables, _twists
from ._fields import ELEMENT, NATIVE_SETTINGS, PLACE, Array, batch_axes, leading_axes, trailing_axes

NAMES = tuple(PLACE)


def stream_of(device: Any) -> int:
    return int(torch.cuda.current_stream(device).cuda_stream) if device.type == "cuda" else 0


def are_ordinary(tensors: Sequence[Array]) -> bool:
    """Whether their memory holds their values, with no transform, tracer or mode looking on."""
    watched = torch._C._are_functorch_transforms_active() or torch._C._len_torch_dispatch_stack()
    return not (watched or torch.jit.is_tracing()) and all(
        type(each) in (torch.Tensor, torch.nn.Parameter)
        and torch._C._has_storage(each)
        and not (
            each.is_meta
            or each.is_neg()
            or each._is_zerotensor()
            or torch._is_functional_tensor(each)
        )
        for each in tensors
    )


def are_tracked(tensors: Sequence[Array]) -> bool:
    if torch.is_grad_enabled() and any(each.requires_grad for each in tensors):
        return True
    return any(forward_ad.unpack_dual(each).tangent is not None for each in tensors)


def _allocate(
    tensors: list[Array], setting: list[int], inputs: list[int], outputs: list[int]
) -> list[Array]:
    named = {NAMES[place]: tensor for place, tensor in zip(inputs, tensors, strict=True)}
    axes = batch_axes(named, setting)
    real = next(tensor for tensor in tensors if tensor.is_floating_point())
    dtypes = (real.dtype, torch.int32, torch.bool)
    return [
        real.new_empty(
            (*axes, *trailing_axes(NAMES[place], setting)), dtype=dtypes[ELEMENT[NAMES[place]]]
        )
        for place in outputs
    ]


def compute(
    tensors: list[Array], setting: list[int], inputs: list[int], outputs: list[int]
) -> list[Array]:
    results = _allocate(tensors, setting, inputs, outputs)
    arrays = []
    for place, tensor in zip(inputs, tensors, strict=True):
        matrices = len(trailing_axes(NAMES[place], setting)) == 2
        by_columns = matrices and tensor.stride(-2) != 3 * tensor.stride(-1)
        arrays.append(tensor.contiguous() if by_columns else tensor)
    device = results[0].device
    _native.solve(
        _tables.pin(setting[0]),
        _tables.pin(setting[1]),
        setting[NATIVE_SETTINGS],
        inputs + outputs,
        [torch.utils.dlpack.to_dlpack(tensor) for tensor in arrays + results],
        device.type == "cuda",
        stream_of(device),
    )
    return results


_SCHEMA = "(Tensor[] tensors, int[] setting, int[] inputs, int[] outputs) -> Tensor[]"
operator = torch.library.custom_op("abut::solve", compute, mutates_args=(), schema=_SCHEMA)
operator.register_fake(_allocate)


@operator.register_vmap
def _map(
    _: Any,
    mapped: Any,
    tensors: list[Array],
    setting: list[int],
    inputs: list[int],
    outputs: list[int],
) -> Any:
    """The mapped axis becomes one more leading axis."""
    moved = [
        tensor[None] if axis is None else tensor.movedim(axis, 0)
        for tensor, axis in zip(tensors, mapped[0], strict=True)
    ]
    ranks = [
        len(leading_axes(NAMES[place], tensor, setting))
        for place, tensor in zip(inputs, moved, strict=True)
    ]
    aligned = [
        tensor[(slice(None), *(None,) * (max(ranks) - rank))]
        for tensor, rank in zip(moved, ranks, strict=True)
    ]
    return torch.ops.abut.solve(aligned, setting, inputs, outputs), [0] * len(outputs)


@torch.library.custom_op(
    "abut::refuse", mutates_args=(), schema="(Tensor cotangent, Tensor like) -> Tensor"
)
def _refuse(cotangent: Array, like: Array) -> Array:
    """Zeros, unless a derivative that is not offered is really needed. A compiled graph passes
    zeros for the outputs that the loss does not use."""
    if cotangent.any():
        raise NotImplementedError(_twists.NO_SECOND_DERIVATIVE)
    return like.new_zeros(like.shape)


_refuse.register_fake(lambda _, like: like.new_empty(like.shape))
_refuse.register_vmap(lambda _, mapped, *tensors: (torch.ops.abut.refuse(*tensors), mapped[1]))


class Refuse(torch.autograd.Function):
    """A product by double backward passes zeros too, but then differentiates by them."""

    generate_vmap_rule = True

    @staticmethod
    def forward(cotangent: Array, like: Array) -> Array:
        return torch.ops.abut.refuse(cotangent, like)

    @staticmethod
    def setup_context(context: Any, inputs: tuple[Array, Array], output: Array) -> None:
        context.save_for_backward(inputs[0])
        context.save_for_forward(inputs[1])

    @staticmethod
    def backward(context: Any, cotangent: Array) -> tuple[Array, None]:
        return Refuse.apply(cotangent, context.saved_tensors[0].detach()), None

    @staticmethod
    def jvp(context: Any, tangent: Array, _: Array) -> Array:
        return Refuse.apply(tangent, context.saved_tensors[0])
