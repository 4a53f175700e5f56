"""Draws the manual's picture of the shapes: `python docs/figures.py`. The others are the examples',
the playground's and the benchmark's own."""

import sys
from pathlib import Path

import numpy as np

import abut

sys.path.append(str(Path(__file__).parents[1] / "examples"))
import show  # noqa: E402

CORNERS = np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]])
FACES, SIZES = (np.concatenate([CORNERS, -CORNERS]), [1] * 4 + [5 / 3] * 4), (0.6, 0.8, 1)
HEXAGON = [(np.cos(angle), np.sin(angle)) for angle in np.arange(6) * np.pi / 3]
SHAPES = [
    abut.Sphere(1),
    abut.Ellipsoid(SIZES),
    abut.Superellipsoid(SIZES, 3),
    abut.SuperCylinder(0.7, 1, 3),
    abut.SmoothBox(SIZES, 12),
    abut.SmoothCone(1, 0.5, 0.9, 0.9, 12),
    abut.SmoothPolytope(*FACES, 20),
    abut.Box(SIZES),
    abut.Capsule(0.5, 0.6),
    abut.Cylinder(0.7, 1),
    abut.Cone(2, 0.45),
    abut.TruncatedCone(1, 0.5, 0.9),
    abut.Polytope(*FACES),
    abut.Polygon(HEXAGON, [1] * 6, 0.15),
]

if __name__ == "__main__":
    figure = show.plt.figure(figsize=(11, 3.9))
    figure.subplots_adjust(0, 0.03, 1, 0.92, 0, 0.25)
    for place, shape in enumerate(SHAPES):
        picture = show.Picture(figure.add_subplot(2, 7, place + 1, projection="3d"))
        picture.body(
            shape, (0, 0, 0), colour="tab:blue" if place < 7 else "tab:orange", resolution=40
        )
        picture.finish(zoom=1.0)
        picture.axes.set_title(type(shape).__name__, fontsize=11)
    figure.savefig(Path(__file__).parent / "images" / "shapes.png", dpi=80)
