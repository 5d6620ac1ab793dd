"""Everything that stands in a robot's way, cuboid or not, as points and as a planar scan."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from hls_ros.geometry.camera import level_from_camera
from hls_ros.structure.sight import Sight

_SAME_THING = 0.15  # relative depth within which two neighbouring cells bear each other out
_SMALLEST_HOLE = 0.04  # share of the picture's height; smaller gaps are a sensor's speckle
_FOOT = 0.85  # share of a return's range beyond which a gap is only the blur of its foot
_PICTURE_REACH = 6.0  # metres; beyond it a real picture's usual error is a metre
_MOST_BEAMS = 1440
NEAREST_RETURN = 0.02  # metres


@dataclass(frozen=True, eq=False)
class Scan:
    """In the level frame: at the camera, x forward, y left and z up."""

    camera_from_level: np.ndarray  # (3, 3)
    first_angle: float  # radians, the rightmost beam
    angle_step: float
    ranges: np.ndarray  # float32 metres; +Inf free as far as `reach`, NaN unknown
    reach: float

    @property
    def is_blind(self) -> bool:
        return bool(np.isnan(self.ranges).all())

    def points(self) -> np.ndarray:
        """(n, 2) returns."""
        beams = np.flatnonzero(np.isfinite(self.ranges))
        angles = self.first_angle + self.angle_step * beams
        return np.c_[np.cos(angles), np.sin(angles)] * self.ranges[beams, None]


def obstacle_cells(sight: Sight, headroom: float) -> np.ndarray:
    """Standing cells lower than `headroom`, without lone ones, which are noise."""
    low = sight.standing & (sight.ground.elevation(sight.points) < headroom)
    depth, borne_out = np.where(low, sight.depth, np.nan), np.zeros_like(low)
    for values, mask in ((depth, borne_out), (depth.T, borne_out.T)):
        alike = np.abs(values[1:] - values[:-1]) < _SAME_THING * values[1:]
        mask[1:] |= alike
        mask[:-1] |= alike
    return borne_out


def make_scan(sight: Sight, obstacles: np.ndarray, max_range: float) -> Scan:
    """The nearest obstacle in each direction, where all the ground before it was seen."""
    right, forward, up = level_from_camera(sight.ground.up)
    camera_from_level = np.column_stack([forward, -right, up])
    rays = sight.camera.rays() @ camera_from_level.astype(np.float32)
    angles, spread = np.arctan2(rays[..., 1], rays[..., 0]), np.hypot(rays[..., 0], rays[..., 1])
    step = max(1 / sight.camera.fx, float(np.ptp(angles)) / _MOST_BEAMS)
    first = math.floor(angles.min() / step + 0.5)
    beams = np.floor(angles / step + 0.5).astype(np.intp).clip(first) - first

    def least(values: np.ndarray, where: np.ndarray) -> np.ndarray:
        found = np.full(beams.max() + 1, np.inf, np.float32)
        np.minimum.at(found, beams[where], values[where].astype(np.float32))
        return found

    with np.errstate(divide="ignore", invalid="ignore"):
        to_ground = np.where(rays[..., 2] < 0, -sight.ground.height * spread / rays[..., 2], np.inf)
    distance, downward = sight.depth * spread, rays[..., 2] < 0
    in_view = float(to_ground[:, to_ground.shape[1] // 2].max())  # short, if it looks steeply down
    max_range = max_range if sight.measured else min(max_range, _PICTURE_REACH)
    reach = max(min(max_range, sight.trusted_range, _FOOT * in_view), 2 * NEAREST_RETURN)

    nearest = least(distance, obstacles)
    seen_to = -least(-np.minimum(distance, to_ground), ~sight.doubtful & (downward | obstacles))
    gap = least(to_ground, _holes(sight.doubtful | (np.isinf(sight.depth) & downward)))
    limit = np.minimum(nearest, reach)
    known = (gap >= _FOOT * limit) & ((nearest < reach) | (seen_to >= _FOOT * reach))
    # Of a tilted camera's outermost beams, some cross only the picture's upper corners.
    blind_zone = least(to_ground, downward)
    known &= (blind_zone < min(reach, 2 * np.median(blind_zone))) | (nearest < reach)
    ranges = np.where(nearest < reach, np.maximum(nearest, NEAREST_RETURN), np.inf)
    ranges = np.where(known, ranges, np.nan).astype(np.float32)
    return Scan(camera_from_level, first * step, step, ranges, reach)


def _holes(unknown: np.ndarray) -> np.ndarray:
    tall = np.ones((round(_SMALLEST_HOLE * len(unknown)) | 1, 1), np.uint8)
    return cv2.morphologyEx(unknown.view(np.uint8), cv2.MORPH_OPEN, tall, borderValue=0) > 0
