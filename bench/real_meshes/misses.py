"""Runs a proof over the meshes, counts its misses by kind, and saves each for a replay."""

import collections
import csv
import functools
import multiprocessing
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import harness
import numpy as np

from . import cases, checks, meshes

MESHES_PER_REPORT = 25
REFUSED = "refused by from_vertices"


@dataclass(frozen=True)
class Proof:
    name: str
    make_cases: Callable[[meshes.Mesh, meshes.Mesh, str], Iterable[cases.Case]]
    """From a mesh, another to be its partner, and their form."""
    check: Callable[[cases.Case], dict[str, checks.Errors]]
    """By the way in which the case was solved, such as "distance, float32, warm"."""


@dataclass(frozen=True)
class Miss:
    form: str
    way: str
    kind: str
    mesh: str
    partner: str
    poses: int
    worst: float
    """In tolerances."""
    path: Path


@dataclass
class Tally:
    results: int = 0
    misses: list[Miss] = field(default_factory=list)


def missed(proof: Proof, case: cases.Case) -> tuple[int, list[tuple[str, str, np.ndarray]]]:
    """The number of results, and the way, the kind and the errors of each check that some miss."""
    try:
        _ = case.mesh.shape, case.partner.shape
    except ValueError:
        return 0, [("", REFUSED, np.full(1, np.inf))]
    ways = proof.check(case)
    found = [(way, kind, errors) for way in ways for kind, errors in ways[way].items()]
    return len(ways) * len(case.pose[0]), [each for each in found if not (each[2] <= 1).all()]


def _prove_mesh(
    proof: Proof, forms: list[str], folder: Path, mesh: meshes.Mesh, other: meshes.Mesh
) -> Tally:
    tally = Tally()
    for form in forms:
        for case in proof.make_cases(mesh, other, form):
            results, found = missed(proof, case)
            tally.results += results
            if not found:
                continue
            path = cases.save(case, folder)
            partner = type(case.partner).__name__
            for way, kind, errors in found:
                poses = int((~(errors <= 1)).sum())
                tally.misses.append(
                    Miss(form, way, kind, mesh.name, partner, poses, errors.max(), path)
                )
    return tally


def _tallies(prove: Callable[..., Tally], chosen: list[meshes.Mesh], jobs: int) -> Iterator[Tally]:
    """A mesh's partner is the one before it, so it is the same however many are chosen."""
    others = [chosen[0], *chosen[:-1]]
    if jobs == 1:
        yield from map(prove, chosen, others)
        return
    with ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn")) as pool:
        yield from pool.map(prove, chosen, others)


def _print_by_kind(misses: list[Miss]) -> None:
    groups = collections.defaultdict(list)
    for miss in misses:
        groups[miss.kind, miss.way.removesuffix(", warm").removesuffix(", cold")].append(miss)
    rows = []
    for key, group in sorted(groups.items()):
        worst = max(group, key=lambda miss: miss.worst)
        counts = sum(miss.poses for miss in group), len({miss.mesh for miss in group})
        forms = " ".join(sorted({miss.form for miss in group}))
        partners = " ".join(sorted({miss.partner for miss in group}))
        rows.append([*key, *counts, forms, partners, f"{worst.worst:.3g}", worst.path.name])
    heading = ["Miss", "Solve", "Results", "Meshes", "Forms", "Partners", "Worst, in tolerances"]
    harness.table([*heading, "Its file"], rows)


def _list_all(misses: list[Miss], path: Path) -> None:
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(vars(misses[0])))
        writer.writeheader()
        writer.writerows(map(vars, misses))


def run(proof: Proof, chosen: list[meshes.Mesh], forms: list[str], saved: Path, jobs: int) -> bool:
    """Returns whether there was no miss. It replaces the misses that its last run saved."""
    folder = saved / proof.name
    if folder.exists():
        shutil.rmtree(folder)
    total = Tally()
    prove = functools.partial(_prove_mesh, proof, forms, folder)
    for done, tally in enumerate(_tallies(prove, chosen, jobs), 1):
        total.results += tally.results
        total.misses += tally.misses
        if done % MESHES_PER_REPORT == 0:
            print(f"Done {done} of {len(chosen)} meshes", file=sys.stderr)
    count = sum(miss.poses for miss in total.misses)
    print(
        f"{len(chosen):,} meshes ({', '.join(forms)}): {total.results:,} results, {count:,} misses"
    )
    if total.misses:
        print()
        _print_by_kind(total.misses)
        _list_all(total.misses, folder / "index.csv")
        print(f"\nAll are listed in {folder}/index.csv")
        print(f"To replay one: ./run bench hulls {proof.name} --replay {folder}/FILE")
    return total.results > 0 and not total.misses


def replay(proof: Proof, path: Path) -> bool:
    """Solves and checks a saved case again, and prints each pose that still misses."""
    case = cases.load(path)
    order = "a" if case.mesh_is_a else "b"
    print(f"{case.name}: the mesh is body {order}, and its partner is at the identity")
    found = missed(proof, case)[1]
    for way, kind, errors in found:
        for row in np.flatnonzero(~(errors <= 1)):
            print(f"Pose {row}, {way}: {kind}, by {errors[row]:.3g} tolerances")
    if not found:
        print("No miss")
    return not found
