"""What the Python package adds to the C library's time and memory.

python bench/python.py        against build/libabut.so, called directly in this process
python bench/python.py cuda   PyTorch and JAX on a GPU
"""

import ctypes
import re
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import abut

ROOT = Path(__file__).parents[1]
A, B = abut.Superellipsoid((0.5, 1, 1.5), n=8), abut.SmoothCone(1, 1.5, 1.5, 1.5, beta=20)


def poses(*axes: int) -> tuple[Any, Any]:
    random = np.random.default_rng(0)
    return random.standard_normal((*axes, 3), np.float32), random.standard_normal(
        (*axes, 4), np.float32
    )


def race(
    calls: dict[str, Callable[[], object]],
    rounds: int,
    repeats: int = 1,
    wait: Callable[[Any], object] = id,
) -> dict[str, float]:
    """The best microseconds for each call, timed in turn."""
    best = dict.fromkeys(calls, np.inf)
    for _ in range(rounds):
        for name, call in calls.items():
            start = time.perf_counter()
            for _ in range(repeats - 1):
                call()
            wait(call())
            best[name] = min(best[name], 1e6 * (time.perf_counter() - start) / repeats)
    return best


def c_call(pos: Any, quat: Any) -> Callable[[], object]:
    """The same solve through the C API, into arrays that already exist, on one thread."""
    library = ctypes.CDLL(str(ROOT / "build/libabut.so"))
    library.abut_superellipsoid.restype = library.abut_smooth_cone.restype = ctypes.c_void_p
    a = library.abut_superellipsoid((ctypes.c_double * 3)(*A.semi_axes), A.n, None)
    b = library.abut_smooth_cone(
        *map(ctypes.c_double, (B.radius_bottom, B.radius_top, B.below, B.above, B.beta)), None
    )
    c = abut.contact(A, None, B, (pos, quat))
    outputs = [
        c.alpha,
        c.point,
        c.normal,
        c.witness_a,
        c.witness_b,
        c.gap,
        c.separation,
        c.multipliers,
        c.iterations,
        c.status,
        c.ok,
        c.warm.data,
    ]

    def rows(array: Any) -> list[int]:
        return [0] * 4 if array is None else [array.ctypes.data, array.size // len(pos), 0, 1]

    # The two structs as 64-bit words, each after its size. The 1 after n_envs is ABUT_FLOAT32.
    pairs = [
        len(pos),
        1,
        1,
        a,
        b,
        *sum(map(rows, [None, None, None, pos, None, quat, None, None, None]), []),
        4,  # max_points, and a manifold_angle of 0
        0,
    ]
    contacts = sum(map(rows, outputs + [None] * 36), [])
    structs = [
        (ctypes.c_int64 * (len(words) + 1))(8 * len(words) + 8, *words)
        for words in (pairs, contacts)
    ]
    expected, c.alpha[:] = c.alpha.copy(), 0
    assert library.abut_contact(None, *structs, None, None) == 0 and (c.alpha == expected).all()
    return lambda: (library.abut_contact(None, *structs, None, None), outputs)


def memory(key: str) -> int:
    return 1024 * int(re.findall(rf"{key}:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def on_cpu() -> None:
    one = poses(1)
    abut.contact(A, None, B, poses(4096))
    before = memory("VmRSS")
    large = poses(2_000_000)
    c = abut.contact(A, None, B, large, jacobians=["d_alpha"])
    needed = sum(
        each.nbytes for each in [*large, c.warm.data, *vars(c).values()] if hasattr(each, "nbytes")
    )
    print(
        "Peak memory over inputs and outputs, 2,000,000 pairs: "
        f"{(memory('VmHWM') - before) / needed:.3f}"
    )
    del c, large
    race({"": lambda: abut.contact(A, None, B, one)}, 1, 1000)
    before = memory("VmRSS")
    race({"": lambda: abut.contact(A, None, B, one)}, 1, 100_000)
    print(f"Growth over 100,000 calls: {memory('VmRSS') - before} bytes")

    empty_call = ctypes.CDLL(str(ROOT / "build/libabut.so")).abut_warm_size
    times = race(
        {"C": c_call(*one), "ctypes": empty_call, "NumPy": lambda: abut.contact(A, None, B, one)},
        30,
        1000,
    )
    in_c = times["C"] - times["ctypes"]
    print(
        f"One pair: {times['NumPy']:.1f} µs from NumPy and {in_c:.1f} µs in C, so "
        f"{times['NumPy'] - in_c:.1f} µs of overhead"
    )

    import jax
    import torch

    batch = poses(65536)
    tensors, arrays = tuple(map(torch.tensor, batch)), tuple(map(jax.numpy.asarray, batch))
    jitted = jax.jit(lambda pose: abut.contact(A, None, B, pose, threads=1))
    times = race(
        {
            "C": c_call(*batch),
            "NumPy": lambda: abut.contact(A, None, B, batch, threads=1),
            "PyTorch": lambda: abut.contact(A, None, B, tensors, threads=1),
            "JAX, jit": lambda: jax.block_until_ready(jitted(arrays)),
        },
        40,
    )
    print("\n| 65,536 pairs, float32, one thread | ms | Against C |\n|---|---|---|")
    for name, microseconds in times.items():
        print(f"| {name} | {microseconds / 1e3:.1f} | {microseconds / times['C']:.2f} |")


def on_gpu() -> None:
    import jax
    import torch

    def loss(pose: Any) -> Any:
        c = abut.contact(A, None, B, pose)
        return c.alpha.sum() + c.normal[:, 0].sum()

    jitted, gradient = jax.jit(lambda pose: abut.contact(A, None, B, pose)), jax.jit(jax.grad(loss))
    print(
        "| Pairs, float32, cold | PyTorch, µs | With backward | JAX jit, µs | With grad "
        "|\n|---|---|---|---|---|"
    )
    for count in (4096, 65536, 1048576):
        batch = poses(count)
        plain = tuple(torch.tensor(each, device="cuda") for each in batch)
        tracked = tuple(each.clone().requires_grad_() for each in plain)
        arrays = tuple(map(jax.numpy.asarray, batch))
        times = race(
            {
                "forward": lambda pose=plain: abut.contact(A, None, B, pose),
                "backward": lambda pose=tracked: torch.autograd.grad(loss(pose), pose),
            },
            5,
            20,
            lambda _: torch.cuda.synchronize(),
        )
        times |= race(
            {"jit": lambda pose=arrays: jitted(pose), "grad": lambda pose=arrays: gradient(pose)},
            5,
            20,
            jax.block_until_ready,
        )
        print(f"| {count:,} | " + " | ".join(f"{each:.0f}" for each in times.values()) + " |")


if __name__ == "__main__":
    on_gpu() if sys.argv[1:] == ["cuda"] else on_cpu()
