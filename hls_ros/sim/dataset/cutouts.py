"""A stored sample's box alone, which is what the vertex networks learn from."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from hls_ros.errors import HlsError
from hls_ros.geometry.camera import Camera, level_from_camera
from hls_ros.geometry.cuboid import Cuboid
from hls_ros.io.calibration import camera_from_json
from hls_ros.io.frames import companion, read_depth, read_description
from hls_ros.structure.portrait import Cutout

_ABOVE_GROUND = 0.02  # metres
_PER_METRE = 1024


@dataclass(frozen=True, eq=False)
class StoredBox:
    window: np.ndarray  # uint16 depth on the box and 0 around it; 33,000 must fit in memory
    corner: np.ndarray  # the window's first column and row
    camera: Camera
    up: np.ndarray
    height: float  # of the camera
    truth: Cuboid  # in the level frame

    def cutout(self) -> Cutout:
        inverse = np.zeros((self.camera.height, self.camera.width), np.float32)
        (left, top), (rows, columns) = self.corner, self.window.shape
        place = inverse[top : top + rows, left : left + columns]
        np.divide(np.float32(_PER_METRE), self.window, place, where=self.window > 0)
        return Cutout(inverse, self.camera.matrix @ level_from_camera(self.up).T, -self.height)


def read_stored_box(image_path: Path) -> StoredBox:
    """Leaves the colour image unread, which halves the time."""
    source = companion(image_path, ".json")
    description = read_description(source)
    camera = camera_from_json(description, source)
    try:
        box, up = Cuboid.from_json(description["boxes"][0]), np.array(description["up"], float)
        height, scale = float(description["camera_height"]), description["depth_scale"]
    except (LookupError, TypeError, ValueError) as error:
        raise HlsError(f"{source} is no sample of the shape dataset: {error!r}") from error
    part, area = camera.around(box.vertices())
    depth = read_depth(companion(image_path, ".depth.png"), scale, camera, area)
    on_box = depth * (part.rays() @ up) + height > _ABOVE_GROUND
    corner = np.array([area[1].start, area[0].start])
    truth = box.transformed(level_from_camera(up))
    window = np.where(on_box, depth * _PER_METRE, 0).round().astype(np.uint16)
    return StoredBox(window, corner, camera, up, height, truth)
