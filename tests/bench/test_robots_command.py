"""What `./run bench robots` makes of its arguments, and what it prints."""

import gc
import sys
from pathlib import Path

import mujoco
import pytest

sys.path.append(str(Path(__file__).parents[2] / "bench"))

import robots
from real_robots import report

BALL = '<body pos="0 0 .1"><freejoint/><geom size=".1" contype="4" conaffinity="0"/></body>'
PENDULUM = '<body pos="0 0 9"><joint axis="0 1 0"/><geom size=".1" pos="1 0 0"/></body>'


def write_model(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f'<mujoco><option timestep=".01"/><worldbody>{body}</worldbody></mujoco>')


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs the benchmark among some small models, and gives its exit status and what it printed."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(robots, "RECORDINGS", tmp_path / "usual")
    monkeypatch.setattr(mujoco, "set_mju_user_warning", lambda handler: None)
    # Collecting garbage is slow in a process that has imported PyTorch and JAX.
    gc.freeze()
    for name in ("a/ball", "b/ball", "again/a/ball"):
        write_model(tmp_path / f"{name}.xml", BALL)
    write_model(tmp_path / "a/pendulum.xml", PENDULUM)
    write_model(tmp_path / "a/broken.xml", "<nonsense/>")

    def run(arguments):
        quick = "robots --envs 2 --rounds 1 --checked 0 --cache cache"
        monkeypatch.setattr(sys, "argv", f"{quick} {arguments}".split())
        try:
            status = robots.main()
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    yield run
    gc.unfreeze()


def rows(output, name):
    lines = [line for line in output.splitlines() if line.startswith(f"| {name} |")]
    return [[cell.strip() for cell in line.split("|")[2:-1]] for line in lines]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("humaniod", "the models by name are humanoid"),
        ("b", "is a folder"),
        ("again/a/ball.xml", "would both be called a-ball"),
        ("--save-to b/ball.xml", "ball.xml is not a folder"),
        ("--cache b/ball.xml/inside", "ball.xml is not a folder"),
        ("--envs 99999999999", "is too many"),
        ("--checked -1", "is not 0 or a positive integer"),
    ],
)
def test_bad_arguments_are_refused_before_any_model_runs(command, arguments, message):
    status, _, errors = command(f"a/ball.xml {arguments}")
    assert status == 2
    assert message in errors
    assert "Running" not in errors


def test_models_that_fail_or_never_touch_are_left_out_of_the_mean(command):
    status, output, errors = command("a/ball.xml a/broken.xml a/pendulum.xml b/ball.xml")
    assert status == 1
    assert "a/broken.xml is left out: MuJoCo cannot load" in errors
    assert rows(output, "a-pendulum")[2][:3] == ["0 / 0", "-", "-"]
    assert "a-pendulum made no contacts" in output
    assert "Over a-ball, b-ball, abut is" in output


def test_one_model_is_given_a_ground_that_it_touches_and_is_saved(command):
    status, output, errors = command("--save a/ball.xml")
    assert status == 0
    assert "a-ball has no ground, so it was given a plane at z = 0." in output
    assert rows(output, "a-ball")[2][1] == "100.00%"
    assert "geometric mean" not in output
    assert report.LEGEND not in output
    assert [path.stem for path in Path("usual").iterdir()] == ["a-ball"]
    assert errors.endswith(" kB\n")


def test_the_memory_of_an_environment_does_not_depend_on_their_count(command):
    tray = Path(__file__).with_name("tray.xml")
    Path("a/tray.xml").write_text(tray.read_text())
    few, more = (rows(command(f"a/tray.xml --envs {envs}")[1], "a-tray")[1] for envs in (1, 5))
    assert float(few[0]) > 0
    assert float(few[0]) == pytest.approx(float(more[0]), abs=0.11)  # The table has one decimal.
