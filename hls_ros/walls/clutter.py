"""Telling pieces of wall from the text and symbols that are as thick as a wall."""

import cv2
import numpy as np

from hls_ros.walls.ink import INK_LEVEL, PALE_LEVEL
from hls_ros.walls.masks import clearance, opened, opened_round
from hls_ros.walls.rectangle import Rectangle
from hls_ros.walls.strips import Strips, trace_edges


def without_clutter(
    mask: np.ndarray, strength: np.ndarray, stretches: Strips, queries: Strips
) -> np.ndarray:
    """Keep long walls, piers and pillars, and the short pieces that belong with them."""
    thinnest, thickest = queries.thickness.min(), queries.thickness.max()
    pieces = _Pieces(mask, strength, thinnest, thickest)
    retrieved = pieces.length_of(stretches)
    long = pieces.length_of(stretches[stretches.length >= 4 * stretches.thickness])
    main = (long > 0) & (pieces.extent >= max(14 * thinnest, 4 * thickest))
    main |= pieces.length_of(queries) > 0
    main[0] = False
    for piece in np.flatnonzero(~main)[1:]:
        main[piece] = pieces.is_pier(piece)
    keep = main.copy()
    for piece in np.flatnonzero(~main & (retrieved > 4 * thinnest)).tolist():
        keep[piece] = piece and pieces.is_stub(piece, retrieved[piece], main)
    return pieces.mask_of(keep)


class _Pieces:
    """The connected parts of a mask, numbered from 1."""

    def __init__(
        self, mask: np.ndarray, strength: np.ndarray, thinnest: float, thickest: float
    ) -> None:
        _, self._labels, self._stats, _ = cv2.connectedComponentsWithStats(mask)
        self._mask, self._strength = mask, strength
        self._thinnest, self._thickest = thinnest, thickest
        self._reach = round(2 * thickest)
        self.extent = self._stats[:, [cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]].max(axis=1)

    def length_of(self, stretches: Strips) -> np.ndarray:
        """The length of the stretches that lie on each piece."""
        x, y = np.rint(stretches.point(0.5, 0.5)).astype(int).T
        height, width = self._labels.shape
        piece = self._labels[y.clip(0, height - 1), x.clip(0, width - 1)]
        return np.bincount(piece, stretches.length, minlength=len(self.extent))

    def is_pier(self, piece: int) -> bool:
        """Stout, and either a plain block or column, or tied into the drawing by lines."""
        side = max(min(0.6 * self._thickest, 2.5 * self._thinnest), self._thinnest, 2)
        if self.extent[piece] < side:
            return False
        own = self._own(piece)
        radius = clearance(np.pad(own, 1)).max()
        if 2 * radius < side + 1 and not opened(own, side).any():
            return False
        fill, width = self._box(piece)
        is_round = fill > 0.72 and 2 * radius > 0.93 * self.extent[piece] > 0.75 * self._thickest
        if is_round or (fill > 0.88 and width > 0.5 * self._thickest):
            return True
        if fill < 0.68 and self.extent[piece] < 1.2 * self._thickest:
            return False  # an arrowhead
        _, joined = self._joined(piece, self._reach)
        return bool(joined[[0, -1]].any() or joined[:, [0, -1]].any())

    def is_stub(self, piece: int, retrieved: float, main: np.ndarray) -> bool:
        """Of full thickness, square-cornered, not in a word, and tied to a main piece or long."""
        own, extent = self._own(piece), self.extent[piece]
        area, side = np.count_nonzero(own), int(0.85 * self._thinnest)
        window, joined = self._joined(piece, self._reach)
        tied = main[self._labels[window][joined]].any()
        if not tied and (retrieved < 0.8 * extent or extent < 5 * self._thinnest):
            return False
        if not (tied and retrieved > 12 * self._thinnest):
            window, joined = self._joined(piece, extent * 2 // 3)
            loose = self._labels[window][(self._strength[window] >= INK_LEVEL) & ~joined]
            if np.count_nonzero(~main[loose]) >= 0.5 * area:
                return False
        full = 2 * np.count_nonzero(opened(own, side) | opened_round(own, side + 1)) > area
        return (full or self._box(piece)[0] >= 0.8) and _square_share(own) >= 0.6

    def mask_of(self, keep: np.ndarray) -> np.ndarray:
        mask = self._mask.copy()
        for piece in np.flatnonzero(~keep)[1:]:
            window = self._window(piece, 0)
            mask[window][self._labels[window] == piece] = 0
        return mask

    def _window(self, piece: int, margin: int) -> tuple[slice, slice]:
        return Rectangle(*self._stats[piece, :4]).grown(margin).clipped(self._labels.shape).slices

    def _own(self, piece: int) -> np.ndarray:
        return (self._labels[self._window(piece, 0)] == piece).view(np.uint8)

    def _box(self, piece: int) -> tuple[float, float]:
        """The share of its tightest rectangle that a piece fills, and that rectangle's width."""
        points = cv2.findNonZero(self._own(piece))
        sides = np.add(cv2.minAreaRect(points)[1], 1)
        return len(points) / sides.prod(), sides.min()

    def _joined(self, piece: int, margin: int) -> tuple[tuple[slice, slice], np.ndarray]:
        """A window around the piece, and the ink in it that touches the piece."""
        window = self._window(piece, margin)
        own = self._labels[window] == piece
        ink = ((self._strength[window] >= PALE_LEVEL) | own).view(np.uint8)
        row, column = np.unravel_index(own.argmax(), own.shape)
        cv2.floodFill(ink, None, (int(column), int(row)), 2, flags=8)
        return window, ink == 2


def _square_share(mask: np.ndarray) -> float:
    """The share of an outline that runs along or square to its longest edge."""
    edges, _ = trace_edges(np.pad(mask, 1), tolerance=1, shortest=1)
    if not len(edges):
        return 0.0
    cosines = np.abs(edges.along @ edges.along[edges.length.argmax()])
    square = np.abs(np.sin(2 * np.arccos(cosines.clip(0, 1)))) < 0.22
    return float(edges.length @ square / edges.length.sum())
