"""The command line and the pictures that the examples share."""

import argparse
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from mpl_toolkits.mplot3d.art3d import Poly3DCollection
from scipy.spatial.transform import Rotation

import abut

TOWARDS_LIGHT = 0.3, -0.5, 0.8


def arguments(description: str | None, picture: str, has_device: bool = True) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    if has_device:
        parser.add_argument("--device", default="cpu", help="a PyTorch device, such as cuda")
    parser.add_argument("--small", action="store_true", help="a quick version")
    parser.add_argument("--picture", default=picture, help="the file to write")
    return parser.parse_args()


def to_numpy(array: Any) -> Any:
    return array.detach().cpu().numpy() if hasattr(array, "detach") else np.asarray(array)


def to_rotation(rot: np.ndarray) -> Rotation:
    """From a matrix, or from a wxyz quaternion, which SciPy takes as xyzw."""
    return Rotation.from_matrix(rot) if rot.ndim == 2 else Rotation.from_quat(np.roll(rot, -1))


class Picture:
    """Bodies and lines in three dimensions. All faces are sorted together, so they hide each
    other."""

    def __init__(self, axes: Any = None) -> None:
        self.axes = axes or plt.figure(figsize=(8, 4.5)).add_axes((0, 0, 1, 1), projection="3d")
        self.axes.computed_zorder = False
        self.faces: list[Any] = []
        self.colours: list[Any] = []

    def body(
        self,
        shape: abut.Shape,
        pos: Any,
        rot: Any = None,
        colour: Any = "lightgrey",
        resolution: int = 20,
    ) -> None:
        """`rot` is a quaternion or a matrix."""
        vertices, triangles = shape.mesh(resolution)
        if rot is not None:
            vertices = to_rotation(to_numpy(rot)).apply(vertices)
        faces = (vertices + to_numpy(pos))[triangles]
        normals = np.cross(faces[:, 1] - faces[:, 0], faces[:, 2] - faces[:, 0])
        light = normals @ TOWARDS_LIGHT / (np.linalg.norm(normals, axis=-1) + 1e-30)
        self.faces.append(faces)
        self.colours.append(np.outer(0.72 + 0.27 * light, plt.matplotlib.colors.to_rgb(colour)))

    def line(self, points: Any, **style: Any) -> None:
        self.axes.plot(*to_numpy(points).T, **style)

    def drop_back_faces(self, elevation: float, azimuth: float) -> None:
        """Sorting cannot tell the two sides of a thin board apart, so this drops the far one."""
        up, round_z = np.radians([elevation, azimuth])
        towards_eye = np.cos(up) * np.cos(round_z), np.cos(up) * np.sin(round_z), np.sin(up)
        self.axes.set_proj_type("ortho")
        for k, faces in enumerate(self.faces):
            normals = np.cross(faces[:, 1] - faces[:, 0], faces[:, 2] - faces[:, 0])
            is_front = normals @ towards_eye > 0
            self.faces[k], self.colours[k] = faces[is_front], self.colours[k][is_front]

    def finish(self, elevation: float = 25, azimuth: float = -60, zoom: float = 1.3) -> None:
        faces = np.concatenate(self.faces)
        colours = np.concatenate(self.colours)
        self.axes.add_collection3d(
            Poly3DCollection(
                faces, facecolors=colours, edgecolors=colours, linewidths=0.3, zorder=1
            )
        )
        low, high = faces.min((0, 1)), faces.max((0, 1))
        self.axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), zlim=(low[2], high[2]))
        self.axes.set_box_aspect(high - low, zoom=zoom)
        self.axes.view_init(elevation, azimuth)
        self.axes.set_axis_off()
        for artist in self.axes.get_children():
            artist.set_clip_on(False)

    def save(self, path: str, **view: float) -> None:
        self.finish(**view)
        self.axes.figure.savefig(path, dpi=110)
        print(f"Wrote {path}")
