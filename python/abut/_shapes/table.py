"""Tables of shapes, which let one batch mix them."""

import numbers
import operator
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from .._core.arguments import ANY_EXTENT, read_numbers
from .._core.arrays import BAD_INDEX, MAX_INT32, framework_of, is_compiling
from .._frameworks.pytrees import pytree
from . import native_tables
from .parameters import read_size
from .shape import Shape

_MAX_SHAPES_SHOWN = 8


class Selection(Shape):
    """`table[index]`: a shape for each pair. `resized(sizes=...)` gives each its own sizes too, as
    [..., most sizes of any shape in the table], in the order of each shape's constructor."""

    _SIZES = {"sizes": ANY_EXTENT}  # The table sets the width.

    def _define(self, **parameters: Any) -> None:
        table = parameters["table"]
        sizes = parameters["sizes"]
        if sizes is not None:
            parameters["sizes"] = read_size("ShapeTable", "sizes", sizes, table._size_count)
        self._parameters = parameters
        self._index = parameters["index"]
        self._has_pair_sizes = sizes is not None
        self._has_composites = table._has_composites
        self._attach(table._key, table._size_count)

    def _is_leaf(self, name: str) -> bool:
        return name == "index" or super()._is_leaf(name)

    def __reduce__(self) -> tuple[Any, ...]:
        """This class is private, so a pickle makes `table[()]` and then sets its parameters."""
        return operator.getitem, (self._parameters["table"], ()), self._parameters


@pytree
class ShapeTable:
    """Shapes that one batch can mix: `table[index]`, for an integer array, is one for each pair.

    In an array, an index that is negative or too large fails that pair with `Status.BAD_SHAPE`. A
    single integer gives the shape itself, as a list would.
    """

    def __init__(self, shapes: Iterable[Shape]) -> None:
        self._shapes = tuple(shapes)
        keys = []
        for place, shape in enumerate(self._shapes):
            if not isinstance(shape, Shape):
                raise TypeError(f"shapes[{place}] must be a Shape, not {type(shape).__name__}")
            if shape._varies():
                raise ValueError(
                    f"shapes[{place}] varies from pair to pair; put plain shapes in the table, and "
                    "use table[index].resized(sizes=...)"
                )
            keys.append(shape._key)
        self._has_composites = any(shape._has_composites for shape in self._shapes)
        self._key, self._size_count = native_tables.build("join", tuple(keys), self._has_composites)
        self._table = None if is_compiling() else native_tables.find(self._key)

    def __getitem__(self, index: Any) -> Shape:
        if isinstance(index, numbers.Integral):
            if not -len(self) <= int(index) < len(self):
                raise IndexError(f"index {index} is outside a table of {len(self)} shapes")
            return self._shapes[int(index)]
        if not framework_of(index):
            index = read_numbers("ShapeTable", "index", index)
            if index.dtype.kind == "f" and index.size:
                raise TypeError(f"ShapeTable: index must hold integers, not {index.dtype}")
            if index.dtype != np.int32:  # One that is too large must not wrap round into the table.
                fits = (index >= -1) & (index <= MAX_INT32)
                index = np.where(fits, index.astype(np.int32), np.int32(BAD_INDEX))
        result = Selection()
        result._define(table=self, index=index, sizes=None)
        return result

    def _own_sizes(self) -> Any:
        """[row, size]: each shape's own, padded with ones."""
        rows = [[part for part, _ in shape._size_parts()] for shape in self._shapes]
        return np.array([row + [1.0] * (self._size_count - len(row)) for row in rows], float)

    def __len__(self) -> int:
        return len(self._shapes)

    def __iter__(self) -> Iterator[Shape]:
        return iter(self._shapes)

    def __repr__(self) -> str:
        if len(self) > _MAX_SHAPES_SHOWN:
            return f"ShapeTable(<{len(self)} shapes>)"
        return f"ShapeTable({list(self._shapes)})"

    def __reduce__(self) -> tuple[Any, ...]:
        return ShapeTable, (self._shapes,)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ShapeTable) and self._key == other._key

    def __hash__(self) -> int:
        return hash(self._key)

    def _flatten(self) -> tuple[tuple[()], "ShapeTable"]:
        return (), self

    @staticmethod
    def _unflatten(table: "ShapeTable", _: tuple[()]) -> "ShapeTable":
        return table
