"""Describes the operations on geoms. native/scene_operations.cpp binds their fields to C's."""

from typing import NamedTuple

from .. import _native
from .._core.operation import RATE, ROTATION, Field, Operation
from .derivatives import (
    ContactDerivatives,
    JointDerivatives,
    ProductDerivatives,
    RefusedDerivatives,
)

SOLVER_PARAMETERS = 7  # MuJoCo and Genesis both give a contact this many.


class CollideSettings(NamedTuple):
    n_envs: int
    n_geoms: int
    rotation_format: int
    threads: int
    scene: int
    max_contacts: int
    pad: int
    n_excluded: int
    n_rows: int
    size_count: int
    n_dofs: int
    warm_size: int
    moving_rows_only: int
    sizes_scale_meshes: int


_BY_ENV = ("n_envs",)
_BY_CONTACT = ("n_envs", "max_contacts")
_BY_ROW = ("n_envs", "n_rows")

_JVP = Operation(
    "collide_jvp",
    CollideSettings,
    {
        RATE + "pos": Field((*_BY_CONTACT, 3)),
        RATE + "normal": Field((*_BY_CONTACT, 3)),
        RATE + "penetration": Field(_BY_CONTACT),
    },
    broadcasts=False,
)
_VJP = Operation(
    "collide_vjp",
    CollideSettings,
    {
        RATE + "geom_pos": Field((*_BY_ROW, 3)),
        RATE + "rot": Field((*_BY_ROW, ROTATION)),
        RATE + "size": Field((*_BY_ROW, "size_count")),
    },
    broadcasts=False,
)
_JVP.derivatives = ProductDerivatives(_JVP, _VJP)
_VJP.derivatives = ProductDerivatives(_VJP, _JVP)

COLLIDE = Operation(
    "collide",
    CollideSettings,
    {
        "n_contacts": Field(_BY_ENV, "int32"),
        "n_contacts_needed": Field(_BY_ENV, "int32"),
        "n_pairs_needed": Field(_BY_ENV, "int32"),
        "status": Field(_BY_ENV, "int32"),
        "geom_a": Field(_BY_CONTACT, "int32"),
        "geom_b": Field(_BY_CONTACT, "int32"),
        "link_a": Field(_BY_CONTACT, "int32"),
        "link_b": Field(_BY_CONTACT, "int32"),
        "pair_idx": Field(_BY_CONTACT, "int32"),
        "pos": Field((*_BY_CONTACT, 3)),
        "normal": Field((*_BY_CONTACT, 3)),
        "penetration": Field(_BY_CONTACT),
        "friction": Field(_BY_CONTACT),
        "friction_torsional": Field(_BY_CONTACT),
        "friction_rolling": Field(_BY_CONTACT),
        "sol_params": Field((*_BY_CONTACT, SOLVER_PARAMETERS)),
        "condim": Field(_BY_CONTACT, "int32"),
        "d_pos": Field((*_BY_CONTACT, 3, "n_dofs")),
        "d_normal": Field((*_BY_CONTACT, 3, "n_dofs")),
        "d_penetration": Field((*_BY_CONTACT, "n_dofs")),
        "tape": Field((*_BY_CONTACT, _native.TAPE_SIZE)),
        "warm": Field((*_BY_ENV, "warm_size")),
    },
    broadcasts=False,
    derivatives=ContactDerivatives(_JVP, _VJP),
)

# Every step gives the first of these, and one that has joints gives the second too.
CONTACT_OUTPUTS: tuple[str, ...] = (
    *("n_contacts", "n_contacts_needed", "n_pairs_needed", "status"),
    *("geom_a", "geom_b", "link_a", "link_b", "pair_idx", "pos", "normal", "penetration"),
)
JOINT_OUTPUTS = ("d_pos", "d_normal", "d_penetration", "tape")


class MeasureSettings(NamedTuple):
    n_envs: int
    n_geoms: int
    rotation_format: int
    threads: int
    scene: int
    measure_is_distance: int
    cutoff: float
    n_pairs: int
    n_dofs: int
    moving_rows_only: int
    sizes_scale_meshes: int


_BY_PAIR = ("n_envs", "n_pairs")
WITNESS_OUTPUTS = ("normal", "witness_a", "witness_b")

MEASURE = Operation(
    "measure",
    MeasureSettings,
    {
        "status": Field(_BY_PAIR, "int32"),
        "value": Field(_BY_PAIR),
        "d_value": Field((*_BY_PAIR, "n_dofs")),
        "dd_value": Field((*_BY_PAIR, "n_dofs", "n_dofs")),
        **dict.fromkeys(WITNESS_OUTPUTS, Field((*_BY_PAIR, 3))),
    },
    broadcasts=False,
    derivatives=JointDerivatives(),
)


class BoundsSettings(NamedTuple):
    n_envs: int
    n_geoms: int
    rotation_format: int
    threads: int
    table: int


_BY_GEOM = ("n_envs", "n_geoms")

BOUNDS = Operation(
    "bounds",
    BoundsSettings,
    {
        "aabb_min": Field((*_BY_GEOM, 3)),
        "aabb_max": Field((*_BY_GEOM, 3)),
        "center": Field((*_BY_GEOM, 3)),
        "radius": Field(_BY_GEOM),
    },
    broadcasts=False,
    tables=("table",),
    derivatives=RefusedDerivatives(),
)
