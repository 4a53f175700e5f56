"""Time against the size of a batch, for the manual's plot."""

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


if __name__ == "__main__":
    harness.run(batches)
