"""A box fitted to pixels instead of cells, where the depth is exact enough to show a true box."""

import math
from typing import NamedTuple

import numpy as np

from hls_ros.compiled import compiled, inlined
from hls_ros.structure.boxes import BOTTOM, TOP, YAW, bounding_window, enclose
from hls_ros.structure.portrait import Cutout

_MARGIN = 12  # pixels around a box in which more of it is looked for
_SAMPLES = 700
_FEWEST = 40  # pixels of a box
_OFF_FACE = 0.5  # of a pixel's footprint; and no more than `_STRAYS` of the points may be further
_STRAYS = 0.005
_ABOVE_GROUND = 0.3  # of a pixel's footprint
_DEPTH_STEP = 0.004  # metres: the coarsest unit in which depth is commonly stored


class Pixels(NamedTuple):
    """A measured depth image, as seen from the level frame."""

    depth: np.ndarray
    projection: np.ndarray  # (3, 3) from a point to (column, row, 1) × depth
    from_pixels: np.ndarray  # its inverse
    floor: float


class Sharp(NamedTuple):
    box: np.ndarray
    cutout: Cutout
    rays: np.ndarray  # (n, 3): the pixels just outside the outline
    beyond: np.ndarray  # (n,) their 1 / depth


@inlined
def _ray(pixels: Pixels, row: int, column: int) -> tuple[float, float, float]:
    m = pixels.from_pixels
    return (
        m[0, 0] * column + m[0, 1] * row + m[0, 2],
        m[1, 0] * column + m[1, 1] * row + m[1, 2],
        m[2, 0] * column + m[2, 1] * row + m[2, 2],
    )


@compiled
def _footprint(pixels: Pixels) -> float:
    """Of a pixel at a depth of 1."""
    return math.sqrt((pixels.from_pixels[:, 0] ** 2).sum())


@compiled
def _area(pixels: Pixels, box: np.ndarray) -> tuple[int, int, int, int]:
    return bounding_window(pixels.projection, pixels.depth.shape, box, _MARGIN)


@compiled
def _cut(
    pixels: Pixels, box: np.ndarray, reach: float, area: tuple[int, int, int, int], stride: int
) -> np.ndarray:
    """A `Cutout`'s image for this area, of what stands within `reach` of the box."""
    rows, columns = range(area[0], area[1], stride), range(area[2], area[3], stride)
    inverse = np.zeros((len(rows), len(columns)), np.float32)
    cos, sin, lowest = math.cos(box[YAW]), math.sin(box[YAW]), _ABOVE_GROUND * _footprint(pixels)
    distance = math.hypot(box[1] + box[2], box[3] + box[4]) / 2
    u0, u1, v0, v1 = box[1] - reach, box[2] + reach, box[3] - reach, box[4] + reach
    z0, z1 = box[BOTTOM] - reach, box[TOP] + reach
    for r, row in enumerate(rows):
        for c, column in enumerate(columns):
            depth = pixels.depth[row, column]
            x, y, z = _ray(pixels, row, column)
            u, v, z = (cos * x + sin * y) * depth, (cos * y - sin * x) * depth, z * depth
            if depth == np.inf or z - pixels.floor < lowest * depth + _DEPTH_STEP:
                continue
            if u0 < u < u1 and v0 < v < v1 and z0 < z < z1:
                inverse[r, c] = 1 / depth
            elif not u * u + v * v > distance * distance:
                inverse[r, c] = np.nan
    return inverse


@compiled
def _points(
    pixels: Pixels, chosen: np.ndarray, area: tuple[int, int, int, int], stride: int
) -> tuple[np.ndarray, np.ndarray]:
    """Rays and depths of the chosen pixels of a cut."""
    rows, columns = np.nonzero(chosen)
    rays, depths = np.empty((len(rows), 3), np.float32), np.empty((len(rows), 1), np.float32)
    for i in range(len(rows)):
        row, column = area[0] + rows[i] * stride, area[2] + columns[i] * stride
        rays[i, 0], rays[i, 1], rays[i, 2] = _ray(pixels, row, column)
        depths[i, 0] = pixels.depth[row, column]
    return rays, depths


@compiled
def _outline(inverse: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The pixels just inside and just outside a cut's structure."""
    on = inverse > 0
    edge = np.zeros_like(on)
    for row in range(len(on)):
        above, below = on[max(row - 1, 0)], on[min(row + 1, len(on) - 1)]
        line, out = on[row], edge[row]
        for c in range(1, len(line) - 1):
            out[c] = (
                (line[c] != above[c])
                | (line[c] != below[c])
                | (line[c] != line[c - 1])
                | (line[c] != line[c + 1])
            )
    edge[0], edge[-1], edge[:, 0], edge[:, -1] = on[0], on[-1], on[:, 0], on[:, -1]
    return edge & on, edge & ~on


@compiled
def _around(points: np.ndarray, yaw: float) -> np.ndarray:
    return enclose(points, np.arange(len(points)), yaw, 0.0)


@compiled
def _off_faces(points: np.ndarray, box: np.ndarray) -> np.ndarray:
    """Each point's distance from the nearest face that is turned to the camera."""
    cos, sin = math.cos(box[YAW]), math.sin(box[YAW])
    faces = np.full(3, np.inf)
    for axis in range(3):
        if box[1 + 2 * axis] > 0:
            faces[axis] = box[1 + 2 * axis]
        elif box[2 + 2 * axis] < 0:
            faces[axis] = box[2 + 2 * axis]
    distances = np.empty(len(points))
    for i in range(len(points)):
        x, y, z = points[i, 0], points[i, 1], points[i, 2]
        u, v = cos * x + sin * y, cos * y - sin * x
        distances[i] = min(abs(u - faces[0]), abs(v - faces[1]), abs(z - faces[2]))
    return distances


@compiled
def _best_yaw(points: np.ndarray, yaw: float, turn: float, finest: float) -> float:
    least = _off_faces(points, _around(points, yaw)).sum()
    while turn > finest:
        for trial in (yaw - turn, yaw + turn):
            cost = _off_faces(points, _around(points, trial)).sum()
            if cost < least:
                yaw, least = trial, cost
        turn *= 0.6
    return yaw


@compiled
def _is_box(pixels: Pixels, points: np.ndarray, box: np.ndarray) -> bool:
    distance = math.hypot(box[1] + box[2], box[3] + box[4]) / 2
    allowed = _OFF_FACE * _footprint(pixels) * distance + _DEPTH_STEP
    return (_off_faces(points, box) > allowed).mean() <= _STRAYS


@compiled
def _rough_fit(pixels: Pixels, box: np.ndarray, reach: float) -> tuple[np.ndarray, np.ndarray]:
    """A sample of the pixels near the box, and the box around them."""
    area = _area(pixels, box)
    stride = 1 + int(math.sqrt(max((area[1] - area[0]) * (area[3] - area[2]), 0) / _SAMPLES / 2))
    rays, depths = _points(pixels, _cut(pixels, box, reach, area, stride) > 0, area, stride)
    points = rays * depths
    if len(points) < _FEWEST / stride**2 or len(points) < 8:
        return points[:0], box
    return points, _around(points, _best_yaw(points, box[YAW], 0.5, 1e-3))


def sharpen(pixels: Pixels, box: np.ndarray, reach: float) -> Sharp | None:
    """The box around the pixels within `reach` of this one, if they all lie on its faces."""
    for _ in range(3):  # a face that the cells missed may lead out of the first window
        before = _area(pixels, box)
        points, box = _rough_fit(pixels, box, reach)
        if not len(points) or not _is_box(pixels, points, box):
            return None
        area = _area(pixels, box)
        if np.abs(np.subtract(area, before)).max() < _MARGIN / 2:
            break
    cut = _cut(pixels, box, reach, area, 1)
    inside, outside = _outline(cut)
    points = np.concatenate([points, np.multiply(*_points(pixels, inside, area, 1))])
    box = _around(points, _best_yaw(points, box[YAW], 0.01, 1e-4))
    if not _is_box(pixels, points, box):
        return None
    if box[BOTTOM] - pixels.floor < 2 * _footprint(pixels) * points[:, 1].max() + 2 * _DEPTH_STEP:
        box[BOTTOM] = pixels.floor
    inverse = np.zeros(pixels.depth.shape, np.float32)
    inverse[area[0] : area[1], area[2] : area[3]] = cut
    rays, depths = _points(pixels, outside, area, 1)
    return Sharp(box, Cutout(inverse, pixels.projection, pixels.floor), rays, 1 / depths[:, 0])
