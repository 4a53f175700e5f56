"""The derivative rules that are particular to a robot."""

from .._core.arrays import Array
from .._core.operation import Linearization, NamedArrays
from .._motion.derivatives import Coordinates, PoseInputs, RecordedGradients, Variable

Q = Coordinates("q")
Q_END = Coordinates("q_end")
OBSTACLES = PoseInputs("obstacles_pos", "obstacles_rot")


class NearPairGradients(RecordedGradients):
    """A slot's gradient by an obstacle is by its own pair's. The input `index_of_obstacle` says
    which that is, and is negative for a pair that has none."""

    def __init__(self) -> None:
        super().__init__({"distance": {Q: "d_distance", OBSTACLES: "d_distance_obstacle"}})

    def save(self, inputs: NamedArrays, results: NamedArrays) -> NamedArrays:
        return super().save(inputs, results) | {"pair_idx": results["pair_idx"]}

    def _gradient(self, at: Linearization, output: str, variable: Variable) -> Array:
        gradient = super()._gradient(at, output, variable)
        if variable == Q:
            return gradient
        own = at.saved["index_of_obstacle"][0][at.saved["pair_idx"].clip(0)]
        numbers = at.xp.cumsum(at.xp.ones_like(at.saved["obstacles_pos"][0, 0, :, 0]), 0) - 1
        return at.xp.where((own[..., None] == numbers)[..., None], gradient[..., None, :], 0.0)


class LinkPoseGradients(RecordedGradients):
    """A quaternion's rate is half the product of the angular velocity and itself."""

    def __init__(self) -> None:
        super().__init__({"pos": {Q: "jacobians"}, "quat": {Q: "jacobians"}})
        self.recorded_outputs = ("jacobians", "quat")

    def _gradient(self, at: Linearization, output: str, variable: Variable) -> Array:
        jacobians = at.saved["jacobians"]
        if output == "pos":
            return jacobians[..., 3:, :]
        quat = at.xp.where(at.xp.isfinite(at.saved["quat"]), at.saved["quat"], 0.0)
        w, x, y, z = (quat[..., k, None] for k in range(4))
        a, b, c = (jacobians[..., k, :] for k in range(3))
        rows = [-a * x - b * y - c * z, a * w + b * z - c * y, b * w + c * x - a * z]
        return at.xp.stack([*rows, c * w + a * y - b * x], -2) / 2
