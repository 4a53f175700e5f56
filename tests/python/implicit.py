"""The implicit shapes' surfaces in NumPy, and support functions that are proved by them."""

import numpy as np
from scipy.special import logsumexp

import abut

FAMILIES = (
    abut.Superellipsoid,
    abut.SuperCylinder,
    abut.SmoothBox,
    abut.SmoothCone,
    abut.SmoothPolytope,
)
CORNERS = np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]])
UP = np.array([0.0, 0, 1])


def _smooth_maximum(terms, slopes, beta):
    total = logsumexp(beta * terms, -1, keepdims=True)
    return total[..., 0] / beta, (np.exp(beta * terms - total)[..., None] * slopes).sum(-2)


def _superquadric(shape, y):
    n = shape.n
    epsilon = 0.002 * min(1, (n - 1) / 7) ** 2
    if isinstance(shape, abut.SuperCylinder):
        axes, term_of_axis = np.array([shape.radius, shape.radius, shape.half_length]), [0, 0, 1]
        squares = np.square(y / axes) @ [[1, 0], [1, 0], [0, 1]] + epsilon
    else:
        axes, term_of_axis = np.array(shape.semi_axes), [0, 1, 2]
        squares = np.square(y / axes) + epsilon
    greatest = squares.max(-1, keepdims=True)
    total = ((squares / greatest) ** n).sum(-1, keepdims=True)
    root = np.sqrt(greatest) * total ** (0.5 / n)
    shares = (squares / greatest) ** (n - 1) / (greatest * total)
    return root[..., 0] - 1, root * shares[..., term_of_axis] * y / axes**2


def _cone(shape, y):
    flare = (shape.radius_top - shape.radius_bottom) / (shape.below + shape.above)
    radius = shape.radius_bottom + flare * (y[..., 2:] + shape.below)
    radial = y * (1, 1, 0) / radius
    ratio = np.square(radial).sum(-1, keepdims=True)
    terms = np.concatenate([ratio, -y[..., 2:] / shape.below, y[..., 2:] / shape.above], -1) - 1
    side = 2 * (radial - flare * ratio * UP) / radius
    slopes = np.stack(np.broadcast_arrays(side, -UP / shape.below, UP / shape.above), -2)
    return _smooth_maximum(terms, slopes, shape.beta)


def phi(shape, y):
    """φ and its gradient, as docs/shapes.md defines them."""
    if isinstance(shape, abut.Superellipsoid | abut.SuperCylinder):
        return _superquadric(shape, y)
    if isinstance(shape, abut.SmoothCone):
        return _cone(shape, y)
    if isinstance(shape, abut.SmoothBox):
        slopes = np.concatenate([np.eye(3), -np.eye(3)]) / shape.half_extents
        return _smooth_maximum(y @ slopes.T - 1, slopes, shape.beta)
    lengths = np.linalg.norm(shape.A, axis=-1)
    normals, offsets = shape.A / lengths[:, None], shape.b / lengths
    distances = offsets - normals @ shape.center
    scales = distances if shape.relative else np.full_like(distances, distances.max())
    terms = (y @ normals.T / shape.scale - offsets) / scales
    return _smooth_maximum(terms, normals / scales[:, None] / shape.scale, shape.beta)


def beyond(shape, p):
    """How far a point is outside the body, or a little less."""
    value, gradient = phi(shape, p)
    return value / np.linalg.norm(gradient, axis=-1)


def support_point(shape, n):
    """The library finds it, against a plane. It is proved by being on the surface, where φ's
    gradient is along n."""
    n = n / np.linalg.norm(n, axis=-1, keepdims=True)
    is_up = n[..., 2:] > 0
    sign = np.where(is_up, 1, -1)
    quat = np.concatenate([1 + abs(n[..., 2:]), sign * np.cross(UP, n)], -1)  # It takes ±z to n.
    points = [
        abut.distance(shape, None, abut.Plane(-way * UP), (None, quat)).witness_a for way in (1, -1)
    ]
    point = np.where(is_up, *points)
    value, gradient = phi(shape, point)
    slope = np.linalg.norm(gradient, axis=-1, keepdims=True)
    assert (abs(value) < 1e-10).all() and (abs(gradient / slope - n) < 1e-7).all()
    return point


def support(shape, n):
    return (support_point(shape, n) * n).sum(-1)


def random_shape(random, family, size, aspect):
    """One from all over the supported range, about `size` long, with widths down to size/aspect."""
    x, y, z = size * random.permutation([1, *aspect ** -random.choice([0, 1, random.random()], 2)])
    beta = random.choice([8, 20, 200, 8 * 25 ** random.random()])
    n = random.choice([1, 2, 8, 32, random.integers(1, 33)])
    if family is abut.Superellipsoid:
        return family((x, y, z), n)
    if family is abut.SuperCylinder:
        return family(x, z, n)
    if family is abut.SmoothBox:
        return family((x, y, z), beta)
    if family is abut.SmoothCone:
        narrow = x * random.choice([1, 0.5, 1 / beta**0.5])
        return family(*random.permutation([x, narrow]), z, z * random.uniform(0.3, 1), beta)
    normals = random.normal(size=(random.choice([4, 8, 30, 120, 500]), 3))
    normals[:4] = CORNERS + 0.2 * normals[:4].clip(-1, 1)
    normals /= np.linalg.norm(normals, axis=-1, keepdims=True) * (x, y, z)
    offsets = random.uniform(1, 1 + 3 / len(normals), len(normals))
    return family(normals, offsets, beta, True, center=random.uniform(-0.3, 0.3, 3) * (x, y, z))
