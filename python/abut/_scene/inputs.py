"""Gathers and checks the arrays of one operation on geoms, each as [env, item, ...]."""

from typing import Any

import numpy as np

from .._core.arguments import MATRIX, read_numbers, read_quat_order, read_threads
from .._core.arrays import (
    BAD_INDEX,
    Array,
    Extents,
    dtype_name,
    framework_of,
    is_placed,
    is_traced_numpy,
    is_traced_sequence,
    namespace,
    with_plain_axes,
)
from .._core.operation import Call, NamedArrays, Operation
from .._frameworks import warp_poses
from .._frameworks.adapter import adapter_for
from .._simulators.description import MATERIALS
from .operations import SOLVER_PARAMETERS


class GeomInputs:
    """The positions set the framework, the precision and the device of every other array."""

    def __init__(
        self,
        pos: Any,
        rot: Any,
        n_envs: int,
        n_geoms: int,
        quat_order: str,
        threads: int | None,
        n_static: int = 0,
    ) -> None:
        self.rotation_format = read_quat_order(quat_order)
        if rot is None and warp_poses.holds_transforms(pos):
            pos, rot = warp_poses.split_transforms("pos", pos, quat_order)
        warp_poses.check_quat_order("rot", rot, quat_order)
        self.like = with_plain_axes(pos) if framework_of(pos) else read_numbers("Scene", "pos", pos)
        self.framework = framework_of(self.like)
        self.adapter = adapter_for(self.like)
        dtype = dtype_name(self.like)
        if "float" in dtype and dtype not in ("float32", "float64"):
            raise TypeError(f"pos has dtype {dtype}; expected float32 or float64")
        self.real = self.adapter.real_dtype("float32" if dtype == "float32" else "float64")
        self.n_envs = n_envs
        self.n_geoms = n_geoms
        self.n_static = n_static
        self.sizes_scale_meshes = False
        self.threads = read_threads(threads)
        self.arrays: NamedArrays = {}
        rows = tuple(self.like.shape[-2:-1])
        self.moving_rows_only = n_static > 0 and rows == (n_geoms - n_static,)
        self.n_rows = n_geoms - n_static if self.moving_rows_only else n_geoms
        """Of the poses, the sizes and the shapes' indices."""
        if n_static > 0 and rows != (self.n_rows,):
            raise ValueError(
                f"pos has shape {tuple(self.like.shape)}; expected a row for each of the {n_geoms} "
                f"geoms, or for each of the {n_geoms - n_static} that are not static"
            )
        self.add("geom_pos", self.like, (self.n_rows, 3), label="pos")
        if rot is not None:
            rot = self.convert("rot", rot, self.real)
            # The last extent tells a matrix, or a matrix as one row, from a quaternion.
            last = tuple(rot.shape[-1:])
            axes: Extents = (4,)
            if last in ((3,), (9,)):
                self.rotation_format = MATRIX
                axes = (3, 3) if last == (3,) else (9,)
            if last == (3,) and tuple(rot.shape[-3:]) != (self.n_rows, 3, 3):
                raise ValueError(
                    f"rot has shape {tuple(rot.shape)}; expected quaternions as "
                    f"[env, {self.n_rows}, 4], or matrices as "
                    f"[env, {self.n_rows}, 3, 3] or [env, {self.n_rows}, 9]"
                )
            self.add("rot", rot, (self.n_rows, *axes))

    @property
    def device(self) -> int | None:
        return self.adapter.device_of(self.like)

    def convert(self, label: str, value: Any, dtype: str) -> Array:
        """Returns the value as an array like the positions. Messages call it `label`."""
        if self.framework == "torch" and is_traced_sequence(value):
            return self.adapter.convert(value, dtype, self.like)
        if self.framework == "torch" and is_traced_numpy(value):
            value = namespace(self.like).from_numpy(value).to(self.like.device)
        framework = framework_of(value)
        if framework is None:
            value = np.asarray(value) if dtype == "bool" else read_numbers("Scene", label, value)
        elif framework != self.framework:
            raise TypeError(
                f"{label} is a {framework} array, but pos is a {self.framework or 'NumPy'} one"
            )
        if dtype != self.real and dtype_name(value).startswith("float"):
            raise TypeError(f"{label} has dtype {dtype_name(value)}; expected {dtype}")
        if is_placed(value) and value.device != self.like.device:
            raise ValueError(f"{label} is on {value.device}, but pos is on {self.like.device}")
        return self.adapter.convert(value, dtype, self.like)

    def add(self, name: str, value: Any, axes: Extents, dtype: str = "", label: str = "") -> None:
        """Adds an input, unless it is None. It is real unless it has a `dtype`.

        `axes` follow the environment's, which the value may leave out.
        """
        if value is None:
            return
        array = self.convert(label or name, value, dtype or self.real)
        shape = tuple(array.shape)
        if shape not in (axes, (1, *axes), (self.n_envs, *axes)):
            expected = ", ".join(map(str, (self.n_envs, *axes)))
            raise ValueError(
                f"{label or name} has shape {shape}; expected [{expected}], whose first axis may "
                "be left out. That axis is the scene's n_envs"
            )
        self.arrays[name] = array[None] if shape == axes else array

    def scale_meshes(
        self, scales: Any, is_mesh: Array, own_sizes: Array, is_geom_size: bool
    ) -> None:
        """Puts each mesh's scale among the sizes. The shapes' indices must have been added.

        `is_mesh` and `own_sizes` are by row of the table. Sizes that are a MuJoCo geom_size say
        nothing of a mesh.
        """
        self.add("scales", scales, (self.n_rows,), label="mesh_scales")
        scales = self.arrays.pop("scales")[..., None]
        xp = namespace(self.like)
        rows = self.arrays["shape_idx"].clip(0, len(is_mesh) - 1)
        is_mesh = self.convert("is_mesh", is_mesh, "int32")[rows][..., None] != 0
        own = self.convert("sizes", own_sizes, self.real)[rows]
        sizes = self.arrays.get("size", own)
        if is_geom_size:
            sizes = xp.where(is_mesh, own, sizes)
        is_first = self.convert("columns", np.arange(own.shape[-1]), "int32") == 0
        self.arrays["size"] = xp.where(is_mesh & is_first, scales, sizes)
        self.sizes_scale_meshes = True

    def fail_scaled(self, scales: Any, cannot_scale: Array) -> None:
        """Gives a bad index to each geom that has a scale which its row of the table cannot take.

        The scales may be traced, so this cannot raise.
        """
        self.add("scales", scales, (self.n_rows,), label="mesh_scales")
        index = self.arrays["shape_idx"]
        rows = index.clip(0, len(cannot_scale) - 1)
        is_bad = self.convert("cannot_scale", cannot_scale, "int32")[rows] != 0
        is_bad = is_bad & (index >= 0) & (self.arrays.pop("scales") != 1)
        self.arrays["shape_idx"] = namespace(self.like).where(is_bad, BAD_INDEX, index)

    def add_exclusions(self, links: Any) -> int:
        """Adds this step's excluded pairs of links, and returns how many each environment has."""
        if links is None:
            return 0
        if not framework_of(links) and np.size(links) == 0:
            return 0
        links = self.convert("exclude", links, "int32")
        count = int(links.shape[-2]) if links.ndim > 1 else 1
        self.add("excluded", links, (count, 2), "int32", "exclude")
        return count

    def add_warm(self, warm: Any) -> int:
        """Adds a step's warm state, and returns how many reals each environment has of it."""
        if warm is None:
            return 0
        if not (framework_of(warm) or isinstance(warm, np.ndarray | list | tuple | float | int)):
            raise TypeError(
                f"warm is a {type(warm).__name__}; expected an array, such as an earlier result's "
                "warm. What save() gives is for restore()"
            )
        warm = self.convert("warm", warm, self.real)
        size = int(warm.shape[-1]) if warm.ndim else 0
        if size == 0:
            raise ValueError(
                f"warm has shape {tuple(warm.shape)}; expected an earlier result's, or zeros of "
                "shape [n_envs, warm_size]"
            )
        self.add("geom_warm", warm, (size,), label="warm")
        return size

    def add_materials(self, materials: dict[str, Any]) -> tuple[str, ...]:
        """Adds the geoms' materials, and returns the names of those that a contact has too."""
        for name, value in materials.items():
            if name == "friction_ratio":
                self.add(name, value, (self.n_geoms,))
            elif name in MATERIALS:
                axes = (SOLVER_PARAMETERS,) if name == "sol_params" else ()
                self.add(f"geom_{name}", value, (self.n_geoms, *axes), label=name)
            else:
                raise TypeError(f"collide() got an unexpected keyword argument {name!r}")
        return tuple(name for name in materials if name in MATERIALS)

    def add_joints(
        self, cdof: Any, link_jacobians: Array, root_com: Array, n_links: int, n_dofs: int
    ) -> int:
        """Adds whichever is given, and returns its count of coordinates.

        `n_dofs` is the scene's own count, which `cdof` must have but `link_jacobians` need not.
        """
        self.add("root_com", root_com, (n_links, 3))
        if link_jacobians is not None:
            if cdof is not None:
                raise ValueError("give cdof or link_jacobians, but not both")
            jacobians = self.convert("link_jacobians", link_jacobians, self.real)
            columns = int(jacobians.shape[-1]) if jacobians.ndim else 0
            self.add("link_jacobians", jacobians, (n_links, 6, columns))
            return columns
        if n_dofs == 0:
            raise ValueError("cdof needs a scene that has joints, from a host or from dof_counts")
        if not isinstance(cdof, tuple) or len(cdof) != 2:
            twists = self.convert("cdof", cdof, self.real)
            cdof = twists[..., :3], twists[..., 3:]
        for name, half in zip(("cdof_ang", "cdof_vel"), cdof, strict=True):
            self.add(name, half, (n_dofs, 3), label="each half of cdof")
        return int(n_dofs)

    def call(self, operation: Operation, outputs: tuple[str, ...], **own_settings: float) -> Call:
        """Adds the settings that every operation on geoms has to those that are its own."""
        settings = operation.settings(
            n_envs=self.n_envs,
            n_geoms=self.n_geoms,
            rotation_format=self.rotation_format,
            threads=self.threads,
            **own_settings,
        )
        return Call(operation, settings, outputs)

    def run(self, call: Call, owner: object = None) -> NamedArrays:
        results = self.adapter.run(call, self.arrays, owner)
        return {name: results[name] for name in call.outputs}  # JAX returns them in sorted order.

    def run_into(self, call: Call, out: NamedArrays, owner: object) -> None:
        if self.framework != "jax":  # Its adapter refuses any `out` at all.
            types = call.output_types(self.arrays, self.real)
            for name, (shape, dtype) in zip(call.outputs, types, strict=True):
                if not self._can_write(with_plain_axes(out[name]), shape, dtype):
                    raise ValueError(
                        f"out.{name} must be a writable {dtype} array of shape {shape}, of pos's "
                        "kind and device"
                    )
        self.adapter.run_into(call, self.arrays, out, owner)

    def _can_write(self, array: Array, shape: Extents, dtype: str) -> bool:
        if array is None or framework_of(array) != self.framework or tuple(array.shape) != shape:
            return False
        if self.framework is None:
            return bool(array.dtype == dtype and array.flags.writeable)
        return bool(dtype_name(array) == dtype and array.device == self.like.device)
