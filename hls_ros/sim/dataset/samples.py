"""A sample's shape, split and scene, which follow from the seed and its index alone."""

import colorsys
import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hls_ros.errors import HlsError
from hls_ros.geometry.camera import Camera, level_from_camera, up_vector
from hls_ros.geometry.cuboid import SHAPES, Cuboid
from hls_ros.sim.scene import Box, Material, Triple, bounds

SPLITS = ("train", "test")
_TESTS, _OUT_OF = 5, 38  # the paper's 5,000 in 38,000
_MARGIN = 2  # pixels between the box and the image's border
_ATTEMPTS = 20_000


def shape_of(index: int) -> str:
    return list(SHAPES)[index % len(SHAPES)]


def split_of(index: int) -> str:
    """Test samples are spread evenly, so that any count has the paper's balance."""
    rank = index // len(SHAPES)
    return SPLITS[(rank * _TESTS + _OUT_OF // 2) % _OUT_OF >= _OUT_OF - _TESTS]


@dataclass(frozen=True, eq=False)
class Sample:
    """The camera stands over the world's origin and faces +y."""

    box: Box
    camera_height: float
    camera_pitch: float  # degrees down
    ground_colour: Triple = (0.5, 0.5, 0.5)
    sun_direction: Triple = (0.0, 0.0, -1.0)
    sun_colour: Triple = (1.0, 1.0, 1.0)

    @property
    def up(self) -> np.ndarray:
        return up_vector(self.camera_pitch)

    @cached_property
    def cuboid(self) -> Cuboid:
        """The box in the optical frame."""
        return bounds(self.box).transformed(
            level_from_camera(self.up).T, -self.camera_height * self.up
        )


def draw_sample(seed: int, index: int, camera: Camera) -> Sample:
    rng = np.random.default_rng([seed, index])
    size = np.multiply(SHAPES[shape_of(index)], rng.uniform(0.85, 1.15, 3))
    size[:2] = max(size[:2]), min(size[:2])
    size *= rng.uniform(2, 12) / size.max()
    colour = colorsys.hsv_to_rgb(rng.random(), rng.uniform(0, 0.9), rng.uniform(0.25, 1))
    ground = colorsys.hsv_to_rgb(
        rng.uniform(0.05, 0.35), rng.uniform(0, 0.4), rng.uniform(0.2, 0.7)
    )
    azimuth, elevation = rng.uniform(0, math.tau), math.radians(rng.uniform(15, 80))
    sun = (math.cos(azimuth), math.sin(azimuth), -math.tan(elevation))
    sunlight = colorsys.hsv_to_rgb(0.1, rng.uniform(0, 0.3), rng.uniform(0.4, 1))
    height, yaw = rng.uniform(0.5, 3), rng.uniform(0, math.tau)
    for _ in range(_ATTEMPTS):
        distance, pitch = rng.uniform(6, 35), rng.uniform(-10, 10)
        bearing = rng.uniform(-1, 1) * math.atan(camera.cx / camera.fx)
        reach = math.sqrt(distance**2 - (size[2] / 2 - height) ** 2)
        center = (reach * math.sin(bearing), reach * math.cos(bearing), size[2] / 2)
        box = Box(center, tuple(size), yaw, Material(colour), shape_of(index))
        sample = Sample(box, height, pitch, ground, sun, sunlight)
        if _in_view(sample.cuboid.vertices(), camera):
            return sample
    raise HlsError(
        f"a box {size.max():.1f} m long does not fit this camera's view from 35 m; "
        "give a wider fov or a higher image"
    )


def _in_view(vertices: np.ndarray, camera: Camera) -> bool:
    if vertices[:, 2].min() < 1:
        return False
    pixels, last = camera.project(vertices), np.array([camera.width, camera.height]) - 1
    return bool((pixels >= _MARGIN).all() and (pixels <= last - _MARGIN).all())
