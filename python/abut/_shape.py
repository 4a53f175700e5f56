"""What all shapes share, and tables of them."""

import numbers
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

import numpy as np

from . import _frameworks, _tables
from ._fields import Array

ShapeType = TypeVar("ShapeType", bound="Shape")


def _holds_tensor(value: object) -> bool:
    if isinstance(value, tuple | list):
        return any(type(part) is not float and _holds_tensor(part) for part in value)
    return _frameworks.framework_of(value) is not None


def as_numbers(owner: str, name: str, value: object) -> Any:
    """A NumPy array of real numbers."""
    if isinstance(value, tuple | list) and _holds_tensor(value):  # it would lose their gradients
        raise TypeError(f"{owner}: {name} is a sequence that holds tensors; stack them into one")
    try:
        array = np.asarray(value)
    except (ValueError, TypeError, RuntimeError) as error:
        raise ValueError(f"{owner}: {name} is not a regular array of numbers ({error})") from None
    if array.dtype.kind not in "iuf":
        raise TypeError(f"{owner}: {name} must hold real numbers, not {array.dtype}")
    return array


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _is_fit(owner: str, name: str, size: Any) -> Any:
    may_vanish = owner == "TruncatedCone" and name != "half_length"
    return (size >= 0 if may_vanish else size > 0) & (size < float("inf"))


def _read_size(owner: str, name: str, value: Any, width: int) -> Any:
    """A float or a tuple of floats if the size is one for all pairs. Otherwise an array, or a tuple
    of one array or float for each part. A width of 0 is a single number."""
    if width and isinstance(value, tuple | list) and len(value) == width:
        if all(_is_number(part) for part in value):
            return tuple(float(part) for part in value)
        # A tuple of arrays is one for each axis. A list could as well be one for each pair.
        ranks = [
            part.ndim
            for part in value
            if _frameworks.framework_of(part) or isinstance(part, np.ndarray)
        ]
        if ranks and (isinstance(value, tuple) or not any(ranks)):
            return tuple(_read_size(owner, name, part, 0) for part in value)
    if not width and _is_number(value):
        return float(value)
    array = value if _frameworks.framework_of(value) else as_numbers(owner, name, value)
    if width and tuple(array.shape[-1:]) != (width,):
        raise ValueError(f"{owner}: {name} has shape {tuple(array.shape)}; expected [..., {width}]")
    if not _frameworks.framework_of(array):
        if array.ndim == bool(width):
            return tuple(array.astype(float).tolist()) if width else float(array)
        if owner != "ShapeTable" and not np.all(_is_fit(owner, name, array)):
            raise ValueError(f"{owner}: every {name} must be finite and positive")
    return array


def _is_fixed(size: object) -> bool:
    return all(isinstance(part, float) for part in (size if isinstance(size, tuple) else (size,)))


class Shape:
    """A convex body. Shapes are immutable, and their parameters are attributes.

    Each size may be an array whose leading axes broadcast with the poses', and three sizes may be a
    tuple of one number or array for each axis. Such arrays are read afresh at every solve, where a
    pair whose sizes are unfit gets `Status.BAD_SHAPE`, and alpha is differentiable in them. They
    are the shape's only leaves as a JAX pytree: sizes that are plain numbers are constants.
    """

    _SIZES: ClassVar[
        dict[str, int]
    ] = {}  # the size parameters in the C API's order, and their widths
    _parameters: dict[str, Any]
    _key: int
    _size_count: int
    _table: Any = None  # keeps the native table alive
    _index: Array = None
    _leaves: tuple[str, ...] = ()  # once JAX has rebuilt it, as it may with anything for the arrays
    _varies = False  # each pair is handed its sizes

    def __init_subclass__(cls) -> None:
        _frameworks.add_pytree(cls)

    def _define(self, **parameters: Any) -> None:
        kind = self._kind()
        varies = False
        for name, width in self._SIZES.items():
            parameters[name] = _read_size(kind, name, parameters[name], width)
            varies = varies or not _is_fixed(parameters[name])
        for name in self._SIZES if varies else ():  # the table checks them only if none varies
            for part in (
                parameters[name] if isinstance(parameters[name], tuple) else (parameters[name],)
            ):
                if isinstance(part, float) and not _is_fit(kind, name, part):
                    raise ValueError(f"{kind}: {name} holds {part}; it must be finite and positive")
        self._parameters, self._varies = parameters, varies
        self._attach(*_tables.build(kind, self._table_arguments()))

    def _attach(self, key: int, size_count: int) -> None:
        self._key, self._size_count = key, size_count
        if not _frameworks.is_compiling():
            self._table = _tables.find(key)

    @classmethod
    def _kind(cls) -> str:
        """The name of the built-in class, also for a user's subclass of it."""
        return next(base.__name__ for base in cls.__mro__ if Shape in base.__bases__)

    def _table_arguments(self) -> tuple[Any, ...]:
        """Sizes that vary are ones in the table, so that one table serves whatever they are."""
        arguments = dict(self._parameters)
        for name, width in self._SIZES.items() if self._varies else ():
            arguments[name] = (1.0,) * width if width else 1.0
        return tuple(arguments.values())

    def _size_parts(self) -> list[tuple[Any, int]]:
        """The pieces that make up a pair's sizes, each with its width."""
        parts = []
        for name, width in self._SIZES.items():
            size = self._parameters[name]
            parts += [(part, 0) for part in size] if isinstance(size, tuple) else [(size, width)]
        return parts

    def resized(self: ShapeType, **sizes: Any) -> ShapeType:
        """The same shape with some of its sizes replaced."""
        for name in sizes:
            if name not in self._SIZES:
                raise TypeError(
                    f"{name} is not one of {self._kind()}'s sizes: {', '.join(self._SIZES)}"
                )
        result = type(self).__new__(type(self))
        result._define(**{**self._parameters, **sizes})
        return result

    def mesh(self, resolution: int = 32) -> tuple[Any, Any]:
        """Vertices [V, 3] on the surface, and triangles [F, 3] that wind outwards, for plotting."""
        from ._mesh import mesh

        if self._varies or self._index is not None:
            raise ValueError("only a shape that is the same for every pair has a mesh")
        return mesh(self, resolution)

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            if name.startswith("_") or name not in self._parameters:
                raise AttributeError(f"{type(self).__name__} has no attribute {name!r}")
            return self._parameters[name]

        def __setattr__(self, name: str, value: Any) -> None:
            if not name.startswith("_") and name in getattr(self, "_parameters", ()):
                raise AttributeError(
                    f"shapes are immutable; use resized({name}=...) or make another"
                )
            object.__setattr__(self, name, value)

    def _identity(self) -> object:
        return (id(self),) if self._varies or self._index is not None else self._key

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Shape) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())

    def __repr__(self) -> str:
        shown = ", ".join(f"{name}={_show(value)}" for name, value in self._parameters.items())
        return f"{type(self).__name__}({shown})"

    def __getstate__(self) -> dict[str, Any]:
        return self._parameters

    def __setstate__(self, parameters: dict[str, Any]) -> None:
        self._define(**parameters)

    def _flatten(self) -> tuple[tuple[Any, ...], "_Frame"]:
        varying = self._leaves or tuple(name for name in self._parameters if self._is_leaf(name))
        return tuple(self._parameters[name] for name in varying), _Frame(self, varying)

    def _is_leaf(self, name: str) -> bool:
        return self._varies and name in self._SIZES and not _is_fixed(self._parameters[name])

    @classmethod
    def _unflatten(cls, frame: "_Frame", leaves: tuple[Any, ...]) -> "Shape":
        result = cls.__new__(cls)
        result.__dict__.update(frame.attributes)
        result._parameters = {**result._parameters, **dict(zip(frame.varying, leaves, strict=True))}
        if "index" in frame.varying:
            result._index = result._parameters["index"]
        return result


class _Frame:
    """A shape less its arrays. JAX traces a function again only when this changes."""

    def __init__(self, shape: Shape, varying: tuple[str, ...]) -> None:
        fixed = {
            name: None if name in varying else value for name, value in shape._parameters.items()
        }
        self.attributes = {
            **shape.__dict__,
            "_parameters": fixed,
            "_index": None,
            "_leaves": varying,
        }
        self.varying = varying
        self.identity = (shape._key, varying, tuple(fixed[name] for name in shape._SIZES))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Frame) and self.identity == other.identity

    def __hash__(self) -> int:
        return hash(self.identity)


def _show(value: Any) -> str:
    if hasattr(value, "shape") and len(value.shape) > 0:
        return f"<array {tuple(value.shape)}>"
    return f"<{len(value)} rows>" if isinstance(value, tuple) and len(value) > 12 else repr(value)


class Selection(Shape):
    """`table[index]`: a shape for each pair. `resized(sizes=...)` gives each its own sizes too, as
    [..., most sizes of any shape in the table], in the order of each shape's constructor."""

    _SIZES: ClassVar[dict[str, int]] = {"sizes": -1}

    def _define(self, **parameters: Any) -> None:
        table, sizes = parameters["table"], parameters["sizes"]
        if sizes is not None:
            parameters["sizes"] = _read_size("ShapeTable", "sizes", sizes, table._size_count)
        self._parameters, self._index, self._varies = (
            parameters,
            parameters["index"],
            sizes is not None,
        )
        self._attach(table._key, table._size_count)

    def _size_parts(self) -> list[tuple[Any, int]]:
        return [(part, abs(width) * self._size_count) for part, width in super()._size_parts()]

    def _is_leaf(self, name: str) -> bool:
        return name == "index" or super()._is_leaf(name)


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
            if shape._varies or shape._index is not None:
                raise ValueError(
                    f"shapes[{place}] varies from pair to pair; put plain shapes in the table, and "
                    "use table[index].resized(sizes=...)"
                )
            keys.append(shape._key)
        self._key, self._size_count = _tables.build("join", tuple(keys))
        self._table = None if _frameworks.is_compiling() else _tables.find(self._key)

    def __getitem__(self, index: Any) -> Shape:
        if isinstance(index, numbers.Integral):
            if not -len(self) <= int(index) < len(self):
                raise IndexError(f"index {index} is outside a table of {len(self)} shapes")
            return self._shapes[int(index)]
        if not _frameworks.framework_of(index):
            index = as_numbers("ShapeTable", "index", index)
            if index.dtype.kind == "f" and index.size:
                raise TypeError(f"ShapeTable: index must hold integers, not {index.dtype}")
            if index.dtype != np.int32:  # one that is too large must not wrap round into the table
                fits = (index >= -1) & (index < 2**31)
                index = np.where(fits, index.astype(np.int32), np.int32(-2))
        result = Selection()
        result._define(table=self, index=index, sizes=None)
        return result

    def __len__(self) -> int:
        return len(self._shapes)

    def __iter__(self) -> Iterator[Shape]:
        return iter(self._shapes)

    def __repr__(self) -> str:
        return (
            f"ShapeTable({list(self._shapes)})"
            if len(self) <= 8
            else f"ShapeTable(<{len(self)} shapes>)"
        )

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


_frameworks.add_pytree(ShapeTable)
