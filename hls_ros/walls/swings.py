"""Finding the quarter circle that a door's leaf sweeps."""

from functools import cache

import cv2
import numpy as np

from hls_ros.walls.ink import PALE_LEVEL
from hls_ros.walls.strips import Strips

_SIZE = 48  # a gap's length in the patch beside it
_POINTS = 24


def swings(gaps: Strips, ink: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Whether each gap has the swing of one leaf, and whether it has those of two."""
    single, double = np.zeros((2, len(gaps)), bool)
    sides = Strips.join([gaps, gaps.reversed()])
    # The hinge lies on the wall's face, or half way into it.
    for depth in (1.0, 0.5):
        windows = sides.moved(across=depth * sides.thickness).sized(thickness=1.25 * sides.length)
        for k in range(len(windows)):
            drawn = _lines(windows[[k]], ink)
            single[k % len(gaps)] |= _has_arc(drawn, 0.68, 1.08).any()
            double[k % len(gaps)] |= _has_arc(drawn, 0.38, 0.54).all()
    return single, double


def _lines(window: Strips, ink: np.ndarray) -> np.ndarray:
    """Where thin lines are, as seen from each end of the gap: (2, pixels of the patch)."""
    fine = int(np.clip(np.ceil(window.length[0] / _SIZE / 1.5), 1, 6))
    patch = window.sample(ink, fine * _SIZE * 5 // 4, fine * _SIZE)[0]
    lines = cv2.morphologyEx(patch, cv2.MORPH_TOPHAT, np.ones((4 * fine + 1,) * 2, np.uint8))
    lines = cv2.dilate(lines, np.ones((fine + 1,) * 2, np.uint8))
    drawn = lines[fine // 2 :: fine, fine // 2 :: fine] >= 0.6 * PALE_LEVEL
    return np.stack([drawn, drawn[:, ::-1]]).reshape(2, -1).view(np.uint8)


def _has_arc(drawn: np.ndarray, shortest: float, longest: float) -> np.ndarray:
    """For each end: an arc is drawn, and stands out, as any would fit in a dense pattern."""
    arcs, within = _arcs(shortest, longest, 1.0), _arcs(shortest, longest, 0.85)
    end, arc = np.nonzero(drawn.take(arcs, axis=1).sum(axis=1, dtype=np.uint8) >= 0.87 * _POINTS)
    clear = drawn[end[:, None], within.T[arc]].mean(axis=1) < 0.4
    return np.bincount(end[clear], minlength=2) > 0


@cache
def _arcs(shortest: float, longest: float, share: float) -> np.ndarray:
    """Pixel numbers along quarter circles hinged near a patch's first corner: (points, arcs)."""
    hinge, lift, radius, angle = np.meshgrid(
        np.arange(-1, 7, 1.5),
        np.arange(-3, 4, 1.5),
        share * np.arange(shortest * _SIZE, longest * _SIZE, 0.8),
        np.radians(np.linspace(15, 83, _POINTS)),
        indexing="ij",
    )
    x = np.clip(hinge + radius * np.cos(angle), 0, _SIZE - 1).astype(int)
    y = np.maximum(lift + radius * np.sin(angle), 0).astype(int)
    return (y * _SIZE + x).reshape(-1, _POINTS).T.copy()
