"""Every use of PyTorch's private interface, each with a fallback for a release that lacks it.

This module does not import PyTorch, since `constant_when_compiled` is needed without it.
"""

import contextlib
import functools
import operator
import sys
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

from .._core.arrays import Array

Function = TypeVar("Function", bound=Callable[..., Any])


def constant_when_compiled(function: Function) -> Function:
    """Makes torch.compile call the function while it traces, instead of trying to trace it.

    This is all that torch.compiler.assume_constant_result does, but that takes seconds to import.
    A release that ignored the mark would break the graph there, and run the function eagerly.
    """
    function._dynamo_marked_constant = True  # type: ignore[attr-defined]
    return function


class _Probes(NamedTuple):
    transforms_are_active: Callable[[], bool]
    count_dispatch_modes: Callable[[], int]
    has_storage: Callable[[Array], bool]
    is_zero_tensor: Callable[[Array], bool]
    is_functional: Callable[[Array], bool]
    will_execute: Callable[[Any], bool]
    is_mapped: Callable[[Array], bool]
    unwrap: Callable[[Array], Array]


# These are the probes' paths within torch, in the same order.
_PATHS = (
    "_C._are_functorch_transforms_active",
    "_C._len_torch_dispatch_stack",
    "_C._has_storage",
    "Tensor._is_zerotensor",
    "_is_functional_tensor",
    "_C._will_engine_execute_node",
    "_C._functorch.is_batchedtensor",
    "_C._functorch.get_unwrapped",
)


@functools.cache
def _find_probes() -> _Probes | None:
    try:
        return _Probes(*operator.attrgetter(*_PATHS)(sys.modules["torch"]))
    except AttributeError:
        return None


def transforms_are_active() -> bool:
    """Whether a transform of torch.func is looking on. torch.compile can trace this."""
    probe = getattr(sys.modules["torch"]._C, "_are_functorch_transforms_active", None)
    return probe is None or bool(probe())


def are_ordinary(tensors: Sequence[Array]) -> bool:
    """Whether their memory holds their values, with no transform, tracer or mode looking on.

    The fallback says no, which sends every call the slower way through PyTorch's dispatcher.
    """
    torch = sys.modules["torch"]
    probes = _find_probes()
    if probes is None or torch.jit.is_tracing():
        return False
    if probes.transforms_are_active() or probes.count_dispatch_modes():
        return False
    plain_types = (torch.Tensor, torch.nn.Parameter)
    return all(
        type(each) in plain_types
        and probes.has_storage(each)
        and not (each.is_meta or each.is_neg())
        and not (probes.is_zero_tensor(each) or probes.is_functional(each))
        for each in tensors
    )


def narrow_to_this_pass(context: Any, requires_grad: Sequence[bool]) -> list[bool]:
    """Of a Function's tensors that require grad, says which the running backward pass is after.

    The fallback says that it is after them all. It may then refuse a derivative that was not
    needed, but never gives a wrong one.
    """
    needed = list(requires_grad)
    probes = _find_probes()
    edges = getattr(context, "next_functions", ())
    if probes is None or len(edges) != len(needed) or probes.transforms_are_active():
        return needed
    for place, (node, _) in enumerate(edges):
        with contextlib.suppress(RuntimeError):  # It is raised for a leaf that autograd.grad wants.
            needed[place] = needed[place] and probes.will_execute(node)
    return needed


def without_mapping(tensor: Array) -> Array:
    """The whole tensor, of which vmap is showing one row.

    A transform outside the vmap knows a Function's outputs only as those. Without the probes,
    forward mode over vmap raises.
    """
    probes = _find_probes()
    while probes is not None and probes.is_mapped(tensor):
        tensor = probes.unwrap(tensor)
    return tensor
