"""The kernels behind WarpView's arithmetic. Warp compiles each for the dtypes that it is given."""

from typing import Any

import warp as wp

# With a module each, a new dtype does not compile the other kernels again.
_kernel = wp.kernel(module="unique", enable_backward=False)


@_kernel
def cast(source: wp.array4d[Any], result: wp.array4d[Any]) -> None:
    i, j, k, m = wp.tid()
    result[i, j, k, m] = result.dtype(source[i, j, k, m])


@_kernel
def clamp(
    source: wp.array4d[Any], low: wp.array4d[Any], high: wp.array4d[Any], result: wp.array4d[Any]
) -> None:
    i, j, k, m = wp.tid()
    result[i, j, k, m] = wp.clamp(source[i, j, k, m], low[i, j, k, m], high[i, j, k, m])


@_kernel
def equal(first: wp.array4d[Any], second: wp.array4d[Any], result: wp.array4d[Any]) -> None:
    i, j, k, m = wp.tid()
    result[i, j, k, m] = first[i, j, k, m] == second[i, j, k, m]


@_kernel
def common_bits(first: wp.array4d[Any], second: wp.array4d[Any], result: wp.array4d[Any]) -> None:
    i, j, k, m = wp.tid()
    result[i, j, k, m] = result.dtype(int(first[i, j, k, m]) & int(second[i, j, k, m]))


@_kernel
def choose(
    mask: wp.array4d[Any], yes: wp.array4d[Any], no: wp.array4d[Any], result: wp.array4d[Any]
) -> None:
    i, j, k, m = wp.tid()
    result[i, j, k, m] = wp.where(mask[i, j, k, m], yes[i, j, k, m], no[i, j, k, m])


@_kernel
def take_rows(source: wp.array4d[Any], rows: wp.array4d[Any], result: wp.array4d[Any]) -> None:
    i, j, k, m = wp.tid()
    result[i, j, k, m] = source[rows[i, 0, 0, 0], j, k, m]
