"""How well walls and openings match the truth."""

import cv2
import numpy as np

from hls_ros.walls.grid import Grid
from hls_ros.walls.masks import at_least, opened

DOOR_WIDTH = 0.9  # metres; sets the scale of a plan that has door masks
_ROBOT_RADIUS, _REACH = 0.15, 0.5


def ink_of(pixels: np.ndarray) -> np.ndarray:
    """A mask of the grey values at or below Otsu's threshold."""
    grey = pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    return cv2.threshold(grey, 0, 255, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)[1]


def otsu_and_opening(pixels: np.ndarray) -> np.ndarray:
    """The baseline: ink in which a square of 1/400 of the plan's longer side fits."""
    return opened(ink_of(pixels), max(3, max(pixels.shape[:2]) / 400))


def jaccard(found: np.ndarray, truth: np.ndarray) -> float:
    return cv2.countNonZero(found & truth) / max(cv2.countNonZero(found | truth), 1)


def scale_from_doors(doors: np.ndarray) -> float:
    stats = cv2.connectedComponentsWithStats(doors)[2][1:]
    return DOOR_WIDTH / float(np.median(stats[:, 2:4].max(axis=1)))


def passable(
    openings: np.ndarray, true_walls: np.ndarray, occupied: np.ndarray, grid: Grid
) -> list[bool]:
    """For each opening's mask, whether a disc can cross it while staying near it.

    Its sides are the two largest areas beside it that it and the true walls keep apart.
    """
    walls = at_least(grid.resampled(true_walls, 1, 0, 0), 64)
    room = _distance(occupied) >= _ROBOT_RADIUS / grid.resolution + 0.5
    count, numbers, stats, _ = cv2.connectedComponentsWithStats(openings)
    verdicts = []
    for number in range(1, count):
        x, y, width, height = stats[number, :4].tolist()
        own = np.uint8(255) * (numbers[y : y + height, x : x + width] == number)
        pad = round(grid.resolution / grid.metres_per_pixel) + 1
        mask = at_least(grid.resampled(np.pad(own, pad), 1, x - pad, y - pad), 32)
        if not mask.any():
            verdicts.append(True)  # beyond the map, so nothing blocks it
            continue
        distance = _distance(mask)
        near = distance <= _REACH / grid.resolution
        barrier = cv2.dilate(mask | walls, None, iterations=2) > 0
        parts = _parts(near & ~barrier)
        beside = np.unique(parts[(distance <= 4) & (parts > 0)])
        sides = sorted(beside, key=lambda part: -np.count_nonzero(parts == part))[:2]
        if len(sides) == 2:
            reach = _parts(near & room)
            first, second = (set(np.unique(reach[parts == side])) - {0} for side in sides)
            verdicts.append(bool(first & second))
        else:  # the truth leaves a way around it, so only the mask itself can be crossed
            verdicts.append(bool((room & (mask > 0)).any()))
    return verdicts


def _distance(mask: np.ndarray) -> np.ndarray:
    return cv2.distanceTransform((mask == 0).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)


def _parts(mask: np.ndarray) -> np.ndarray:
    return cv2.connectedComponents(mask.view(np.uint8), connectivity=4)[1]
