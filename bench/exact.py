"""Exact shapes: `proof` of a million poses, `agreement` with Coal, and `speed` against it."""

import collections
import ctypes
import itertools
import sysconfig
import time
from pathlib import Path

import harness

# isort: split
import geometry
import numpy as np
import peer

import abut


def proof() -> bool:
    """Support functions prove each answer, witnesses included. Its value is also held to the
    swapped pair's in float64, whose search takes another path."""
    random, rows = np.random.default_rng(0), []
    kinds = list(itertools.product(range(len(geometry.SHAPES)), repeat=2))
    plain = [[geometry.SHAPES[kind] for kind in pair] for pair in kinds]
    drawn = [
        [
            geometry.random_shape(random, kind, size, 1e4 ** random.random())
            for kind, size in zip(pair, (1, 1e3 ** random.uniform(-1, 1)), strict=True)
        ]
        for pair in kinds * 5
    ]
    for (name, pairs), poses in itertools.product(
        (("plain", plain), ("drawn", drawn)), (geometry.random_poses, geometry.aligned_poses)
    ):
        totals: dict[tuple[str, str], collections.Counter[str]] = collections.defaultdict(
            collections.Counter
        )
        for a, b in pairs:
            exact = poses(a, b, -(-1_000_000 // len(pairs)), random)
            for dtype, query in itertools.product(
                ("float64", "float32"), (abut.contact, abut.distance)
            ):
                pos, quat = (each.astype(dtype) for each in exact)
                found = query(a, None, b, (pos, quat), jacobians=True, hessian=True, manifold=True)
                other = query(b, (pos.astype(float), quat.astype(float)), a, None, jacobians=True)
                if query is abut.contact:
                    doubt = geometry.growth_error(a, b, pos, quat, found)
                    error = abs(found.alpha - other.alpha) / geometry.growth_tolerance(
                        a, b, pos, quat, other
                    )
                else:
                    doubt = geometry.distance_error(a, b, pos, quat, found)
                    error = abs(found.distance - other.distance) * geometry.is_shallow(
                        a, b, other.distance
                    )
                    error /= geometry.distance_tolerance(a, b, pos, quat, pos.dtype)
                arrays = [
                    array.reshape(len(pos), -1)
                    for key, array in vars(found).items()
                    if key != "warm"
                ]
                finite = np.all([np.isfinite(array).all(-1) for array in arrays], 0)
                totals[query.__name__, dtype].update(
                    poses=len(pos),
                    failed=int((~(found.ok & finite)).sum()),
                    wrong=int((found.ok & ~(error <= 1)).sum()),
                    unproved=int((found.ok & ~(doubt <= 1)).sum()),
                    evaluations=int(found.iterations.sum()),
                )
        rows += [
            [
                name,
                poses.__name__[:-6],
                *key,
                each["failed"],
                each["wrong"],
                each["unproved"],
                f"{each['evaluations'] / each['poses']:.1f}",
            ]
            for key, each in totals.items()
        ]
    harness.table(
        [
            "Shapes",
            "Poses",
            "Query",
            "Precision",
            "Failed or NaN",
            "Wrong",
            "Not proved",
            "Evaluations",
        ],
        rows,
    )
    return not any(row[4] or row[5] for row in rows)


def agreement() -> bool:
    random, totals = np.random.default_rng(0), collections.Counter()
    for a, b in itertools.product(peer.SHARED, repeat=2):
        totals.update(peer.compare(a, b, *geometry.random_poses(a, b, 10_000, random)))
    harness.table(list(totals), [list(totals.values())])
    return totals["abut wrong"] == 0


def build_coal_loop() -> ctypes.CDLL:
    prefix = Path(sysconfig.get_path("purelib")) / "cmeel.prefix"
    headers = "-std=c++17", "-I/usr/include/eigen3", f"-I{prefix}/include"
    return harness.build(
        "c++", "coal_loop.cpp", *headers, f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib", "-lcoal"
    )


def speed(count: int = 4096) -> bool:
    loop, random = build_coal_loop().coal_distances, np.random.default_rng(0)
    shapes = [geometry.SHAPES[kind] for kind in (2, 3, 4, 5, 1)]
    sizes = [
        (0.5, 0.4, 0.3),
        (0.3, 0.6, 0),
        (0.25, 0.45, 0),
        (1.2 * np.tan(np.radians(22)), 0.6, 0),
        (0.6, 0.4, 0.5),
    ]
    rates = [
        f"d_{name}"
        for name in ("alpha", "point", "normal", "witness_a", "witness_b", "gap", "separation")
    ]
    times, right = collections.defaultdict(list), True
    for (i, a), (j, b) in itertools.product(enumerate(shapes), repeat=2):
        pos, quat = geometry.random_poses(a, b, 4 * count, random)
        apart = abut.contact(a, None, b, (pos, quat)).alpha > 1
        for case, chosen in (("apart", apart), ("overlapping", ~apart)):
            pose = [each[chosen][:count].astype(np.float32) for each in (pos, quat)]
            origins, matrices = peer.coal_poses(a, b, *(each.astype(float) for each in pose))
            theirs = np.zeros(count)
            arrays = (
                np.int32([i, j]),
                np.array([sizes[i], sizes[j]]),
                np.column_stack([origins, matrices.mT.reshape(-1, 9)]),
                np.int64(count),
                theirs,
            )
            pointers = [
                ctypes.c_long(each) if np.isscalar(each) else ctypes.c_void_p(each.ctypes.data)
                for each in arrays
            ]
            warm = abut.distance(a, None, b, (pose[0] + np.float32(1e-3), pose[1])).warm
            work = {
                "Coal": (loop, pointers, {}),
                "distance": (abut.distance, (a, None, b, pose), {"threads": 1}),
                "distance, warm after a move of 0.001": (
                    abut.distance,
                    (a, None, b, pose),
                    {"threads": 1, "warm": warm},
                ),
                "contact": (abut.contact, (a, None, b, pose), {"threads": 1}),
                "contact, with b's Jacobians": (
                    abut.contact,
                    (a, None, b, pose),
                    {"threads": 1, "jacobians": rates},
                ),
            }
            best = dict.fromkeys(work, np.inf)
            for _, (name, (call, arguments, options)) in itertools.product(range(5), work.items()):
                start = time.perf_counter()
                call(*arguments, **options)
                best[name] = min(best[name], (time.perf_counter() - start) * 1e9 / count)
            for name in work:
                times[name, case].append(best[name])
            right &= bool(np.median(abs(abut.distance(a, None, b, pose).distance - theirs)) < 1e-5)
    mean = {key: np.mean(each) for key, each in times.items()}

    def cell(name: str, case: str) -> str:
        against = mean["Coal", "apart" if name.startswith("contact") else case]
        return f"{mean[name, case]:.0f}" + f" ({against / mean[name, case]:.1f}×)" * (
            name != "Coal"
        )

    print(
        "Nanoseconds per pair, one core; abut in float32. Contact is held to Coal's time apart.\n"
    )
    harness.table(
        ["Work", "Apart", "Overlapping"],
        [[name, cell(name, "apart"), cell(name, "overlapping")] for name in work],
    )
    return right


if __name__ == "__main__":
    harness.run(proof, agreement, speed)
