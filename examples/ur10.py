"""Optimises a batch of UR10 trajectories among three obstacles, by abut's joint derivatives."""

import itertools
import math
import sys

import show
import torch

import abut

# The Denavit-Hartenberg offset d, length a and skew angle of each joint.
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
START = 1.6, -0.9, 1.5, -2.2, -1.57, 0
GOAL = 4.6, -0.9, 1.5, -2.2, -1.57, 0

# A trajectory is straight in joint space between its knots, and is checked at more samples.
KNOTS = 16
SAMPLES = 61
FINE_SAMPLES = 601
SAFE_ALPHA = 1.15  # the cost rises once alpha is below this
FLOOR_LIMITS = -0.8, 1.9  # with the shoulder and the elbow below these, the arm is above the floor


def kinematics(q: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    """Each geom's position and matrix, and each joint's twist about the world's origin."""
    identity = torch.eye(3).to(q).expand(len(q), 3, 3)
    pos = q.new_zeros(len(q), 3)
    rot = identity
    link_pos = []
    link_rot = []
    twists = []
    for (d, a, skew), angle in zip(JOINTS, q.detach().T, strict=True):
        # The frame turns about its z by the joint's angle, moves, and turns about its new x.
        x, y, z = rot.unbind(-1)
        twists.append(torch.cat([z, torch.linalg.cross(pos, z)], -1))
        cosine, sine = angle.cos()[:, None], angle.sin()[:, None]
        x, y = cosine * x + sine * y, cosine * y - sine * x
        pos = pos + d * z + a * x
        y, z = math.cos(skew) * y + math.sin(skew) * z, math.cos(skew) * z - math.sin(skew) * y
        rot = torch.stack([x, y, z], -1)
        link_pos.append(pos)
        link_rot.append(rot)
    geom_pos = [link_pos[link] + link_rot[link] @ q.new_tensor(center) for link, center, _ in LINKS]
    geom_pos += [q.new_tensor(place).expand_as(pos) for _, place in OBSTACLES]
    geom_rot = [link_rot[link] for link, _, _ in LINKS] + [identity] * len(OBSTACLES)
    return torch.stack(geom_pos, 1), torch.stack(geom_rot, 1), torch.stack(twists, 1)


def make_scene(poses: int) -> abut.Scene:
    """One environment for each pose. The obstacles are on a seventh link, which no joint moves."""
    arm_geoms = range(len(LINKS))
    obstacle_geoms = range(len(LINKS), len(SHAPES))
    return abut.Scene(
        SHAPES,
        poses,
        links=[link for link, _, _ in LINKS] + [len(JOINTS)] * len(OBSTACLES),
        parents=[-1, 0, 1, 2, 3, 4, -1],
        dof_counts=[1, 1, 1, 1, 1, 1, 0],
        pairs=list(itertools.product(arm_geoms, obstacle_geoms)),
    )


def alphas(scene: abut.Scene, q: torch.Tensor) -> torch.Tensor:
    """For trajectories [batch, sample, 6], as [batch, sample × pair]. It is differentiable in q."""
    poses = q.flatten(0, 1)
    pos, rot, cdof = kinematics(poses)
    return scene.measure(pos, rot, cdof=cdof, q=poses).value.reshape(len(q), -1)


def resampled(q: torch.Tensor, samples: int) -> torch.Tensor:
    return torch.nn.functional.interpolate(q.mT, samples, mode="linear", align_corners=True).mT


def effort(q: torch.Tensor) -> torch.Tensor:
    """Each trajectory's cost, apart from the obstacles."""
    speed = q.diff(dim=1).square().sum((1, 2))
    acceleration = q.diff(n=2, dim=1).square().sum((1, 2))
    too_low = torch.relu(q[..., 1:3] - q.new_tensor(FLOOR_LIMITS)).square().sum((1, 2))
    return speed + 3 * acceleration + 10 * too_low


def optimise(batch: int, steps: int, device: str) -> torch.Tensor:
    """The knots of each trajectory. They start on the straight line, with a random detour."""
    straight = resampled(torch.tensor([[START, GOAL]], device=device), KNOTS)
    least = alphas(make_scene(KNOTS), straight).min()
    print(f"The straight line in joint space has a least alpha of {least:.2f}")

    waypoints = 0.5 * torch.randn(batch, 3, len(JOINTS), generator=torch.Generator().manual_seed(0))
    detours = resampled(waypoints, KNOTS - 2).to(device).clone().requires_grad_()
    scene = make_scene(batch * SAMPLES)
    optimiser = torch.optim.Adam([detours], 0.05)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, steps)
    for step in range(steps):
        q = straight + torch.nn.functional.pad(detours, (0, 0, 1, 1))
        alpha = alphas(scene, resampled(q, SAMPLES))
        too_near = torch.relu(SAFE_ALPHA - alpha).square().sum(1)
        optimiser.zero_grad()
        (effort(q) + 2 * too_near).sum().backward()
        optimiser.step()
        schedule.step()
        if step % 30 == 0:
            print(f"step {step:3}: {(alpha.amin(1) > 1).sum()} of {batch} trajectories clear")
    return q.detach()


def draw(knots: torch.Tensor, file: str) -> None:
    """The arm at five times along one trajectory, and its tool's path."""
    pos, rot, _ = kinematics(resampled(knots[None], SAMPLES)[0])
    picture = show.Picture()
    for shape, place in OBSTACLES:
        picture.body(shape, place)
    colours = show.plt.cm.plasma([0.15, 0.3, 0.5, 0.7, 0.85])
    for sample, colour in zip(range(0, SAMPLES, SAMPLES // 4), colours, strict=True):
        for geom in range(len(LINKS)):
            picture.body(SHAPES[geom], pos[sample, geom], rot[sample, geom], colour, 10)
    picture.line(pos[:, len(LINKS) - 1], color="tab:red")
    picture.save(file, elevation=22, azimuth=10, zoom=1.35)


def main() -> int:
    options = show.arguments(__doc__, "ur10.png")
    batch, steps = (8, 120) if options.small else (64, 300)
    q = optimise(batch, steps, options.device)
    clear = alphas(make_scene(batch * FINE_SAMPLES), resampled(q, FINE_SAMPLES)).amin(1) > 1
    print(f"{clear.sum()} of {batch} are clear at ten times as many samples")
    if clear.sum() < batch / 2:
        return 1
    draw(q[effort(q).where(clear, torch.inf).argmin()], options.picture)
    return 0


if __name__ == "__main__":
    sys.exit(main())
