"""The robots benchmark on a small model of our own: recorded, compared, saved and replayed in C.

It needs the C benchmark, which is build/abut_bench unless ABUT_BENCH names another.
"""

import os
import subprocess
import sys
from pathlib import Path

import mujoco
import numpy as np
import pytest

ROOT = Path(__file__).parents[2]
sys.path.append(str(ROOT / "bench"))

from real_robots import agreement, catalogue, recording, rollouts, true_depth  # noqa: E402

TRAY = Path(__file__).with_name("tray.xml")
ENVS = 4


def run(*command):
    return subprocess.run(list(map(str, command)), capture_output=True, text=True)


def replay(path, *options):
    program = os.environ.get("ABUT_BENCH", ROOT / "build/abut_bench")
    return run(program, "replay", "--check-only", "--count", 2 * ENVS + 1, *options, path)


def rows(output):
    """The cells of each table's row for the model."""
    lines = [line for line in output.splitlines() if line.startswith("| bench-tray |")]
    return [[cell.strip() for cell in line.split("|")[2:-1]] for line in lines]


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """What the benchmark printed, and its recording."""
    folder = tmp_path_factory.mktemp("robots")
    options = "--envs", ENVS, "--rounds", 1, "--cache", folder, "--save-to", folder
    done = run(sys.executable, ROOT / "bench/robots.py", TRAY, *options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout, folder / f"bench-tray{recording.SUFFIX}"


def test_a_model_is_compared_saved_and_replayed(saved):
    output, path = saved
    _, memory, pairs, _ = rows(output)
    both, either = map(int, pairs[0].split(" / "))
    assert both == either > 4 * ENVS * rollouts.TIMED_STEPS
    assert float(memory[0]) > 0
    for backend in ("cpu", "scalar"):
        done = replay(path, "--backend", backend)
        assert done.returncode == 0, done.stderr
        assert rows(done.stdout)[0][2] == f"0 of {(2 * ENVS + 1) * rollouts.STEPS}"


def header_of(content):
    return np.frombuffer(content, recording.HEADER, 1)


def touching_of(content):
    count = int(header_of(content)["n_touching"][0])
    start = len(content) - count * recording.TOUCHING.itemsize
    return np.frombuffer(content, recording.TOUCHING, count, start)


def worlds_of(content):
    count = ENVS * rollouts.STEPS
    start = len(content) - touching_of(content).nbytes - count * recording.WORLD.itemsize
    return np.frombuffer(content, recording.WORLD, count, start)


def refusal(content, folder):
    (folder / "spoilt").write_bytes(content)
    done = replay(folder / "spoilt")
    assert done.returncode == 1
    return done.stderr


@pytest.mark.parametrize(
    ("section", "member", "change", "message"),
    [
        (touching_of, "depth", 1e-4, "depth is not the recorded one"),
        (touching_of, "depth", np.nan, "depth is not the recorded one"),
        (touching_of, "geoms", 1, "pairs are not the recorded ones"),
        (worlds_of, "n_touching", -1, "pair that was not recorded"),
        (worlds_of, "n_touching", 1, "more touching pairs than it holds"),
        (worlds_of, "n_contacts", 1000, "count of contacts"),
        (header_of, "keep_parents", 1, "pair that was not recorded"),
        (header_of, "version", 1, "another version"),
        (header_of, "n_geoms", 10**9, "truncated"),
        (header_of, "n_links", -1000, "a count is negative"),
    ],
)
def test_a_replay_notices_a_planted_error(saved, tmp_path, section, member, change, message):
    content = bytearray(saved[1].read_bytes())
    section(content)[member][-1] += change
    assert message in refusal(content, tmp_path)


def test_a_truncated_or_foreign_file_is_refused(saved, tmp_path):
    content = saved[1].read_bytes()
    for length in (20, len(content) // 2, len(content) - 1):
        assert "truncated" in refusal(content[:length], tmp_path)
    assert "longer than its header says" in refusal(content + b"\0", tmp_path)
    for foreign in (b"", TRAY.read_bytes()):
        assert "not a recording" in refusal(foreign, tmp_path)
    assert "No such file" in replay(tmp_path / "absent").stderr


def test_a_model_that_cannot_be_had_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))
    with pytest.raises(catalogue.ModelError, match=r"mujoco-warp==4\.2\.0.*needs a network"):
        catalogue.load("humanoid", tmp_path)
    assert not list(tmp_path.iterdir())
    with pytest.raises(catalogue.ModelError, match="the models by name are humanoid"):
        catalogue.load("humaniod", tmp_path)


def test_rollouts_are_seeded_and_never_repeat_a_pose(tmp_path):
    model = catalogue.load(str(TRAY), tmp_path).model
    qpos = rollouts.record_once(model, 2, tmp_path)
    assert np.array_equal(qpos, rollouts.record(model, 2))
    assert len(np.unique(qpos.reshape(-1, model.nq), axis=0)) == 2 * rollouts.STEPS


CUBE = " ".join(f"{x} {y} {z}" for x in (-0.3, 0.3) for y in (-0.3, 0.3) for z in (-0.3, 0.3))


@pytest.mark.parametrize("depth", [0.05, 0, -0.05])
@pytest.mark.parametrize("floor", ['type="plane" size="0 0 1"', 'type="box" size="1 1 1"'])
def test_the_true_depth_of_each_shape_on_a_floor(floor, depth):
    """Each is turned 45° about x, so its reach downwards follows from its sizes."""
    half = 0.5**0.5
    reaches = {
        'type="sphere" size=".2"': 0.2,
        'type="capsule" size=".1 .3"': 0.1 + 0.3 * half,
        'type="cylinder" size=".1 .3"': 0.4 * half,
        'type="ellipsoid" size=".1 .3 .4"': 0.5 * half,
        'type="box" size=".1 .2 .3"': 0.5 * half,
        'type="mesh" mesh="cube"': 0.6 * half,
    }
    top = 1 if "box" in floor else 0
    geoms = "".join(
        f'<geom {shape} euler="45 0 0" pos=".1 .2 {top + reach - depth}"/>'
        for shape, reach in reaches.items()
    )
    model = mujoco.MjModel.from_xml_string(
        f'<mujoco><asset><mesh name="cube" vertex="{CUBE}"/></asset>'
        f"<worldbody><geom {floor}/>{geoms}</worldbody></mujoco>"
    )
    data = mujoco.MjData(model)
    mujoco.mj_kinematics(model, data)
    depths = [true_depth.depth(model, data, geom, 0) for geom in range(1, model.ngeom)]
    assert depths == pytest.approx([depth] * len(reaches), abs=2 * true_depth.TOLERANCE)


@pytest.mark.parametrize(
    ("abut_depth", "mujoco_depth", "truth", "cause"),
    [
        (0.01, 0.02, 0.01, "MUJOCO"),
        (0.01, None, 0.01, "MUJOCO"),
        (None, 0.01, -0.01, "MUJOCO"),
        (0.02, 0.01, 0.01, "ABUT"),
        (0.0095, 0.01, 0.01, "ABUT"),
        (None, -0.001, -0.001, "ABUT"),
        (np.nan, 0.01, 0.01, "ABUT"),
        (0.0105, 0.01, 0.01, "SIMPLIFIED_HULL"),
        (None, -0.00199, -0.00199, "NEITHER"),
        (0.01, 0.02, np.nan, "UNDECIDED"),
    ],
)
def test_a_difference_is_put_down_to_its_cause(abut_depth, mujoco_depth, truth, cause):
    difference = agreement.Difference(0, 0, (0, 1), abut_depth, mujoco_depth)
    assert agreement.find_cause(difference, truth, margin=0.002, hull_error=0.001).name == cause
