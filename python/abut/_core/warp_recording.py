"""What Warp is recording: a tape of gradients, or a graph of launches. It sees neither of a call
that abut makes, unless that is on a CUDA stream that is being captured."""

import sys
from typing import Any

_held_for_good: dict[int, object] = {}


def _is_taping() -> bool:
    """Warp has no public way to ask. If a release moves its tape, assume that one is recording."""
    runtime = getattr(sys.modules.get("warp._src.context"), "runtime", None)
    return getattr(runtime, "tape", True) is not None


def refuse_gradient(array: Any) -> None:
    if array.requires_grad and _is_taping():
        raise NotImplementedError(
            "a Warp array has requires_grad while a wp.Tape is recording, but abut gives a tape no "
            "gradients. Call abut outside the tape and use its Jacobians, or differentiate in "
            "PyTorch or JAX"
        )


def is_capturing(device: Any) -> bool:
    """A GPU's own flag would also count a capture on another of its streams."""
    return bool(device.stream.is_capturing if device.is_cuda else device.is_capturing)


def hold_while_captured(device: Any, *needed: object) -> None:
    """Keeps these for as long as the graph that the device is capturing, if there is one."""
    if not is_capturing(device):
        return
    graph = device.captures.get(device.stream) if device.is_cuda else None
    if device.is_cpu or getattr(graph, "apic", False):
        raise NotImplementedError(
            "Warp records only its own kernels in a CPU's graph, or with apic=True, so this call "
            "of abut would not be replayed. Only an ordinary CUDA graph can capture it"
        )
    # Another library's graph does not say when it ends.
    held = _held_for_good if graph is None else vars(graph).setdefault("_held_by_abut", {})
    held.update({id(each): each for each in needed})
