"""One structure's depth as the vertex networks take it: upright, centred and of one size.

A virtual level camera turns to the structure and zooms until it fills the picture, so the networks
know nothing of the real lens, pitch or distance.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hls_ros.compiled import compiled
from hls_ros.geometry.cuboid import yaw_rotation

ROWS, COLUMNS = 240, 320
_MARGIN = 1.15
_CONTRAST = 0.35  # grey per half a picture's height of depth; the structure's mean is 1
_PER_ROW = 8
_UNKNOWN = -1.0
_STEEPEST = 4.0  # tangent of the widest angle from the virtual camera's axis


class Cutout(NamedTuple):
    """A depth image reduced to one structure, in the level frame (right, forward, up)."""

    inverse: np.ndarray  # float32 1 / depth on it; 0 where it is seen not to be, NaN elsewhere
    projection: np.ndarray  # (3, 3) from a point to (column, row, 1) × depth
    floor: float  # height of the ground


@dataclass(frozen=True, eq=False)
class Portrait:
    depth: np.ndarray  # (ROWS, COLUMNS) float32
    context: np.ndarray  # (3,) float32: zoom, elevation, and the ground's place in the picture
    rotation: np.ndarray  # the networks' axes in the level frame
    origin: np.ndarray
    unit: float  # metres

    def to_level(self, points: np.ndarray) -> np.ndarray:
        return self.origin + self.unit * points @ self.rotation.T


@compiled
def _points(inverse: np.ndarray, from_pixels: np.ndarray) -> np.ndarray:
    """The ends of each row of the structure, and some points between."""
    points, count = np.empty((len(inverse) * (_PER_ROW + 2), 3)), 0
    for row in range(len(inverse)):
        line, first, last = inverse[row], inverse.shape[1], -1
        for column in range(len(line)):
            first = min(first, column if line[column] > 0 else len(line))
            last = max(last, column if line[column] > 0 else -1)
        if last < 0:
            continue
        step = (last - first) // _PER_ROW + 1
        for at in range(first, last + step, step):
            column = min(at, last)
            if line[column] > 0:
                for k in range(3):
                    ray = from_pixels[k, 0] * column + from_pixels[k, 1] * row + from_pixels[k, 2]
                    points[count, k] = ray / line[column]
                count += 1
    return points[:count]


@compiled
def _warp(inverse: np.ndarray, to_source: np.ndarray, gain: float, offset: float) -> np.ndarray:
    picture, m = np.empty((ROWS, COLUMNS), np.float32), to_source.astype(np.float32)
    rows, columns = inverse.shape
    xs, ys, gains = np.empty((3, COLUMNS), np.float32)
    for row in range(ROWS):
        x0, y0, z0 = m[:, 1] * np.float32(row) + m[:, 2]
        for column in range(COLUMNS):  # apart from the look-up, so that it is vectorised
            at = np.float32(column)
            per_z = np.float32(1) / max(m[2, 0] * at + z0, np.float32(1e-9))
            xs[column] = (m[0, 0] * at + x0) * per_z + np.float32(0.5)
            ys[column] = (m[1, 0] * at + y0) * per_z + np.float32(0.5)
            gains[column] = np.float32(gain) * per_z
        for column in range(COLUMNS):
            value = _UNKNOWN
            if 0 <= xs[column] < columns and 0 <= ys[column] < rows:
                w = inverse[np.uint32(ys[column]), np.uint32(xs[column])]
                if w > 0:
                    value = min(max(float(gains[column] / w + np.float32(offset)), 0.2), 3.0)
                elif w == 0:
                    value = 0.0
            picture[row, column] = value
    return picture


def portray(cutout: Cutout) -> Portrait | None:
    """None for a structure that is empty, or that wraps around the camera."""
    from_pixels = np.linalg.inv(cutout.projection)
    points = _points(cutout.inverse, from_pixels)
    if not len(points):
        return None
    bearings = np.arctan2(-points[:, 0], points[:, 1])
    widest = (bearings.max() - bearings.min()) / 2
    rotation = yaw_rotation(bearings.min() + widest)
    _, forward, up = (points @ rotation).T
    if widest > math.atan(_STEEPEST) or (np.abs(up) >= _STEEPEST * forward).any():
        return None
    low, high = (up / forward).min(), (up / forward).max()
    pixel = np.linalg.norm(from_pixels[:, 0])
    zoom = _MARGIN * max(math.tan(widest) * ROWS / COLUMNS, (high - low) / 2) + pixel
    elevation, distance = (low + high) / 2, forward.mean()
    step, unit = 2 * zoom / ROWS, zoom * distance
    rays = [
        [step, 0, -step * (COLUMNS - 1) / 2],
        [0, 0, 1],
        [0, -step, elevation + zoom - step / 2],
    ]
    gain = _CONTRAST / unit
    depth = _warp(cutout.inverse, cutout.projection @ rotation @ rays, gain, 1 - gain * distance)
    origin = rotation @ (0, distance, elevation * distance)
    ground = np.clip((cutout.floor - origin[2]) / unit, -3, 3)
    return Portrait(depth, np.array([zoom, elevation, ground], np.float32), rotation, origin, unit)
