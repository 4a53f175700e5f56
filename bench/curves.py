"""Time against the size of the work: `batches` draws the manual's plot, and `faces` is a table."""

import itertools
from functools import partial

import harness

# isort: split
import geometry
import matplotlib.pyplot as plt
import numpy as np
from common import PLAIN

import abut

ROUNDS = 5
BATCH_SIZES = 4 ** np.arange(10)
GOLDEN_ANGLE = np.pi * (3 - 5**0.5)


def batches() -> bool:
    """Through NumPy, cold, in float32, averaged over every pair of four shapes."""
    rng = np.random.default_rng(0)
    pos, quat = rng.normal(size=(2, BATCH_SIZES[-1], 4)).astype(np.float32)
    work = {
        "contact, smooth": (abut.contact, PLAIN[:4]),
        "contact, exact": (abut.contact, geometry.SHAPES[2:6]),
        "distance, exact": (abut.distance, geometry.SHAPES[2:6]),
    }
    curves = list(itertools.product(work, (1, 2)))
    seconds = np.full((len(curves), len(BATCH_SIZES), 4, 4), np.inf)
    # Each round goes through every curve, so a busy spell of the machine's spoils no one of them.
    for _, index in itertools.product(range(ROUNDS), np.ndindex(seconds.shape)):
        curve, size, a, b = index
        name, threads = curves[curve]
        query, shapes = work[name]
        count = BATCH_SIZES[size]
        pose = 2 * pos[:count, :3], quat[:count]
        call = partial(query, shapes[a], None, shapes[b], pose, threads=threads)
        tries = 1 + 2000 // (count + 50)  # a small batch's time is noisier, and cheap to take again
        seconds[index] = min(seconds[index], harness.least_seconds({name: call}, tries)[name])

    figure, axes = plt.subplots(figsize=(7, 3.8), layout="constrained")
    for (name, threads), mean in zip(curves, seconds.mean((2, 3)), strict=True):
        colour = f"C{list(work).index(name)}"
        style, label = ("-", name) if threads == 1 else ("--", f"{name}, 2 threads")
        axes.plot(BATCH_SIZES, BATCH_SIZES / mean / 1e6, colour + style, label=label)
    axes.set(xscale="log", xlabel="Pairs in a call", ylabel="Million pairs a second", ylim=0)
    axes.legend(frameon=False)
    axes.grid(alpha=0.3)
    figure.savefig(harness.ROOT / "docs" / "images" / "throughput.png", dpi=90)
    return True


def even_directions(count: int) -> np.ndarray:
    """A Fibonacci lattice on the unit sphere."""
    height = (2 * np.arange(count) + 1) / count - 1
    angle = GOLDEN_ANGLE * np.arange(count)
    radius = np.sqrt(1 - height**2)
    return np.column_stack([radius * np.cos(angle), radius * np.sin(angle), height])


def faces(count: int = 2048) -> bool:
    """Nanoseconds for a polytope against an ellipsoid, cold, in float32."""
    rng = np.random.default_rng(0)
    pos = 1.5 * rng.normal(size=(count, 3)).astype(np.float32)
    quat = rng.normal(size=(count, 4)).astype(np.float32)
    ellipsoid = PLAIN[5]
    rows = []
    right = True
    for n_faces in (8, 32, 128, 512, 1024):
        normals = even_directions(n_faces)
        smooth = abut.SmoothPolytope(normals, np.ones(n_faces), 20)
        exact = abut.Polytope(normals, np.ones(n_faces))
        calls = {
            name: partial(query, shape, None, ellipsoid, (pos, quat), threads=1)
            for name, query, shape in (
                ("contact, smooth", abut.contact, smooth),
                ("contact, exact", abut.contact, exact),
                ("distance, exact", abut.distance, exact),
            )
        }
        right &= all(call().ok.all() for call in calls.values())
        seconds = harness.least_seconds(calls, ROUNDS)
        rows.append([n_faces, *(f"{1e9 * each / count:.0f}" for each in seconds.values())])
    harness.table(["Faces", *calls], rows)
    return right


if __name__ == "__main__":
    harness.run(batches, faces)
