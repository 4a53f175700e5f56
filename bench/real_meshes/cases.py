"""A mesh at some poses against a partner: how it is solved, and how it is saved for a replay."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from . import bodies
from .workloads import Pose


@dataclass(frozen=True)
class Result:
    """A query's result in float64, with the partner as a and the mesh as b."""

    precision: type
    pose: Pose
    """The mesh's, as it was rounded for the query."""
    ok: np.ndarray
    status: np.ndarray
    measure: np.ndarray
    normal: np.ndarray
    witness_a: np.ndarray
    witness_b: np.ndarray
    manifold_points: np.ndarray | None = None
    manifold_witness_a: np.ndarray | None = None
    manifold_witness_b: np.ndarray | None = None

    @property
    def witnesses(self) -> tuple[np.ndarray, np.ndarray]:
        return self.witness_a, self.witness_b


@dataclass(frozen=True)
class Case:
    """The partner is at the identity."""

    name: str
    mesh: bodies.Mesh
    partner: bodies.Body
    mesh_is_a: bool
    """The order in which the library is given the two."""
    pose: Pose
    pose_before: Pose | None = None
    """Where a warm solve's state comes from."""

    def call(self, query: Callable[..., Any], pose: Pose, **options: Any) -> Any:
        if self.mesh_is_a:
            return query(self.mesh.shape, pose, self.partner.shape, None, threads=1, **options)
        return query(self.partner.shape, None, self.mesh.shape, pose, threads=1, **options)

    def solve(
        self, query: Callable[..., Any], precision: type, warm: bool = False, manifold: bool = False
    ) -> Result:
        def rounded(pose: Pose) -> Pose:
            return pose[0].astype(precision), pose[1].astype(precision)

        pose = rounded(self.pose)
        state = self.call(query, rounded(self.pose_before)).warm if warm else None
        solved = self.call(query, pose, warm=state, manifold=manifold)
        partner, mesh = "ba" if self.mesh_is_a else "ab"
        reals = {
            "measure": solved.alpha if query.__name__ == "contact" else solved.distance,
            "normal": -solved.normal if self.mesh_is_a else solved.normal,
        }
        for name in ("witness", "manifold_witness") if manifold else ("witness",):
            reals[f"{name}_a"] = getattr(solved, f"{name}_{partner}")
            reals[f"{name}_b"] = getattr(solved, f"{name}_{mesh}")
        if manifold:
            reals["manifold_points"] = solved.manifold_points
        reals = {name: array.astype(float) for name, array in reals.items()}
        pose = pose[0].astype(float), pose[1].astype(float)
        return Result(precision, pose, solved.ok, solved.status, **reals)


def _digest(data: bytes) -> str:
    return hashlib.sha1(data).hexdigest()[:12]


def save(case: Case, folder: Path) -> Path:
    """As JSON. Each body's numbers go in a file beside it, which the cases of one mesh share."""
    (folder / "bodies").mkdir(parents=True, exist_ok=True)
    record: dict[str, Any] = {"name": case.name, "mesh_is_a": case.mesh_is_a}
    for role, body in ("mesh", case.mesh), ("partner", case.partner):
        file = f"bodies/{_digest(body.numbers.tobytes())}.npy"
        np.save(folder / file, body.numbers)
        record[role] = {"kind": type(body).__name__, "numbers": file}
    for role, pose in ("pose", case.pose), ("pose_before", case.pose_before):
        if pose is not None:
            record[role] = {"pos": pose[0].tolist(), "quat": pose[1].tolist()}
    path = folder / f"{_digest(case.name.encode())}.json"
    path.write_text(json.dumps(record))
    return path


def load(path: Path) -> Case:
    record = json.loads(path.read_text())
    for role in "mesh", "partner":
        numbers = np.load(path.parent / record[role]["numbers"])
        record[role] = bodies.KINDS[record[role]["kind"]](numbers)
    for role in record.keys() & {"pose", "pose_before"}:
        record[role] = np.array(record[role]["pos"]), np.array(record[role]["quat"])
    return Case(**record)
