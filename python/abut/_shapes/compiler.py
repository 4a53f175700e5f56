"""Builds a user's shape function for the CPU."""

import ctypes
import functools
import os
import shlex
import subprocess
import tempfile
from pathlib import Path

# The source's own lines come first in messages. The last line checks the function's type.
_WRAPPER = """#include <math.h>
#line 1 "source"
{source}
void (*const abut_entry)(const double *, const double *, double *, double *, double *) = {name};
"""
_FLAGS = [
    "-O2",
    "-shared",
    "-fPIC",
    "-Wl,-Bsymbolic",
    "-Werror=incompatible-pointer-types",
    "-Werror=implicit-function-declaration",
]


@functools.cache
def load(source: str, name: str) -> int:
    """The function's address. Its library stays loaded for the life of the process."""
    if not name.isidentifier():
        raise ValueError(
            f"UserShape: name is {name!r}; expected the name of the function in source"
        )
    compiler = shlex.split(os.environ.get("CC") or "cc")
    with tempfile.TemporaryDirectory() as folder:
        library = Path(folder) / "shape.so"
        command = [*compiler, *_FLAGS, "-x", "c", "-", "-o", str(library), "-lm"]
        try:
            done = subprocess.run(
                command,
                input=_WRAPPER.format(source=source, name=name),
                capture_output=True,
                encoding="utf-8",
            )
        except OSError as error:
            raise RuntimeError(
                f"UserShape needs a C compiler, named by CC or else cc: {error}"
            ) from None
        if done.returncode != 0:
            raise ValueError(f"UserShape: source does not compile:\n{done.stderr}")
        try:
            return ctypes.c_void_p.in_dll(ctypes.CDLL(str(library)), "abut_entry").value or 0
        except OSError as error:
            raise ValueError(f"UserShape: the compiled source does not load: {error}") from None
