"""Whether a rendered depth image shows the box that its label says."""

import cv2
import numpy as np

from hls_ros.geometry.camera import Camera
from hls_ros.sim.dataset.samples import Sample

_TOLERANCE = 1e-4  # of the depth
_SUBPIXEL = 0.02  # of the change over a pixel's neighbours, since rasterisers snap vertices
_FARTHEST = 120  # metres of ground that are compared; the far clip ends it further out
_AROUND = np.ones((3, 3), np.uint8)


def shows_sample(depth: np.ndarray, sample: Sample, camera: Camera) -> bool:
    """Compares every pixel but those on the box's outline and just under the horizon."""
    rows = camera.ray_axes()[1]
    ground = -(sample.up[1] * rows + sample.up[2]) / sample.camera_height
    expected = np.repeat(ground.clip(0).astype(np.float32)[:, None], camera.width, axis=1)
    slack = np.float32(2 * _SUBPIXEL / (camera.fy * sample.camera_height))
    allowed = expected * np.float32(_TOLERANCE) + slack
    allowed[(ground > 0) & (ground < 1 / _FARTHEST)] = 1 / _FARTHEST

    crop, window = camera.around(sample.cuboid.vertices())
    box = (1 / sample.cuboid.depth_along(crop.rays())).astype(np.float32)
    inside = box > 0
    spread = cv2.morphologyEx(box, cv2.MORPH_GRADIENT, _AROUND)
    np.copyto(expected[window], box, where=inside)
    np.copyto(allowed[window], _TOLERANCE * box + _SUBPIXEL * spread, where=inside)
    allowed[window][cv2.morphologyEx(inside.view(np.uint8), cv2.MORPH_GRADIENT, _AROUND) > 0] = 1
    with np.errstate(divide="ignore"):
        return bool((cv2.absdiff(1 / depth, expected) <= allowed).all())
