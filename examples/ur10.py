"""Optimises a batch of UR10 trajectories among three obstacles, by abut's joint derivatives."""

import math
import sys

import show
import torch

import abut

# Denavit-Hartenberg (d, a, twist) of each joint.
JOINTS = [
    (0.1273, 0, math.pi / 2),
    (0, -0.612, 0),
    (0, -0.5723, 0),
    (0.163941, 0, math.pi / 2),
    (0.1157, 0, -math.pi / 2),
    (0.0922, 0, 0),
]
# Each ellipsoid's link, its centre there and its semi-axes.
LINKS = [
    (0, (0, -0.02, 0.05), (0.09, 0.13, 0.14)),
    (1, (0.56, 0, 0.17), (0.15, 0.09, 0.1)),
    (1, (0.25, 0, 0.17), (0.36, 0.07, 0.07)),
    (2, (0.55, 0, 0.07), (0.1, 0.08, 0.13)),
    (2, (0.26, 0, 0.04), (0.33, 0.055, 0.055)),
    (3, (0, -0.04, 0), (0.06, 0.1, 0.06)),
    (4, (0, 0.03, 0), (0.055, 0.09, 0.06)),
    (5, (0, 0, -0.01), (0.05, 0.05, 0.07)),
]
OBSTACLES = [
    (abut.Box((0.15, 0.2, 0.3)), (0.85, 0, 0.3)),
    (abut.Cylinder(0.08, 0.35), (0.65, 0.5, 0.35)),
    (abut.Sphere(0.17), (0.6, -0.45, 0.8)),
]
SHAPES = [abut.Ellipsoid(axes) for _, _, axes in LINKS] + [shape for shape, _ in OBSTACLES]
START, GOAL = (1.6, -0.9, 1.5, -2.2, -1.57, 0), (4.6, -0.9, 1.5, -2.2, -1.57, 0)


def kinematics(q: torch.Tensor) -> tuple[torch.Tensor, ...]:
    """Each geom's position and matrix, and each joint's twist about the world's origin."""
    rot, pos = torch.eye(3).to(q).expand(len(q), 3, 3), q.new_zeros(len(q), 3)
    frames, twists = [], []
    for (d, a, twist), angle in zip(JOINTS, q.detach().T, strict=True):
        x, y, z = rot.unbind(-1)
        twists.append(torch.cat([z, torch.linalg.cross(pos, z)], -1))
        cosine, sine = angle.cos()[:, None], angle.sin()[:, None]
        x, y = cosine * x + sine * y, cosine * y - sine * x
        pos = pos + d * z + a * x
        rot = torch.stack(
            [
                x,
                math.cos(twist) * y + math.sin(twist) * z,
                math.cos(twist) * z - math.sin(twist) * y,
            ],
            -1,
        )
        frames.append((pos, rot))
    places = [frames[link][0] + frames[link][1] @ q.new_tensor(center) for link, center, _ in LINKS]
    places += [q.new_tensor(place).expand_as(pos) for _, place in OBSTACLES]
    turns = [frames[link][1] for link, _, _ in LINKS] + [torch.eye(3).to(q).expand_as(rot)] * 3
    return torch.stack(places, 1), torch.stack(turns, 1), torch.stack(twists, 1)


def make_scene(poses: int) -> abut.Scene:
    """One environment for each pose. The obstacles are on a seventh link, which no joint moves."""
    links, pairs = (
        [link for link, _, _ in LINKS] + [6] * 3,
        [(geom, 8 + k) for geom in range(8) for k in range(3)],
    )
    return abut.Scene(
        SHAPES,
        poses,
        links=links,
        parents=[-1, 0, 1, 2, 3, 4, -1],
        dof_counts=[1] * 6 + [0],
        pairs=pairs,
    )


def alphas(scene: abut.Scene, q: torch.Tensor) -> torch.Tensor:
    """For trajectories [batch, knot, 6], as [batch, knot × 24]. It is differentiable in q."""
    pos, rot, cdof = kinematics(q.flatten(0, 1))
    return scene.measure(pos, rot, cdof=cdof, q=q.flatten(0, 1)).value.reshape(len(q), -1)


def refined(q: torch.Tensor, knots: int) -> torch.Tensor:
    return torch.nn.functional.interpolate(q.mT, knots, mode="linear", align_corners=True).mT


def main() -> int:
    options = show.arguments(__doc__, "ur10.png")
    (batch, steps), knots = (8, 120) if options.small else (64, 300), 61
    line = refined(torch.tensor([[START, GOAL]], device=options.device), 16)
    free = (
        refined(0.5 * torch.randn(batch, 3, 6, generator=torch.Generator().manual_seed(0)), 14)
        .to(options.device)
        .clone()
        .requires_grad_()
    )
    scene, optimiser = make_scene(batch * knots), torch.optim.Adam([free], 0.05)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, steps)
    print(
        "The straight line in joint space has a least alpha of "
        f"{alphas(make_scene(16), line).min():.2f}"
    )
    for step in range(steps):
        q = line + torch.nn.functional.pad(free, (0, 0, 1, 1))
        alpha = alphas(scene, refined(q, knots))
        effort = q.diff(dim=1).square().sum((1, 2)) + 3 * q.diff(2, 1).square().sum((1, 2))
        effort = effort + 10 * torch.relu(q[..., 1:3] - q.new_tensor([-0.8, 1.9])).square().sum(
            (1, 2)
        )  # keeps it above the floor
        optimiser.zero_grad()
        (effort + 2 * torch.relu(1.15 - alpha).square().sum(1)).sum().backward()
        optimiser.step()
        schedule.step()
        if step % 30 == 0:
            print(f"step {step:3}: {(alpha.amin(1) > 1).sum()} of {batch} trajectories clear")

    clear = alphas(make_scene(batch * 601), refined(q.detach(), 601)).amin(1) > 1
    print(f"{clear.sum()} of {batch} are clear at ten times as many knots")
    if clear.sum() < batch / 2:
        return 1
    pos, rot, _ = kinematics(refined(q[effort.where(clear, torch.inf).argmin()][None], knots)[0])
    picture = show.Picture()
    for shape, place in OBSTACLES:
        picture.body(shape, place)
    for knot, colour in zip(
        range(0, knots, 15), show.plt.cm.plasma([0.15, 0.3, 0.5, 0.7, 0.85]), strict=True
    ):
        for geom in range(8):
            picture.body(SHAPES[geom], pos[knot, geom], rot[knot, geom], colour, 10)
    picture.line(pos[:, 7], color="tab:red")
    picture.save(options.picture, elevation=22, azimuth=10, zoom=1.35)
    return 0


if __name__ == "__main__":
    sys.exit(main())
