"""Refines 256 quadrotor paths at once through eight obstacles, and proves which are free."""

import sys
from typing import Any

import numpy as np
import show
import torch
from scipy.interpolate import BSpline

import abut

SECONDS, CONTROLS, GRAVITY = 6.0, 16, (0, 0, 9.81)
START, GOAL = np.array([0, 0, 1.5]), np.array([10, 0, 1.5])
KNOTS = np.pad(np.linspace(0, SECONDS, CONTROLS - 3), 4, "edge")
DRONE = abut.Ellipsoid((0.3, 0.3, 0.08))
OBSTACLES = [
    (abut.Cylinder(0.5, 1.5), (2, 0.3, 1.5)),
    (abut.Box((0.4, 0.8, 0.7)), (3.2, -1.5, 0.7)),
    (abut.Sphere(0.8), (4, 0.9, 2.2)),
    (abut.Box((0.3, 1.0, 0.4)), (5, -0.4, 1.3)),
    (abut.Cylinder(0.35, 1.5), (6, 1.3, 1.5)),
    (abut.Ellipsoid((0.5, 0.9, 0.6)), (6.6, -1, 2.3)),
    (abut.Box((0.5, 0.5, 1.0)), (7.6, 0.2, 1.0)),
    (abut.Sphere(0.6), (8.4, -1.1, 1.0)),
]
TABLE = abut.ShapeTable(shape for shape, _ in OBSTACLES)[np.arange(8)]
PLACES = np.array([place for _, place in OBSTACLES])


def attitude(acceleration: torch.Tensor) -> torch.Tensor:
    """The least turn that points the rotors along the thrust. It need not be a unit quaternion."""
    thrust = acceleration + acceleration.new_tensor(GRAVITY)
    x, y, z = thrust.unbind(-1)
    return torch.stack([thrust.norm(dim=-1) + z, -y, x, 0 * z], -1)


def optimise(paths: int, steps: int, device: str) -> tuple[Any, Any]:
    """Each path's control points, and its effort. Those at the ends hold it at rest."""
    basis = BSpline(KNOTS, np.eye(CONTROLS), 4)
    position, acceleration = (
        torch.tensor(basis(np.linspace(0, SECONDS, 64), order)).float().to(device)
        for order in (0, 2)
    )
    line = (
        torch.tensor(np.pad(np.linspace(START, GOAL, CONTROLS - 4), ((2, 2), (0, 0)), "edge"))
        .float()
        .to(device)
    )
    detours = torch.randn(paths, 3, 3, generator=torch.Generator().manual_seed(0)) * torch.tensor(
        [0, 0.9, 0.4]
    )
    free = (
        torch.nn.functional.interpolate(detours.mT, CONTROLS - 6, mode="linear")
        .mT.to(device)
        .clone()
        .requires_grad_()
    )
    optimiser, warm = torch.optim.Adam([free], 0.08), None
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, steps)
    for step in range(steps):
        controls = line + torch.nn.functional.pad(free, (0, 0, 3, 3))
        where, pull = position @ controls, acceleration @ controls
        pose = where[..., None, :], attitude(pull)[..., None, :]
        c = abut.contact(TABLE, (PLACES, None), DRONE, pose, warm=warm)
        effort, warm = pull.square().sum(-1).mean(-1), c.warm
        closeness = torch.relu(1.25 - c.alpha).square().sum((1, 2)) + torch.relu(
            0.4 - where[..., 2]
        ).square().sum(1)
        optimiser.zero_grad()
        (effort + 60 * closeness).sum().backward()
        optimiser.step()
        schedule.step()
        if step % 20 == 0:
            print(
                f"step {step:3}: {(c.alpha.amin((1, 2)) > 1).sum()} of {paths} paths clear at "
                "their knots"
            )
    return show.host(controls).astype(float), show.host(effort)


def reach(shape: Any, n: Any) -> Any:
    """How far an obstacle reaches along n."""
    if isinstance(shape, abut.Cylinder):
        return shape.radius * np.hypot(n[..., 0], n[..., 1]) + shape.half_length * abs(n[..., 2])
    if isinstance(shape, abut.Box):
        return abs(n) @ shape.half_extents
    return np.linalg.norm(
        n * (shape.radius if isinstance(shape, abut.Sphere) else shape.semi_axes), axis=-1
    )


def is_proved_free(controls: Any, samples: int = 600) -> bool:
    """At each sample a plane must part the bodies by more than the drone can move before the next.
    abut only suggests the planes. A spline's derivatives are bounded by their control points."""
    path, times = BSpline(KNOTS, controls, 4), np.linspace(0, SECONDS, samples)
    speed, jerk = (np.linalg.norm(path.derivative(order).c, axis=-1).max() for order in (1, 3))
    least_thrust = GRAVITY[2] + path.derivative(2).c[:, 2].min()
    (radius, _, height), where, pull = (
        DRONE.semi_axes,
        path(times)[:, None],
        path(times, 2)[:, None],
    )
    drift = (speed + radius * jerk / least_thrust) * times[1] / 2
    n = abut.distance(
        TABLE, (PLACES, None), DRONE, (where, attitude(torch.tensor(pull)).numpy())
    ).normal
    tilt = (n * (pull + GRAVITY)).sum(-1) / np.linalg.norm(pull + GRAVITY, axis=-1)
    apart = (n * (where - PLACES)).sum(-1) - np.sqrt(radius**2 + (height**2 - radius**2) * tilt**2)
    return least_thrust > 0 and all(
        (apart[:, k] - reach(shape, n[:, k]) > drift).all()
        for k, (shape, _) in enumerate(OBSTACLES)
    )


def main() -> int:
    options = show.arguments(__doc__, "quadrotor.png")
    controls, effort = optimise(*(16, 80) if options.small else (256, 200), options.device)
    free = np.flatnonzero([is_proved_free(each) for each in controls])
    print(f"{len(free)} of {len(controls)} paths are proved free, between their knots too")
    if len(free) < len(controls) / 2:
        return 1
    picture, times = show.Picture(), np.linspace(0, SECONDS, 100)
    for shape, place in OBSTACLES:
        picture.body(shape, place)
    for each in controls[free]:
        picture.line(BSpline(KNOTS, each, 4)(times), color="tab:blue", alpha=0.15, linewidth=0.6)
    best = BSpline(KNOTS, controls[free[effort[free].argmin()]], 4)
    picture.line(best(times), color="tab:red")
    for time in np.linspace(0.1, 0.9, 11) * SECONDS:
        picture.body(DRONE, best(time), attitude(torch.tensor(best(time, 2))), "tab:orange", 10)
    picture.save(options.picture, elevation=35, azimuth=-75, zoom=1.7)
    return 0


if __name__ == "__main__":
    sys.exit(main())
