"""What a scene returns."""

from .._core.arrays import Array, as_result, with_plain_axes
from .._core.status import FAILURE_FLAGS
from .._frameworks.bundle import Bundle, CheckedBundle
from .._frameworks.pytrees import arrange_registration, pytree


@pytree
class Collisions(CheckedBundle):
    """A scene's contacts, in order of geom_a and then geom_b, and each pair's deepest first.

    Beyond an environment's `n_contacts`, indices are -1 and reals are 0.
    """

    n_contacts: Array
    """[env], as are the next three."""
    n_contacts_needed: Array
    """More than `n_contacts` if only the deepest could be kept."""
    n_pairs_needed: Array
    """How many candidate pairs the mid phase left."""
    status: Array
    """`Status` flags: full buffers, and the failures of geoms and pairs that gave no contacts."""
    geom_a: Array
    """[env, contact], as are the rest."""
    geom_b: Array
    link_a: Array
    link_b: Array
    pair_idx: Array
    """The place in `Scene.pairs`; with a BVH, -1 unless the pair was given."""
    pos: Array
    """[..., 3]: midway between the surfaces."""
    normal: Array
    """[..., 3]: from b to a, with Genesis's signs."""
    penetration: Array
    """Positive in overlap, with Genesis's signs."""
    friction: Array = None
    friction_torsional: Array = None
    friction_rolling: Array = None
    sol_params: Array = None
    condim: Array = None
    """For a scene from MuJoCo, whenever it has `friction`."""
    d_pos: Array = None
    """[..., 3, dof]: given joints, the Jacobian by their coordinates. So are the next two."""
    d_normal: Array = None
    d_penetration: Array = None
    """[..., dof]."""
    tape: Array = None
    """The private numbers that those three are found from."""
    warm: Array = None
    """[env, warm_size]: given `warm`, the warm state for the next step."""

    def __repr__(self) -> str:
        return f"Collisions(n_contacts={self.n_contacts})"


@pytree
class Measures(Bundle):
    """alpha or the signed distance of each of a scene's pairs."""

    value: Array
    """[env, pair]: NaN where it is not `ok`."""
    status: Array
    d_value: Array = None
    """[env, pair, dof]: by the joint coordinates."""
    dd_value: Array = None
    """[env, pair, dof, dof]."""
    normal: Array = None
    """[env, pair, 3]: given `witnesses`, from the pair's first geom to its second, in the world."""
    witness_a: Array = None
    """[env, pair, 3]: the first geom's own point of the contact, in the world."""
    witness_b: Array = None

    def __init__(self, **arrays: Array) -> None:
        arrange_registration()
        vars(self).update(arrays)

    @property
    def ok(self) -> Array:
        return as_result(with_plain_axes(self.status) & FAILURE_FLAGS == 0)

    def __repr__(self) -> str:
        return f"Measures(value={self.value})"
