"""What the Python benchmarks share. Importing it puts the tests' helpers on the path."""

import ctypes
import math
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, TypeVar

ROOT = Path(__file__).resolve().parents[1]
sys.path.append(str(ROOT / "tests" / "python"))

Name = TypeVar("Name")


def table(heading: Sequence[object], rows: Iterable[Sequence[object]]) -> None:
    """Prints it as Markdown."""
    for row in (heading, ["---"] * len(heading), *rows):
        print("|", " | ".join(map(str, row)), "|")


def least_seconds(
    calls: dict[Name, Callable[[], object]],
    rounds: int,
    repeats: int = 1,
    wait: Callable[[Any], object] = id,
) -> dict[Name, float]:
    """Each call's least time. They are timed in turn, so that a busy spell of the machine's favours
    none. `wait` is given the last result of each run of repeats, to wait for a GPU."""
    least = dict.fromkeys(calls, math.inf)
    for _ in range(rounds):
        for name, call in calls.items():
            start = time.perf_counter()
            for _ in range(repeats - 1):
                call()
            wait(call())
            least[name] = min(least[name], (time.perf_counter() - start) / repeats)
    return least


def build(compiler: str, source: str, *flags: str) -> ctypes.CDLL:
    """Compiles and loads a file of bench/loops, which keep Python's calls out of a timing."""
    with tempfile.TemporaryDirectory() as folder:
        library = f"{folder}/loop.so"
        command = [compiler, str(ROOT / "bench" / "loops" / source), "-O3", "-DNDEBUG"]
        subprocess.run([*command, "-shared", "-fPIC", "-o", library, *flags], check=True)
        return ctypes.CDLL(library)


def build_coal() -> ctypes.CDLL:
    """loops/coal_loop.cpp, against the Coal that is installed in this Python."""
    prefix = Path(sysconfig.get_path("purelib")) / "cmeel.prefix"
    compiling = "-std=c++17", "-I/usr/include/eigen3", f"-I{prefix}/include"
    linking = f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib", "-lcoal"
    return build("c++", "coal_loop.cpp", *compiling, *linking)


def run(*modes: Callable[[], bool]) -> None:
    """Runs the mode that the command line names. Each returns whether its results were right."""
    by_name = {mode.__name__: mode for mode in modes}
    if len(sys.argv) != 2 or sys.argv[1] not in by_name:
        sys.exit(f"usage: {Path(sys.argv[0]).name} {'|'.join(by_name)}")
    sys.exit(not by_name[sys.argv[1]]())
