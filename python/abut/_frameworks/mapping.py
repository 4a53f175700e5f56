"""How vmap runs an operation on geoms: as one call, on all the rows' environments together."""

from collections.abc import Collection
from typing import Any

from .._core.operation import RATE, Call, NamedArrays


def takes_one_call(mapped: Collection[str], size: int) -> bool:
    """Whether to merge the `size` rows of the inputs that are `mapped`.

    A Jacobian maps only the tangents or cotangents of one step. It takes a call for each, since a
    scene would keep the memory for that many copies of its environments.
    """
    return size > 0 and not all(name.startswith(RATE) for name in mapped)


def merge_rows(
    xp: Any, call: Call, inputs: NamedArrays, mapped: Collection[str], size: int
) -> tuple[Call, NamedArrays]:
    """The inputs that are `mapped` have the rows' axis first. Each output of the call that this
    returns is [row × env, ...]."""
    n_envs = call.settings.n_envs
    merged = {}
    for name, array in inputs.items():
        if name not in mapped and array.shape[0] == 1:
            merged[name] = array  # Every environment shares it as it is.
            continue
        own = tuple(array.shape[2 if name in mapped else 1 :])
        merged[name] = xp.broadcast_to(array, (size, n_envs, *own)).reshape(size * n_envs, *own)
    settings = call.settings._replace(n_envs=size * n_envs)
    return Call(call.operation, settings, call.outputs), merged


def split_rows(call: Call, output: Any, size: int) -> Any:
    """`call` is the one that was mapped."""
    return output.reshape(size, call.settings.n_envs, *output.shape[1:])
