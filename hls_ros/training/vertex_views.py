"""Harder views of a stored box: what the networks meet behind a real camera."""

import math

import cv2
import numpy as np

from hls_ros.geometry.camera import Camera, level_from_camera, up_vector
from hls_ros.geometry.cuboid import Cuboid
from hls_ros.sim.dataset.cutouts import StoredBox
from hls_ros.structure.portrait import Cutout

_AS_STORED = 0.55  # share of the views that are Gazebo's, at most mirrored
_MIRROR = np.diag([-1.0, 1.0, 1.0])


def training_view(stored: StoredBox, rng: np.random.Generator) -> tuple[Cutout, Cuboid]:
    if rng.random() < _AS_STORED:
        cutout, box = stored.cutout(), stored.truth
    else:
        cutout, box = _recast(stored, rng)
        _degrade(cutout.inverse, rng)
    if rng.random() < 0.5:
        return cutout._replace(projection=cutout.projection @ _MIRROR), box.transformed(_MIRROR)
    return cutout, box


def _recast(stored: StoredBox, rng: np.random.Generator) -> tuple[Cutout, Cuboid]:
    """The same box on a coarse grid, through another lens, often nearer and from higher up."""
    box, height = stored.truth, stored.height
    if rng.random() < 0.3:
        height = box.size[2] * rng.uniform(1, 3)
    radius, reach = math.hypot(*box.size[:2]) / 2, math.hypot(*box.center[:2])
    nearer = np.interp(rng.random() ** 2, (0, 1), (min(1.3 * radius / reach, 1), 1))
    center = np.array([*(box.center[:2] * nearer), box.size[2] / 2 - height])
    box = Cuboid(center, box.size, box.rotation)
    pitch = -0.7 * math.degrees(math.atan2(min(center[2], 0), center[1])) + rng.uniform(-10, 10)
    to_optical = level_from_camera(up_vector(pitch, rng.normal(0, 2))).T
    camera = Camera.from_fov(rng.uniform(45, 110), 128, int(rng.choice([40, 72, 96])))
    seen, inverse = box.transformed(to_optical), np.zeros((camera.height, camera.width), np.float32)
    in_front = seen.vertices()[:, 2].min() > 0.01
    crop, area = camera.around(seen.vertices()) if in_front else (camera, np.s_[:, :])
    inverse[area] = 1 / seen.depth_along(crop.rays())
    return Cutout(inverse, camera.matrix @ to_optical, -height), box


def _degrade(inverse: np.ndarray, rng: np.random.Generator) -> None:
    """In place: the errors of predicted depth, of a depth camera, and things in the way."""
    left, top, width, height = cv2.boundingRect((inverse > 0).view(np.uint8))
    if min(width, height) < 4:
        return
    part = inverse[top : top + height, left : left + width]
    if rng.random() < 0.5:
        swell = rng.normal(1, rng.uniform(0, 0.04), (3, 4)).astype(np.float32)
        part *= cv2.resize(swell, (width, height), interpolation=cv2.INTER_CUBIC)
        part *= rng.normal(1, rng.uniform(0, 0.005), part.shape)
    for _ in range(rng.integers(3)):
        x, wide = rng.integers(-width // 4, width), rng.integers(1, width // 2 + 1)
        y = rng.integers(height) if rng.random() < 0.7 else -top
        inverse[top + y :, max(left + x, 0) : max(left + x + wide, 0)] = np.nan
    if rng.random() < 0.1:  # a lidar sees nothing above its highest line
        inverse[: top + rng.integers(height // 2)] = np.nan
    if rng.random() < 0.2:
        part[rng.random(part.shape) < rng.uniform(0, 0.3)] = np.nan
