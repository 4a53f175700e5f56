"""What every framework's adapter provides, and which adapter an array belongs to."""

from collections.abc import Callable
from typing import Any, Protocol

from .._core.arrays import Array, framework_of
from .._core.operation import Call, NamedArrays
from . import numpy_adapter


class Adapter(Protocol):
    """Each adapter is a module that has these functions."""

    def real_dtype(self, precision: str | None) -> str:
        """The dtype that is used when this precision, or none, is asked for."""

    def convert(self, value: Any, dtype: str, like: Array) -> Array:
        """The value as this framework's array, on the device of `like`.

        An array that is already fit is not copied. An integer that is too large for int32 is
        clipped, so that it cannot wrap round into a table.
        """

    def device_of(self, array: Array) -> int | None:
        """The number of the array's GPU, or CPU_DEVICE. None if it has no one device as yet."""

    def read_live(
        self, read: Callable[[], tuple[Array, ...]], check: Callable[[], None], dtype: str
    ) -> tuple[Array, ...]:
        """Returns what `convert` can take of these NumPy arrays of reals.

        A compiled program reads them again whenever it runs. `check` raises if it no longer may.
        """

    def run(self, call: Call, inputs: NamedArrays, owner: object = None) -> NamedArrays:
        """Returns the call's outputs. `owner` is kept alive for as long as the call may run."""

    def run_into(
        self, call: Call, inputs: NamedArrays, out: NamedArrays, owner: object = None
    ) -> None:
        """Writes the call's outputs into arrays that the caller has checked. Nothing is tracked."""


def adapter_for(array: object) -> Adapter:
    """An adapter imports its framework, so it is loaded only when that framework's arrays come."""
    framework = framework_of(array)
    if framework == "torch":
        from . import torch_adapter

        return torch_adapter
    if framework == "jax":
        from . import jax_adapter

        return jax_adapter
    if framework == "warp":
        from . import warp_adapter

        return warp_adapter
    if framework == "cupy":
        from . import cupy_adapter

        return cupy_adapter
    return numpy_adapter
