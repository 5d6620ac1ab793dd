"""A frame with a sensor's depth, made fit to learn from."""

import math
from dataclasses import replace

import cv2
import numpy as np

from hls_ros.depth.estimate import DepthModel
from hls_ros.io.frames import Frame
from hls_ros.perception import Perception

_HIDDEN = 1.2  # a return this many times as far as its neighbour is out of the camera's sight


def _unhidden(depth: np.ndarray) -> np.ndarray:
    """Without the returns that a lidar got from behind an object's edge, or through its glass."""
    known = np.where(np.isnan(depth), np.inf, depth)
    side = max(round(math.sqrt(depth.size) / 100), 1) | 1
    return np.where(
        known / _HIDDEN > cv2.erode(known, np.ones((side, 2 * side + 1))), np.nan, depth
    )


def completed(frame: Frame, teacher: DepthModel) -> Frame:
    """Sensors label no sky or ground; the model's own answers stop it drifting."""
    if frame.ground is not None:
        return frame
    estimate = teacher.estimate(frame.image, frame.camera, frame.mount)
    assert estimate.is_ground is not None and estimate.ground is not None
    masks = np.dstack([np.isinf(estimate.depth), estimate.is_ground]).view(np.uint8)
    sky, ground = cv2.resize(masks, frame.depth.shape[::-1]).transpose(2, 0, 1) > 0
    depth = np.where(sky & np.isnan(frame.depth), np.inf, _unhidden(frame.depth))
    plane = Perception().from_depth(frame.depth, frame.camera, frame.mount).ground
    up = (plane if plane.seen else estimate.ground).up if frame.up is None else frame.up
    return replace(frame, depth=depth, ground=ground, up=up)
