"""A tracked structure as points on its surface, and the upright box around them.

A box cannot say which of its parts were seen, and how well. Points can: each is improved when it
is seen again, kept while it is hidden, and dropped when the camera sees past it.
"""

import math

import numpy as np

from hls_ros.compiled import compiled
from hls_ros.geometry.cuboid import Cuboid, yaw_rotation

# A landmark is a row. After its position come what its cuboid said, then its own state.
POSITION, HEADING, BASE, CONFIDENCE = slice(0, 3), slice(3, 5), 5, 6
FROM_CUBOID = slice(3, 7)
DEVIATION, SEEN_FROM, STRIKES, COLUMNS = 7, 8, 9, 10
FEWEST, MOST = 6, 400  # landmarks of one structure
_STRAYS = 150  # one landmark in so many may lie outside each face
_THINNEST = 0.02  # metres


def describe(cuboid: Cuboid) -> tuple[float, ...]:
    """The columns FROM_CUBOID. Four times the yaw is the same for every side of a box."""
    turn = 4 * math.atan2(cuboid.rotation[1, 0], cuboid.rotation[0, 0])
    length, base = float(cuboid.size[:2].max()), cuboid.center[2] - cuboid.size[2] / 2
    return length * math.cos(turn), length * math.sin(turn), base, cuboid.confidence


def enclose(landmarks: np.ndarray, previous: Cuboid | None = None) -> Cuboid:
    """The upright box, its x axis along its length and pointing as `previous` did."""
    weights = landmarks[:, DEVIATION] ** -2
    cos, sin, base, confidence = weights @ landmarks[:, FROM_CUBOID] / weights.sum()
    rotation, skip = yaw_rotation(math.atan2(sin, cos) / 4), len(landmarks) // _STRAYS
    low, high = np.sort(landmarks[:, POSITION] @ rotation, axis=0)[[skip, -1 - skip]]
    low[2] = min(low[2], base)
    center, size = rotation @ (low + high) / 2, np.maximum(high - low, _THINNEST)
    if size[1] > size[0]:
        size, rotation = size[[1, 0, 2]], rotation @ yaw_rotation(math.pi / 2)
    if previous and previous.rotation[:, 0] @ rotation[:, 0] < 0:
        rotation = rotation * (-1, -1, 1)
    return Cuboid(center, size, rotation, float(confidence))


def thinned(landmarks: np.ndarray, box: Cuboid) -> np.ndarray:
    """At most MOST, spread over the box; of neighbours, the most exact stays."""
    if len(landmarks) <= MOST:
        return landmarks
    landmarks = landmarks[np.argsort(landmarks[:, DEVIATION], kind="stable")]
    length, width, height = box.size
    spacing = math.sqrt(((length + width) * height + length * width) / MOST)
    while len(landmarks) > MOST:
        voxels = np.floor(box.local(landmarks[:, POSITION]) / spacing) @ (1, 2**16, 2**32)
        landmarks = landmarks[np.sort(np.unique(voxels, return_index=True)[1])]
        spacing *= 1.25
    return landmarks


def split(landmarks: np.ndarray, box: Cuboid, share: float) -> list[np.ndarray]:
    """Two parts, the larger first, if they cover under `share` of the ground; else the whole."""
    plan = box.local(landmarks[:, POSITION])[:, :2]
    margin = float(np.median(landmarks[:, DEVIATION]))

    def areas(ordered: np.ndarray) -> np.ndarray:
        extent = np.maximum.accumulate(ordered) - np.minimum.accumulate(ordered)
        return (extent + margin).prod(axis=1)

    parts, least = [landmarks], share * areas(plan)[-1]
    for order in np.argsort(plan, axis=0).T:
        totals = areas(plan[order])[:-1] + areas(plan[order[::-1]])[-2::-1]
        if totals.min() < least:
            parts, least = np.split(landmarks[order], [totals.argmin() + 1]), totals.min()
    return sorted(parts, key=len, reverse=True)


def pack(boxes: list[Cuboid]) -> np.ndarray:
    """(n, 5, 3) for `nearest_box`: the centre, half the size, then the three axes."""
    rows = [(box.center, box.size / 2, *box.rotation.T) for box in boxes]
    return np.array(rows, float).reshape(-1, 5, 3)


@compiled
def nearest_box(points: np.ndarray, boxes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each point the nearest box, the first among equals, and the way from it to the point."""
    nearest, offsets = np.zeros(len(points), np.intp), np.zeros((len(points), 3))
    outside = np.empty(3)
    for i in range(len(points)):
        least = np.inf
        for k in range(len(boxes)):
            x, y = points[i, 0] - boxes[k, 0, 0], points[i, 1] - boxes[k, 0, 1]
            z, squared = points[i, 2] - boxes[k, 0, 2], 0.0
            for axis in range(3):
                along = x * boxes[k, 2 + axis, 0] + y * boxes[k, 2 + axis, 1]
                along += z * boxes[k, 2 + axis, 2]
                outside[axis] = along - min(max(along, -boxes[k, 1, axis]), boxes[k, 1, axis])
                squared += outside[axis] ** 2
            if squared < least:
                least, nearest[i] = squared, k
                for j in range(3):
                    offsets[i, j] = outside[0] * boxes[k, 2, j] + outside[1] * boxes[k, 3, j]
                    offsets[i, j] += outside[2] * boxes[k, 4, j]
                if squared == 0:
                    break
    return nearest, offsets
