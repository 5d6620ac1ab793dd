"""Upright boxes seen from above."""

from collections.abc import Iterable

import numpy as np

from hls_ros.geometry.cuboid import Cuboid


def clearance(boxes: Iterable[Cuboid], points: np.ndarray) -> np.ndarray:
    """Metres from each of (..., 2) points to the nearest footprint; 0 inside one."""
    x, y = points[..., 0], points[..., 1]
    least = np.full(x.shape, np.inf)
    for box in boxes:
        (cos, sin), dx, dy = box.rotation[:2, 0], x - box.center[0], y - box.center[1]
        along = np.maximum(np.abs(cos * dx + sin * dy) - box.size[0] / 2, 0)
        across = np.maximum(np.abs(cos * dy - sin * dx) - box.size[1] / 2, 0)
        least = np.minimum(least, along * along + across * across)
    return np.sqrt(least)


def grid_points(low: np.ndarray, high: np.ndarray, spacing: float) -> np.ndarray:
    """(columns, rows, 2) points over a rectangle, at multiples of the spacing."""
    ends = zip(np.floor(low / spacing), np.ceil(high / spacing) + 1, strict=True)
    return np.dstack(np.meshgrid(*(np.arange(*span) for span in ends), indexing="ij")) * spacing
