"""How time and memory grow with a field's samples, a mesh's triangles and a cloud's points."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import harness
import numpy as np
from real_robots import costs

import abut

ENVS = 4096
ROUNDS = 5
SPACING = 0.1
FOOT = abut.Box((0.1, 0.04, 0.01))
DEPTH = 1e-3
DOWN = np.array([0, 0, -1], np.float32)


def _field(samples: int) -> abut.HeightField:
    heights = np.random.default_rng(0).uniform(0, 0.05, (samples, samples))
    return abut.HeightField(heights, SPACING, origin=[-SPACING * (samples - 1) / 2] * 2)


def _makers() -> dict[str, tuple[int, Callable[[], abut.Shape]]]:
    """Each is the same kind of ground, with its count of samples along a side."""
    makers = {f"Height field, {n:,}²": (n, partial(_field, n)) for n in (64, 512, 4096)}
    for n in (33, 101, 317, 1001):
        surface = _field(n).mesh()
        makers[f"Mesh, {len(surface[1]):,} triangles"] = n, partial(abut.TriangleMesh, *surface)
    for n in (32, 317, 1000):
        points = _field(n).mesh()[0]
        makers[f"Cloud, {len(points):,} points"] = (
            n,
            partial(abut.Compound.from_points, points, SPACING),
        )
    return makers


def _feet(ground: abut.Shape, samples: int) -> np.ndarray:
    """Positions all over the ground, and a little way into it."""
    reach = SPACING * (samples - 1) / 2 - 2 * max(FOOT.half_extents)
    pos = np.random.default_rng(0).uniform((-reach, -reach, 0.3), (reach, reach, 0.3), (ENVS, 3))
    for _ in range(8):
        pos[:, 2] -= abut.distance(ground, None, FOOT, (pos, None)).distance + DEPTH
    return pos.astype(np.float32)


def _step(ground: abut.Shape, pos: np.ndarray) -> tuple[Callable[[], abut.Collisions], int]:
    """Returns a step, and the bytes that making it took."""
    before = costs.heap_bytes()
    scene = abut.Scene([ground, FOOT], len(pos), max_contacts=8)
    scene.set_static([0], np.zeros((1, 3)))
    step = partial(scene.collide, pos[:, None], out=scene.collide(pos[:, None]), threads=1)
    return step, costs.heap_bytes() - before


def run(_: Path) -> bool:
    rows = []
    all_touch = True
    for name, (samples, make) in _makers().items():
        costs.forget_shapes()
        before = costs.heap_bytes()
        start = time.perf_counter()
        ground = make()
        set_up = time.perf_counter() - start
        pos = _feet(ground, samples)
        step, _ = _step(ground, pos)
        fixed = costs.heap_bytes() - before
        per_env = (_step(ground, np.tile(pos, (2, 1)))[1] - _step(ground, pos)[1]) / ENVS
        calls = {
            "contacts": step,
            "distance": partial(
                abut.distance, ground, None, FOOT, (pos - DOWN / 20, None), threads=1
            ),
            "ray": partial(abut.ray_cast, ground, None, pos - DOWN, DOWN, threads=1),
        }
        nanoseconds = [
            f"{1e9 * each / ENVS:,.0f}" for each in harness.least_seconds(calls, ROUNDS).values()
        ]
        rows.append(
            [
                name,
                *nanoseconds,
                f"{set_up:.2f}",
                f"{(fixed - ENVS * per_env) / 1e6:.1f}",
                f"{per_env / 1e3:.1f}",
            ]
        )
        all_touch &= bool(step().n_contacts.all())
        del ground, step, calls
    print(f"A foot at each of {ENVS:,} places all over the ground, on one core in float32.\n")
    heading = [
        "Ground",
        "Contacts, ns",
        "Distance, ns",
        "A ray, ns",
        "Set-up, s",
        "Fixed, MB",
        "kB an environment",
    ]
    harness.table(heading, rows)
    print()
    return all_touch
