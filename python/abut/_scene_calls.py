"""Hands a scene's arrays, as [env, item, ...], to the library from any framework."""

from typing import Any, NamedTuple

import numpy as np

from . import _arguments, _native
from ._fields import MATRIX, WXYZ, XYZW, Array, Extents
from ._frameworks import framework_of, is_compiling, namespace
from ._shape import as_numbers

COLLIDE, MEASURE, BOUNDS = range(3)
_PLACE = {name: place for place, name in enumerate(_native.SCENE_FIELDS)}

Layout = dict[str, tuple[Extents, str]]
"""The extents and the dtype of each output."""


class Numbers(NamedTuple):
    """As SceneCall in native/scene.h."""

    kind: int
    key: int
    n_geoms: int
    n_envs: int
    precision: int
    rotation_format: int
    threads: int
    max_contacts: int = 0
    pad: int = 0
    distance: int = 0


def dtype_of(array: Array) -> str:
    return str(array.dtype).removeprefix("torch.")


def _framework(array: Array) -> Any:
    """The module that runs a call on PyTorch's or JAX's arrays."""
    if framework_of(array) == "jax":
        from . import _jax_scene

        return _jax_scene
    from . import _torch_scene

    return _torch_scene


def is_by_rows(shape: Extents, strides: Extents) -> bool:
    """Whether one stride steps over the last two axes of [env, item, row, column]."""
    return len(shape) < 4 or strides[2] == strides[3] * shape[3]


class Call:
    """The inputs of one call. Its positions set the framework, the precision and the device."""

    def __init__(
        self, pos: Any, rot: Any, n_envs: int, n_geoms: int, quat_order: str, threads: int | None
    ) -> None:
        if quat_order not in ("wxyz", "xyzw"):
            raise ValueError(f'quat_order is {quat_order!r}; expected "wxyz" or "xyzw"')
        self.first = pos if framework_of(pos) else as_numbers("Scene", "pos", pos)
        self.real = dtype_of(self.first) if dtype_of(self.first)[:5] == "float" else "float64"
        if self.real not in ("float32", "float64") or dtype_of(self.first) == "bfloat16":
            raise TypeError(f"pos has dtype {dtype_of(self.first)}; expected float32 or float64")
        if framework_of(pos) == "jax":
            self.real = dtype_of(
                namespace(pos).asarray(0.0, dtype=None if self.real == "float64" else self.real)
            )
        self.n_envs, self.n_geoms = n_envs, n_geoms
        self.threads = 0 if threads is None else _arguments.read_threads(threads)
        self.inputs: dict[str, Array] = {}
        self.add("geom_pos", self.first, (n_geoms, 3), label="pos")
        rot = None if rot is None else self.convert("rot", rot, self.real)
        last = () if rot is None else tuple(rot.shape[-1:])
        self.rotation_format = (
            MATRIX if last in ((3,), (9,)) else WXYZ if quat_order == "wxyz" else XYZW
        )
        self.add(
            "rot", rot, (n_geoms, 3, 3) if last == (3,) else (n_geoms, 9 if last == (9,) else 4)
        )

    def convert(self, label: str, value: Any, dtype: str) -> Array:
        own, given = framework_of(self.first), framework_of(value)
        if given and given != own:
            raise TypeError(f"{label} is a {given} array, but pos is a {own or 'NumPy'} one")
        if own == "torch" and isinstance(value, np.ndarray) and is_compiling():
            value, given = namespace(self.first).from_numpy(value).to(self.first.device), own
        if not given:
            value = np.asarray(value) if dtype == "bool" else as_numbers("Scene", label, value)
        if dtype != self.real and dtype_of(value)[:5] == "float":
            raise TypeError(f"{label} has dtype {dtype_of(value)}; expected {dtype}")
        xp = namespace(self.first)
        if dtype == "int32" and dtype_of(value) != dtype and dtype_of(value)[-2:] == "64":
            value = value.clip(-2, 2**31 - 1)  # so that none wraps round into the table
        if own != "torch":
            return xp.asarray(value, dtype) if own else np.require(value, dtype, "A")
        if given and value.device != self.first.device:
            raise ValueError(f"{label} is on {value.device}, but pos is on {self.first.device}")
        return (value if given else xp.tensor(np.array(value))).to(
            self.first.device, getattr(xp, dtype)
        )

    def add(self, name: str, value: Any, axes: Extents, dtype: str = "", label: str = "") -> None:
        """`axes` follow the environment's, which may be left out. None adds nothing."""
        if value is None:
            return
        array = self.convert(label or name, value, dtype or self.real)
        given = tuple(array.shape)
        if given not in (axes, (1, *axes), (self.n_envs, *axes)):
            expected = ", ".join(map(str, (self.n_envs, *axes)))
            raise ValueError(
                f"{label or name} has shape {given}; expected [{expected}], whose first axis may "
                "be left out"
            )
        self.inputs[name] = array[None] if given == axes else array

    @property
    def device(self) -> int:
        """The GPU's number, or -1."""
        return int(_framework(self.first).gpu_of(self.first)) if framework_of(self.first) else -1

    def _check_output(self, name: str, array: Array, axes: Extents, dtype: str) -> None:
        fits = (
            array is not None
            and framework_of(array) == framework_of(self.first)
            and tuple(array.shape) == axes
            and dtype_of(array) == dtype
        )
        if not fits or not (
            array.device == self.first.device if framework_of(array) else array.flags.writeable
        ):
            raise ValueError(
                f"out.{name} must be a writable {dtype} array of shape {axes}, of pos's kind and "
                "device"
            )

    def run(
        self, kind: int, key: int, layout: Layout, owner: object, out: Any = None, **more: int
    ) -> dict[str, Array]:
        """`owner` keeps the key alive, and `out` holds an array for each of the layout's."""
        single = int(self.real == "float32")
        numbers = Numbers(
            kind, key, self.n_geoms, self.n_envs, single, self.rotation_format, self.threads, **more
        )
        call = [int(each) for each in numbers], [_PLACE[name] for name in (*self.inputs, *layout)]
        inputs, types = list(self.inputs.values()), list(layout.values())
        if out is not None:
            if framework_of(self.first) == "jax":
                raise TypeError("JAX arrays cannot be written to, so out must be None")
            for name, (axes, dtype) in layout.items():
                self._check_output(name, out[name], axes, dtype)
            out = [out[name] for name in layout]
        if framework_of(self.first):
            out = _framework(self.first).run(*call, inputs, types, owner, out)
        else:
            out = out or [np.empty(*each) for each in types]
            inputs = [
                each if is_by_rows(each.shape, each.strides) else np.ascontiguousarray(each)
                for each in inputs
            ]
            _native.run_scene(*call, inputs + out, False, 0)
        return dict(zip(layout, out, strict=True))

    def differentiable(self, orders: dict[str, Array], q: Array, dofs: int) -> dict[str, Array]:
        """Makes each of `orders` the derivative by q of the one before. Any other is refused."""
        sources = [self.inputs["size"]] if "size" in self.inputs else []
        if q is None:
            sources = [each for each in self.inputs.values() if dtype_of(each) == self.real]
        self.add("q", q, (dofs,))
        if not framework_of(self.first):
            return orders
        attach, slope = _framework(self.first).attach, None
        for name in reversed(orders):
            for source in sources:
                orders[name] = attach(orders[name], source, None)
            if q is not None:
                orders[name] = slope = attach(orders[name], self.inputs["q"], slope)
        return orders
