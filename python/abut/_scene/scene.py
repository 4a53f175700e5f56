"""abut.Scene."""

import functools
import itertools
import math
import warnings
import weakref
from collections.abc import Iterable, Sequence
from typing import Any, Literal

import numpy as np

from .._core.arguments import (
    read_choice,
    read_cutoff,
    read_integer,
    read_manifold,
    read_number,
    read_tolerance,
)
from .._core.arrays import BAD_INDEX, Array, framework_of
from .._frameworks.torch_private import constant_when_compiled
from .._motion.results import Sweep
from .._motion.sweeps import sweep
from .._queries.query import DISTANCE, GROWTH
from .._shapes.shape import Shape
from .._shapes.smoothing import smoothed
from .._shapes.table import ShapeTable
from .._simulators import genesis, genesis_buffers
from .._simulators.description import GENESIS, MUJOCO, MeshOptions, SceneDescription
from . import info, natives, rays, room, static
from .geoms import SceneGeoms
from .inputs import GeomInputs
from .listed_pairs import measure_gathered
from .operations import COLLIDE, CONTACT_OUTPUTS, JOINT_OUTPUTS, MEASURE, WITNESS_OUTPUTS
from .rays import RayHits
from .results import Collisions, Measures
from .saved import SavedState

_BROAD_PHASES = ("auto", "list", "tree")
_QUERIES = (GROWTH, DISTANCE)

# A pickle leaves out these attributes, which `_register` makes again.
_TRANSIENT = ("_name", "_natives", "_geoms", "_buffers", "_collider")

# torch.compile can pass only constants to the two functions below, so they find a scene by name.
_scenes: "weakref.WeakValueDictionary[str, Scene]" = weakref.WeakValueDictionary()
_serials = itertools.count()


@constant_when_compiled
def _native_key(name: str, real: str, device: int | None, dofs: int | None) -> int:
    """`dofs` is None for `collide`, and a count for `measure`."""
    scene = _scenes[name]
    return scene._natives.key(scene.table, scene._info, (real, dofs), device)


@constant_when_compiled
def _list_pairs(name: str) -> int:
    """Fills in the scene's `_pairs` if need be, and returns how many there are."""
    scene = _scenes[name]
    if scene._pairs is None:
        scene._pairs = natives.list_pairs(scene.table, scene._info)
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
        margin: contacts this far apart are kept too. A pair adds its two `geom_margins`, which
            may be negative.
        max_contacts: the room for each environment's contacts. By default it is 6 for each geom
            that moves and 20 more for each loose body. That holds a packed pile, with 4 points.
        max_pairs: the room for its candidate pairs. By default, or if it is 0, that is 8 for each
            geom that moves, and 8 for each body.
        max_points, manifold_angle: as for `distance`. A pair with a height field, a triangle mesh
            or a compound has up to `max_points` for each direction of its normals, and 8 in all.
        signs: with "genesis" the normal is from b to a and `penetration` is positive in overlap.
            With "mujoco" both are the other way round.
        dof_counts: by link, how many of the joint coordinates, in order, move it on its parent.
        dof_groups: by coordinate; those that share a number turn as one rotation vector.
        smooth: a tolerance. Each shape then becomes a smooth body that holds it, and stands out by
            at most that, or else warns. Such a body touches at one point, and the scene takes no
            `sizes`.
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
        smooth: float | None = None,
    ) -> None:
        table, index, shapeless = info.read_shapes(shapes)
        self._smooth = None if smooth is None else read_tolerance("Scene", "smooth", smooth)
        self.smooth_errors: dict[int, float] = {}
        """By geom index: how far the option `smooth` has made it stand out."""
        if self._smooth is not None:
            table, self.smooth_errors = info.smooth_table(table, index, shapeless, self._smooth)
        self.table = table
        """The distinct shapes, whose rows `shape_index` names."""
        self.n_envs = read_integer("Scene", "n_envs", n_envs)
        self.n_geoms = index.shape[-1]
        self._has_default_room = max_contacts is None
        self.max_contacts = (
            0 if max_contacts is None else read_integer("Scene", "max_contacts", max_contacts)
        )
        if self.max_contacts < 0:
            raise ValueError(f"Scene: max_contacts is {max_contacts}; it must not be negative")
        self.hull_errors: dict[int, float] = {}
        self.mesh_rows: Array = np.zeros(0, np.int32)
        """For a scene from MuJoCo, each mesh's row of `table`. One that has none gets a row that
        fails its geom."""
        self.height_field_rows: Array = np.zeros(0, np.int32)
        """The same for each height field."""
        self.live: Collisions | None = None
        """After `replace_collider`, the contacts that the simulator last stepped on."""
        if index.ndim == 2 and len(index) not in (1, self.n_envs):
            raise ValueError(f"Scene: index is for {len(index)} environments, not {self.n_envs}")
        self._index = index
        self._buffers: genesis_buffers.LiveBuffers | None = None
        self._collider: Any = None  # A simulator on Warp has one in place of those.
        max_points, manifold_angle = read_manifold(max_points, manifold_angle)
        structure = info.read_structure(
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
        )
        self._info: static.Info = structure | {
            "shape_idx": np.atleast_2d(index).max(0, initial=0),
            "n_envs": self.n_envs,
            "signs": read_choice("signs", signs, ("genesis", "mujoco")),
            "broad_phase": read_choice("broad_phase", broad_phase, _BROAD_PHASES),
            "margin": read_number("Scene", "margin", margin),
            "manifold_angle": manifold_angle,
            "max_points": max_points,
            "max_pairs": 0 if max_pairs is None else read_integer("Scene", "max_pairs", max_pairs),
        }
        self.n_links = self._info["n_links"]
        self.n_dofs = self._info["n_dofs"]
        self._pairs: Array = None
        self._register()
        # A BVH needs no list of pairs, so the library can check it all now at little cost.
        natives.check(table, self._info | {"broad_phase": _BROAD_PHASES.index("tree")})
        if self._has_default_room:
            self.max_contacts = room.default_contacts(self._info, self.table)

    def _register(self) -> None:
        """A compiled function is guarded by the name, and holds the native scenes' keys."""
        self._name = f"scene {next(_serials)}"
        self._natives = natives.NativeScenes()
        self._geoms = SceneGeoms(self.table, self._index, self._info, self._smooth is not None)
        _scenes[self._name] = self

    @classmethod
    def _from_description(cls, description: SceneDescription) -> "Scene":
        try:
            scene = cls(description.shapes, description.n_envs, **description.options)
        except ValueError as error:
            if "TriangleMesh" not in str(error):
                raise
            raise ValueError(f"{error}. decompose=0.002 makes Compounds to within 2 mm") from None
        scene._info |= description.info
        scene._register()
        scene.hull_errors = description.hull_errors
        if scene._has_default_room:
            scene.max_contacts = max(scene.max_contacts, description.least_contacts)
        if description.meshes or description.height_fields:
            scene.mesh_rows = scene._add_rows(description.meshes)
            scene.height_field_rows = scene._add_rows(description.height_fields)
            scene._register()
        return scene

    def _add_rows(self, shapes: Sequence[Shape | None]) -> Array:
        """Returns each one's row of the table, which gains any that it lacks."""
        rows = {shape: row for row, shape in enumerate(self.table)}
        shapes = [None if each is None else smoothed(each, self._smooth).shape for each in shapes]
        found = [BAD_INDEX if each is None else rows.setdefault(each, len(rows)) for each in shapes]
        if len(rows) > len(self.table):
            self.table = ShapeTable(rows)
        return np.array(found, np.int32)

    @classmethod
    def from_mujoco(
        cls,
        model: Any,
        n_envs: int = 1,
        *,
        max_faces: int | None = None,
        spare_meshes: Iterable[int | str] = (),
        concave_meshes: bool | Iterable[int | str] = False,
        decompose: float | None = None,
        **options: Any,
    ) -> "Scene":
        """The geoms, filters, margins, joints and rules of mixing of a `mujoco.MjModel`.

        Each mesh becomes the convex hull that MuJoCo has of it, and each hfield a `HeightField`.
        `options` are the constructor's.

        Args:
            max_faces: asks for a simpler body round each hull. `hull_errors` tells, by geom, how
                far that stands out.
            spare_meshes: further meshes that `shape_index` may swap in, by name or by number.
                `mesh_rows` gives each mesh's row of `table`, or -2 if it has none, and
                `height_field_rows` gives each hfield's.
            concave_meshes: those to take as they are, each as a `TriangleMesh`. True takes each
                that is far from its hull: by 5 mm, or by 5% of its size.
            decompose: a tolerance for `Compound.from_mesh`, by which each of those that moves
                becomes a compound instead. It must, if it can meet a height field or a concave
                mesh. Without `concave_meshes`, this takes that as True.
        """
        from .._simulators import mujoco  # It imports MuJoCo, which is optional.

        meshes = MeshOptions(max_faces, decompose, concave_meshes, spare_meshes)
        return cls._from_description(mujoco.describe(model, n_envs, meshes, options))

    @classmethod
    def from_genesis(
        cls,
        scene: Any,
        *,
        max_faces: int | None = None,
        decompose: float | None = None,
        **options: Any,
    ) -> "Scene":
        """The same for a built `genesis.Scene`. `collide()` and `measure()` then read its live
        buffers if they are given no poses.

        A mesh is concave if Genesis treats it so, and a terrain becomes a `HeightField`.
        """
        meshes = MeshOptions(max_faces, decompose)
        result = cls._from_description(genesis.describe(scene, meshes, options))
        result._buffers = genesis_buffers.LiveBuffers(scene)
        return result

    @classmethod
    def from_mujoco_warp(
        cls,
        mjm: Any,
        m: Any,
        d: Any,
        *,
        max_faces: int | None = None,
        spare_meshes: Iterable[int | str] = (),
        concave_meshes: bool | Iterable[int | str] = False,
        decompose: float | None = None,
        **options: Any,
    ) -> "Scene":
        """As `from_mujoco`, with an environment for each world, and ready for `replace_collider`.

        `mjm` is the `mujoco.MjModel`, and `m` and `d` are its `mujoco_warp.Model` and `Data`. The
        filters and the margins are the model's, so `options` cannot change them. `margin` leaves
        room for the model's margins and gaps to grow.
        """
        from .._simulators import mujoco_warp, mujoco_warp_collider  # These import it.

        meshes = MeshOptions(max_faces, decompose, concave_meshes, spare_meshes)
        result = cls._from_description(mujoco_warp.describe(mjm, m, d, meshes, options))
        result._collider = mujoco_warp_collider.Collider(result, m, d, options)
        return result

    @classmethod
    def from_newton(cls, pipeline: Any, *, max_faces: int | None = None, **options: Any) -> "Scene":
        """The same for a `newton.CollisionPipeline` and its model.

        A world's geoms are its shapes that can collide, so they are not numbered as Newton's shapes
        are. `hull_errors` does go by Newton's numbers.
        """
        from .._simulators import newton, newton_collider  # These import it.

        description, layout = newton.describe(pipeline, max_faces, options)
        result = cls._from_description(description)
        result._collider = newton_collider.Collider(result, pipeline, layout, options)
        return result

    def set_static(
        self, geoms: Any, pos: Any, rot: Any = None, *, quat_order: Literal["wxyz", "xyzw"] = "wxyz"
    ) -> None:
        """Gives these geoms one pose for all environments, until it is set again.

        They are then held once, and cost a step nothing unless something is near. Their rows of a
        call's `pos`, `rot`, `sizes` and `shape_index` are not read, and a call may leave out all
        such rows. They count as `fixed`, so two of them collide only if `pairs` or `include` lists
        them.

        Moving geoms that are already static keeps the warm state. Making more of them static starts
        the scene afresh, and may lessen its default room. So do that before a step is compiled or
        captured, or its result is kept for `out`.

        Args:
            geoms: [n]: their numbers. Those that were made static before stay so.
            pos, rot: [n, 3], and [n, 4], [n, 3, 3] or [n, 9].
        """
        before = static.flags(self._info)
        self._info = static.with_poses(self._info, self._index, geoms, pos, rot, quat_order)
        if (static.flags(self._info) != before).any():
            self._pairs = None
            self._register()
            if self._has_default_room:
                self.max_contacts = room.default_contacts(self._info, self.table)
        self._natives.send_static_poses(self._info)

    def save(self) -> SavedState:
        """The warm states as a value. After `restore`, the same calls give the same bits again.

        Under JAX, first wait for the results of the calls that it is to follow.
        """
        return SavedState(self.n_envs, self.n_geoms, self._natives.save())

    def restore(self, saved: SavedState) -> None:
        """Takes the warm states that `save` gave, of this scene or of one made in the same way."""
        if not isinstance(saved, SavedState):
            raise TypeError(f"restore: saved must be from save(), not a {type(saved).__name__}")
        if (saved.n_envs, saved.n_geoms) != (self.n_envs, self.n_geoms):
            raise ValueError(
                f"restore: saved is for {saved.n_geoms} geoms in {saved.n_envs} environments, but "
                f"the scene has {self.n_geoms} in {self.n_envs}"
            )
        self._natives.restore(saved._states)

    def step_mujoco(
        self,
        model: Any,
        data: Any,
        *,
        sizes: Array = None,
        mesh_scales: Array = None,
        shape_index: Array = None,
        threads: int | None = None,
    ) -> Collisions:
        """`mujoco.mj_step` on this scene's contacts, which it returns.

        The model's sizes, frictions and solver parameters are read at each step. A change to its
        filters, margins or rules of mixing is refused. Its flags change during the step, so no
        other thread may use it then. If any environment's contacts are not `ok`, this raises, and
        no environment is stepped.

        Args:
            model: the one that the scene was made from.
            data: an `MjData`, or a sequence with one for each environment.
            sizes, mesh_scales, shape_index: as for `collide`, with a row for every geom.
        """
        from . import stepping  # It imports MuJoCo, which is optional.

        collide = functools.partial(self.collide, mesh_scales=mesh_scales, threads=threads)
        own_sizes = self._geoms.own_sizes if self._smooth is None else None
        return stepping.step_mujoco(self._info, own_sizes, collide, model, data, sizes, shape_index)

    def replace_collider(self) -> None:
        """Makes Genesis, MuJoCo Warp or Newton step on these contacts, in its own buffers.

        If they overflow, or a geom fails, the simulator reports it as for its own collider: Genesis
        raises, MuJoCo Warp sets a bit of `overflow`, and Newton prints a warning.
        """
        if self._collider is not None:
            self.live = self._collider.replace()
            return
        if self._buffers is None:
            raise ValueError(
                "only a scene from from_genesis, from_mujoco_warp or from_newton has a collider to "
                "replace"
            )
        if self._info["signs"] != GENESIS:
            raise ValueError('Genesis steps only on contacts with signs="genesis"')
        live = Collisions(**self._buffers.contacts())
        self._buffers.replace_detection(lambda: self.collide(out=live).status)
        self.live = live

    @property
    def pairs(self) -> Array:
        """[pair, 2]: the geoms of each pair that the filters leave, after any that were given."""
        _list_pairs(self._name)
        return self._pairs.copy()

    @property
    def shape_index(self) -> Array:
        """A copy of each geom's own row of `table`, as [geom] or [env, geom]."""
        return self._index.copy()

    @property
    def warm_size(self) -> int:
        """How many zeros to give `collide` for each environment's first `warm`.

        That is room for two pairs for each geom that moves. Any size above 0 will do, since a pair
        that finds no room only starts cold.
        """
        return room.default_warm_size(self._info)

    def _add_joints(self, geoms: GeomInputs, cdof: Any, link_jacobians: Any, root_com: Any) -> int:
        n_dofs = geoms.add_joints(cdof, link_jacobians, root_com, self.n_links, self.n_dofs)
        if cdof is not None and root_com is None and self._info["host"] == MUJOCO:
            warnings.warn(
                "MuJoCo's cdof is about its subtree_com, but root_com is not given. Give it "
                "data.subtree_com, or zeros if these twists are about the origin",
                stacklevel=3,
            )
        return n_dofs

    def collide(
        self,
        pos: Array = None,
        rot: Array = None,
        *,
        sizes: Array = None,
        mesh_scales: Array = None,
        shape_index: Array = None,
        active: Array = None,
        reset: Array = None,
        exclude: Array = None,
        warm: Array = None,
        cdof: Any = None,
        link_jacobians: Array = None,
        root_com: Array = None,
        out: Collisions | None = None,
        quat_order: Literal["wxyz", "xyzw"] = "wxyz",
        threads: int | None = None,
        **materials: Array,
    ) -> Collisions:
        """Every environment's contacts, in arrays of pos's type, precision and device.

        Arrays are read in place, and any may leave out the environment's axis. PyTorch and JAX can
        differentiate each contact's `pos`, `normal` and `penetration` once, in `pos`, `rot`,
        `sizes` and `mesh_scales`, and in either mode.

        Args:
            pos, rot: [env, geom, 3], and [env, geom, 4], [env, geom, 3, 3] or [env, geom, 9]. After
                `set_static`, these and the next three may leave out the static geoms' rows.
            sizes: [env, geom, most sizes of any shape]; for a MuJoCo scene, a geom_size, which does
                not scale a mesh.
            mesh_scales: [env, geom]: each hull's scale about its geom's origin. A `TriangleMesh` or
                a `Compound` cannot be scaled, and fails unless it has 1. Other geoms' are not read.
            shape_index: [env, geom]: rows of `table`, or -1 for a geom that is absent.
            active, reset: [env] masks of those to solve, and of those to start cold. They are not
                lists of indices.
            exclude: [env, few, 2]: pairs of links that get no contacts in this step, even if they
                were listed. Pad it with -1. On Genesis's live buffers, the default is its welds.
            warm: [env, warm_size]: the last result's `warm`, or zeros to start cold. It takes the
                place of the scene's own state, so the result depends on the arguments alone.
            cdof, link_jacobians, root_com: as for `measure`. The result then has `d_pos`,
                `d_normal` and `d_penetration`, by the joint coordinates.
            out: an earlier result to write into, which is faster. What lies beyond an environment's
                `n_contacts`, and all of one that is not active, is then left as it is. It cannot
                carry a derivative.
            materials: any of friction, friction_torsional and friction_rolling as [env, geom], and
                sol_params as [env, geom, 7]. The result then has each contact's, by the host's
                rules. friction_ratio, as [env, geom], scales the frictions that are given. An `out`
                keeps its old values of any material that is not given.
        """
        if pos is None and self._buffers is not None:
            pos, rot = self._buffers.poses()
            materials = self._buffers.materials() | materials
            exclude = self._buffers.bound_links() if exclude is None else exclude
        geoms = self._geoms.read(pos, rot, sizes, mesh_scales, shape_index, quat_order, threads)
        geoms.add("active", active, (), "bool")
        geoms.add("reset", reset, (), "bool")
        n_excluded = geoms.add_exclusions(exclude)
        outputs = CONTACT_OUTPUTS
        if out is not None:  # It may lack any array but those of the materials given.
            outputs = tuple(name for name in outputs if name in vars(out))
        outputs += geoms.add_materials(materials)
        has_condim = self._info["host"] == MUJOCO and "friction" in materials
        if has_condim and (out is None or "condim" in vars(out)):
            outputs += ("condim",)
        warm_size = geoms.add_warm(warm)
        if warm is not None:
            outputs += ("warm",)
        n_dofs = 0
        if cdof is not None or link_jacobians is not None:
            n_dofs = self._add_joints(geoms, cdof, link_jacobians, root_com)
            outputs += JOINT_OUTPUTS
        elif root_com is not None:
            raise ValueError("root_com needs cdof or link_jacobians")
        call = geoms.call(
            COLLIDE,
            outputs,
            max_contacts=self.max_contacts if out is None else out.penetration.shape[-1],
            pad=int(out is None),
            n_excluded=n_excluded,
            n_rows=geoms.n_rows,
            size_count=self.table._size_count,
            n_dofs=n_dofs,
            warm_size=warm_size,
            moving_rows_only=int(geoms.moving_rows_only),
            sizes_scale_meshes=int(geoms.sizes_scale_meshes),
            scene=_native_key(self._name, geoms.real, geoms.device, None),
        )
        if out is None:
            return Collisions(**geoms.run(call, owner=self))
        geoms.run_into(call, {name: getattr(out, name) for name in outputs}, owner=self)
        return out

    def measure(
        self,
        pos: Array = None,
        rot: Array = None,
        *,
        query: Literal["contact", "distance"] = "contact",
        cutoff: float = math.inf,
        witnesses: bool = False,
        cdof: Any = None,
        link_jacobians: Array = None,
        root_com: Array = None,
        hessian: bool = False,
        q: Array = None,
        sizes: Array = None,
        mesh_scales: Array = None,
        shape_index: Array = None,
        quat_order: Literal["wxyz", "xyzw"] = "wxyz",
        threads: int | None = None,
    ) -> Measures:
        """alpha or the signed distance of every one of `pairs`, for planners.

        Without joints, PyTorch and JAX can differentiate the value in the poses. With them it has
        `d_value`, and they can differentiate it in `q` alone, which the poses are taken to follow.

        Args:
            cutoff: a pair whose value would be at least this has it for its value, and zeros for
                all else. Most such distances are then not solved for.
            witnesses: whether to give `normal`, `witness_a` and `witness_b`.
            cdof: each joint coordinate's twist, as MuJoCo's [env, dof, 6] or as a pair of
                [env, dof, 3], angular and linear.
            link_jacobians: in its place, [env, link, 6, dof], with the angular rows first.
            root_com: [env, link, 3]: the points that those twists are about; MuJoCo's subtree_com.
            hessian: whether to compute `dd_value`, and to let `q` have second derivatives.
            q: [env, dof]: the coordinates that the poses are for, or for ball and free joints a
                step from them. Only its gradient is used.
        """
        chosen = _QUERIES[read_choice("query", query, tuple(each.name for each in _QUERIES))]
        has_joints = cdof is not None or link_jacobians is not None
        if pos is None and self._buffers is not None:
            pos, rot = self._buffers.poses()
            if not has_joints:
                cdof, root_com = self._buffers.joints()
                has_joints = True
        geoms = self._geoms.read(pos, rot, sizes, mesh_scales, shape_index, quat_order, threads)
        n_pairs = _list_pairs(self._name)
        cutoff = read_cutoff("Scene", cutoff)
        outputs = ("status", "value", *(WITNESS_OUTPUTS if witnesses else ()))
        n_dofs = 0
        if has_joints:
            n_dofs = self._add_joints(geoms, cdof, link_jacobians, root_com)
            geoms.add("q", q, (n_dofs,))
            outputs += ("d_value", "dd_value") if hessian else ("d_value",)
        elif hessian or q is not None or root_com is not None:
            raise ValueError("hessian, q and root_com need cdof or link_jacobians")
        elif framework_of(geoms.like) in ("torch", "jax"):
            bodies = self._geoms.gather_pairs(geoms, self._pairs, lambda: self._info)
            return measure_gathered(
                chosen, bodies, cutoff, witnesses, quat_order=quat_order, threads=threads
            )
        call = geoms.call(
            MEASURE,
            outputs,
            scene=_native_key(self._name, geoms.real, geoms.device, n_dofs),
            cutoff=cutoff,
            measure_is_distance=int(chosen is DISTANCE),
            n_pairs=n_pairs,
            n_dofs=n_dofs,
            moving_rows_only=int(geoms.moving_rows_only),
            sizes_scale_meshes=int(geoms.sizes_scale_meshes),
        )
        return Measures(**geoms.run(call, owner=self))

    def sweep(
        self,
        pos: Array,
        rot: Array,
        end_pos: Array,
        end_rot: Array,
        margin: float = 0,
        *,
        cutoff: float = math.inf,
        sizes: Array = None,
        mesh_scales: Array = None,
        shape_index: Array = None,
        jacobians: bool = False,
        quat_order: Literal["wxyz", "xyzw"] = "wxyz",
        threads: int | None = None,
    ) -> Sweep:
        """`abut.sweep` of every one of `pairs`, as [env, pair], while the geoms go to new poses.

        An environment's first impact is `time.min(-1)`. `margin` takes the place of the scene's own
        margins, and static geoms stay where they are. The other arguments are `collide`'s and
        `sweep`'s.
        """
        _list_pairs(self._name)
        shapes = sizes, mesh_scales, shape_index
        both = [
            self._geoms.read(*pose, *shapes, quat_order, threads)
            for pose in ((pos, rot), (end_pos, end_rot))
        ]
        (a, start_a, b, start_b), (_, end_a, _, end_b) = (
            self._geoms.gather_pairs(each, self._pairs, lambda: self._info) for each in both
        )
        return sweep(
            a,
            start_a,
            end_a,
            b,
            start_b,
            end_b,
            margin,
            cutoff=cutoff,
            jacobians=jacobians,
            quat_order=quat_order,
            threads=threads,
        )

    def ray_cast(
        self,
        pos: Array,
        rot: Array,
        origins: Array,
        directions: Array,
        max_distance: float = math.inf,
        *,
        visible: Array = None,
        sizes: Array = None,
        mesh_scales: Array = None,
        shape_index: Array = None,
        jacobians: bool = False,
        out: RayHits | None = None,
        quat_order: Literal["wxyz", "xyzw"] = "wxyz",
        threads: int | None = None,
    ) -> RayHits:
        """Where each environment's rays first meet its geoms, as arrays of [env, ray].

        Rays see only the geoms that can collide. PyTorch and JAX can differentiate `distance` and
        `point` once, in the rays and in all that `collide` can be differentiated in. The arguments
        that are not listed here are `collide`'s.

        Args:
            origins, directions: [env, ray, 3], in the world. They broadcast, so either may leave
                out the environment's axis, or both axes. A direction may have any length but 0.
            max_distance: a ray ends there.
            visible: [env, geom] or [geom]: rays pass through a geom for which this is false, so
                that a robot need not see itself.
            jacobians: whether to give the distance's gradients as arrays.
            out: a result to write into, which is faster. Only the arrays that it has are worked
                out, so `RayHits(distance=scan)` fills just that one. It cannot carry a derivative.
        """
        if pos is None and self._buffers is not None:
            pos, rot = self._buffers.poses()
        geoms = self._geoms.read(pos, rot, sizes, mesh_scales, shape_index, quat_order, threads)
        geoms.add("visible", visible, (self.n_geoms,), "bool")
        self._geoms.add_row_of_geom(geoms)
        n_rays = rays.add_rays(geoms, origins, directions)
        key = _native_key(self._name, geoms.real, geoms.device, None)
        outputs = rays.list_outputs(jacobians) if out is None else rays.outputs_of(out, jacobians)
        call = rays.scene_call(geoms, outputs, key, n_rays, self.table._size_count, max_distance)
        if out is None:
            return RayHits(**geoms.run(call, owner=self))
        geoms.run_into(call, {name: getattr(out, name) for name in outputs}, owner=self)
        return out

    def __getstate__(self) -> dict[str, Any]:
        """A copy starts cold, and has no live buffers."""
        state = {name: value for name, value in vars(self).items() if name not in _TRANSIENT}
        return state if self._collider is None else state | {"live": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        vars(self).pop("_host", None)  # Version 0.1.0 stored `_buffers` under this name, as None.
        vars(self).pop("_index_varies", None)
        vars(self).setdefault("_has_default_room", False)  # It keeps the room that it had.
        vars(self).setdefault("_smooth", None)
        vars(self).setdefault("smooth_errors", {})
        vars(self).setdefault("mesh_rows", np.zeros(0, np.int32))
        vars(self).setdefault("height_field_rows", np.zeros(0, np.int32))
        self._buffers = None
        self._collider = None
        self._register()

    def __repr__(self) -> str:
        return f"Scene(<{self.n_geoms} geoms>, n_envs={self.n_envs})"
