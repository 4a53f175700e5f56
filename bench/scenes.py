"""Scenes: `speed` against MuJoCo on recorded rollouts, and `scaling` in environments and bodies."""

import ctypes
import os
import time
from pathlib import Path
from typing import Any

import harness

# isort: split
import geometry
import models
import mujoco
import numpy as np

import abut

POSES = ("xpos", "xmat", "xipos", "ximat", "geom_xpos", "geom_xmat")
STEPS = 8


def record(name: str, envs: int) -> tuple[Any, list[Any]]:
    """Each environment is its own stretch of a rollout: a humanoid falling and thrashing on the
    floor, or a pile settling. The arrays are [step, env, ...]."""
    model = getattr(models, name)()
    force, skipped, seeds = (40, 0, 32) if name == "humanoid" else (0, 400, 4)
    qpos = np.concatenate(
        [
            models.rollout(model, seed, skipped, STEPS * envs // seeds, force)
            for seed in range(seeds)
        ]
    )
    return model, [
        each.reshape(envs, STEPS, *each.shape[1:]).swapaxes(0, 1)
        for each in models.kinematics(model, qpos, POSES)
    ]


def best_step(scene: abut.Scene, pos: Any, rot: Any, out: Any, threads: int = 1) -> float:
    """Seconds for a step, each warm from the one before."""
    scene.collide(pos[0], rot[0], out=out, threads=threads)
    start = time.perf_counter()
    for step in range(1, len(pos)):
        scene.collide(pos[step], rot[step], out=out, threads=threads)
    return (time.perf_counter() - start) / (len(pos) - 1)


def speed() -> bool:
    home = Path(mujoco.__file__).parent
    loop = harness.build(
        "cc",
        "mujoco_loop.c",
        f"-I{home}/include",
        str(next(home.glob("libmujoco.so*"))),
        f"-Wl,-rpath,{home}",
    ).time_collisions
    loop.restype, rows, right = ctypes.c_double, [], True
    for name, envs in (("humanoid", 4096), ("pile", 512)):
        model, arrays = record(name, envs)
        pos, rot = (np.ascontiguousarray(each, np.float32) for each in arrays[-2:])
        worlds = np.concatenate([each[1].reshape(envs, -1) for each in arrays], -1)
        scene, data, contacts = (
            abut.Scene.from_mujoco(model, envs),
            mujoco.MjData(model),
            ctypes.c_long(),
        )
        out, times = scene.collide(pos[0], rot[0]), []
        pointers = [
            ctypes.c_void_p(each) for each in (model._address, data._address, worlds.ctypes.data)
        ]
        for _ in range(7):
            contacts.value = 0
            theirs = loop(*pointers, ctypes.c_long(envs), ctypes.byref(contacts))
            times.append(
                [
                    theirs,
                    best_step(scene, pos, rot, out),
                    best_step(scene, pos, rot, None),
                    best_step(scene, pos, rot, out, 2),
                ]
            )
        theirs, *ours = np.min(times, 0) * 1e6 / envs
        right &= bool(out.ok.all())
        counts = (
            f"{out.n_pairs_needed.mean():.1f}",
            f"{out.n_contacts.mean():.1f} / {contacts.value / envs:.1f}",
        )
        rows.append(
            [
                f"{name}, {envs}",
                *counts,
                f"{theirs:.1f}",
                *(f"{each:.2f} ({theirs / each:.1f}×)" for each in ours),
            ]
        )
    print(f"Microseconds per world; abut in float32 and MuJoCo {mujoco.__version__}.\n")
    harness.table(
        [
            "Scene, worlds",
            "Candidates",
            "Contacts, abut / MuJoCo",
            "MuJoCo",
            "abut",
            "Into new arrays",
            "2 threads",
        ],
        rows,
    )
    return right


def _resident() -> int:
    ctypes.CDLL(None).malloc_trim(0)
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def _trial(scene: abut.Scene, pos: Any, rot: Any, items: int) -> tuple[float, float, bool]:
    """Microseconds and the scene's own bytes, for each item."""
    before = _resident()
    scene.collide(
        pos[0], rot[0], out=abut.Collisions(penetration=np.empty((scene.n_envs, 0), np.float32))
    )
    memory, out = _resident() - before, scene.collide(pos[0], rot[0])
    return (
        min(best_step(scene, pos, rot, out) for _ in range(3)) * 1e6 / items,
        memory / items,
        bool(out.ok.all()),
    )


def scaling() -> bool:
    model, arrays = record("humanoid", 1024)
    rows, right, random = [], True, np.random.default_rng(0)
    for envs in (1024, 4096, 16384, 65536):
        pos, rot = (
            np.tile(each[:4].astype(np.float32), (1, envs // 1024, 1, 1)) for each in arrays[-2:]
        )
        rows.append(
            [f"{envs} humanoids", *_trial(abut.Scene.from_mujoco(model, envs), pos, rot, envs)]
        )
    table = abut.ShapeTable(geometry.SHAPES[:8])
    for bodies in (1000, 10_000, 100_000):
        pos = random.random((1, 1, bodies, 3)) * 1.4 * bodies ** (1 / 3) + 1e-4 * random.normal(
            size=(3, 1, bodies, 3)
        )
        rot = np.tile(random.normal(size=(bodies, 4)), (3, 1, 1, 1))
        scene = abut.Scene(table[random.integers(8, size=bodies)])
        rows.append(
            [
                f"{bodies} bodies",
                *_trial(scene, pos.astype(np.float32), rot.astype(np.float32), bodies),
            ]
        )
    right = all(row[3] for row in rows)
    harness.table(
        ["Scene", "µs for each", "Bytes for each"],
        [[row[0], f"{row[1]:.2f}", f"{row[2]:.0f}"] for row in rows],
    )
    return right


if __name__ == "__main__":
    harness.run(speed, scaling)
