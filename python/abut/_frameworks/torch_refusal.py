"""What takes the place, in PyTorch's graph, of a derivative that is not offered."""

from typing import Any

import torch

from .._core.arrays import Array
from .._core.operation import NOT_OFFERED


@torch.library.custom_op(
    "abut::refuse", mutates_args=(), schema="(Tensor cotangent, Tensor like) -> Tensor"
)
def _refuse(cotangent: Array, like: Array) -> Array:
    """Gives zeros, unless the gradient is really needed.

    It cannot simply raise, since a compiled graph passes zeros for the outputs that the loss does
    not use.
    """
    if cotangent.any():
        raise NotImplementedError(NOT_OFFERED)
    return like.new_zeros(like.shape)


_refuse.register_fake(lambda _, like: like.new_empty(like.shape))
_refuse.register_vmap(lambda _, axes, *tensors: (torch.ops.abut.refuse(*tensors), axes[1]))


class Refuse(torch.autograd.Function):
    """Refuses to be differentiated too.

    A forward product that is taken by two backward passes also passes zeros, but then
    differentiates by them.
    """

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


class UnknownTangent(torch.autograd.Function):
    """One NaN that depends on all of its arguments, so that its own derivative is refused too."""

    generate_vmap_rule = True

    @staticmethod
    def forward(*tensors: Array) -> Array:
        return torch.nan * sum(each.sum() for each in tensors)

    @staticmethod
    def setup_context(context: Any, inputs: tuple[Array, ...], output: Array) -> None:
        context.save_for_backward(*inputs)

    @staticmethod
    def backward(context: Any, cotangent: Array) -> tuple[Array, ...]:
        return tuple(Refuse.apply(cotangent, each.detach()) for each in context.saved_tensors)


class RefuseNestedForwardMode(torch.autograd.Function):
    """Raises if an outer forward pass is differentiating any of its arguments.

    PyTorch does not carry an outer pass's tangents through the arithmetic of a forward rule, so
    jacfwd(jacfwd(...)) would silently lack a term.
    """

    generate_vmap_rule = True

    @staticmethod
    def forward(*tensors: Array) -> Array:
        return tensors[0].new_zeros(())

    @staticmethod
    def setup_context(context: Any, inputs: tuple[Array, ...], output: Array) -> None:
        pass

    @staticmethod
    def jvp(context: Any, *tangents: Array) -> Array:
        raise NotImplementedError(NOT_OFFERED)
