"""What smooth shapes buy: the shelf problem, solved by Ipopt on the exact and the smooth Panda."""

import time
from typing import Any

import harness

# isort: split
import cyipopt
import numpy as np
from shelf import GOAL, SHELF, START, panda

import abut

SEEDS = 50
FREE_KNOTS = 8
SEED_SPREAD = 0.3  # It is the deviation of each joint from the straight way, in radians.
MARGIN = 0.005
CUTOFF = 10.0  # Every pair is always within this, so that each is a constraint.
MAX_ITERATIONS = 200
TOLERANCES = None, 0.004, 0.008
CLEAR_SHARE = 0.99  # of the margin
SOLVED = 0  # Ipopt's status.


class Reach:
    """The shortest path into the shelf, with every pair apart by the margin at every knot. These
    are the methods that cyipopt calls."""

    def __init__(self, robot: abut.Robot) -> None:
        self._robot = robot
        self._width = len(START)
        self._last: tuple[bytes, Any] = b"", None
        self.seconds_in_abut = 0.0
        self.iterations = 0
        self.constraint_count = FREE_KNOTS * len(robot.pairs)

        # The objective is the sum of the squares of the steps.
        chain = 2 * np.eye(FREE_KNOTS) - np.eye(FREE_KNOTS, k=1) - np.eye(FREE_KNOTS, k=-1)
        self._curvature = 2 * np.kron(chain, np.eye(self._width))
        blocks = np.kron(np.eye(FREE_KNOTS), np.ones((self._width, self._width)))
        self._hessian_places = np.nonzero(np.tril(blocks + abs(self._curvature)))

    def _steps(self, x: np.ndarray) -> np.ndarray:
        return np.diff(np.vstack([START, x.reshape(FREE_KNOTS, -1), GOAL]), axis=0)

    def _near(self, x: np.ndarray, hessian: bool = False) -> Any:
        if hessian or x.tobytes() != self._last[0]:
            start = time.perf_counter()
            near = self._robot.near_pairs(
                x.reshape(FREE_KNOTS, -1),
                CUTOFF,
                max_pairs=len(self._robot.pairs),
                hessian=hessian,
                threads=1,
            )
            self.seconds_in_abut += time.perf_counter() - start
            if not near.ok.all():
                raise RuntimeError("a distance failed")
            self._last = x.tobytes(), near
        return self._last[1]

    def objective(self, x: np.ndarray) -> float:
        return float(np.square(self._steps(x)).sum())

    def gradient(self, x: np.ndarray) -> np.ndarray:
        return -2 * np.diff(self._steps(x), axis=0).ravel()

    def constraints(self, x: np.ndarray) -> np.ndarray:
        return self._near(x).distance.ravel()

    def jacobianstructure(self) -> tuple[np.ndarray, np.ndarray]:
        rows = np.arange(self.constraint_count)
        first_columns = rows // len(self._robot.pairs) * self._width
        return rows.repeat(self._width), (first_columns[:, None] + np.arange(self._width)).ravel()

    def jacobian(self, x: np.ndarray) -> np.ndarray:
        return self._near(x).d_distance.ravel()

    def hessianstructure(self) -> tuple[np.ndarray, ...]:
        return self._hessian_places

    def hessian(self, x: np.ndarray, multipliers: np.ndarray, factor: float) -> np.ndarray:
        weights = multipliers.reshape(FREE_KNOTS, -1)
        blocks = np.einsum("kp,kpij->kij", weights, self._near(x, hessian=True).dd_distance)
        whole = np.einsum("kl,kij->kilj", np.eye(FREE_KNOTS), blocks).reshape(len(x), -1)
        return (whole + factor * self._curvature)[self._hessian_places]

    def intermediate(self, mode: int, iteration: int, *_: Any) -> None:
        self.iterations = iteration


def solve(robot: abut.Robot, seed: int) -> dict[str, Any]:
    reach = Reach(robot)
    problem = cyipopt.Problem(
        FREE_KNOTS * len(START),
        reach.constraint_count,
        reach,
        np.tile(robot.lower, FREE_KNOTS),
        np.tile(robot.upper, FREE_KNOTS),
        np.full(reach.constraint_count, MARGIN),
    )
    for option in ("max_iter", MAX_ITERATIONS), ("print_level", 0), ("sb", "yes"):
        problem.add_option(*option)
    straight = np.linspace(START, GOAL, FREE_KNOTS + 2)[1:-1]
    first = straight + SEED_SPREAD * np.random.default_rng(seed).normal(size=straight.shape)
    start = time.perf_counter()
    x, report = problem.solve(first.ravel())
    return {
        "seconds": time.perf_counter() - start,
        "in abut": reach.seconds_in_abut,
        "iterations": reach.iterations,
        "solved": report["status"] == SOLVED,
        "objective": report["obj_val"],
        "knots": x.reshape(FREE_KNOTS, -1),
    }


def ipopt() -> bool:
    """Ipopt has its default options and exact Hessians. All is in float64. A path is clear if the
    exact robot keeps the margin at every knot, whether or not Ipopt has converged."""
    exact = panda().with_obstacles(SHELF)
    rows = []
    right = True
    for tolerance in TOLERANCES:
        robot = panda(tolerance).with_obstacles(SHELF)
        runs = [solve(robot, seed) for seed in range(SEEDS)]
        columns = {name: np.array([run[name] for run in runs]) for name in runs[0]}
        is_clear = (exact.clearance(columns["knots"]) > CLEAR_SHARE * MARGIN).all(-1)
        right &= bool(is_clear[columns["solved"]].all())
        objectives = columns["objective"][is_clear]
        rows.append(
            [
                "Exact" if tolerance is None else f"Smooth, {1e3 * tolerance:g} mm",
                columns["solved"].sum(),
                is_clear.sum(),
                f"{np.median(columns['iterations']):.0f} / {columns['iterations'].max()}",
                f"{columns['seconds'].mean():.2f} / {columns['seconds'].max():.2f}",
                f"{columns['in abut'].mean():.3f}",
                f"{np.median(objectives):.4f}" if len(objectives) else "",
            ]
        )
    heading = ["Robot and shelf", f"Converged, of {SEEDS}", "Clear", "Iterations, median / most"]
    heading += ["Seconds, mean / most", "Of those, in abut", "Median objective, if clear"]
    harness.table(heading, rows)
    print(f"\nIpopt {'.'.join(map(str, cyipopt.IPOPT_VERSION))}")
    return right


if __name__ == "__main__":
    harness.run(ipopt)
