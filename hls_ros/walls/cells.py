"""Filling walls that are not solid: which enclosed cells of paper lie inside a wall."""

from collections.abc import Sequence

import cv2
import numpy as np

from hls_ros.walls.ink import FAINT_LEVEL, INK_LEVEL
from hls_ros.walls.masks import at_least, enlarged, opened, painted, shrunk, thick_parts
from hls_ros.walls.query import Fill, WallType
from hls_ros.walls.strips import Strips

_COVERED = 0.4  # share of a cell under retrieved stretches from which it is inside a wall
Choice = tuple[np.ndarray, np.ndarray]  # cells certainly inside a wall, and cells that may be


def fill_hollow_walls(
    strength: np.ndarray, types: Sequence[WallType], found: Sequence[Strips]
) -> np.ndarray:
    """A mask of the walls of these types, a little inside their outer edges."""
    thinnest = min(wall.thickness for wall in types)
    factor = max(1, min(int(thinnest / 8), 3, strength.size // 10**7))
    ink = at_least(shrunk(at_least(strength, FAINT_LEVEL), factor), 1)
    tint = opened(ink, 3 * max(wall.thickness for wall in types) / factor)
    if cv2.countNonZero(tint):  # a shadow or a shaded floor, unless it is as dark as ink
        ink &= ~tint | at_least(shrunk(strength, factor), INK_LEVEL)
    cells = _Cells(ink)
    choose = {
        Fill.SPECKLED: cells.speckles,
        Fill.HATCHED: cells.hatching,
        Fill.OUTLINED: cells.outlined,
    }
    kinds = [
        (wall.fill, stretches.scaled(1 / factor), wall.thickness / factor)
        for wall, stretches in zip(types, found, strict=True)
    ]
    choices = [choose[fill](stretches, thickness) for fill, stretches, thickness in kinds]
    certain = np.any([covered for covered, _ in choices], axis=0)
    filled = np.zeros_like(ink)
    for (fill, stretches, thickness), (_, likely) in zip(kinds, choices, strict=True):
        body = cells.with_ink(certain | likely)
        if fill is not Fill.SPECKLED:
            # A broken outline encloses no cell, so long stretches count as they are.
            long = stretches[stretches.length >= 4 * thickness]
            long.grown(-thickness, -max(1, 0.25 * thickness)).paint(body, 255)
        share = 0.85 if fill is Fill.HATCHED else 0.6
        hints = cells.centres[likely] if fill is Fill.HATCHED else None
        filled |= thick_parts(body, max(share * thickness, 2), stretches, hints)
    return enlarged(cv2.erode(filled, None), factor, strength.shape)


class _Cells:
    """The connected regions of paper. Methods take and give one value per cell."""

    def __init__(self, ink: np.ndarray) -> None:
        self._ink = ink
        _, labels, stats, self.centres = cv2.connectedComponentsWithStats(~ink, connectivity=4)
        self._area = np.maximum(stats[:, cv2.CC_STAT_AREA], 1)
        self._sides = np.sort(stats[:, [cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]], axis=1).clip(1)
        self._width = self._area / np.hypot(*self._sides.T)
        labels = labels.ravel()
        # The page around the building holds most pixels and is no candidate.
        self._pixels = np.flatnonzero((labels != 0) & (labels != 1 + self._area[1:].argmax()))
        self._cell_of_pixel = labels[self._pixels]

    def share_under(self, stretches: Strips) -> np.ndarray:
        under = painted(stretches, self._ink.shape).ravel()[self._pixels] > 0
        return np.bincount(self._cell_of_pixel[under], minlength=len(self._area)) / self._area

    def outlined(self, stretches: Strips, thickness: float) -> Choice:
        covered = self.share_under(stretches) >= _COVERED
        return covered, covered

    def speckles(self, stretches: Strips, thickness: float) -> Choice:
        small = (self._sides[:, 1] <= thickness) & (self._width <= 0.3 * thickness)
        covered = small & (self.share_under(stretches.grown(along=2 * thickness)) > 0.5)
        return covered, covered

    def hatching(self, stretches: Strips, thickness: float) -> Choice:
        """The cells of the pattern under the stretches, and those like them elsewhere."""
        share = self.share_under(stretches)
        inside = np.flatnonzero(share > 0.9)
        if not len(inside):
            return self.outlined(stretches, thickness)
        inside = inside[np.argsort(self._width[inside])]
        weight = np.cumsum(np.sqrt(self._area[inside]))
        usual_width = self._width[inside[np.searchsorted(weight, 0.85 * weight[-1])]]
        narrow = self._width <= 1.3 * usual_width + 1
        short, long = self._sides.T
        lengthwise = long > np.clip(5 * short, thickness, 3 * thickness)
        if self._area[inside] @ lengthwise[inside] < 0.08 * self._area[inside].sum():
            narrow &= ~lengthwise  # the gap to a line beside the wall, not a layer of it
        in_line = self.share_under(stretches.grown(along=4 * thickness)) > 0.8
        diagonal = (self._area < 0.65 * short * long) & (long < 1.6 * short)
        alike = diagonal & (self._width <= 1.3 * usual_width) & (long <= 2.5 * thickness)
        alike |= self._stripes(inside, self._width <= 2.5 * usual_width + 1)
        return narrow & (share >= _COVERED), narrow & in_line | alike

    def _stripes(self, examples: np.ndarray, candidates: np.ndarray) -> np.ndarray:
        """Cells as wide as the examples and in their direction, however a wall's turn cuts them."""
        among = candidates[self._cell_of_pixel]
        cell = self._cell_of_pixel[among]
        y, x = np.divmod(self._pixels[among], self._ink.shape[1])
        x, y = x - self.centres[cell, 0], y - self.centres[cell, 1]
        xx, yy, xy = (
            np.bincount(cell, product, len(self._area)) / self._area
            for product in (x * x, y * y, x * y)
        )
        elongation = xx - yy + 2j * xy  # its angle is twice that of the long axis
        width = np.sqrt(np.maximum(6 * (xx + yy - np.abs(elongation)), 0) + 1)
        heading = elongation / np.maximum(xx + yy, 1e-6)
        examples = examples[candidates[examples]]
        usual = np.average(heading[examples], weights=self._area[examples])
        if abs(usual) < 0.5:
            return np.zeros_like(candidates)  # the pattern is not one of stripes
        usual_width = np.average(width[examples], weights=self._area[examples])
        aligned = (heading * np.conj(usual)).real > 0.6 * abs(usual)
        return candidates & aligned & (width <= 1.35 * usual_width + 0.5)

    def with_ink(self, chosen: np.ndarray) -> np.ndarray:
        body = self._ink.copy()
        body.ravel()[self._pixels[chosen[self._cell_of_pixel]]] = 255
        return body
