"""The check of dependencies catches each kind of fault, in a small tree of its own."""

import runpy
from pathlib import Path

import pytest

problems = runpy.run_path(str(Path(__file__).parents[2] / "scripts/check_layers.py"))["problems"]

SOUND = {
    "kernels/abi/job.h": "",
    "kernels/math/vector.h": '#include "abi/job.h"\n#include <math.h>',
    "src/core/error.h": '#include "abi/job.h"',
    "src/core/error.c": '#include "core/error.h"',
    "src/core/threads.h": "",
    "src/core/threads.c": '#include "core/threads.h"\n#include "core/error.h"',
    "python/abut/__init__.py": "from ._scene.scene import Scene",
    "python/abut/_core/arrays.py": "import numpy",
    "python/abut/_scene/info.py": "from .._core import arrays",
    "python/abut/_scene/scene.py": "from . import info",
}


def check(folder, changes):
    for name, text in (SOUND | changes).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return "\n".join(problems(folder))


def test_a_sound_tree_passes(tmp_path):
    assert check(tmp_path, {}) == ""


@pytest.mark.parametrize(
    ("file", "text", "says"),
    [
        ("kernels/loose.h", "", "in no layer"),
        ("src/loose.c", "", "in no layer"),
        ("kernels/abi/up.h", '#include "../math/vector.h"', "uses kernels/math/vector.h"),
        ("src/core/peek.c", '#include "math/vector.h"', "uses kernels/math/vector.h"),
        ("kernels/math/peek.h", '#include "core/error.h"', "uses src/core/error.h"),
        ("src/core/error.c", '#include "core/threads.h"', "cycle"),
        ("python/abut/_scene/info.py", "def lazy():\n from .scene import Scene", "cycle"),
        ("python/abut/_core/up.py", "import abut._scene.info", "uses python/abut/_scene/info.py"),
        ("python/abut/_core/up.py", "from .. import Scene", "uses python/abut/__init__.py"),
    ],
)
def test_a_fault_is_named(tmp_path, file, text, says):
    assert says in check(tmp_path, {file: text})
