"""abut.Scene."""

from collections.abc import Iterable
from typing import Any, Literal

import numpy as np

from . import _arguments, _native, _queries, _scene_calls, _tables
from ._fields import MATRIX, Array
from ._frameworks import framework_of, namespace
from ._parameters import read_number, read_whole
from ._results import Collisions, Measures
from ._scene_calls import COLLIDE, MEASURE, Call, Layout, detached
from ._shape import Selection, Shape, ShapeTable, as_numbers
from ._smooth import Sphere

_MATERIALS = {"friction": (), "friction_torsional": (), "friction_rolling": (), "sol_params": (7,)}


def _choose(name: str, value: str, choices: tuple[str, ...]) -> int:
    if value not in choices:
        raise ValueError(f"{name} is {value!r}; expected one of {', '.join(map(repr, choices))}")
    return choices.index(value)


def _read_array(name: str, value: Any, axes: tuple[int, ...], dtype: str) -> Array:
    """A copy on the host. An extent of -1 is any."""
    array = np.array(value) if dtype == "bool" else as_numbers("Scene", name, value)
    array = array.reshape(0, *axes[1:]) if array.size == 0 and axes[0] == -1 else array
    if array.ndim != len(axes) or any(
        want not in (-1, got) for want, got in zip(axes, array.shape, strict=True)
    ):
        expected = ", ".join("n" if each < 0 else str(each) for each in axes)
        raise ValueError(f"Scene: {name} has shape {array.shape}; expected [{expected}]")
    if (
        dtype == "int32"
        and array.size
        and (array.dtype.kind == "f" or abs(array.astype(float)).max() >= 2**32)
    ):
        raise TypeError(f"Scene: {name} must hold integers of 32 bits")
    return array.astype(dtype)


def _read_shapes(shapes: Shape | Iterable[Shape | None]) -> tuple[ShapeTable, Array]:
    """A table, and each geom's row as [geom] or [env, geom]; -1 for none."""
    if isinstance(shapes, Selection):
        index = np.array(shapes._index)
        if index.ndim not in (1, 2) or shapes._varies:
            raise ValueError(
                "Scene: table[index] must be [geom] or [env, geom]; give sizes to each call"
            )
        return shapes._parameters["table"], index.astype(np.int32)
    if isinstance(shapes, Shape):
        raise TypeError("Scene: shapes must be one for each geom, or table[index]")
    rows: dict[Shape, int] = {}
    index = np.array(
        [-1 if shape is None else rows.setdefault(shape, len(rows)) for shape in shapes], np.int32
    )
    return ShapeTable(rows or [Sphere(1)]), index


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
        include: pairs of geoms to keep whatever the filters say, and `include_margins` their own.
        pairs: the only pairs of geoms to keep.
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
        include_margins: Any = None,
        pairs: Any = None,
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
        self.table, index = _read_shapes(shapes)
        """The distinct shapes, whose rows `shape_index` names."""
        self.n_envs, self.n_geoms = read_whole("Scene", n_envs, "n_envs"), index.shape[-1]
        self.max_contacts = (
            max(32, 6 * self.n_geoms)
            if max_contacts is None
            else read_whole("Scene", max_contacts, "max_contacts")
        )
        if self.max_contacts < 0:
            raise ValueError(f"Scene: max_contacts is {max_contacts}; it must not be negative")
        if pairs is not None and len(include):
            raise ValueError("Scene: give pairs or include, but not both")
        self.hull_errors: dict[int, float] = {}
        self.live: Collisions | None = None
        """After `replace_collider`, the contacts that Genesis last stepped on."""
        self._index = index
        self._host: Any = None
        """Where a simulator's live buffers come from."""
        self._natives: dict[tuple[str, int, int | None], _native.Scene] = {}
        self._constants: dict[tuple[Any, ...], Array] = {}

        geoms = (self.n_geoms,)
        links = _read_array(
            "links", np.arange(self.n_geoms) if links is None else links, geoms, "int32"
        )
        by_link = next((each for each in (parents, welds, dof_counts) if each is not None), None)
        self.n_links = int(links.max(initial=0)) + 1 if by_link is None else len(by_link)
        default_rows = index if index.ndim == 1 else index.max(0, initial=-1)
        given = {
            "is_fixed": ("fixed", fixed, geoms, "bool"),
            "contype": (
                "contype",
                np.ones(geoms, int) if contype is None else contype,
                geoms,
                "int32",
            ),
            "conaffinity": (
                "conaffinity",
                np.ones(geoms, int) if conaffinity is None else conaffinity,
                geoms,
                "int32",
            ),
            "parent_idx": ("parents", parents, (self.n_links,), "int32"),
            "weld_idx": ("welds", welds, (self.n_links,), "int32"),
            "excluded": ("exclude", exclude, (-1, 2), "int32"),
            "pairs": (
                "include" if pairs is None else "pairs",
                include if pairs is None else pairs,
                (-1, 2),
                "int32",
            ),
            "pair_margin": ("include_margins", include_margins, (len(include),), "float64"),
            "geom_margin": ("geom_margins", geom_margins, geoms, "float64"),
            "dof_count": ("dof_counts", dof_counts, (self.n_links,), "int32"),
        }
        info: dict[str, Any] = {
            name: _read_array(*each) for name, each in given.items() if each[1] is not None
        }
        info["contype"][default_rows < 0] = info["conaffinity"][default_rows < 0] = 0
        self.n_dofs = 0 if dof_counts is None else int(info["dof_count"].sum())
        if dof_counts is not None:
            info["dof_start"] = (np.cumsum(info["dof_count"]) - info["dof_count"]).astype(np.int32)
        if dof_groups is not None:
            info["dof_group"] = _read_array("dof_groups", dof_groups, (self.n_dofs or -1,), "int32")
        _arguments.read_manifold(max_points, manifold_angle)
        self._info: dict[str, Any] = info | {
            "shape_idx": default_rows,
            "link_idx": links,
            "n_geoms": self.n_geoms,
            "n_envs": self.n_envs,
            "host": 0,
            "keep_parents": 0,
            "n_links": self.n_links,
            "n_excluded": len(info["excluded"]),
            "n_pairs": len(info["pairs"]),
            "pairs_only": int(pairs is not None),
            "signs": _choose("signs", signs, ("genesis", "mujoco")),
            "broad_phase": _choose("broad_phase", broad_phase, ("auto", "list", "tree")),
            "margin": read_number("Scene", "margin", margin),
            "manifold_angle": float(manifold_angle),
            "max_points": int(max_points),
            "max_pairs": 0 if max_pairs is None else read_whole("Scene", max_pairs, "max_pairs"),
            "least_time_constant": 0.0,
        }
        self._pairs: Array = None
        self._make("float32", -1, None, n_envs=min(self.n_envs, 1))  # which checks it all now

    @classmethod
    def from_mujoco(
        cls, model: Any, n_envs: int = 1, *, max_faces: int = 256, **options: Any
    ) -> "Scene":
        """The geoms, filters, margins and joints of a `mujoco.MjModel`.

        Each mesh becomes its convex hull, of at most `max_faces`; `hull_errors` then tells, by
        geom,
        how much larger that is. `options` are the constructor's.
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

    def _make(self, real: str, device: int, dofs: int | None, **changes: int) -> _native.Scene:
        """`dofs` is None unless it is for the dense mode."""
        info: dict[str, Any] = (
            self._info
            | {
                "precision": int(real == "float32"),
                "dense": int(dofs is not None),
                "n_dofs": dofs or 0,
            }
            | changes
        )
        for name in ("pair_margin", "geom_margin"):
            info |= {name: info[name].astype(real)} if name in info else {}
        if dofs is not None and dofs != self.n_dofs:
            info.pop("dof_count", None)
            if len(info.get("dof_group", range(dofs))) != dofs and dofs:
                raise ValueError(
                    f"link_jacobians has {dofs} columns, which is not one for each of dof_groups"
                )
        return _native.make_scene(_tables.find(self.table._key), info, device)

    def _native_for(self, call: Call, dofs: int | None) -> int:
        key = call.real, call.device, dofs
        if key not in self._natives:
            self._natives[key] = self._make(*key)
        return self._natives[key].key

    @property
    def pairs(self) -> Array:
        """[pair, 2]: the geoms of each pair that the filters leave, after any that were given."""
        if self._pairs is None:
            self._pairs = np.frombuffer(
                self._make("float32", -1, 0, n_envs=1).pairs(), np.int32
            ).reshape(-1, 2)
        return self._pairs

    def _constant(self, call: Call, name: str, array: Array) -> Array:
        """One of the scene's own integer arrays, which goes to a GPU only once."""
        if framework_of(call.first) != "torch":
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
        if shape_index is None and self._index.ndim == 2:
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
        given = None if out is None else vars(out)
        layout = {name: kind for name, kind in layout.items() if given is None or name in given}
        arrays = call.run(
            COLLIDE,
            self._native_for(call, None),
            layout,
            given,
            max_contacts=each[1],
            pad=out is None,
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
        `d_value`, and they can differentiate it in `q`.

        Args:
            cdof: each joint coordinate's twist, as MuJoCo's [env, dof, 6] or as a pair of
                [env, dof, 3], angular and linear.
            link_jacobians: in its place, [env, link, 6, dof], with the angular rows first.
            root_com: [env, link, 3]: the points that those twists are about; MuJoCo's subtree_com.
            hessian: whether to compute `dd_value`, and to let `q` have second derivatives.
            q: [env, dof]: the coordinates that the poses are for, or for ball and free joints a
                step from them. Only its gradient is used.
        """
        distance = _choose("query", query, ("contact", "distance"))
        if pos is None and self._host is not None:
            (pos, rot), (cdof, root_com) = self._host.poses(), self._host.joints()
        call = self._begin(pos, rot, sizes, shape_index, quat_order, threads)
        if cdof is None and link_jacobians is None:
            if hessian or q is not None:
                raise ValueError("hessian and q need cdof or link_jacobians")
            return self._measure_poses(call, bool(distance), quat_order, threads)

        dofs = self.n_dofs if link_jacobians is None else np.shape(link_jacobians)[-1]
        if link_jacobians is not None:
            call.add("link_jacobians", link_jacobians, (self.n_links, 6, dofs))
        elif dofs == 0:
            raise ValueError("cdof needs a scene that was given dof_counts")
        else:
            halves = cdof if isinstance(cdof, tuple) else (cdof[..., :3], cdof[..., 3:])
            for name, half in zip(("cdof_ang", "cdof_vel"), halves, strict=True):
                call.add(name, half, (dofs, 3), label="each half of cdof")
        call.add("root_com", root_com, (self.n_links, 3))
        each = (self.n_envs, len(self.pairs))
        layout: Layout = {
            "value": (each, call.real),
            "pair_status": (each, "int32"),
            "d_value": ((*each, dofs), call.real),
        }
        layout |= {"dd_value": ((*each, dofs, dofs), call.real)} if hessian else {}
        arrays = call.run(MEASURE, self._native_for(call, dofs), layout, distance=distance)
        result = Measures(status=arrays.pop("pair_status"), **arrays)
        if q is not None:
            call.add("q", q, (dofs,))
            result.value = _scene_calls.following(
                result, call.inputs["q"] - detached(call.inputs["q"])
            )
        return result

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
            scaled = call.convert(
                "scaled", [hasattr(shape, "scale") for shape in self.table], "bool"
            )
            sizes = xp.where(scaled[rows.clip(0, len(self.table) - 1)][..., None], 1.0, sizes)
        arguments: list[Any] = []
        for side in range(2):
            geoms = self._constant(call, f"side {side}", self.pairs[:, side])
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

    def __repr__(self) -> str:
        return f"Scene(<{self.n_geoms} geoms>, n_envs={self.n_envs})"
