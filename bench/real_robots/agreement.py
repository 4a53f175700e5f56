"""Compares abut's contacts with MuJoCo's, by each touching pair's deepest point.

A pair touches if it has a contact, which it does when it is within its margin. A depth is positive
in overlap. The two choose a manifold's other points differently, so those are only counted.
"""

import enum
import math
from dataclasses import dataclass, field
from typing import NamedTuple

import mujoco
import numpy as np

import abut

from . import rollouts, true_depth
from .costs import Stepper

TOLERANCE = 1e-4  # metres

Depths = dict[tuple[int, int], float]


class Difference(NamedTuple):
    """A pair that only one of the two found, or whose depths are more than TOLERANCE apart. A depth
    is None where the pair was not found."""

    step: int
    env: int
    geoms: tuple[int, int]
    abut_depth: float | None
    mujoco_depth: float | None


class Cause(enum.Enum):
    MUJOCO = "MuJoCo off"
    SIMPLIFIED_HULL = "abut's hull is simplified"
    ABUT = "abut off"
    NEITHER = "Both within 0.1 mm"
    UNDECIDED = "Undecided"


@dataclass
class Agreement:
    """Totals over every timed step of every environment."""

    worlds: int = 0
    abut_contacts: int = 0
    mujoco_contacts: int = 0
    found_by_both: int = 0
    found_by_either: int = 0
    within_tolerance: int = 0
    worst_difference: float = 0.0
    statuses: list[tuple[int, int, abut.Status]] = field(default_factory=list)
    """The step, environment and status of each world that failed or overflowed."""
    differences: list[Difference] = field(default_factory=list)

    def add_world(self, step: int, env: int, ours: Depths, theirs: Depths) -> None:
        self.worlds += 1
        for geoms in sorted(ours.keys() | theirs.keys()):
            self.found_by_either += 1
            if geoms in ours and geoms in theirs:
                self.found_by_both += 1
                difference = abs(ours[geoms] - theirs[geoms])
                self.worst_difference = np.maximum(self.worst_difference, difference)  # keeps NaN
                if difference <= TOLERANCE:
                    self.within_tolerance += 1
                    continue
            self.differences.append(
                Difference(step, env, geoms, ours.get(geoms), theirs.get(geoms))
            )


def _deepest(geoms_a: np.ndarray, geoms_b: np.ndarray, depths: np.ndarray) -> Depths:
    order = np.argsort(depths)  # a pair's last depth is the one that stays, and NaN sorts last
    lesser = np.minimum(geoms_a, geoms_b)[order].tolist()
    greater = np.maximum(geoms_a, geoms_b)[order].tolist()
    return dict(zip(zip(lesser, greater, strict=True), depths[order].tolist(), strict=True))


def abut_depths(out: abut.Collisions, env: int) -> Depths:
    contacts = env, slice(out.n_contacts[env])
    return _deepest(out.geom_a[contacts], out.geom_b[contacts], out.penetration[contacts])


def margins(model: mujoco.MjModel) -> tuple[np.ndarray, np.ndarray]:
    """By geom, and by explicit pair: how far apart MuJoCo still makes a contact."""
    by_geom = model.geom_margin
    by_pair = model.pair_margin
    if model.opt.enableflags & mujoco.mjtEnableBit.mjENBL_OVERRIDE.value:
        by_geom = np.full(model.ngeom, model.opt.o_margin / 2)
        by_pair = np.full(model.npair, model.opt.o_margin)
    return by_geom + model.geom_gap, by_pair + model.pair_gap


def margin_matrix(model: mujoco.MjModel) -> np.ndarray:
    """The margin of any two geoms."""
    by_geom, by_pair = margins(model)
    matrix = by_geom[:, None] + by_geom
    matrix[model.pair_geom1, model.pair_geom2] = by_pair
    matrix[model.pair_geom2, model.pair_geom1] = by_pair
    return matrix


def compare(stepper: Stepper, model: mujoco.MjModel, qpos: np.ndarray) -> Agreement:
    agreement = Agreement()
    out = stepper.out
    for step, _ in enumerate(stepper.steps(), rollouts.WARM_UP_STEPS):
        agreement.abut_contacts += int(out.n_contacts.sum())
        for env in np.flatnonzero(out.status).tolist():
            agreement.statuses.append((step, env, abut.Status(int(out.status[env]))))
        for env, data in enumerate(rollouts.posed(model, qpos[step])):
            mujoco.mj_collision(model, data)
            agreement.mujoco_contacts += data.ncon
            theirs = _deepest(data.contact.geom1, data.contact.geom2, -data.contact.dist)
            agreement.add_world(step, env, abut_depths(out, env), theirs)
    return agreement


def find_cause(difference: Difference, truth: float, margin: float, hull_error: float) -> Cause:
    """`hull_error` is how much larger than the two geoms abut says that its shapes are. If both
    abut and MuJoCo are off, it counts against abut."""
    if math.isnan(truth):
        return Cause.UNDECIDED

    def excess(depth: float | None) -> float:
        """Not finding a pair is a claim that it is farther apart than its margin."""
        return min(0.0, -margin - truth) if depth is None else depth - truth

    abut_excess = excess(difference.abut_depth)
    if abs(abut_excess) <= TOLERANCE:
        return Cause.NEITHER if abs(excess(difference.mujoco_depth)) <= TOLERANCE else Cause.MUJOCO
    return Cause.SIMPLIFIED_HULL if 0 < abut_excess <= hull_error + TOLERANCE else Cause.ABUT


def find_causes(
    differences: list[Difference],
    model: mujoco.MjModel,
    qpos: np.ndarray,
    hull_errors: dict[int, float],
    most: int,
) -> list[tuple[Difference, float, Cause]]:
    """The true depth and the cause of each difference. Of more than `most`, half are the largest
    and half are drawn at random."""
    margin = margin_matrix(model)

    def size(difference: Difference) -> float:
        depths = difference.abut_depth, difference.mujoco_depth
        ours, theirs = (-margin[difference.geoms] if each is None else each for each in depths)
        return math.inf if math.isnan(ours - theirs) else abs(ours - theirs)

    ranked = sorted(differences, key=size, reverse=True)
    largest = ranked[: most // 2]
    others = ranked[most // 2 :]
    drawn = np.random.default_rng(0).permutation(len(others))[: most - len(largest)]
    chosen = largest + [others[index] for index in drawn]
    worlds = np.array([qpos[each.step, each.env] for each in chosen])
    causes = []
    for difference, data in zip(chosen, rollouts.posed(model, worlds), strict=True):
        truth = true_depth.depth(model, data, *difference.geoms)
        hull_error = sum(hull_errors.get(geom, 0.0) for geom in difference.geoms)
        cause = find_cause(difference, truth, margin[difference.geoms], hull_error)
        causes.append((difference, truth, cause))
    return causes
