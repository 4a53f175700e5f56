"""The private functions of MuJoCo Warp that abut calls, so that its rules are the installed ones.

Importing this module fails if one has moved or takes other parameters.
"""

import inspect
import pkgutil
from typing import Any

import mujoco_warp

from .warp_hosts import Host

HOST = Host("MuJoCo Warp", mujoco_warp.__version__, known=("4.1", "4.2"))

HAS_MIXING_OPTIONS = hasattr(mujoco_warp, "FricMix")  # They came with 4.2.


def find(path: str, parameters: str | None = None) -> Any:
    """The parameters' names leave out the suffixes that mark its inputs and outputs."""
    try:
        found = pkgutil.resolve_name(f"mujoco_warp._src.{path}")
    except (ImportError, AttributeError):
        raise HOST.unfit(f"it has no {path}") from None
    if parameters is not None:
        names = inspect.signature(found.func).parameters
        if [name.removesuffix("_in").removesuffix("_out") for name in names] != parameters.split():
            raise HOST.unfit(f"its {path} takes other parameters")
    return found


vec5 = find("types:vec5")
# A pair has two ids. The first is the number of an explicit pair, -1 for any other, or this.
FILTERED_PAIR = -2
NO_SENSOR = -1  # The second is this, or the number of its distance sensor.

quat_to_mat = find("math:quat_to_mat", "quat")
make_frame = find("math:make_frame", "a")
upper_tri_index = find("math:upper_tri_index", "n i j")
plane_capsule = find(
    "collision_primitive_core:plane_capsule",
    "plane_normal plane_pos capsule_pos capsule_axis capsule_radius capsule_half_length",
)
contact_margin_gap = find(
    "collision_core:contact_margin_gap",
    "geom_margin geom_gap pair_margin pair_gap geoms pairid worldid",
)
contact_material_params = find(
    "collision_core:contact_material_params",
    ("opt_fricmix opt_solmix " if HAS_MIXING_OPTIONS else "")
    + "geom_condim geom_priority geom_solref geom_solimp geom_friction geom_adhesion pair_dim "
    "pair_solref pair_solreffriction pair_solimp pair_adhesion pair_friction geoms pairid worldid",
)
write_contact = find(
    "collision_core:write_contact",
    "naconmax id_ dist pos frame margin gap condim friction solref solreffriction solimp adhesion "
    "geoms pairid worldid contact_dist contact_pos contact_frame contact_includemargin "
    "contact_friction contact_solref contact_solreffriction contact_solimp contact_dim "
    "contact_geom contact_efc_address contact_worldid contact_type contact_geomcollisionid "
    "contact_adhesion nacon",
)
contact_surfacevel = find(
    "collision_driver:_contact_surfacevel",
    "geom_surfacevel geom_xpos geom_xquat contact_pos contact_frame contact_geom contact_worldid "
    "naconmax nacon contact_surfacevel",
)
