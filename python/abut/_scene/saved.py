"""What Scene.save returns."""

from collections.abc import Mapping
from typing import Any

# A Scene has a native twin for each precision and device, and for `measure` each count of joints.
Variant = tuple[str, int, int | None]


class SavedState:
    """A scene's warm states at one moment. It never changes, and it can be pickled.

    One that another release saved may leave the scene cold.
    """

    def __init__(self, n_envs: int, n_geoms: int, states: Mapping[Variant, bytes]) -> None:
        self.n_envs = n_envs
        self.n_geoms = n_geoms
        self._states = dict(states)

    def __reduce__(self) -> tuple[Any, ...]:
        return SavedState, (self.n_envs, self.n_geoms, self._states)

    def __repr__(self) -> str:
        return f"SavedState(<{self.n_geoms} geoms>, n_envs={self.n_envs})"
