"""What the Python benchmarks share. Importing it puts the tests' helpers on the path."""

import ctypes
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

HERE = Path(__file__).parent
sys.path.append(str(HERE.parent / "tests" / "python"))


def table(heading: Sequence[object], rows: Sequence[Sequence[object]]) -> None:
    for row in (heading, ["---"] * len(heading), *rows):
        print("|", " | ".join(map(str, row)), "|")


def build(compiler: str, source: str, *flags: str) -> ctypes.CDLL:
    """A peer's loop, so that Python's calls are not in its time."""
    with tempfile.TemporaryDirectory() as folder:
        library = f"{folder}/loop.so"
        subprocess.run(
            [compiler, HERE / source, "-O3", "-DNDEBUG", "-shared", "-fPIC", "-o", library, *flags],
            check=True,
        )
        return ctypes.CDLL(library)


def run(*modes: Callable[[], bool]) -> None:
    """Runs the mode that the command line names. Each returns whether its results were right."""
    by_name = {mode.__name__: mode for mode in modes}
    if len(sys.argv) != 2 or sys.argv[1] not in by_name:
        sys.exit(f"usage: {Path(sys.argv[0]).name} {'|'.join(by_name)}")
    sys.exit(not by_name[sys.argv[1]]())
