"""Saves a scene, its poses and its expected contacts for `abut_bench replay`.

bench/replay/recording.h defines the format, and the records here match its structs.
"""

from collections.abc import Iterator
from pathlib import Path

import mujoco
import numpy as np
from scipy.spatial.transform import Rotation

import abut
from abut._simulators.description import MeshOptions
from abut._simulators.mujoco_assets import Assets

from . import agreement, catalogue, rollouts, true_depth

MAGIC = b"abut-rec"
VERSION = 2
SUFFIX = ".recording"
DEPTH_TOLERANCE = 2e-5  # metres by which a replay's depth may differ from the expected one

INT = "<i4"
REAL = "<f4"
HEADER_INTEGERS = (
    *("version", "n_envs", "n_steps", "n_warm_up_steps", "n_geoms", "n_moving", "n_links"),
    *("n_shapes", "n_vertices", "n_triangles", "n_excluded", "n_pairs", "n_touching"),
    *("max_contacts", "max_pairs", "keep_parents"),
)
HEADER = np.dtype(
    [("magic", "S8"), *((name, INT) for name in HEADER_INTEGERS), ("depth_tolerance", REAL)]
)
SHAPE = np.dtype(
    [*((name, INT) for name in ("type", "n_vertices", "n_triangles", "n_y")), ("size", "<f8", 3)]
)
POSE = np.dtype([("pos", REAL, 3), ("quat", REAL, 4)])
GEOM = np.dtype(
    [
        *((name, INT) for name in ("shape", "link", "contype", "conaffinity")),
        ("is_fixed", "u1"),
        ("unused", "u1", 3),
        ("margin", REAL),
        ("pose", POSE),
    ]
)
LINK = np.dtype([("parent", INT), ("weld", INT)])
PAIR = np.dtype([("geoms", INT, 2), ("margin", REAL)])
WORLD = np.dtype([("n_touching", INT), ("n_contacts", INT)])
TOUCHING = np.dtype([("geoms", INT, 2), ("depth", REAL), ("is_grazing", INT)])


def _records(dtype: np.dtype, **columns: object) -> np.ndarray:
    """The first column gives the shape, and any that are left out are zero."""
    first_name, first = next(iter(columns.items()))
    leading_axes = np.ndim(first) - dtype[first_name].ndim
    records = np.zeros(np.shape(first)[:leading_axes], dtype)
    for name, column in columns.items():
        records[name] = column
    return records


def _shapes(model: mujoco.MjModel) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The distinct shapes, each geom's row among them, and the hulls' vertices and triangles.

    They are the shapes that Scene.from_mujoco makes, and in its order, which affects a step's time.
    """
    rows: dict[tuple[int, int, tuple[float, ...]], int] = {}
    geom_rows = np.zeros(model.ngeom, INT)
    for geom in np.flatnonzero(catalogue.can_collide(model)):
        is_ground = model.geom_type[geom] in catalogue.GROUND_TYPES
        if not is_ground and not true_depth.is_convex(model, geom):
            raise ValueError(f"a recording cannot hold geom {geom}, which is not convex")
        key = model.geom_type[geom], model.geom_dataid[geom], tuple(model.geom_size[geom])
        geom_rows[geom] = rows.setdefault(key, len(rows))
    shapes = []
    vertices = [np.empty((0, 3))]
    triangles = [np.empty((0, 3), INT)]
    for kind, mesh, size in rows:
        if kind == true_depth.MESH:
            hull = abut.Polytope.from_vertices(true_depth.mesh_vertices(model, mesh))
            own_vertices, own_triangles = hull.mesh()
            shapes.append((kind, len(own_vertices), len(own_triangles), 0, (0, 0, 0)))
            vertices.append(own_vertices)
            triangles.append(own_triangles)
        elif kind == true_depth.HEIGHT_FIELD:
            field = Assets(model, MeshOptions(None), []).height_field(mesh)
            shapes.append(
                (kind, field.heights.size, 0, field.heights.shape[1], (*field.spacing, 0))
            )
            vertices.append(field.mesh()[0])
        else:
            shapes.append((kind, 0, 0, 0, size))
    return (
        np.array(shapes, SHAPE),
        geom_rows,
        np.concatenate(vertices).astype("<f8"),
        np.concatenate(triangles).astype(INT),
    )


def _excluded_links(model: mujoco.MjModel, keep_parents: bool) -> np.ndarray:
    """The model's own, and each mocap body with its children, which MuJoCo drops as parent and
    child but abut's filter would keep, since the parent is fixed."""
    excluded = [divmod(signature, 1 << 16) for signature in model.exclude_signature]
    weld = model.body_weldid
    parent_weld = weld[model.body_parentid[weld]]
    if not keep_parents:
        for child in np.flatnonzero(model.body_mocapid[parent_weld] >= 0):
            excluded += [(link, child) for link in np.flatnonzero(weld == parent_weld[child])]
    return np.array(excluded, INT).reshape(-1, 2)


def _explicit_pairs(model: mujoco.MjModel) -> np.ndarray:
    """Each only once, since MuJoCo lets a model repeat one and abut does not."""
    geoms = np.unique(np.sort(np.column_stack([model.pair_geom1, model.pair_geom2])), axis=0)
    return _records(PAIR, geoms=geoms, margin=agreement.margin_matrix(model)[tuple(geoms.T)])


def _collide(
    model: mujoco.MjModel, poses: np.ndarray, margin: float, room: dict[str, int]
) -> Iterator[abut.Collisions]:
    """Each step's contacts, in float64 and from cold, unlike the replay that is held to them."""
    envs = poses.shape[1]
    scene = abut.Scene.from_mujoco(model, envs, margin=margin, **room)
    for step in poses:
        pos = step["pos"].astype(float)
        out = scene.collide(pos, step["quat"].astype(float), reset=np.ones(envs, bool))
        if not out.ok.all():
            status = abut.Status(int(np.bitwise_or.reduce(out.status)))
            raise ValueError(f"the expected contacts cannot be found: the status is {status!r}")
        yield out


def _expected(
    model: mujoco.MjModel, poses: np.ndarray, room: dict[str, int]
) -> tuple[np.ndarray, np.ndarray]:
    """Each world's counts, and its touching pairs.

    Another back end or precision may or may not find a pair that is within rounding of its margin.
    So the margins are widened to list those too, and they are marked as grazing.
    """
    margin = agreement.margin_matrix(model)
    n_touching = []
    touching = []
    for out in _collide(model, poses, DEPTH_TOLERANCE, room):
        for env in range(poses.shape[1]):
            depths = agreement.abut_depths(out, env)
            n_touching.append(len(depths))
            for geoms, depth in sorted(depths.items()):
                touching.append((geoms, depth, depth + margin[geoms] < DEPTH_TOLERANCE))
    n_contacts = np.concatenate([out.n_contacts for out in _collide(model, poses, 0, room)])
    worlds = _records(WORLD, n_touching=n_touching, n_contacts=n_contacts)
    return worlds, np.array(touching, TOUCHING)


def _poses(model: mujoco.MjModel, qpos: np.ndarray) -> np.ndarray:
    """As [step, env, geom]."""
    pos, rot = rollouts.geom_poses(model, qpos)
    xyzw = Rotation.from_matrix(rot.reshape(-1, 3, 3)).as_quat()
    return _records(POSE, pos=pos, quat=np.roll(xyzw, 1, -1).reshape(*pos.shape[:-1], 4))


def save(
    path: Path, model: mujoco.MjModel, qpos: np.ndarray, max_contacts: int, max_pairs: int | None
) -> None:
    """`qpos` is [step, env, coordinate]. A `max_pairs` of None is the library's default."""
    poses = _poses(model, qpos)
    fixed = catalogue.is_fixed(model)
    moving = np.flatnonzero(catalogue.can_collide(model) & ~fixed).astype(INT)
    shapes, geom_rows, vertices, triangles = _shapes(model)
    geom_margins, _ = agreement.margins(model)
    pairs = _explicit_pairs(model)
    keep_parents = bool(model.opt.disableflags & mujoco.mjtDisableBit.mjDSBL_FILTERPARENT.value)
    excluded = _excluded_links(model, keep_parents)
    # The wider margins find more, and so need more room.
    ample = {"max_contacts": 2 * max_contacts} | ({"max_pairs": 2 * max_pairs} if max_pairs else {})
    worlds, touching = _expected(model, poses, ample)
    sections = [
        _records(
            HEADER,
            magic=MAGIC,
            version=VERSION,
            n_envs=qpos.shape[1],
            n_steps=len(qpos),
            n_warm_up_steps=rollouts.WARM_UP_STEPS,
            n_geoms=model.ngeom,
            n_moving=len(moving),
            n_links=model.nbody,
            n_shapes=len(shapes),
            n_vertices=len(vertices),
            n_triangles=len(triangles),
            n_excluded=len(excluded),
            n_pairs=len(pairs),
            n_touching=len(touching),
            max_contacts=max_contacts,
            max_pairs=max_pairs or 0,
            keep_parents=keep_parents,
            depth_tolerance=DEPTH_TOLERANCE,
        ),
        shapes,
        vertices,
        triangles,
        _records(
            GEOM,
            shape=geom_rows,
            link=model.geom_bodyid,
            contype=model.geom_contype,
            conaffinity=model.geom_conaffinity,
            is_fixed=fixed,
            margin=geom_margins,
            pose=poses[0, 0],
        ),
        _records(LINK, parent=model.body_parentid, weld=model.body_weldid),
        excluded,
        pairs,
        moving,
        poses[:, :, moving],
        worlds,
        touching,
    ]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"".join(section.tobytes() for section in sections))
