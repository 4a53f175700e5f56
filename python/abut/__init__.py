"""Batched, differentiable contact kinematics for convex bodies, on NumPy, PyTorch and JAX."""

from . import _native
from ._broad_phase import Bounds, Tree, bounds
from ._exact import Box, Capsule, Cone, Cylinder, Plane, Polygon, Polytope, TruncatedCone
from ._queries import contact, distance
from ._results import Collisions, Contact, Distance, Measures, Status, WarmState
from ._scene import Scene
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
    "Bounds",
    "Box",
    "Capsule",
    "Collisions",
    "Cone",
    "Contact",
    "Cylinder",
    "Distance",
    "Ellipsoid",
    "Measures",
    "Plane",
    "Polygon",
    "Polytope",
    "Scene",
    "Shape",
    "ShapeTable",
    "SmoothBox",
    "SmoothCone",
    "SmoothPolytope",
    "Sphere",
    "Status",
    "SuperCylinder",
    "Superellipsoid",
    "Tree",
    "TruncatedCone",
    "UserShape",
    "WarmState",
    "bounds",
    "contact",
    "distance",
]

# Pickles and messages then name the public path, which stays the same from release to release.
for _name in __all__:
    globals()[_name].__module__ = __name__
