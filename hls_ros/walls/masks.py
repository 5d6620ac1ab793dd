"""Small operations on binary images, whose pixels are 0 or 255."""

import cv2
import numpy as np

from hls_ros.walls.rectangle import Rectangle
from hls_ros.walls.strips import Strips, leading

_SLANTED = 0.12  # sine of the angle to the nearest axis


def at_least(image: np.ndarray, level: int) -> np.ndarray:
    return cv2.threshold(image, level - 1, 255, cv2.THRESH_BINARY)[1]


def opened(mask: np.ndarray, side: float) -> np.ndarray:
    """The parts in which an upright square of this side fits."""
    last = max(round(side), 1) - 1
    kernel = np.ones((last + 1, last + 1), np.uint8)
    # Opposite anchors keep an even kernel from shifting the result by a pixel.
    eroded = cv2.erode(mask, kernel, anchor=(0, 0), borderValue=0)
    return cv2.dilate(eroded, kernel, anchor=(last, last))


def clearance(mask: np.ndarray) -> np.ndarray:
    """Each pixel's distance to the nearest zero. Beyond the border there is none."""
    return cv2.distanceTransform(mask, cv2.DIST_L2, cv2.DIST_MASK_5)


def opened_round(mask: np.ndarray, diameter: float) -> np.ndarray:
    """The parts in which a disc fits. Slower than `opened`, but the same at every angle."""
    radius = diameter / 2 + 0.25
    not_centres = cv2.compare(clearance(np.pad(mask, 1)), radius, cv2.CMP_LT)
    return mask & cv2.compare(clearance(not_centres), radius + 1, cv2.CMP_LE)[1:-1, 1:-1]


def painted(strips: Strips, shape: tuple[int, ...]) -> np.ndarray:
    mask = np.zeros(shape, np.uint8)
    strips.paint(mask, 255)
    return mask


def thick_parts(
    mask: np.ndarray, side: float, stretches: Strips, hints: np.ndarray | None = None
) -> np.ndarray:
    """The parts at least this thick.

    A square measures them, and a disc too near slanted stretches and near hints (x, y) it missed.
    """
    parts, tile = opened(mask, side), max(round(8 * side), 64)
    slanted = stretches[np.abs(stretches.along).min(axis=1) > _SLANTED]
    slanted = slanted[slanted.length >= 2 * slanted.thickness]
    places = slanted.grown(along=tile / 2).pieces(tile / 2, tile / 2)[0].point(0.5, 0.5)
    if hints is not None:
        missed = hints[parts[tuple(hints.astype(int).T[::-1])] == 0]
        around = tile / 2 * np.array([(-1, -1), (-1, 1), (1, -1), (1, 1)])
        places = np.vstack([places, *(missed + offset for offset in around)])
    for x, y in np.unique(places // tile, axis=0).astype(int) * tile:
        window = Rectangle(x, y, tile, tile).grown(tile // 4).clipped(mask.shape).slices
        if mask[window].size:
            parts[window] |= opened_round(mask[window], side)
    return parts


def run_lengths(stretches: Strips, shape: tuple[int, ...]) -> np.ndarray:
    """The length of each stretch with those that continue it, to 12 thicknesses each way."""
    if not len(stretches):
        return stretches.length
    step = float(np.median(stretches.thickness)) / 2
    scale = min(1.0, 2 / step)
    small_shape = int(shape[0] * scale) + 1, int(shape[1] * scale) + 1
    mask = painted(stretches.grown(along=step).scaled(scale), small_shape)
    ahead = stretches.beyond_ends().sized(24 * step).scaled(scale).sample(mask, 1, 24)[:, 0]
    steps = leading(ahead > 127).reshape(2, -1).sum(axis=0)
    return stretches.length + np.maximum(steps - 2, 0) * step


def shrunk(image: np.ndarray, factor: int) -> np.ndarray:
    """The mean of each whole block of `factor` pixels a side."""
    if factor == 1:
        return image
    height, width = (max(side // factor, 1) for side in image.shape[:2])
    whole = image[: factor * height, : factor * width]
    return cv2.resize(whole, (width, height), interpolation=cv2.INTER_AREA)


def enlarged(image: np.ndarray, factor: int, shape: tuple[int, ...]) -> np.ndarray:
    """Undo `shrunk`: each pixel as a block, and the rim that it left out filled from inside."""
    if factor == 1:
        return image
    padded = cv2.copyMakeBorder(image, 0, 1, 0, 1, cv2.BORDER_REPLICATE)
    wide = cv2.resize(padded, None, fx=factor, fy=1, interpolation=cv2.INTER_NEAREST)
    return np.repeat(wide[:, : shape[1]], factor, axis=0)[: shape[0]]
