"""Gives a Warp array as much of NumPy's interface as this package uses.

Warp keeps a vector's or a matrix's axes in the dtype, has from one to four others, and has no
broadcasting. A view has plain axes over the same memory. This module is its `xp`. Nothing here
imports Warp until one of its arrays has come.
"""

import dataclasses
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from . import warp_recording

Extents = tuple[int, ...]

_MAX_ARRAY_AXES = 4
_MAX_DTYPE_AXES = 2  # These are a matrix's.


def _row_major(shape: Extents, itemsize: int) -> Extents:
    return tuple(itemsize * math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


def _split_axes(shape: Extents, dtype: str, least_dtype_axes: int = 0) -> tuple[Extents, Any]:
    """Warp's own shape and dtype for an array with these plain axes."""
    import warp as wp

    count = max(len(shape) - _MAX_ARRAY_AXES, least_dtype_axes)
    if count > _MAX_DTYPE_AXES:
        raise ValueError(f"an array of shape {shape} has more axes than Warp allows")
    outer = shape[: len(shape) - count] or (1,)
    scalar = getattr(wp, dtype)
    if count == 0:
        return outer, scalar
    if count == 1:
        return outer, wp.types.vector(shape[-1], scalar)
    return outer, wp.types.matrix(shape[-2:], scalar)


@dataclasses.dataclass(frozen=True, eq=False)
class WarpView:
    memory: Any
    """This Warp array holds the numbers."""
    dtype: str
    itemsize: int
    shape: Extents
    strides: Extents
    """These count bytes, as does the offset."""
    offset: int = 0

    @classmethod
    def of(cls, array: Any) -> "WarpView":
        import warp as wp

        warp_recording.refuse_gradient(array)
        scalar = getattr(array.dtype, "_wp_scalar_type_", array.dtype)
        if not (wp.types.type_is_scalar(scalar) or scalar is wp.bool):
            raise TypeError(f"a Warp array must hold numbers, not {wp.types.type_repr(scalar)}")
        itemsize = wp.types.type_size_in_bytes(scalar)
        if any(stride % itemsize for stride in array.strides):
            raise ValueError(
                f"a Warp array's strides, {array.strides}, are not whole numbers apart"
            )
        inner = tuple(getattr(array.dtype, "_shape_", ()))
        strides = (*array.strides, *_row_major(inner, itemsize))
        return cls(array, scalar.__name__, itemsize, (*array.shape, *inner), strides)

    @property
    def device(self) -> Any:
        return self.memory.device

    @property
    def ndim(self) -> int:
        return len(self.shape)

    def __len__(self) -> int:
        return self.shape[0]

    def _is_row_major(self, first_axis: int = 0) -> bool:
        axes = zip(self.shape, self.strides, _row_major(self.shape, self.itemsize), strict=True)
        return all(extent <= 1 or got == wanted for extent, got, wanted in [*axes][first_axis:])

    def _laid_out(self, shape: Sequence[int], strides: Sequence[int], shift: int = 0) -> "WarpView":
        offset = self.offset + shift
        return WarpView(self.memory, self.dtype, self.itemsize, (*shape,), (*strides,), offset)

    def as_array(self, least_dtype_axes: int = 0) -> Any:
        """A Warp array on the same memory, with last axes in its dtype if it has too many."""
        import warp as wp

        shape, dtype = _split_axes(self.shape, self.dtype, least_dtype_axes)
        source = self if self._is_row_major(len(shape)) else self.copy()
        array = wp.array(
            ptr=(source.memory.ptr or 0) + source.offset,
            dtype=dtype,
            shape=shape,
            strides=source.strides[: len(shape)] or None,
            device=self.device,
        )
        array._held_by_abut = source.memory
        return array

    def __getitem__(self, key: Any) -> "WarpView":
        """Takes integers, slices, None and ..., or whole axes and then one view of indices."""
        key = key if isinstance(key, tuple) else (key,)
        if isinstance(key[-1], WarpView):
            return self._take(key[-1], len(key) - 1)
        n_named = sum(part is not None and part is not ... for part in key)
        if n_named > self.ndim:
            raise IndexError(f"an array of shape {self.shape} has too few axes")
        axes = iter(zip(self.shape, self.strides, strict=True))
        kept = []
        shift = 0
        for part in key:
            if part is None:
                kept.append((1, 0))
            elif part is ...:
                kept += [next(axes) for _ in range(self.ndim - n_named)]
            else:
                extent, stride = next(axes)
                chosen = range(extent)[part]
                if isinstance(chosen, range):
                    kept.append((len(chosen), stride * chosen.step))
                shift += stride * (chosen.start if isinstance(chosen, range) else chosen)
        kept += axes
        return self._laid_out([each[0] for each in kept], [each[1] for each in kept], shift)

    def _with_first(self, axis: int) -> "WarpView":
        order = [axis, *(other for other in range(self.ndim) if other != axis)]
        return self._laid_out([self.shape[k] for k in order], [self.strides[k] for k in order])

    def _take(self, rows: "WarpView", axis: int) -> "WarpView":
        """The rows must be within the axis."""
        before = self.shape[:axis]
        after = self.shape[axis + 1 :]
        listed = rows.reshape(math.prod(rows.shape))
        result = empty((*before, len(listed), *after), self.dtype, self.device)
        _launch("take_rows", self._with_first(axis), listed, result._with_first(axis))
        return result.reshape(*before, *rows.shape, *after)

    def reshape(self, *shape: Any) -> "WarpView":
        shape = shape[0] if shape and isinstance(shape[0], tuple) else shape
        if math.prod(shape) != math.prod(self.shape):
            raise ValueError(f"an array of shape {self.shape} cannot have the shape {shape}")
        long_axes = [each for each in zip(self.shape, self.strides, strict=True) if each[0] != 1]
        if [extent for extent, _ in long_axes] == [extent for extent in shape if extent != 1]:
            strides = (stride for _, stride in long_axes)
            return self._laid_out(shape, [0 if extent == 1 else next(strides) for extent in shape])
        source = self if self._is_row_major() else self.copy()
        return source._laid_out(shape, _row_major(shape, self.itemsize))

    def copy(self) -> "WarpView":
        return self.astype(self.dtype)

    def astype(self, dtype: str) -> "WarpView":
        return _apply("cast", dtype, self)

    def clip(self, low: int, high: int) -> "WarpView":
        return _apply("clamp", self.dtype, self, _like(self, low), _like(self, high))

    def __eq__(self, other: Any) -> "WarpView":  # type: ignore[override]
        return _apply("equal", "bool", self, _like(self, other))

    def __ne__(self, other: Any) -> "WarpView":  # type: ignore[override]
        is_equal = self.__eq__(other)
        return is_equal.__eq__(False)

    def __and__(self, other: Any) -> "WarpView":
        return _apply("common_bits", self.dtype, self, _like(self, other))


def _launch(kernel: str, *views: WarpView) -> None:
    """Runs a thread for each number of the last view, which is the result."""
    import warp as wp

    from . import warp_kernels

    result = views[-1]
    if result.ndim > _MAX_ARRAY_AXES:
        for row in range(len(result)):
            _launch(kernel, *(view[row] for view in views))
        return
    arrays = [view[(..., *[None] * (_MAX_ARRAY_AXES - view.ndim))].as_array() for view in views]
    warp_recording.hold_while_captured(result.device, *arrays)
    function = getattr(warp_kernels, kernel)
    wp.launch(function, arrays[-1].shape, arrays, device=result.device, record_tape=False)


def _apply(kernel: str, dtype: str, *operands: WarpView) -> WarpView:
    shape = np.broadcast_shapes(*(operand.shape for operand in operands))
    result = empty(shape, dtype, operands[0].device)
    _launch(kernel, *(broadcast_to(operand, shape) for operand in operands), result)
    return result


def _like(view: WarpView, value: Any) -> WarpView:
    """Makes a number a view with the same dtype and device."""
    if isinstance(value, WarpView):
        return value
    result = empty((), view.dtype, view.device)
    result.memory.fill_(value)
    return result


def empty(shape: Extents, dtype: str, device: Any, least_dtype_axes: int = 0) -> WarpView:
    """Its `memory` has the same axes, or one of extent 1 if there are none."""
    import warp as wp

    outer, element = _split_axes(shape, dtype, least_dtype_axes)
    return WarpView.of(wp.empty(outer, dtype=element, device=device)).reshape(shape)


def asarray(value: Any, device: Any) -> WarpView:
    """A Warp array is used in place, and anything else is copied to the device."""
    import warp as wp

    if isinstance(value, WarpView):
        return value
    if isinstance(value, wp.array):
        return WarpView.of(value)
    if device.is_cuda and warp_recording.is_capturing(device):
        raise ValueError(
            "a graph cannot capture the copy of a list, a number or a NumPy array to the GPU; give "
            "abut Warp's arrays, and make the same call once before the capture"
        )
    numbers = np.asarray(value)
    flat = wp.array(numbers.ravel(), dtype=wp.dtype_from_numpy(numbers.dtype), device=device)
    return WarpView.of(flat).reshape(numbers.shape)


def broadcast_to(view: WarpView, shape: Extents) -> WarpView:
    padded = view[(*[None] * (len(shape) - view.ndim), ...)]
    axes = zip(padded.shape, padded.strides, strict=True)
    return view._laid_out(shape, [0 if extent == 1 else stride for extent, stride in axes])


def zeros_like(view: WarpView) -> WarpView:
    return broadcast_to(_like(view, 0), view.shape)


def where(mask: WarpView, yes: Any, no: WarpView) -> WarpView:
    return _apply("choose", no.dtype, mask, _like(no, yes), no)


def concatenate(views: Sequence[WarpView], axis: int) -> WarpView:
    shape = list(views[0].shape)
    shape[axis] = sum(view.shape[axis] for view in views)
    result = empty(tuple(shape), views[0].dtype, views[0].device)
    whole_axes = [slice(None)] * (axis % len(shape))
    start = 0
    for view in views:
        end = start + view.shape[axis]
        _launch("cast", view, result[(*whole_axes, slice(start, end))])
        start = end
    return result
