"""The bodies that are made of triangles: height fields and triangle meshes."""

import os
from typing import Any, Literal

import numpy as np

from .. import _native
from .._core.arguments import read_choice, read_numbers, read_point
from .._core.arrays import Array, framework_of
from .shape import Shape

_DIAGONALS = ("main", "anti")  # They are in the order of abut_diagonal.


def read_constant(owner: str, name: str, value: Any) -> Array:
    """Reads an array that a body is made from, which no framework can then differentiate."""
    if isinstance(value, str | os.PathLike) or hasattr(value, "vertices"):
        raise TypeError(
            f"{owner}: {name} is a {type(value).__name__}; expected an array, such as a loaded "
            "mesh's .vertices and .faces"
        )
    if np.ma.is_masked(value):
        raise ValueError(f"{owner}: {name} has masked entries; give them values with .filled()")
    try:
        return read_numbers(owner, name, value)
    except ValueError as error:
        if framework_of(value) is None:
            raise
        raise ValueError(
            f"{error}. A {owner} is a constant on the host: only its pose can be traced or "
            "differentiated"
        ) from None


def read_rows(owner: str, name: str, value: Any, most: int) -> Array:
    """Reads an array of [n, 3]."""
    rows = read_constant(owner, name, value)
    if rows.ndim != 2 or rows.shape[1] != 3:
        raise ValueError(f"{owner}: {name} has shape {rows.shape}; expected [n, 3]")
    if not 1 <= len(rows) <= most:
        raise ValueError(f"{owner}: there are {len(rows)} {name}; expected 1 to {most}")
    return rows


def read_mesh(owner: str, vertices: Any, triangles: Any) -> tuple[Array, Array]:
    """Returns them in float64 and int32."""
    vertices = read_rows(owner, "vertices", vertices, 3 * _native.MAX_TRIANGLES)
    triangles = read_rows(owner, "triangles", triangles, _native.MAX_TRIANGLES)
    if triangles.dtype.kind == "f":
        raise TypeError(f"{owner}: triangles must hold integers, not {triangles.dtype}")
    for row, corner in np.argwhere((triangles < 0) | (triangles >= len(vertices)))[:1]:
        raise ValueError(
            f"{owner}: triangles[{row}] holds {triangles[row, corner]}; it must be from 0 to "
            f"{len(vertices) - 1}"
        )
    return np.asarray(vertices, float), np.asarray(triangles, np.int32)


class HeightField(Shape):
    """Ground on a regular grid, which is solid below and has no side walls.

    A body that has sunk below it is pushed up. It meets convex bodies and compounds, in `distance`,
    in scenes and with rays.

    Args:
        heights: [n_x, n_y], with 2 to 8,193 on each side. `heights[i, j]` is at
            `origin + (i * spacing[0], j * spacing[1])`.
        spacing: (dx, dy), or one number for both.
        origin: (x, y) of `heights[0, 0]`.
        diagonal: "main" joins each cell's corners (i, j) and (i + 1, j + 1), and "anti" joins the
            other two.
    """

    _FAMILY = "height_field"
    _has_composites = True
    spacing: tuple[float, ...]
    origin: tuple[float, ...]
    diagonal: str

    def __init__(
        self,
        heights: Any,
        spacing: Any = (1.0, 1.0),
        *,
        origin: Any = (0.0, 0.0),
        diagonal: Literal["main", "anti"] = "main",
    ) -> None:
        heights = read_constant("HeightField", "heights", heights)
        most = _native.MAX_FIELD_SAMPLES
        if heights.ndim != 2 or not 2 <= min(heights.shape) <= max(heights.shape) <= most:
            raise ValueError(
                f"HeightField: heights has shape {heights.shape}; expected [n_x, n_y], with 2 to "
                f"{most} on each side"
            )
        read_choice("HeightField: diagonal", diagonal, _DIAGONALS)
        spacing = read_numbers("HeightField", "spacing", spacing)
        self._define(
            _heights=np.asarray(heights, float).tobytes(),
            _samples=heights.shape,
            spacing=read_point(
                "HeightField", "spacing", spacing if spacing.ndim else [spacing] * 2, 2
            ),
            origin=read_point("HeightField", "origin", origin, 2),
            diagonal=diagonal,
        )

    @staticmethod
    def _constructor_arguments(given: dict[str, Any]) -> tuple[Any, ...]:
        names = ("_heights", "_samples", "spacing", "origin")
        return *(given[name] for name in names), _DIAGONALS.index(given["diagonal"])

    @property
    def heights(self) -> Array:
        """[n_x, n_y], which cannot be written to."""
        return np.frombuffer(self._parameters["_heights"]).reshape(self._parameters["_samples"])

    def mesh(self, resolution: int = 32) -> tuple[Any, Any]:
        """Its own vertices [V, 3] and triangles [F, 3], at any resolution.

        The triangles wind upwards, and are in the order by which a result's `part` numbers them.
        """
        heights = self.heights
        places = np.moveaxis(np.indices(heights.shape), 0, -1) * self.spacing + self.origin
        vertices = np.concatenate([places, heights[..., None]], -1).reshape(-1, 3)
        number = np.arange(heights.size, dtype=np.int32).reshape(heights.shape)
        first, along_x = number[:-1, :-1], number[1:, :-1]
        along_y, last = number[:-1, 1:], number[1:, 1:]
        if self.diagonal == "main":
            corners = (first, along_x, last, first, last, along_y)
        else:
            corners = (along_x, last, along_y, first, along_x, along_y)
        return vertices, np.stack(corners, -1).reshape(-1, 3)

    def __repr__(self) -> str:
        return (
            f"{type(self).__name__}(<heights {self.heights.shape}>, spacing={self.spacing}, "
            f"origin={self.origin}, diagonal={self.diagonal!r})"
        )


class TriangleMesh(Shape):
    """A surface of triangles, which has two sides and no inside. It need not be closed.

    Equal vertices are joined, winding does not matter, and triangles that have no area or that
    repeat another are left out. It meets convex bodies and compounds, in `distance`, in scenes and
    with rays. A body whose centre has passed through it is pushed out on the far side, so a solid
    object that is gripped or struck hard is better as a `Compound`.

    Args:
        vertices: [V, 3].
        triangles: [F, 3]: indices of those, for up to 8,388,608 triangles.
    """

    _FAMILY = "triangle_mesh"
    _has_composites = True

    def __init__(self, vertices: Any, triangles: Any) -> None:
        vertices, triangles = read_mesh("TriangleMesh", vertices, triangles)
        self._define(_vertices=vertices.tobytes(), _triangles=triangles.tobytes())

    @property
    def vertices(self) -> Array:
        """[V, 3], as they were given. Neither this nor `triangles` can be written to."""
        return np.frombuffer(self._parameters["_vertices"]).reshape(-1, 3)

    @property
    def triangles(self) -> Array:
        """[F, 3], as they were given. A result's `part` is a row of this."""
        return np.frombuffer(self._parameters["_triangles"], np.int32).reshape(-1, 3)

    def mesh(self, resolution: int = 32) -> tuple[Any, Any]:
        """Its own vertices and triangles, at any resolution."""
        return self.vertices, self.triangles

    def __repr__(self) -> str:
        counts = f"<{len(self.vertices)} vertices>, <{len(self.triangles)} triangles>"
        return f"{type(self).__name__}({counts})"
