"""The releases of Genesis that abut knows.

Genesis has no public way to its solver's buffers, and moves them between releases. To add a
release, give it a row here, and pin it in ./run genesis.
"""

from typing import NamedTuple


class Release(NamedTuple):
    pairs: str
    """The collider's attribute that lists the pairs of geoms."""
    max_pairs: str
    """The member of its info that has the broad phase's room."""
    index_suffix: str
    """It follows the names of a contact's geoms and links."""
    contact_cache: str | None
    """The collider's cache that each detection must clear."""
    least_friction: float
    counts_added_equalities: bool
    """Whether those that were added at run time have a count of their own."""
    error_codes: str
    """Their enum, as pkgutil.resolve_name takes it."""
    pairs_full: str
    """The code for the broad phase's overflow."""


_KNOWN = {
    "1.4.5": Release(
        pairs="_valid_collision_pairs",
        max_pairs="max_collision_pairs_broad",
        index_suffix="",
        contact_cache="_contact_data_cache",
        least_friction=0.01,
        counts_added_equalities=False,
        error_codes="genesis.utils.array_class:ErrorCode",
        pairs_full="OVERFLOW_CANDIDATE_CONTACTS",
    ),
    "1.7.0": Release(
        pairs="_valid_geom_pairs",
        max_pairs="max_broad_pairs",
        index_suffix="_idx",
        contact_cache=None,
        least_friction=0.0,
        counts_added_equalities=True,
        error_codes="genesis.engine.solvers.rigid.data:RIGID_ERROR_CODE",
        pairs_full="OVERFLOW_BROAD_PAIRS",
    ),
}


def installed() -> Release:
    import genesis

    if genesis.__version__ not in _KNOWN:
        raise RuntimeError(
            f"abut does not know where Genesis {genesis.__version__} keeps its buffers; it knows "
            f"{' and '.join(_KNOWN)}"
        )
    return _KNOWN[genesis.__version__]
