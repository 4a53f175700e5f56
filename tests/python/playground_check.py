"""The built playground in headless Chromium, against the native library: `./run playground`."""

import html
import json
import re
import subprocess
from urllib.parse import urlencode

import geometry
import numpy as np
import pytest
from common import NORMALS, ROOT, assert_close
from scipy.spatial.transform import Rotation

import abut

FOLDER, SIZES = ROOT / "build-playground", (0.5, 0.7, 0.9)


def shapes(beta, n):
    return [
        abut.Superellipsoid(SIZES, n),
        abut.SuperCylinder(0.5, 0.8, n),
        abut.SmoothBox(SIZES, beta),
        abut.SmoothCone(0.8, 0.4, 0.7, 0.7, beta),
        abut.SmoothPolytope(np.concatenate([NORMALS, -NORMALS]), [1] * 4 + [1.4] * 4, beta),
        abut.Ellipsoid(SIZES),
        abut.Box(SIZES),
        abut.Capsule(0.4, 0.6),
        abut.Cylinder(0.5, 0.8),
        abut.Cone(1.6, 0.45),
    ]


def open_page(name, **controls):
    """What the page solved. It leaves a screenshot, and no host can be looked up."""
    flags = [
        "--headless",
        "--no-sandbox",
        "--disable-gpu",
        "--dump-dom",
        "--virtual-time-budget=10000",
        "--window-size=1200,760",
    ]
    flags += ["--host-resolver-rules=MAP * ~NOTFOUND", f"--screenshot={FOLDER / name}.png"]
    address = f"{(FOLDER / 'index.html').as_uri()}?{urlencode(controls)}"
    page = subprocess.run(
        ["chromium", *flags, address], capture_output=True, text=True, timeout=120, check=True
    ).stdout
    return json.loads(html.unescape(re.search('data-solved="(.*?)"', page)[1]))


@pytest.mark.parametrize(("a", "b"), [(0, 3), (1, 2), (4, 5), (6, 9), (7, 8)])
def test_the_page_solves_as_the_library_does(a, b):
    random = np.random.default_rng(a)
    pos, angles = (
        (random.normal(size=3) * 0.5 + (1.3, 0, 0)).round(2),
        random.integers(-180, 180, 3),
    )
    pose = dict(zip(("x", "y", "z", "roll", "pitch", "yaw"), (*pos, *angles), strict=True))
    page = open_page(f"pair_{a}_{b}", a=a, b=b, beta=30, n=5, axis=4, nudge=0.01, **pose)
    quat, each = (
        np.roll(Rotation.from_euler("xyz", angles, degrees=True).as_quat(), 1),
        shapes(30, 5),
    )
    c = abut.contact(each[a], None, each[b], (pos, quat), jacobians=True)
    moved = abut.contact(
        each[a], None, each[b], (pos + geometry.turn(quat, np.array([0, 0.01, 0])), quat)
    )
    expected = {
        "alpha": c.alpha,
        "point": c.point,
        "normal": c.normal,
        "witnessA": c.witness_a,
        "witnessB": c.witness_b,
    }
    expected |= {
        "jacobian": c.d_point.ravel(),
        "resolved": moved.point,
        "predicted": c.point + 0.01 * c.d_point[:, 4],
    }
    for name, array in expected.items():
        # The page's scalar solver starts elsewhere, so Jacobians share only their stated accuracy.
        assert_close(page[name], array, 1e-6 if name == "jacobian" else 1e-8)
    assert bool(page["path"]) == (b < 6)
    if b < 6:
        assert len(page["path"]) == page["evaluations"]
        assert_close(page["path"][-1]["point"], c.point, 1e-6)
        assert page["path"][0]["alpha"] > c.alpha and page["path"][-1]["residual"] < 1e-6


def test_the_iterations_can_be_stepped_through():
    whole, part = open_page("start"), open_page("second_evaluation", iteration=2)
    assert part["path"] == whole["path"][:2] and len(whole["path"]) > 2
