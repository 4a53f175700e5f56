"""Prints what was measured, as Markdown."""

import collections
import statistics
from dataclasses import dataclass

import harness

from .agreement import Agreement, Cause, Difference
from .costs import Memory, SetUp

MOST_LISTED = 5  # of each model's statuses, and of its depths that abut has wrong
LEGEND = (
    "A difference is a pair that only one found, or whose depths are over 0.1 mm apart. Those "
    "checked are put down to a cause by their true depth, which support functions give."
)


@dataclass(frozen=True)
class Result:
    name: str
    in_mean: bool
    added_ground_height: float | None
    geoms: int
    colliding_geoms: int
    abut_seconds: float
    mujoco_seconds: float
    set_up: SetUp
    mujoco_compile_seconds: float
    memory: Memory
    agreement: Agreement
    causes: list[tuple[Difference, float, Cause]]

    @property
    def ratio(self) -> float:
        return self.mujoco_seconds / self.abut_seconds

    @property
    def has_contacts(self) -> bool:
        return self.agreement.found_by_either > 0

    @property
    def wrong_depths(self) -> list[tuple[Difference, float]]:
        return [(each, truth) for each, truth, cause in self.causes if cause is Cause.ABUT]


def file_size(size: int) -> str:
    return f"{size / 1e6:.1f} MB" if size >= 1e6 else f"{size / 1e3:.1f} kB"


def _time_row(result: Result) -> dict[str, object]:
    counts = result.agreement
    contacts = counts.abut_contacts / counts.worlds, counts.mujoco_contacts / counts.worlds
    return {
        "Geoms that collide": f"{result.colliding_geoms} of {result.geoms}",
        "Contacts a world, abut / MuJoCo": "{:.1f} / {:.1f}".format(*contacts),
        "abut, µs a world": f"{1e6 * result.abut_seconds:.2f}",
        "MuJoCo, µs": f"{1e6 * result.mujoco_seconds:.2f}",
        "Times as fast": f"{result.ratio:.2f}",
        "abut's set-up, s": f"{result.set_up.seconds:.2f}",
        "MuJoCo's compile, s": f"{result.mujoco_compile_seconds:.2f}",
    }


def _memory_row(result: Result) -> dict[str, object]:
    memory = result.memory
    return {
        "abut's scene, kB an environment": f"{memory.abut_scene_per_env / 1e3:.1f}",
        "Its result, kB": f"{memory.abut_result_per_env / 1e3:.1f}",
        "abut, fixed MB": f"{memory.abut_fixed / 1e6:.1f}",
        "mj_collision's arena, kB": f"{memory.mujoco_arena / 1e3:.1f}",
        "The rest of mjData, kB": f"{memory.mujoco_data / 1e3:.0f}",
        "mjModel, MB": f"{memory.mujoco_model / 1e6:.1f}",
    }


def _agreement_row(result: Result) -> dict[str, object]:
    counts = result.agreement
    flags = collections.Counter(status for _, _, status in counts.statuses)
    statuses = [f"{count} {status.name}" for status, count in flags.items()]
    both = counts.found_by_both
    # Rounded down, so that 100% means all.
    share = f"{counts.within_tolerance * 10_000 // both / 100:.2f}%" if both else "-"
    return {
        "Touching pairs, both / either": f"{both:,} / {counts.found_by_either:,}",
        "Depths within 0.1 mm": share,
        "Worst, mm": f"{1e3 * counts.worst_difference:.3f}" if both else "-",
        "Worlds with a status": ", ".join(statuses) or "None",
    }


def _cause_row(result: Result) -> dict[str, object]:
    counts = collections.Counter(cause for _, _, cause in result.causes)
    return {
        "Differences": f"{len(result.agreement.differences):,}",
        "Checked": f"{len(result.causes):,}",
        **{cause.value: counts[cause] for cause in Cause},
    }


def _print_notes(result: Result) -> None:
    if result.added_ground_height is not None:
        print(
            f"{result.name} has no ground, so it was given a plane at "
            f"z = {result.added_ground_height:.3g}."
        )
    if not result.has_contacts:
        print(f"{result.name} made no contacts, so it is left out of any mean.")
    if result.set_up.room:
        options = ", ".join(f"{name}={value}" for name, value in result.set_up.room.items())
        print(f"{result.name} overflows the default room, so it was given {options}.")
    for step, env, status in result.agreement.statuses[:MOST_LISTED]:
        print(f"{result.name}, step {step}, environment {env}: the status is {status.name}.")
    for each, truth in result.wrong_depths[:MOST_LISTED]:
        print(
            f"{result.name}, step {each.step}, environment {each.env}, geoms {each.geoms}: the "
            f"depth is {truth:.6f}, but abut has {each.abut_depth} and MuJoCo {each.mujoco_depth}."
        )


def print_results(results: list[Result]) -> None:
    for make_row in (_time_row, _memory_row, _agreement_row, _cause_row):
        rows = [{"Model": result.name} | make_row(result) for result in results]
        harness.table(list(rows[0]), [list(row.values()) for row in rows])
        print()
    if any(result.agreement.differences for result in results):
        print(f"{LEGEND}\n")
    for result in results:
        _print_notes(result)
    counted = [result for result in results if result.in_mean and result.has_contacts]
    if len(counted) > 1:
        mean = statistics.geometric_mean(result.ratio for result in counted)
        worst = min(counted, key=lambda result: result.ratio)
        print(f"\nOver {', '.join(result.name for result in counted)}, abut is")
        print(f"{mean:.2f} times as fast as MuJoCo in the geometric mean,", end=" ")
        print(f"and {worst.ratio:.2f} times at worst, on {worst.name}.")
