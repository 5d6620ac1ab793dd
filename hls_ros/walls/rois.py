"""RoI selection: the places that could be a piece of the query's wall."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from hls_ros.walls.query import Fill, WallType
from hls_ros.walls.strips import Strips, batches, centres

_MARGIN = 0.3  # paper seen on each side of a wall, in thicknesses
_STRETCHES = 1.06 ** np.arange(-8, 9)  # thicknesses that still count as the query's type
_SHIFTS = (0, -0.7, 0.7)  # pixels by which an edge may miss the wall's face
_ROWS, _COLUMNS = 32, 8


@dataclass(frozen=True, eq=False)
class Rois:
    strips: Strips  # each tight around the wall that it may hold
    edge: np.ndarray  # the ink edge that each lies on; neighbours on an edge are consecutive
    rank: np.ndarray  # position in that order, which survives selection
    similarity: np.ndarray  # soft IoU with the query, 0 to 1
    mirrored: np.ndarray  # whether it matches with its sides swapped

    def __len__(self) -> int:
        return len(self.edge)

    def __getitem__(self, index: Any) -> "Rois":
        return Rois(*(values[index] for values in vars(self).values()))

    def merged(self) -> Strips:
        """Neighbours on one edge joined into stretches of wall."""
        if not len(self):
            return self.strips
        apart = (np.diff(self.edge) != 0) | (np.diff(self.rank) > 1)
        first = np.flatnonzero(np.append(True, apart))
        last = np.append(first[1:], len(self)) - 1
        heads, counts = self.strips[first], last - first + 1
        length = np.sum((self.strips[last].point(1, 0) - heads.start) * heads.along, axis=1)
        offsets = np.sum(self.strips.start * self.strips.across, axis=1)
        shift = np.add.reduceat(offsets, first) / counts - offsets[first]
        thickness = np.add.reduceat(self.strips.thickness, first) / counts
        return heads.moved(across=shift).sized(length, thickness)


def roi_length(wall: WallType) -> float:
    return 1.5 * max(wall.thickness, 5)


def margin(wall: WallType) -> float:
    return max(_MARGIN * wall.thickness, 2)


def informative_rois(wall: WallType) -> Rois:
    """Discard blank and all-ink regions: an RoI starts at a straight edge and turns with it."""
    edges, extent = wall.drawing.edges
    length = roi_length(wall)
    usable = np.flatnonzero((edges.length >= length / 2) & (extent >= 2 * wall.thickness))
    strips, owner = edges[usable].sized(thickness=wall.thickness).pieces(length, 0.7 * length)
    count = len(strips)
    return Rois(strips, usable[owner], np.arange(count), np.zeros(count), np.zeros(count, bool))


def similar_rois(rois: Rois, wall: WallType, least: float) -> Rois:
    """Fit each RoI's thickness, offset and side to the query; discard those with a low IoU.

    The IoU is that of the profiles across the wall, so the phase of hatching does not matter.
    """
    thickness, side = wall.thickness, margin(wall)
    span = thickness * _STRETCHES[-1] + 2 * side
    stretch, shift, mirrored = (
        grid.ravel() for grid in np.meshgrid(_STRETCHES, _SHIFTS, (False, True))
    )
    position = (centres(_ROWS) * span - side - shift[:, None]) / (stretch[:, None] * thickness)
    position = np.where(mirrored[:, None], 1 - position, position)
    seen = np.tile(np.abs(position - 0.5) <= 0.5 + side / thickness, 2).astype(np.float32)
    templates = _query_profiles(wall, position, span / _ROWS) * seen
    preference = (1 - 0.1 * np.abs(np.log(stretch))).astype(np.float32)

    windows = rois.strips.moved(across=-side).sized(thickness=span)
    best, similarity = np.empty(len(rois), int), np.empty(len(rois))
    for batch in batches(len(rois)):
        profiles = _profiles(wall, windows[batch], _ROWS, _COLUMNS)
        both = profiles @ templates.T
        either = profiles**2 @ seen.T + np.sum(templates**2, axis=1) - both
        iou = preference * both / np.maximum(either, 1e-6)
        best[batch], similarity[batch] = iou.argmax(axis=1), iou.max(axis=1)
    strips = rois.strips.moved(across=shift[best]).sized(thickness=thickness * stretch[best])
    return Rois(strips, rois.edge, rois.rank, similarity, mirrored[best])[similarity >= least]


def connected_rois(rois: Rois, wall: WallType) -> Rois:
    """Discard RoIs whose far side does not carry ink from end to end, as the query's sides do."""

    def ink_along(strips: Strips, share_across: float) -> np.ndarray:
        side = strips.moved(across=share_across * strips.thickness).sized(thickness=0)
        band = side.grown(across=max(1.5, 0.08 * wall.thickness))
        return wall.drawing.sample(band, 5, _COLUMNS, wall.thickness).max(axis=1).mean(axis=1)

    own = min(ink_along(wall.piece, 0)[0], ink_along(wall.piece, 1)[0])
    return rois[ink_along(rois.strips, 1) >= 0.8 * own]


def _query_profiles(wall: WallType, position: np.ndarray, row: float) -> np.ndarray:
    """The query's profiles at positions across it, where its faces are 0 and 1."""
    around = wall.piece.grown(across=margin(wall))
    rows = round(around.thickness[0] / row)
    own = _profiles(wall, around, rows, 32).reshape(2, rows)
    own_position = (centres(rows) * around.thickness[0] - margin(wall)) / wall.thickness
    own[:, np.abs(own_position - 0.5) > 0.6 + 1 / wall.thickness] = 0  # lines that pass by
    return np.hstack([np.interp(position, own_position, half) for half in own]).astype(np.float32)


def _profiles(wall: WallType, strips: Strips, rows: int, columns: int) -> np.ndarray:
    """Row by row across the wall: its mean ink, then how much that varies along the wall."""
    detail = wall.thickness / (2 if wall.fill is Fill.HATCHED else 1)
    patches = wall.drawing.sample(strips, rows, columns, detail).reshape(-1, columns)
    average = np.full(columns, 1 / columns, np.float32)
    mean = patches @ average
    spread = np.abs(patches - mean[:, None]) @ average
    sigma = 0.7 * max(1, rows / strips.thickness[0])
    blur = np.exp(-0.5 * (np.subtract.outer(*[np.arange(rows)] * 2) / sigma) ** 2)
    blur[blur < 1e-6] = 0  # denormal numbers are slow
    blur = (blur / blur.sum(axis=0)).astype(np.float32)
    return np.hstack([mean.reshape(-1, rows) @ blur, 1.5 * spread.reshape(-1, rows) @ blur])
