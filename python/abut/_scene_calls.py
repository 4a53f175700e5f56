"""Hands a scene's arrays, as [env, item, ...], to the library from any framework."""

from typing import Any, NamedTuple

import numpy as np

from . import _arguments, _native
from ._fields import MATRIX, WXYZ, XYZW, Array, Extents
from ._frameworks import framework_of, namespace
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


def detached(array: Array) -> Array:
    if framework_of(array) == "jax":
        import jax

        return jax.lax.stop_gradient(array)
    return array.detach() if framework_of(array) else array


def _is_by_rows(array: Array) -> bool:
    strides = array.stride() if framework_of(array) == "torch" else array.strides
    return bool(array.ndim < 4 or strides[2] == strides[3] * array.shape[3])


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
        last = tuple(np.shape(rot)[-1:])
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
        array = array[None] if given == axes else array
        if framework_of(array) != "jax" and not _is_by_rows(array):
            array = array.contiguous() if framework_of(array) else np.ascontiguousarray(array)
        self.inputs[name] = array

    @property
    def device(self) -> int:
        """The GPU's number, or -1."""
        if framework_of(self.first) == "jax":
            from . import _jax

            return _jax.gpu_of(self.first)
        if framework_of(self.first) and self.first.device.type not in ("cpu", "cuda"):
            raise ValueError(f"pos is on {self.first.device}; expected a CPU or CUDA device")
        return (
            int(self.first.device.index) if framework_of(self.first) and self.first.is_cuda else -1
        )

    def _check_output(self, name: str, array: Array, axes: Extents, dtype: str) -> None:
        fits = (
            framework_of(array) == framework_of(self.first)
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
        self, kind: int, key: int, layout: Layout, out: dict[str, Array] | None = None, **more: int
    ) -> dict[str, Array]:
        numbers = Numbers(
            kind,
            key,
            self.n_geoms,
            self.n_envs,
            self.real == "float32",
            self.rotation_format,
            self.threads,
            **more,
        )
        places = [_PLACE[name] for name in (*self.inputs, *layout)]
        arrays = [detached(array) for array in self.inputs.values()]
        framework, xp = framework_of(self.first), namespace(self.first)
        if framework == "jax":
            if out is not None:
                raise TypeError("JAX arrays cannot be written to, so out must be None")
            from . import _jax

            return dict(
                zip(
                    layout,
                    _jax.run_scene((*numbers, *places), list(layout.values()), arrays),
                    strict=True,
                )
            )
        if out is None:
            where = {"device": self.first.device} if framework else {}
            out = {
                name: xp.empty(axes, dtype=getattr(xp, dtype), **where)
                for name, (axes, dtype) in layout.items()
            }
        else:
            for name, (axes, dtype) in layout.items():
                self._check_output(name, out[name], axes, dtype)
        arrays += [out[name] for name in layout]
        on_gpu = self.device >= 0
        stream = xp.cuda.current_stream(self.first.device).cuda_stream if on_gpu else 0
        _native.run_scene(
            numbers,
            places,
            [xp.utils.dlpack.to_dlpack(each) for each in arrays] if framework else arrays,
            on_gpu,
            stream,
        )
        return out


def following(measures: Any, step: Array) -> Array:
    """The values, with their derivatives by a step [env, dof] that is zero but carries
    gradients."""
    step = step[:, None, :]
    slope = measures.d_value
    if measures.dd_value is not None:
        slope = slope + (measures.dd_value * step[..., None, :]).sum(-1) / 2
    return measures.value + (slope * step).sum(-1)
