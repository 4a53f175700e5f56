"""Time against the size of the work: `batches` draws the manual's plot, and `faces` is a table."""

import itertools
import time
from collections.abc import Callable
from functools import partial

import harness

# isort: split
import geometry
import matplotlib.pyplot as plt
import numpy as np
from common import PLAIN

import abut


def best_seconds(work: Callable[[], object], rounds: int) -> float:
    times = []
    for _ in range(rounds):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def batches() -> bool:
    """Through NumPy, cold, in float32, averaged over every pair of four shapes."""
    random, counts = np.random.default_rng(0), 4 ** np.arange(10)
    pos, quat = random.normal(size=(2, counts[-1], 4)).astype(np.float32)
    exact = geometry.SHAPES[2:6]
    work = {
        "contact, smooth": (abut.contact, PLAIN[:4]),
        "contact, exact": (abut.contact, exact),
        "distance, exact": (abut.distance, exact),
    }
    cases = list(itertools.product(enumerate(work.items()), (1, 2)))
    seconds = np.full((len(cases), len(counts), 16), np.inf)
    for _ in range(5):  # a busy spell of the machine's then spoils no one curve
        for (case, size, pair), before in np.ndenumerate(seconds):
            (_, (_, (query, shapes))), threads = cases[case]
            a, b, count = shapes[pair // 4], shapes[pair % 4], counts[size]
            call = partial(query, a, None, b, (2 * pos[:count, :3], quat[:count]), threads=threads)
            seconds[case, size, pair] = min(before, best_seconds(call, 1 + 2000 // (count + 50)))
    figure, axes = plt.subplots(figsize=(7, 3.8), layout="constrained")
    for ((colour, (name, _)), threads), each in zip(cases, seconds.mean(-1), strict=True):
        style, label = ("-", name) if threads == 1 else ("--", f"{name}, 2 threads")
        axes.plot(counts, counts / each / 1e6, f"C{colour}{style}", label=label)
    axes.set(xscale="log", xlabel="Pairs in a call", ylabel="Million pairs a second", ylim=0)
    axes.legend(frameon=False)
    axes.grid(alpha=0.3)
    figure.savefig(harness.HERE.parent / "docs" / "images" / "throughput.png", dpi=90)
    return True


def faces(count: int = 2048) -> bool:
    """Against an ellipsoid, cold, in float32."""
    random, rows, right = np.random.default_rng(0), [], True
    pose = (
        1.5 * random.normal(size=(count, 3)).astype(np.float32),
        random.normal(size=(count, 4)).astype(np.float32),
    )
    for size in (8, 32, 128, 512, 1024):
        height, around = (
            (2 * np.arange(size) + 1) / size - 1,
            np.arange(size) * np.pi * (3 - 5**0.5),
        )
        A = np.column_stack(
            [
                np.sqrt(1 - height**2) * np.cos(around),
                np.sqrt(1 - height**2) * np.sin(around),
                height,
            ]
        )
        smooth, exact = abut.SmoothPolytope(A, np.ones(size), 20), abut.Polytope(A, np.ones(size))
        calls = [
            partial(query, shape, None, PLAIN[5], pose, threads=1)
            for query, shape in (
                (abut.contact, smooth),
                (abut.contact, exact),
                (abut.distance, exact),
            )
        ]
        right &= all(call().ok.all() for call in calls)
        rows.append([size, *(f"{best_seconds(call, 5) * 1e9 / count:.0f}" for call in calls)])
    harness.table(["Faces", "contact, smooth", "contact, exact", "distance, exact"], rows)
    return right


if __name__ == "__main__":
    harness.run(batches, faces)
