"""Loading beside the frameworks, in workers, across processes, and from clean installs."""

import itertools
import multiprocessing
import os
import re
import shutil
import subprocess
import sys

import pytest
from common import ROOT, A, B, assert_same, poses, run_python, solve

ALPHA = "abut.contact(abut.Sphere(1), None, abut.Sphere(1), ({}([0.0, 0, 3]), None)).alpha"


def expect_alpha(make_array):
    return f"assert abs(float({ALPHA.format(make_array)}) - 1.5) < 1e-6"


@pytest.mark.parametrize("order", list(itertools.permutations(["abut", "torch", "jax"]))[::2])
def test_imports_in_any_order(order):
    lines = [f"import {', '.join(order)}", "assert not jax.tree.leaves(abut.Sphere(1))"]
    lines += [expect_alpha(maker) for maker in ("list", "torch.tensor", "jax.numpy.array")]
    run_python("-c", "\n".join(lines))


def test_importing_loads_no_framework_and_hooks_nothing():
    run_python(
        "-c",
        """import sys, numpy
finders = list(sys.meta_path)
import abut
assert not {"torch", "jax", "mujoco", "genesis", "scipy"} & set(sys.modules)
assert sys.meta_path == finders""",
    )


def test_what_was_made_before_jax_was_imported_is_a_pytree():
    run_python(
        "-c",
        """import sys, abut, numpy
ball = abut.Sphere(numpy.ones(2))
result = abut.contact(ball, None, ball, ([0, 0, 3], None))
import jax
assert len(jax.tree.leaves(ball)) == 1
assert jax.jit(lambda result: result.alpha.sum())(result) == 3
assert not any("abut" in type(finder).__module__ for finder in sys.meta_path)""",
    )


def test_the_first_use_of_torch_may_be_compiled():
    function = f"lambda: {ALPHA.format('torch.tensor')}"
    run_python(
        "-c",
        f"import abut, torch; assert abs(torch.compile({function}, fullgraph=True, "
        "backend='eager')() - 1.5) < 1e-6",
    )


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_workers(method):
    expected = solve(*poses(5000))  # which starts the threads
    with multiprocessing.get_context(method).Pool(2) as pool:
        for got in pool.starmap_async(solve, [(*poses(5000), A, B)] * 2).get(120):
            assert_same(got, expected)


def test_two_processes_equal_one():
    script = ROOT / "examples/sharded.py"
    launch = [
        "-m",
        "torch.distributed.run",
        "--rdzv-backend=c10d",
        "--rdzv-endpoint=127.0.0.1:0",
        "--local-addr=127.0.0.1",
    ]
    environment = {**os.environ, "GLOO_SOCKET_IFNAME": "lo", "CUDA_VISIBLE_DEVICES": ""}
    one, two = (
        run_python(*launch, f"--nproc-per-node={count}", script, env=environment)
        for count in (1, 2)
    )
    assert one == two and "4096 environments" in one


@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        "docs/python.md",
        "docs/planning.md",
        "docs/scenes.md",
        "docs/shapes.md",
        "docs/scene-transforms.md",
        "docs/terrain.md",
        "docs/user-shapes.md",
    ],
)
def test_the_manuals_examples(page):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    assert blocks
    run_python("-c", "\n".join(blocks))


@pytest.mark.slow
@pytest.mark.parametrize("way", ["wheel", "git"])
def test_clean_install(way, tmp_path):
    """To save time, the wheel has one chip's machine code and the other has no CUDA. The package
    that the other tests use is installed from its folder."""
    source, python = tmp_path / "source", tmp_path / "env/bin/python"
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns("build*", ".*", "__pycache__"))
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    run_python("-m", "venv", tmp_path / "env")
    if way == "wheel":
        one_chip = "-Ccmake.define.ABUT_CUDA_ARCHITECTURES=75"
        run_python("-m", "pip", "wheel", "--no-deps", "-w", tmp_path, source, one_chip)
        target = list(tmp_path.glob("abut-*.whl"))
    else:
        git = ["git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        for command in (["init"], ["add", "."], ["commit", "-m", "abut"]):
            subprocess.run([*git, *command], check=True, capture_output=True)
        target = [f"git+file://{source}", "-Ccmake.define.ABUT_CUDA=OFF"]
    run_python("-m", "pip", "install", *target, python=python, env=environment)
    shutil.rmtree(source)

    installed = run_python("-m", "pip", "freeze", python=python, env=environment)
    assert sorted(re.findall(r"^\w+", installed, re.MULTILINE)) == ["abut", "numpy", "scipy"]
    script = f"import abut, os; {expect_alpha('list')}; "
    script += "print(abut._native.HAS_CUDA_KERNELS, os.listdir(abut.__path__[0]))"
    printed = run_python("-c", script, python=python, env=environment, cwd=tmp_path)
    assert "py.typed" in printed and "_native.pyi" in printed
    assert printed.startswith(str(way == "wheel" and sys.modules["abut"]._native.HAS_CUDA_KERNELS))


def test_the_environment_chooses_the_cpu_back_end():
    script = """
import abut
try:
    print(abut.distance(abut.Sphere(1), None, abut.Sphere(1), ([0, 0, 3.0], None)).distance)
except RuntimeError as error:
    print(error)
"""

    def printed(name):
        return run_python("-c", script, env={**os.environ, "ABUT_CPU_BACKEND": name})

    assert float(printed("scalar")) == pytest.approx(1)
    assert 'ABUT_CPU_BACKEND is "sse"; expected scalar' in printed("sse")


@pytest.mark.slow
@pytest.mark.parametrize("release", ["3.3.0", "3.5.0", "3.8.1", "3.9.0", "3.17.0"])
def test_the_rules_of_older_releases_of_mujoco(release, tmp_path):
    run_python("-m", "pip", "install", "--no-deps", "--target", tmp_path, f"mujoco=={release}")
    older = {**os.environ, "PYTHONPATH": str(tmp_path)}
    assert (
        run_python("-c", "import mujoco; print(mujoco.__version__)", env=older).strip() == release
    )
    run_python("-m", "pytest", ROOT / "tests/python/test_mujoco_step.py", env=older)
