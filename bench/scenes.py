"""`scaling`: a scene's time and memory, against its number of environments and of bodies.

bench/robots.py compares scenes with MuJoCo.
"""

import time

import harness

# isort: split
import geometry
import models
import numpy as np
from real_robots import costs, rollouts

import abut

RECORDED_ENVS = 1024
STEPS = 4
ROUNDS = 3
SPACING = 1.4  # the side of the cube of space that each body has, on average
JITTER = 1e-4  # how far a body moves in a step


def seconds_per_step(
    scene: abut.Scene, pos: np.ndarray, rot: np.ndarray, out: abut.Collisions
) -> float:
    """Each timed step is warm from the one before."""
    scene.collide(pos[0], rot[0], out=out, threads=1)
    start = time.perf_counter()
    for step in range(1, len(pos)):
        scene.collide(pos[step], rot[step], out=out, threads=1)
    return (time.perf_counter() - start) / (len(pos) - 1)


def print_row(name: str, count: int, scene: abut.Scene, pos: np.ndarray, rot: np.ndarray) -> bool:
    """The time and the scene's own memory, for each of `count` environments or bodies. The poses
    are [step, env, geom, ...]. Returns whether every environment's last step was ok."""
    before = costs.heap_bytes()
    out = scene.collide(pos[0], rot[0])  # a scene takes its memory at its first step
    scene_bytes = costs.heap_bytes() - before - costs.result_bytes(out)
    seconds = min(seconds_per_step(scene, pos, rot, out) for _ in range(ROUNDS))
    print(f"| {count:,} {name} | {1e6 * seconds / count:.2f} | {scene_bytes / count:.0f} |")
    return bool(out.ok.all())


def scaling() -> bool:
    harness.table(["Scene", "µs for each", "Bytes for each"], [])
    right = True

    model = models.humanoid()
    recorded = rollouts.geom_poses(model, rollouts.record(model, RECORDED_ENVS)[:STEPS])
    for copies in (1, 4, 16, 64):
        pos, rot = (np.tile(each, (1, copies, 1, 1)) for each in recorded)
        envs = copies * RECORDED_ENVS
        right &= print_row("humanoids", envs, abut.Scene.from_mujoco(model, envs), pos, rot)

    rng = np.random.default_rng(0)
    table = abut.ShapeTable(geometry.SHAPES[:8])
    for bodies in (1000, 10_000, 100_000):
        places = SPACING * bodies ** (1 / 3) * rng.random((bodies, 3))
        pos = (places + JITTER * rng.normal(size=(STEPS, 1, bodies, 3))).astype(np.float32)
        quat = np.tile(rng.normal(size=(bodies, 4)).astype(np.float32), (STEPS, 1, 1, 1))
        scene = abut.Scene(table[rng.integers(len(table), size=bodies)])
        right &= print_row("bodies in one world", bodies, scene, pos, quat)
    return right


if __name__ == "__main__":
    harness.run(scaling)
