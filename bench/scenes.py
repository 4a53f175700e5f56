"""`scaling`: a scene's time and memory, against its number of environments and of bodies.
`static`: the same against its number of static geoms, and of geoms that the filters keep apart.
`interrupts`: how soon Ctrl-C ends a long call.

bench/robots.py compares scenes with MuJoCo.
"""

import signal
import threading
import time
from collections.abc import Callable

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

FEET = 4
FOOT_RADIUS = 0.05
FOOT_DEPTH = 0.002
FLOOR_SIDES = 10, 100, 316
STATIC_ROUNDS = 20
COINCIDENT = 10_000

INTERRUPT_DELAYS = 0.15, 0.2, 0.25, 0.3
MAX_INTERRUPT_SECONDS = 0.2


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


def feet_on_tiles(
    side: int, envs: int = RECORDED_ENVS
) -> tuple[abut.Scene, np.ndarray, np.ndarray]:
    """Four balls in each environment, anywhere on a square floor of static boxes."""
    rng = np.random.default_rng(0)
    tiles = side * side
    shapes = [abut.Sphere(FOOT_RADIUS)] * FEET + [abut.Box((0.5, 0.5, 0.5))] * tiles
    scene = abut.Scene(shapes, envs)
    centers = np.column_stack([*np.divmod(np.arange(tiles), side), np.full(tiles, -0.5)])
    scene.set_static(FEET + np.arange(tiles), centers)
    pos = rng.uniform(0, side - 1, (envs, FEET, 3))
    pos[..., 2] = FOOT_RADIUS - FOOT_DEPTH
    pos = (pos + JITTER * rng.normal(size=(STEPS, *pos.shape))).astype(np.float32)
    return scene, pos, np.tile(np.float32([1, 0, 0, 0]), (*pos.shape[:-1], 1))


def bytes_for_each_environment(side: int) -> float:
    """The scene's and the result's, from two scenes that differ only in their environments."""
    allocated = []
    for envs in 2 * RECORDED_ENVS, 4 * RECORDED_ENVS:
        scene, pos, _ = feet_on_tiles(side, envs)
        before = costs.heap_bytes()
        out = scene.collide(pos[0])
        allocated.append(costs.heap_bytes() - before)
        del scene, out
    return (allocated[1] - allocated[0]) / (2 * RECORDED_ENVS)


def static() -> bool:
    floors = {side: feet_on_tiles(side) for side in FLOOR_SIDES}
    outs = {side: scene.collide(pos[0], rot[0]) for side, (scene, pos, rot) in floors.items()}
    rounds = [
        [seconds_per_step(*floors[side], outs[side]) for side in floors]
        for _ in range(STATIC_ROUNDS)
    ]
    rows = [
        [
            f"{side**2:,}",
            f"{1e9 * seconds / RECORDED_ENVS:.0f}",
            f"{bytes_for_each_environment(side):.0f}",
        ]
        for side, seconds in zip(floors, np.min(rounds, 0), strict=True)
    ]
    harness.table(["Static boxes under four feet", "ns a world", "Bytes an environment"], rows)
    print()

    right = all(out.ok.all() and (out.n_contacts >= FEET).all() for out in outs.values())
    harness.table(["Scene", "µs for each", "Bytes for each"], [])
    pos = np.zeros((STEPS, 1, COINCIDENT, 3), np.float32)
    rot = np.tile(np.float32([1, 0, 0, 0]), (STEPS, 1, COINCIDENT, 1))
    everyone = np.ones(COINCIDENT, int)
    for name, options in {
        "fixed": {"fixed": everyone},
        "on one link": {"links": everyone},
        "whose masks do not meet": {"conaffinity": 2 * everyone},
    }.items():
        scene = abut.Scene([abut.Box((1, 1, 1))] * COINCIDENT, **options)
        right &= print_row(f"coincident boxes, {name}", COINCIDENT, scene, pos, rot)
    return right


def seconds_to_stop(call: Callable[[], object], delay: float) -> float:
    """The call is repeated until SIGINT comes, after this delay."""
    sent = []

    def interrupt() -> None:
        sent.append(time.perf_counter())
        signal.raise_signal(signal.SIGINT)

    try:
        threading.Timer(delay, interrupt).start()
        while True:
            call()
    except KeyboardInterrupt:
        return time.perf_counter() - sent[0]


def interrupts() -> bool:
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
    rng = np.random.default_rng(0)
    smooth = abut.Superellipsoid((1, 0.8, 0.5), n=8)
    pairs = rng.normal(size=(1_000_000, 3)), rng.normal(size=(1_000_000, 4))
    crowds = rng.normal(size=(4096, 16, 3)), rng.normal(size=(4096, 16, 4))
    crowded = abut.Scene([smooth] * 16, 4096, dof_counts=[1] + [0] * 15)
    world = SPACING * 46 * rng.random((100_000, 3)), rng.normal(size=(100_000, 4))
    large = abut.Scene([smooth] * 100_000)
    crowded.measure(100 * crowds[0], cdof=np.ones((1, 6)))  # A scene first takes its memory.
    crowded.collide(100 * crowds[0])
    large.collide(100 * world[0])
    calls = {
        "The distance of a million smooth pairs": lambda: abut.distance(
            smooth, None, smooth, pairs
        ),
        "4,096 crowds of 16 smooth bodies": lambda: crowded.collide(*crowds),
        "Their measures": lambda: crowded.measure(*crowds, query="distance", cdof=np.ones((1, 6))),
        "100,000 smooth bodies in one world": lambda: large.collide(*world),
    }
    seconds = {
        name: max(seconds_to_stop(call, delay) for delay in INTERRUPT_DELAYS)
        for name, call in calls.items()
    }
    rows = [[name, f"{1e3 * each:.0f}"] for name, each in seconds.items()]
    harness.table(["Call", "Most milliseconds to stop"], rows)
    return max(seconds.values()) < MAX_INTERRUPT_SECONDS


if __name__ == "__main__":
    harness.run(scaling, static, interrupts)
