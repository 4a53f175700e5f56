"""The derivative rules of the casts of rays, for PyTorch and JAX alike.

A cast that is differentiated also computes the distance's gradients. The point follows from the
distance, and the normal has no derivative.
"""

from collections.abc import Sequence
from typing import NamedTuple

from .._core.arguments import MATRIX
from .._core.arrays import Array
from .._core.operation import Call, Derivatives, Linearization, NamedArrays
from .._queries import twists

GRADIENTS = ("d_distance_origin", "d_distance_direction", "d_distance", "d_distance_size")
_SOURCES = ("origin", "direction", "geom_pos", "rot", "size")
_VALUES = ("distance", "point")
_OF_CAST = ("hit", "distance", "geom", *GRADIENTS)


class _Line(NamedTuple):
    """Each ray up to its hit, with a last axis. A ray that has no hit is of no length."""

    hit: Array
    distance: Array
    unit: Array
    inverse_length: Array  # It is that of the direction as it was given.

    def across(self, vector: Array) -> Array:
        """How far the hit moves as the direction changes by this. It is its own transpose."""
        along = (self.unit * vector).sum(-1)[..., None]
        return self.distance * self.inverse_length * (vector - along * self.unit)


def _line(at: Linearization) -> _Line:
    hit = at.saved["hit"][..., None]
    direction = at.xp.where(hit, at.saved["direction"], 1.0)
    inverse_length = 1 / at.xp.sqrt((direction**2).sum(-1))[..., None]
    distance = at.xp.where(hit, at.saved["distance"][..., None], 0.0)
    return _Line(hit, distance, direction * inverse_length, inverse_length)


def _as_rotation(at: Linearization, array: Array) -> Array:
    """A matrix may have been given as one row."""
    if array is None or at.call.settings.rotation_format != MATRIX:
        return array
    return array.reshape(*array.shape[:2], 3, 3)


class RayDerivatives(Derivatives):
    """In a scene each ray's geom is the one that it hit. Otherwise it is the ray's own.

    A scene that has static geoms gives the input `row_of_geom`, in which they have -1.
    """

    recorded_outputs = GRADIENTS

    def __init__(self, is_in_scene: bool) -> None:
        self._is_in_scene = is_in_scene

    def sources(self, inputs: NamedArrays) -> list[str]:
        return [name for name in inputs if name in _SOURCES]

    def is_offered(self, call: Call, output: str, source: str) -> bool:
        return output in _VALUES

    def save(self, inputs: NamedArrays, results: NamedArrays) -> NamedArrays:
        saved = {name: each for name, each in inputs.items() if name in (*_SOURCES, "row_of_geom")}
        return saved | {name: results[name] for name in _OF_CAST}

    def _rows(self, at: Linearization) -> tuple[Array, Array]:
        """[env, ray]: the row of the poses that each ray hit, and whether it has one."""
        rows = at.saved["geom"]
        if "row_of_geom" in at.saved:
            rows = at.saved["row_of_geom"][0][rows.clip(0)]
        return rows.clip(0), at.saved["hit"] & (rows >= 0)

    def _by_ray(self, at: Linearization, by_row: Array) -> Array:
        if not self._is_in_scene:
            return by_row
        rows, has_row = self._rows(at)
        if by_row.shape[1] == 0:
            return by_row.sum(1)[:, None]
        envs = at.xp.cumsum(at.xp.ones_like(rows), 0) - 1
        chosen = by_row[envs.clip(0, by_row.shape[0] - 1), rows]
        return at.xp.where(has_row[..., None], chosen, 0.0)

    def _by_row(self, at: Linearization, by_ray: Array) -> Array:
        """The transpose of that. Only PyTorch needs it, since JAX transposes `tangents`."""
        if not self._is_in_scene:
            return by_ray
        rows, has_row = self._rows(at)
        n_rows = at.saved["geom_pos"].shape[1]
        sums = by_ray.new_zeros((by_ray.shape[0], max(n_rows, 1), by_ray.shape[-1]))
        places = rows.long()[..., None].expand(by_ray.shape)
        return sums.scatter_add(1, places, at.xp.where(has_row[..., None], by_ray, 0.0))[:, :n_rows]

    def tangents(
        self, at: Linearization, outputs: Sequence[str], tangents: NamedArrays
    ) -> NamedArrays:
        if not tangents:
            return {}
        changes = {
            f"d_distance_{name}": tangents[name]
            for name in ("origin", "direction")
            if name in tangents
        }
        if "geom_pos" in tangents or "rot" in tangents:
            twist = twists.twist_of(
                at.xp,
                _as_rotation(at, at.saved.get("rot")),
                at.call.settings.rotation_format,
                tangents.get("geom_pos"),
                _as_rotation(at, tangents.get("rot")),
            )
            changes["d_distance"] = self._by_ray(at, twist)
        if "size" in tangents:
            changes["d_distance_size"] = self._by_ray(at, tangents["size"])
        line = _line(at)
        terms = [(at.saved[name] * change).sum(-1)[..., None] for name, change in changes.items()]
        distance = at.xp.where(line.hit, sum(terms[1:], terms[0]), 0.0)

        point = distance * line.unit
        if "origin" in tangents:
            point = point + tangents["origin"]
        if "direction" in tangents:
            point = point + line.across(tangents["direction"])
        rates = {"distance": distance[..., 0], "point": at.xp.where(line.hit, point, 0.0)}
        return {name: rates[name] for name in outputs if name in rates}

    def gradients(
        self, at: Linearization, cotangents: NamedArrays, sources: Sequence[str], create_graph: bool
    ) -> NamedArrays:
        if not any(name in cotangents for name in _VALUES):
            return {}
        line = _line(at)
        by_point = at.xp.where(line.hit, cotangents.get("point", 0 * line.unit), 0.0)
        weight = (by_point * line.unit).sum(-1)[..., None]
        if "distance" in cotangents:
            weight = weight + at.xp.where(line.hit, cotangents["distance"][..., None], 0.0)

        gradients = {}
        if "origin" in sources:
            gradients["origin"] = weight * at.saved["d_distance_origin"] + by_point
        if "direction" in sources:
            turned = line.across(by_point)
            gradients["direction"] = weight * at.saved["d_distance_direction"] + turned
        if "size" in sources:
            gradients["size"] = self._by_row(at, weight * at.saved["d_distance_size"])
        if "geom_pos" in sources or "rot" in sources:
            by_twist = self._by_row(at, weight * at.saved["d_distance"])
            pose = (at.xp, _as_rotation(at, at.saved.get("rot")), at.call.settings.rotation_format)
            if "geom_pos" in sources:
                gradients["geom_pos"] = twists.position_gradient(*pose, by_twist)
            if "rot" in sources:
                by_rotation = twists.rotation_gradient(*pose, by_twist)
                own_axes = at.saved["rot"].shape[2:]
                gradients["rot"] = by_rotation.reshape(*by_rotation.shape[:2], *own_axes)
        return gradients
