"""The smooth shapes. Those of revolution lie along z, and LSE(f) = log(Σ exp(beta fᵢ))/beta."""

from typing import Any

from .._core.arguments import read_integer, read_number, read_numbers, read_point
from .parameters import SCALAR, Size, Sizes, read_faces, with_face_count
from .shape import Shape

__all__ = [
    "Ellipsoid",
    "SmoothBox",
    "SmoothCone",
    "SmoothPolytope",
    "Sphere",
    "SuperCylinder",
    "Superellipsoid",
    "UserShape",
]


class Sphere(Shape):
    """|y| ≤ radius."""

    _FAMILY = "sphere"
    _SIZES = {"radius": SCALAR}

    radius: Size

    def __init__(self, radius: Size) -> None:
        self._define(radius=radius)


class Ellipsoid(Shape):
    """|y/semi_axes| ≤ 1."""

    _FAMILY = "ellipsoid"
    _SIZES = {"semi_axes": 3}

    semi_axes: Sizes

    def __init__(self, semi_axes: Sizes) -> None:
        self._define(semi_axes=semi_axes)


class Superellipsoid(Shape):
    """Σ ((yᵢ/semi_axesᵢ)² + ε)ⁿ ≤ 1: an ellipsoid for n = 1, and nearly a box for large n."""

    _FAMILY = "superellipsoid"
    _SIZES = {"semi_axes": 3}

    semi_axes: Sizes
    n: int

    def __init__(self, semi_axes: Sizes, n: int) -> None:
        self._define(semi_axes=semi_axes, n=read_integer("Superellipsoid", "n", n))


class SuperCylinder(Shape):
    """((ρ/radius)² + ε)ⁿ + ((z/half_length)² + ε)ⁿ ≤ 1: nearly a cylinder for large n."""

    _FAMILY = "supercylinder"
    _SIZES = {"radius": SCALAR, "half_length": SCALAR}

    radius: Size
    half_length: Size
    n: int

    def __init__(self, radius: Size, half_length: Size, n: int) -> None:
        self._define(
            radius=radius, half_length=half_length, n=read_integer("SuperCylinder", "n", n)
        )


class SmoothBox(Shape):
    """LSE(±yᵢ/half_extentsᵢ - 1) ≤ 0: a box whose edges are rounded over about 1/beta of it."""

    _FAMILY = "smooth_box"
    _SIZES = {"half_extents": 3}

    half_extents: Sizes
    beta: float

    def __init__(self, half_extents: Sizes, beta: float) -> None:
        self._define(half_extents=half_extents, beta=read_number("SmoothBox", "beta", beta))


class SmoothCone(Shape):
    """A truncated cone with rounded rims, from z = -below to z = +above."""

    _FAMILY = "smooth_cone"
    _SIZES = {"radius_bottom": SCALAR, "radius_top": SCALAR, "below": SCALAR, "above": SCALAR}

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
            beta=read_number("SmoothCone", "beta", beta),
        )


class SmoothPolytope(Shape):
    """A y ≤ b with rounded edges: LSE((aᵢ·y - bᵢ)/L) ≤ 0, for unit rows aᵢ.

    L is the distance from the centre to the farthest face or, if `relative`, to each face's own.
    The body grows about `center`, which must be inside it. Its one size is `scale`, about the
    origin.
    """

    _FAMILY = "smooth_polytope"
    _SIZES = {"scale": SCALAR}
    _constructor_arguments = staticmethod(with_face_count)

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
        self._define(
            **read_faces("SmoothPolytope", A, b, 3),
            beta=read_number("SmoothPolytope", "beta", beta),
            relative=bool(relative),
            center=read_point("SmoothPolytope", "center", center),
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

    _FAMILY = "user"
    _SIZES = {"scale": SCALAR}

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
            read_numbers("UserShape", "parameters", parameters).astype(float).ravel().tolist()
        )
        self._define(
            source=source,
            name=name,
            parameters=values,
            center=read_point("UserShape", "center", center),
            scale=scale,
        )

    @staticmethod
    def _constructor_arguments(given: dict[str, Any]) -> tuple[Any, ...]:
        values = given["parameters"]
        return given["source"], given["name"], values, len(values), given["center"], given["scale"]
