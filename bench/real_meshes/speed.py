"""What each query costs as a hull's vertices grow in number."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import harness
import numpy as np
from scipy.spatial.transform import Rotation

import abut

from . import workloads
from .workloads import POSES, Hull

ROUNDS = 5
CAN_VERTEX_COUNTS = 16, 64, 256, 1024
CAN_DEPTH = 1e-3
TABLE_HALF_EXTENTS = 4.0, 3.0, 1.0

Calls = dict[str, Callable[[], Any]]


def _query_calls(a: Hull, b: Hull) -> Calls:
    calls: Calls = {}
    for name, query, alphas in (
        ("growth", abut.contact, workloads.NEAR_TOUCHING),
        ("distance apart", abut.distance, workloads.APART),
        ("distance overlapping", abut.distance, workloads.OVERLAPPING),
    ):
        before = workloads.random_poses(a, b, alphas)
        pose = workloads.moved(a, b, before)
        solve = partial(query, a.shape, None, b.shape, threads=1)
        calls[f"{name}, cold"] = partial(solve, pose)
        calls[f"{name}, warm"] = partial(solve, pose, warm=solve(before).warm)
        calls[f"{name}, with manifolds"] = partial(solve, pose, manifold=True)
        calls[f"{name}, with Jacobians"] = partial(solve, pose, jacobians=True)
    calls["bounds"] = partial(abut.bounds, b.shape, pose, threads=1)
    return calls


def _can_calls(can: Hull) -> Calls:
    """The can stands on its end, or lies on its side, at a random place and yaw."""
    rng = np.random.default_rng(0)
    yaws = Rotation.from_rotvec(rng.uniform(0, 2 * np.pi, (POSES, 1)) * (0, 0, 1))
    side = np.pi / (len(can.vertices) // 2)  # The first side's normal is at this angle from x.
    lying = Rotation.from_euler("zy", [-side, np.pi / 2])
    grounds = {
        "plane": (abut.Plane(), 0.0),
        "box": (abut.Box(TABLE_HALF_EXTENTS), TABLE_HALF_EXTENTS[2]),
    }
    calls: Calls = {}
    for posture, turn in ("standing", Rotation.identity()), ("lying", lying):
        for name, (ground, top) in grounds.items():
            pos = rng.uniform(-1, 1, (POSES, 3))
            pos[:, 2] = top - turn.apply(can.vertices)[:, 2].min() - CAN_DEPTH
            pose = workloads.in_float32((pos, workloads.as_quat(yaws * turn)))
            solve = partial(abut.distance, ground, None, can.shape, pose, manifold=True, threads=1)
            calls[f"{posture} on a {name}, cold"] = solve
            calls[f"{posture} on a {name}, warm"] = partial(solve, warm=solve().warm)
    return calls


def _all_solved(result: Any) -> bool:
    if isinstance(result, abut.Contact | abut.Distance):
        return bool(result.ok.all() and np.isfinite(result.witness_a).all())
    return all(np.isfinite(bound).all() for bound in result)


def _report(title: str, columns: dict[str, list[Calls]]) -> bool:
    """A column's time is the mean over its pairs. Returns whether every pose was solved."""
    calls = {
        (column, index, work): call
        for column, pairs in columns.items()
        for index, pair in enumerate(pairs)
        for work, call in pair.items()
    }
    failed = [key for key, call in calls.items() if not _all_solved(call())]
    seconds = harness.least_seconds(calls, ROUNDS)
    rows = []
    for work in columns["16"][0]:
        mean = {
            column: np.mean([seconds[column, index, work] for index in range(len(pairs))])
            for column, pairs in columns.items()
        }
        cells = [f"{1e9 * each / POSES:,.0f}" for each in mean.values()]
        rows.append([work, *cells, f"{mean['1,024'] / mean['16']:.1f}"])
    print(f"{title}, by the hulls' vertices. Nanoseconds a pair, on one core in float32.\n")
    harness.table(["Work", *columns, "1,024 over 16"], rows)
    print()
    for column, _, work in failed:
        print(f"Some poses failed: {column}, {work}")
    return not failed


def queries(cache: Path) -> bool:
    columns = {
        name: [_query_calls(a, b) for a, b in pairs]
        for name, pairs in workloads.workloads(cache).items()
    }
    return _report("Two hulls at random orientations", columns)


def cans(_: Path) -> bool:
    columns = {can.name: [_can_calls(can)] for can in map(workloads.can, CAN_VERTEX_COUNTS)}
    return _report("The distance and manifold of a can at rest", columns)
