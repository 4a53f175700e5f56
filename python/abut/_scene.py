"""abut.Scene."""

import itertools
import weakref
from collections.abc import Iterable
from typing import Any, Literal

import numpy as np

from . import _arguments, _native, _queries, _scene_info
from ._fields import MATRIX, Array
from ._frameworks import constant_when_compiled, framework_of, is_compiling, namespace
from ._parameters import read_number, read_whole
from ._results import Collisions, Measures
from ._scene_calls import COLLIDE, MEASURE, Call, Layout
from ._scene_info import choose
from ._shape import Shape

_MATERIALS = {"friction": (), "friction_torsional": (), "friction_rolling": (), "sol_params": (7,)}


_scenes: "weakref.WeakValueDictionary[str, Scene]" = weakref.WeakValueDictionary()
_serials = itertools.count()


@constant_when_compiled
def _native_key(name: str, real: str, device: int, dofs: int | None) -> int:
    scene, key = _scenes[name], (real, device, dofs)
    if key not in scene._natives:
        scene._natives[key] = _scene_info.make(scene.table, scene._info, *key)
    return scene._natives[key].key


@constant_when_compiled
def _list_pairs(name: str) -> int:
    scene = _scenes[name]
    if scene._pairs is None:
        dense = _scene_info.make(scene.table, scene._info | {"n_envs": 1}, "float32", -1, 0)
        scene._pairs = np.frombuffer(dense.pairs(), np.int32).reshape(-1, 2).copy()
    return len(scene._pairs)


class Scene:
    """Geoms in many environments, and the warm state of their contacts.

    Args:
        shapes: one for each geom, or None if it never collides; or `table[index]`, with an index of
            [geom] or [env, geom] in which -1 is a geom that an environment lacks.
        links, fixed, contype, conaffinity: by geom. A pair is dropped if it is on one link, or both
            are fixed, or neither's contype meets the other's conaffinity.
        parents, welds: by link: an earlier link or -1, and the link that it moves with. Parent and
            child are dropped unless one is fixed.
        exclude: pairs of links to drop.
        include: pairs of geoms to keep whatever the filters say.
        pairs: the only pairs of geoms to keep.
        pair_margins: for each of either list, in place of its geoms' margins.
        margin: contacts this far apart are kept too. A pair adds its two `geom_margins`.
        max_contacts: the room for each environment's contacts; 6 for each geom by default.
        max_pairs: the room for its broad phase; 8 for each geom by default.
        max_points, manifold_angle: as for `distance`.
        signs: with "genesis" the normal is from b to a and `penetration` is positive in overlap.
            With "mujoco" both are the other way round.
        dof_counts: by link, how many of the joint coordinates, in order, move it on its parent.
        dof_groups: by coordinate; those that share a number turn as one rotation vector.
    """

    def __init__(
        self,
        shapes: Shape | Iterable[Shape | None],
        n_envs: int = 1,
        *,
        links: Any = None,
        fixed: Any = None,
        contype: Any = None,
        conaffinity: Any = None,
        parents: Any = None,
        welds: Any = None,
        exclude: Any = (),
        include: Any = (),
        pairs: Any = None,
        pair_margins: Any = None,
        margin: float = 0.0,
        geom_margins: Any = None,
        max_contacts: int | None = None,
        max_pairs: int | None = None,
        max_points: int = 4,
        manifold_angle: float = 0.2,
        signs: Literal["genesis", "mujoco"] = "genesis",
        broad_phase: Literal["auto", "list", "tree"] = "auto",
        dof_counts: Any = None,
        dof_groups: Any = None,
    ) -> None:
        table, index, shapeless = _scene_info.read_shapes(shapes)
        self.table = table
        """The distinct shapes, whose rows `shape_index` names."""
        self.n_envs, self.n_geoms = read_whole("Scene", n_envs, "n_envs"), index.shape[-1]
        self.max_contacts = (
            max(32, 6 * self.n_geoms)
            if max_contacts is None
            else read_whole("Scene", max_contacts, "max_contacts")
        )
        if self.max_contacts < 0:
            raise ValueError(f"Scene: max_contacts is {max_contacts}; it must not be negative")
        self.hull_errors: dict[int, float] = {}
        self.live: Collisions | None = None
        """After `replace_collider`, the contacts that Genesis last stepped on."""
        if index.ndim == 2 and len(index) not in (1, self.n_envs):
            raise ValueError(f"Scene: index is for {len(index)} environments, not {self.n_envs}")
        self._index, self._index_varies = index, bool(index.ndim == 2 or (index < 0).any())
        self._host: Any = None
        """Where a simulator's live buffers come from."""
        _arguments.read_manifold(max_points, manifold_angle)
        self._info: _scene_info.Info = _scene_info.read_structure(
            shapeless,
            exclude,
            include,
            pairs,
            dof_groups,
            links=links,
            fixed=fixed,
            contype=contype,
            conaffinity=conaffinity,
            geom_margins=geom_margins,
            parents=parents,
            welds=welds,
            dof_counts=dof_counts,
            pair_margins=pair_margins,
        ) | {
            "shape_idx": np.atleast_2d(index).max(0, initial=0),
            "n_envs": self.n_envs,
            "signs": choose("signs", signs, ("genesis", "mujoco")),
            "broad_phase": choose("broad_phase", broad_phase, ("auto", "list", "tree")),
            "margin": read_number("Scene", "margin", margin),
            "manifold_angle": float(manifold_angle),
            "max_points": int(max_points),
            "max_pairs": 0 if max_pairs is None else read_whole("Scene", max_pairs, "max_pairs"),
        }
        self.n_links, self.n_dofs = self._info["n_links"], self._info["n_dofs"]
        self._pairs: Array = None
        self._register()
        # Making a small one checks it all now.
        _scene_info.make(table, self._info | {"n_envs": min(self.n_envs, 1)}, "float32", -1, None)

    def _register(self) -> None:
        """A compiled function is guarded by the name, and holds the native scenes' keys."""
        self._name = f"scene {next(_serials)}"
        self._natives: dict[tuple[str, int, int | None], _native.Scene] = {}
        self._constants: dict[tuple[str, int], Array] = {}
        _scenes[self._name] = self

    @classmethod
    def from_mujoco(
        cls, model: Any, n_envs: int = 1, *, max_faces: int = 256, **options: Any
    ) -> "Scene":
        """The geoms, filters, margins and joints of a `mujoco.MjModel`.

        Each mesh becomes its convex hull, of at most `max_faces`; `hull_errors` then tells, by
        geom, how much larger that is. `options` are the constructor's.
        """
        from . import _mujoco

        return _mujoco.build(cls, model, n_envs, max_faces, options)

    @classmethod
    def from_genesis(cls, scene: Any, *, max_faces: int = 256, **options: Any) -> "Scene":
        """The same for a built `genesis.Scene`. `collide()` and `measure()` then read its live
        buffers if they are given no poses."""
        from . import _genesis

        return _genesis.build(cls, scene, max_faces, options)

    def replace_collider(self) -> None:
        """Makes the Genesis scene step on these contacts, written straight into its buffers."""
        if self._host is None:
            raise ValueError("only a scene from from_genesis has a collider to replace")
        self._host.replace_collider(self)

    def _run(
        self, call: Call, kind: int, dofs: int | None, layout: Layout, out: Any = None, **more: int
    ) -> dict[str, Array]:
        key = _native_key(self._name, call.real, call.device, dofs)
        return call.run(kind, key, layout, self, out, **more)

    @property
    def pairs(self) -> Array:
        """[pair, 2]: the geoms of each pair that the filters leave, after any that were given."""
        _list_pairs(self._name)
        return self._pairs.copy()

    def _constant(self, call: Call, name: str, array: Array) -> Array:
        """One of the scene's own integer arrays, which goes to a GPU only once."""
        if framework_of(call.first) != "torch" or is_compiling() or call.device < 0:
            return array
        if (name, call.device) not in self._constants:
            self._constants[name, call.device] = call.convert(name, array, "int32")
        return self._constants[name, call.device]

    def _begin(
        self, pos: Any, rot: Any, sizes: Any, shape_index: Any, quat_order: str, threads: int | None
    ) -> Call:
        if pos is None:
            raise TypeError("pos is None, which only a scene from from_genesis allows")
        call = Call(pos, rot, self.n_envs, self.n_geoms, quat_order, threads)
        if sizes is not None:
            given, width = call.convert("sizes", sizes, call.real), self.table._size_count
            call.add(
                "size",
                given[..., :width] if self._info["host"] else given,
                (self.n_geoms, width),
                label="sizes",
            )
        if shape_index is None and self._index_varies:
            shape_index = self._constant(call, "shape_index", self._index)
        call.add("shape_idx", shape_index, (self.n_geoms,), "int32", "shape_index")
        return call

    def collide(
        self,
        pos: Array = None,
        rot: Array = None,
        *,
        sizes: Array = None,
        shape_index: Array = None,
        active: Array = None,
        reset: Array = None,
        out: Collisions | None = None,
        quat_order: Literal["wxyz", "xyzw"] = "wxyz",
        threads: int | None = None,
        **materials: Array,
    ) -> Collisions:
        """Every environment's contacts, in arrays of pos's type, precision and device.

        Arrays are read in place, and any may leave out the environment's axis. Contacts carry no
        gradient; `measure` does.

        Args:
            pos, rot: [env, geom, 3], and [env, geom, 4], [env, geom, 3, 3] or [env, geom, 9].
            sizes: [env, geom, most sizes of any shape]; for a MuJoCo scene, a geom_size.
            shape_index: [env, geom]: rows of `table`, or -1 for a geom that is absent.
            active, reset: [env] masks of those to solve, and of those to start cold.
            out: an earlier result to write into, which is faster. What lies beyond an environment's
                `n_contacts`, and all of one that is not active, is then left as it is.
            materials: any of friction, friction_torsional, friction_rolling and friction_ratio as
                [env, geom], and sol_params as [env, geom, 7]. The result then has each contact's.
        """
        if pos is None and self._host is not None:
            (pos, rot), materials = self._host.poses(), self._host.materials() | materials
        call = self._begin(pos, rot, sizes, shape_index, quat_order, threads)
        call.add("active", active, (), "bool")
        call.add("reset", reset, (), "bool")
        envs = (self.n_envs,)
        each = (*envs, self.max_contacts if out is None else out.penetration.shape[-1])
        layout: Layout = dict.fromkeys(
            ("n_contacts", "n_contacts_needed", "n_pairs_needed", "status"), (envs, "int32")
        )
        layout |= dict.fromkeys(
            ("geom_a", "geom_b", "link_a", "link_b", "pair_idx"), (each, "int32")
        )
        layout |= {
            "pos": ((*each, 3), call.real),
            "normal": ((*each, 3), call.real),
            "penetration": (each, call.real),
        }
        for name, value in materials.items():
            if name == "friction_ratio":
                call.add(name, value, (self.n_geoms,))
            elif name in _MATERIALS:
                call.add(f"geom_{name}", value, (self.n_geoms, *_MATERIALS[name]), label=name)
                layout[name] = (*each, *_MATERIALS[name]), call.real
            else:
                raise TypeError(f"collide() got an unexpected keyword argument {name!r}")
        given = None
        if out is not None:  # it may lack any array but those of the materials given
            layout = {
                name: kind for name, kind in layout.items() if name in (*vars(out), *materials)
            }
            given = {name: getattr(out, name) for name in layout}
        arrays = self._run(
            call, COLLIDE, None, layout, given, max_contacts=each[1], pad=out is None
        )
        return Collisions(**arrays) if out is None else out

    def measure(
        self,
        pos: Array = None,
        rot: Array = None,
        *,
        query: Literal["contact", "distance"] = "contact",
        cdof: Any = None,
        link_jacobians: Array = None,
        root_com: Array = None,
        hessian: bool = False,
        q: Array = None,
        sizes: Array = None,
        shape_index: Array = None,
        quat_order: Literal["wxyz", "xyzw"] = "wxyz",
        threads: int | None = None,
    ) -> Measures:
        """alpha or the signed distance of every one of `pairs`, for planners.

        Without joints, PyTorch and JAX can differentiate the value in the poses. With them it has
        `d_value`, and they can differentiate it in `q` alone, which the poses are taken to follow.

        Args:
            cdof: each joint coordinate's twist, as MuJoCo's [env, dof, 6] or as a pair of
                [env, dof, 3], angular and linear.
            link_jacobians: in its place, [env, link, 6, dof], with the angular rows first.
            root_com: [env, link, 3]: the points that those twists are about; MuJoCo's subtree_com.
            hessian: whether to compute `dd_value`, and to let `q` have second derivatives.
            q: [env, dof]: the coordinates that the poses are for, or for ball and free joints a
                step from them. Only its gradient is used.
        """
        distance = choose("query", query, ("contact", "distance"))
        if pos is None and self._host is not None:
            pos, rot = self._host.poses()
            if cdof is None and link_jacobians is None:
                cdof, root_com = self._host.joints()
        call = self._begin(pos, rot, sizes, shape_index, quat_order, threads)
        if cdof is None and link_jacobians is None:
            if hessian or q is not None or root_com is not None:
                raise ValueError("hessian, q and root_com need cdof or link_jacobians")
            return self._measure_poses(call, bool(distance), quat_order, threads)

        dofs = self._add_joints(call, cdof, link_jacobians)
        call.add("root_com", root_com, (self.n_links, 3))
        each = (self.n_envs, _list_pairs(self._name))
        layout: Layout = {"pair_status": (each, "int32")}
        for order, name in enumerate(("value", "d_value", "dd_value")[: 3 if hessian else 2]):
            layout[name] = each + (dofs,) * order, call.real
        arrays = self._run(call, MEASURE, dofs, layout, distance=distance)
        status = arrays.pop("pair_status")
        return Measures(status=status, **call.differentiable(arrays, q, dofs))

    def _add_joints(self, call: Call, cdof: Any, link_jacobians: Array) -> int:
        """Returns the count of coordinates."""
        if link_jacobians is not None:
            if cdof is not None:
                raise ValueError("give cdof or link_jacobians, but not both")
            jacobians = call.convert("link_jacobians", link_jacobians, call.real)
            dofs = int(jacobians.shape[-1]) if jacobians.ndim else 0
            call.add("link_jacobians", jacobians, (self.n_links, 6, dofs))
            return dofs
        if self.n_dofs == 0:
            raise ValueError("cdof needs a scene that has joints, from a host or from dof_counts")
        if not isinstance(cdof, tuple) or len(cdof) != 2:
            whole = call.convert("cdof", cdof, call.real)
            cdof = whole[..., :3], whole[..., 3:]
        for name, half in zip(("cdof_ang", "cdof_vel"), cdof, strict=True):
            call.add(name, half, (self.n_dofs, 3), label="each half of cdof")
        return int(self.n_dofs)

    def _measure_poses(
        self, call: Call, distance: bool, quat_order: Any, threads: int | None
    ) -> Measures:
        """An ordinary solve of the gathered poses, which the frameworks can differentiate."""
        xp, inputs = namespace(call.first), call.inputs
        rows = (
            inputs["shape_idx"]
            if "shape_idx" in inputs
            else call.convert("rows", self._constant(call, "rows", self._index[None]), "int32")
        )
        rot = inputs.get("rot")
        if rot is not None and call.rotation_format == MATRIX:
            rot = rot.reshape(*rot.shape[:2], 3, 3)
        sizes = inputs.get("size")
        if sizes is not None and self._info["host"]:  # MuJoCo's geom_size does not scale a mesh
            scaled = np.array([hasattr(shape, "scale") for shape in self.table], np.int32)
            scaled = call.convert("scaled", self._constant(call, "scaled", scaled), "int32") != 0
            sizes = xp.where(scaled[rows.clip(0, len(self.table) - 1)][..., None], 1.0, sizes)
        arguments: list[Any] = []
        _list_pairs(self._name)
        for side in range(2):
            geoms = self._constant(call, f"side {side}", self._pairs[:, side])
            shape = self.table[xp.broadcast_to(rows[:, geoms], (self.n_envs, len(geoms)))]
            arguments += [
                shape if sizes is None else shape.resized(sizes=sizes[:, geoms]),
                (inputs["geom_pos"][:, geoms], None if rot is None else rot[:, geoms]),
            ]
        solved: Any = (_queries.distance if distance else _queries.contact)(
            *arguments, quat_order=quat_order, threads=threads
        )
        return Measures(value=solved.distance if distance else solved.alpha, status=solved.status)

    def __getstate__(self) -> dict[str, Any]:
        """A copy starts cold, and has no live buffers."""
        return {**vars(self), "_natives": {}, "_constants": {}, "_host": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._register()

    def __repr__(self) -> str:
        return f"Scene(<{self.n_geoms} geoms>, n_envs={self.n_envs})"
