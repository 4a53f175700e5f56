"""Batched, differentiable contact kinematics for convex bodies, on NumPy, PyTorch and JAX."""

from . import _native
from ._exact import Box, Capsule, Cone, Cylinder, Plane, Polygon, Polytope, TruncatedCone
from ._queries import contact, distance
from ._results import Contact, Distance, Status, WarmState
from ._shape import Shape, ShapeTable
from ._smooth import (
    Ellipsoid,
    SmoothBox,
    SmoothCone,
    SmoothPolytope,
    Sphere,
    SuperCylinder,
    Superellipsoid,
    UserShape,
)

__version__: str = _native.VERSION
__all__ = [
    "Box",
    "Capsule",
    "Cone",
    "Contact",
    "Cylinder",
    "Distance",
    "Ellipsoid",
    "Plane",
    "Polygon",
    "Polytope",
    "Shape",
    "ShapeTable",
    "SmoothBox",
    "SmoothCone",
    "SmoothPolytope",
    "Sphere",
    "Status",
    "SuperCylinder",
    "Superellipsoid",
    "TruncatedCone",
    "UserShape",
    "WarmState",
    "contact",
    "distance",
]

# Pickles and messages then name the public path, which stays the same from release to release.
for _name in __all__:
    globals()[_name].__module__ = __name__
