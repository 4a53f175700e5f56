"""The smooth shapes. Those of revolution lie along z, and LSE(f) = log(Σ exp(beta fᵢ))/beta."""

import numbers
from typing import Any, ClassVar

from ._shape import Shape, as_numbers

Size = Any  # a number, or an array of them for the pairs of a batch
Sizes = Any  # three numbers, or an array [..., 3]


def _whole(owner: str, n: Any) -> int:
    if not isinstance(n, numbers.Real) or isinstance(n, bool):
        raise TypeError(f"{owner}: n must be a whole number, not {type(n).__name__}")
    if not abs(n) < 2**31 or n != int(n):  # type: ignore[call-overload, operator]
        raise ValueError(f"{owner}: n is {n}; it must be a small whole number")
    return int(n)  # type: ignore[call-overload, no-any-return]


def _number(owner: str, name: str, value: Any) -> float:
    if not isinstance(value, numbers.Real) or isinstance(value, bool):
        raise TypeError(f"{owner}: {name} must be one number, not {type(value).__name__}")
    return float(value)


def _center(owner: str, value: Any) -> tuple[float, ...]:
    center = as_numbers(owner, "center", value).astype(float)
    if center.shape != (3,):
        raise ValueError(f"{owner}: center has shape {center.shape}; expected (3,)")
    return tuple(center.tolist())


class Sphere(Shape):
    """|y| ≤ radius."""

    _SIZES: ClassVar[dict[str, int]] = {"radius": 0}
    radius: Size

    def __init__(self, radius: Size) -> None:
        self._define(radius=radius)


class Ellipsoid(Shape):
    """|y/semi_axes| ≤ 1."""

    _SIZES: ClassVar[dict[str, int]] = {"semi_axes": 3}
    semi_axes: Sizes

    def __init__(self, semi_axes: Sizes) -> None:
        self._define(semi_axes=semi_axes)


class Superellipsoid(Shape):
    """Σ ((yᵢ/semi_axesᵢ)² + ε)ⁿ ≤ 1: an ellipsoid for n = 1, and nearly a box for large n."""

    _SIZES: ClassVar[dict[str, int]] = {"semi_axes": 3}
    semi_axes: Sizes
    n: int

    def __init__(self, semi_axes: Sizes, n: int) -> None:
        self._define(semi_axes=semi_axes, n=_whole("Superellipsoid", n))


class SuperCylinder(Shape):
    """((ρ/radius)² + ε)ⁿ + ((z/half_length)² + ε)ⁿ ≤ 1: nearly a cylinder for large n."""

    _SIZES: ClassVar[dict[str, int]] = {"radius": 0, "half_length": 0}
    radius: Size
    half_length: Size
    n: int

    def __init__(self, radius: Size, half_length: Size, n: int) -> None:
        self._define(radius=radius, half_length=half_length, n=_whole("SuperCylinder", n))


class SmoothBox(Shape):
    """LSE(±yᵢ/half_extentsᵢ - 1) ≤ 0: a box whose edges are rounded over about 1/beta of it."""

    _SIZES: ClassVar[dict[str, int]] = {"half_extents": 3}
    half_extents: Sizes
    beta: float

    def __init__(self, half_extents: Sizes, beta: float) -> None:
        self._define(half_extents=half_extents, beta=_number("SmoothBox", "beta", beta))


class SmoothCone(Shape):
    """A truncated cone with rounded rims, from z = -below to z = +above."""

    _SIZES: ClassVar[dict[str, int]] = {"radius_bottom": 0, "radius_top": 0, "below": 0, "above": 0}
    radius_bottom: Size
    radius_top: Size
    below: Size
    above: Size
    beta: float

    def __init__(
        self, radius_bottom: Size, radius_top: Size, below: Size, above: Size, beta: float
    ) -> None:
        self._define(
            radius_bottom=radius_bottom,
            radius_top=radius_top,
            below=below,
            above=above,
            beta=_number("SmoothCone", "beta", beta),
        )


class SmoothPolytope(Shape):
    """A y ≤ b with rounded edges: LSE((aᵢ·y - bᵢ)/L) ≤ 0, for unit rows aᵢ.

    L is the distance from the centre to the farthest face or, if `relative`, to each face's own.
    The body grows about `center`, which must be inside it. Its one size is `scale`, about the
    origin.
    """

    _SIZES: ClassVar[dict[str, int]] = {"scale": 0}
    A: tuple[tuple[float, ...], ...]
    b: tuple[float, ...]
    beta: float
    relative: bool
    center: tuple[float, ...]
    scale: Size

    def __init__(
        self,
        A: Any,
        b: Any,
        beta: float,
        relative: bool = False,
        *,
        center: Any = (0, 0, 0),
        scale: Size = 1.0,
    ) -> None:
        A, b = (as_numbers("SmoothPolytope", *each).astype(float) for each in (("A", A), ("b", b)))
        if A.ndim != 2 or A.shape[1] != 3:
            raise ValueError(f"SmoothPolytope: A has shape {A.shape}; expected [faces, 3]")
        if b.shape != A.shape[:1]:
            raise ValueError(
                f"SmoothPolytope: b has shape {b.shape}; expected {A.shape[:1]}, as A has"
            )
        self._define(
            A=tuple(map(tuple, A.tolist())),
            b=tuple(b.tolist()),
            beta=_number("SmoothPolytope", "beta", beta),
            relative=bool(relative),
            center=_center("SmoothPolytope", center),
            scale=scale,
        )


class UserShape(Shape):
    """A smooth convex body of your own, phi ≤ 0, from C source that defines

        void shape(const double *y, const double *parameters,
                   double *phi, double *gradient, double *hessian)

    and may include only <math.h>. It sets phi at the point y, its gradient, and all nine entries of
    its Hessian. The system's C compiler builds it for the CPU, and NVRTC for a GPU. It runs
    unchecked, as any C does. A wrong gradient or Hessian, or a body that is not convex, raises
    ValueError.

    The body grows about `center`, which must be inside it. Its one size is `scale`, about the
    origin.
    """

    _SIZES: ClassVar[dict[str, int]] = {"scale": 0}
    source: str
    name: str
    parameters: tuple[float, ...]
    center: tuple[float, ...]
    scale: Size

    def __init__(
        self,
        source: str,
        parameters: Any = (),
        *,
        name: str = "shape",
        center: Any = (0, 0, 0),
        scale: Size = 1.0,
    ) -> None:
        if not isinstance(source, str) or not isinstance(name, str):
            raise TypeError("UserShape: source and name must be strings")
        values = tuple(
            as_numbers("UserShape", "parameters", parameters).astype(float).ravel().tolist()
        )
        self._define(
            source=source,
            name=name,
            parameters=values,
            center=_center("UserShape", center),
            scale=scale,
        )
