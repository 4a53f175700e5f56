"""The small version of each example. Each checks its own outcome, and fails if that is wrong."""

import pytest
from common import ROOT, run_python


@pytest.mark.parametrize("name", ["quadrotor", "ur10", "soft_arm", "tumble", "quadrupeds"])
def test_example(name, tmp_path):
    picture = tmp_path / "picture.png"
    run_python(ROOT / "examples" / f"{name}.py", "--small", "--picture", picture)
    assert picture.stat().st_size > 10_000


def test_the_quadrotors_proof_can_fail(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "examples")
    import numpy as np
    import quadrotor

    straight = np.linspace(quadrotor.START, quadrotor.GOAL, quadrotor.CONTROLS)
    assert not quadrotor.is_proved_free(straight)
    assert quadrotor.is_proved_free(straight + (0, 0, 3))
    assert not quadrotor.is_proved_free(straight, samples=2)  # though both its ends are free
