"""Completes the arrays that a call is given with what its Scene knows of the geoms."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._core.arguments import MATRIX
from .._core.arrays import CPU_DEVICE, Array, is_compiling, is_placed, namespace
from .._queries.inputs import Pose
from .._shapes.compound import Compound
from .._shapes.shape import Shape
from .._shapes.sheets import TriangleMesh
from .._shapes.table import ShapeTable
from .._simulators.description import MUJOCO
from . import static
from .inputs import GeomInputs
from .static import Info


class SceneGeoms:
    """`index` has each geom's own row of the table, as [geom] or [env, geom]."""

    def __init__(self, table: ShapeTable, index: Array, info: Info, is_smooth: bool) -> None:
        self._is_smooth = is_smooth
        is_static = static.flags(info)
        self.own_sizes = table._own_sizes()
        """By row of the table."""
        self._table = table
        self._n_envs = info["n_envs"]
        self._n_geoms = info["n_geoms"]
        self._n_static = int(is_static.sum())
        self._takes_geom_size = info["host"] == MUJOCO
        self._index = index
        self._index_varies = bool(index.ndim == 2 or (index < 0).any())
        self._moving_index = index[..., ~is_static]
        self._is_mesh = np.array([hasattr(shape, "scale") for shape in table], np.int32)
        is_concave_mesh = [isinstance(shape, TriangleMesh | Compound) for shape in table]
        self._is_concave_mesh = np.array(is_concave_mesh, np.int32)
        self._has_concave_meshes = any(is_concave_mesh)
        self._rows_with_static = np.where(is_static, -1, np.arange(len(is_static))).astype(np.int32)
        self._rows_without_static = np.where(is_static, -1, np.cumsum(~is_static) - 1).astype(
            np.int32
        )
        self._constants: dict[tuple[str, str | None, int | None], Array] = {}

    def _constant(self, geoms: GeomInputs, name: str, array: Array) -> Array:
        """Returns one of the scene's own integer arrays, which goes to a GPU only once."""
        if is_compiling() or not is_placed(geoms.like):
            return array
        if geoms.framework == "torch" and geoms.device == CPU_DEVICE:
            return array
        key = (name, geoms.framework, geoms.device)
        if key not in self._constants:
            self._constants[key] = geoms.convert(name, array, "int32")
        return self._constants[key]

    def read(
        self,
        pos: Any,
        rot: Any,
        sizes: Any,
        mesh_scales: Any,
        shape_index: Any,
        quat_order: str,
        threads: int | None,
    ) -> GeomInputs:
        """These are arguments of `collide`, `measure` and `ray_cast`."""
        if pos is None:
            raise TypeError("pos is None, which only a scene from from_genesis allows")
        if self._is_smooth and (sizes is not None or mesh_scales is not None):
            raise ValueError(
                "a scene that was made with smooth= takes no sizes or mesh_scales, since its "
                "bodies were fitted to the sizes that it was made with"
            )
        geoms = GeomInputs(
            pos, rot, self._n_envs, self._n_geoms, quat_order, threads, self._n_static
        )
        if sizes is not None:
            sizes = geoms.convert("sizes", sizes, geoms.real)
            width = self._table._size_count
            if self._takes_geom_size:  # Its geom_size has 3 columns whatever the shapes.
                sizes = sizes[..., :width]
            geoms.add("size", sizes, (geoms.n_rows, width), label="sizes")
        if shape_index is None and (self._index_varies or mesh_scales is not None):
            if geoms.moving_rows_only:
                shape_index = self._constant(geoms, "moving_index", self._moving_index)
            else:
                shape_index = self._constant(geoms, "shape_index", self._index)
        geoms.add("shape_idx", shape_index, (geoms.n_rows,), "int32", "shape_index")
        if mesh_scales is not None:
            geoms.scale_meshes(mesh_scales, self._is_mesh, self.own_sizes, self._takes_geom_size)
            if self._has_concave_meshes:
                geoms.fail_scaled(mesh_scales, self._is_concave_mesh)
        return geoms

    def add_row_of_geom(self, geoms: GeomInputs) -> None:
        """Tells a ray's derivatives which row of the poses each geom has, if any is static."""
        if self._n_static == 0 or geoms.framework not in ("torch", "jax"):
            return
        if geoms.moving_rows_only:
            rows = self._constant(geoms, "rows without static", self._rows_without_static)
        else:
            rows = self._constant(geoms, "rows with static", self._rows_with_static)
        geoms.add("row_of_geom", rows, (self._n_geoms,), "int32")

    def gather_pairs(
        self, geoms: GeomInputs, pairs: Array, latest_info: Callable[[], Info]
    ) -> tuple[Shape, Pose, Shape, Pose]:
        """Returns the two bodies of every one of `pairs`, as a query's arguments.

        The library's scene has derivatives only by joints. Through a query on the gathered arrays,
        the frameworks can differentiate by the geoms' poses and sizes instead.
        """
        xp = namespace(geoms.like)
        if self._n_static:
            static.fill_rows(geoms, latest_info, self.own_sizes)
        rows = geoms.arrays.get("shape_idx")
        if rows is None:
            rows = geoms.convert("rows", self._constant(geoms, "rows", self._index[None]), "int32")
        pos = geoms.arrays["geom_pos"]
        rot = geoms.arrays.get("rot")
        if rot is not None and geoms.rotation_format == MATRIX:
            rot = rot.reshape(*rot.shape[:2], 3, 3)
        sizes = geoms.arrays.get("size")
        is_geom_size = self._takes_geom_size and not geoms.sizes_scale_meshes
        if sizes is not None and is_geom_size:  # That does not scale a mesh.
            is_mesh = self._constant(geoms, "is_mesh", self._is_mesh)
            is_mesh = geoms.convert("is_mesh", is_mesh, "int32")
            sizes = xp.where(
                is_mesh[rows.clip(0, len(self._table) - 1)][..., None] != 0, 1.0, sizes
            )

        def body(side: int) -> tuple[Shape, Pose]:
            chosen = self._constant(geoms, f"side {side}", pairs[:, side])
            shape = self._table[xp.broadcast_to(rows[:, chosen], (self._n_envs, len(chosen)))]
            if sizes is not None:
                shape = shape.resized(sizes=sizes[:, chosen])
            return shape, (pos[:, chosen], None if rot is None else rot[:, chosen])

        return *body(0), *body(1)
