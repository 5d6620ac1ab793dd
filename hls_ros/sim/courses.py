"""Seeded courses for a robot: a start and a goal with a structure on the line between them."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from hls_ros.errors import HlsError
from hls_ros.geometry.cuboid import Cuboid
from hls_ros.geometry.footprints import clearance, grid_points
from hls_ros.sim.robot import RADIUS, Start

_MOST_CELLS = 250_000
_ROOM_TO_START, _ROOM_TO_PASS = 0.8, RADIUS + 0.12  # metres from the nearest box
_SHORTEST, _LONGEST = 3.0, 15.0


@dataclass(frozen=True)
class Course:
    start: Start
    goal: tuple[float, float]


def roomiest_spot(boxes: list[Cuboid]) -> Start:
    """The point among the boxes that is furthest from them all."""
    if not boxes:
        return 0.0, 0.0, 0.0
    points, room = _floor(boxes)
    x, y = points.reshape(-1, 2)[room.argmax()].tolist()
    return (x, y, 0.0) if room.max() > 2 * RADIUS else (x - float(np.ptp(points)) - 3, y, 0.0)


def course_among(boxes: list[Cuboid], seed: int) -> Course:
    """The goal can be reached, but not along the straight line."""
    if boxes:
        points, room = _floor(boxes)
        areas = cv2.connectedComponents((room > _ROOM_TO_PASS).view(np.uint8), connectivity=4)[1]
        spots, areas = points[room > _ROOM_TO_START], areas[room > _ROOM_TO_START]
        pairs = np.random.default_rng(seed).random((2000 if len(spots) else 0, 2)) * len(spots)
        for first, second in pairs.astype(int):
            start, goal = spots[first], spots[second]
            near = _SHORTEST < math.dist(start, goal) < _LONGEST and areas[first] == areas[second]
            if near and not clearance(boxes, np.linspace(start, goal, 300)).all():
                (x, y), (dx, dy) = start.tolist(), (goal - start).tolist()
                return Course((x, y, math.atan2(dy, dx)), (x + dx, y + dy))
    raise HlsError("this world has no two connected places with a structure between them")


def _floor(boxes: list[Cuboid]) -> tuple[np.ndarray, np.ndarray]:
    """Grid points and their clearance, which is 0 outside the boxes' convex hull."""
    corners = np.concatenate([box.outline() for box in boxes])
    spacing = max(0.05, math.sqrt(np.ptp(corners, axis=0).prod() / _MOST_CELLS))
    points = grid_points(corners.min(axis=0), corners.max(axis=0), spacing)
    hull = cv2.convexHull(np.rint((corners - points[0, 0])[:, ::-1] / spacing).astype(np.int32))
    inside = cv2.fillConvexPoly(np.zeros(points.shape[:2], np.uint8), hull, 1)
    return points, clearance(boxes, points) * inside
