"""Finds the tendon forces that bring a soft arm's tip to a target, as it leans on the ground and on
two obstacles. Its rest shape is a minimum of energy, whose derivative by the forces comes from the
energy's Hessian, and so from alpha's."""

import sys
from typing import Any

import numpy as np
import scipy.optimize
import show
import torch

import abut

SEGMENTS, LENGTH, BASE = 10, 0.06, (0, 0, 0.08)
RADII = np.linspace(0.035, 0.015, SEGMENTS + 1)
CONES = [
    abut.SmoothCone(RADII[k], RADII[k + 1], 0.55 * LENGTH, 0.55 * LENGTH, beta=12)
    for k in range(SEGMENTS)
]
ARM = abut.ShapeTable(CONES)[np.arange(SEGMENTS)[:, None]]
OBSTACLES = [
    (abut.Plane(), (0, 0, 0)),
    (abut.Superellipsoid((0.05, 0.05, 0.09), 2), (0.27, 0.1, 0.06)),
    (abut.Sphere(0.05), (0.41, 0.21, 0.04)),
]
WORLD, PLACES = (
    abut.ShapeTable(shape for shape, _ in OBSTACLES)[np.arange(3)],
    np.array([place for _, place in OBSTACLES]),
)
# The bend that shortens each tendon, over the arm's radius.
TENDONS = np.array([(np.cos(angle), np.sin(angle)) for angle in np.radians([90, 210, 330])])
TARGET = np.array([0.473, 0.228, 0.02])


def poses(bends: torch.Tensor) -> tuple[torch.Tensor, ...]:
    """Each segment's centre and matrix, and the tip. Each joint bends about its own x and y."""
    x, y = bends.reshape(-1, 2).unbind(-1)
    zero = 0 * x
    turns = torch.linalg.matrix_exp(
        torch.stack([zero, zero, y, zero, zero, -x, -y, x, zero], -1).reshape(-1, 3, 3)
    )
    rot = [bends.new_tensor([[0, 0, 1], [1, 0, 0], [0, 1, 0]])]
    for turn in turns:
        rot.append(rot[-1] @ turn)
    frames = torch.stack(rot[1:])
    ends = bends.new_tensor(BASE) + LENGTH * frames[..., 2].cumsum(0)
    return ends - LENGTH / 2 * frames[..., 2], frames, ends[-1]


def alphas(bends: torch.Tensor) -> torch.Tensor:
    pos, rot, _ = poses(bends)
    return abut.contact(ARM, (pos[:, None], rot[:, None]), WORLD, (PLACES, None)).alpha


def energy(bends: torch.Tensor, forces: torch.Tensor) -> torch.Tensor:
    radii, each = bends.new_tensor(RADII[:-1]), bends.reshape(-1, 2)
    elastic = (2e5 * radii**3 * each.square().sum(-1)).sum() / 2
    weight = (2000 * radii**2 * poses(bends)[0][:, 2]).sum()
    work = radii @ each @ bends.new_tensor(TENDONS).T @ forces
    return elastic + weight - work + 300 * torch.relu(1.02 - alphas(bends)).pow(3).sum()


class Arm:
    """Keeps its last rest shape, from which it settles into the next."""

    def __init__(self, device: str) -> None:
        self.device, self.bends = device, np.zeros(2 * SEGMENTS)

    def tensor(self, array: Any) -> torch.Tensor:
        return torch.tensor(array, device=self.device)

    def stiffness(self, bends: Any, forces: Any) -> Any:
        return show.host(
            torch.func.jacrev(torch.func.grad(energy))(self.tensor(bends), self.tensor(forces))
        )

    def miss(self, forces: Any) -> Any:
        def value(bends: Any, forces: Any) -> tuple[Any, ...]:
            return tuple(
                map(
                    show.host,
                    torch.func.grad_and_value(energy)(self.tensor(bends), self.tensor(forces))[
                        ::-1
                    ],
                )
            )

        limits = {"initial_trust_radius": 0.05, "max_trust_radius": 0.1, "gtol": 1e-7}
        self.bends = scipy.optimize.minimize(
            value,
            self.bends,
            (forces,),
            "trust-exact",
            jac=True,
            hess=self.stiffness,
            options=limits,
        ).x
        miss = show.host(poses(self.tensor(self.bends))[2]) - TARGET
        print(f"forces {forces.round(1)} N: the tip misses by {1000 * np.linalg.norm(miss):.1f} mm")
        return miss

    def miss_rate(self, forces: Any) -> Any:
        """At rest the energy's gradient stays zero, so the bends change by K⁻¹ times the tendons'
        pull."""
        tip = show.host(torch.func.jacrev(lambda bends: poses(bends)[2])(self.tensor(self.bends)))
        return tip @ np.linalg.solve(
            self.stiffness(self.bends, forces), np.kron(RADII[:-1, None], TENDONS.T)
        )


def main() -> int:
    options = show.arguments(__doc__, "soft_arm.png")
    arm = Arm(options.device)
    found = scipy.optimize.least_squares(
        arm.miss,
        [10, 10, 10],
        arm.miss_rate,
        bounds=(0, 200),
        x_scale=10,
        max_nfev=8 if options.small else 25,
    )
    miss = np.linalg.norm(arm.miss(found.x))
    least = show.host(alphas(arm.tensor(arm.bends))).min(0)
    print(f"The least alpha with the ground and the two obstacles: {least.round(3)}")

    picture, (pos, rot, _) = show.Picture(), poses(arm.tensor(arm.bends))
    for shape, place in OBSTACLES[1:]:
        picture.body(shape, place)
    for k, cone in enumerate(CONES):
        picture.body(cone, pos[k], rot[k], show.plt.cm.plasma(0.3 + 0.06 * k), 12)
    for step in np.linspace(0, 1, 9):
        picture.line([(0.6 * step, -0.1, 0), (0.6 * step, 0.35, 0)], color="0.85", zorder=0)
        picture.line(
            [(0, 0.45 * step - 0.1, 0), (0.6, 0.45 * step - 0.1, 0)], color="0.85", zorder=0
        )
    picture.line([TARGET], marker="x", color="tab:red", markersize=10)
    picture.save(options.picture, elevation=35, azimuth=-50, zoom=1.15)
    return 0 if miss < 0.003 and (abs(least - 1) < 0.05).all() else 1


if __name__ == "__main__":
    sys.exit(main())
