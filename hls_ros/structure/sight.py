"""What one image says of space: where something stands, where it is free and where unknown."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from hls_ros.depth.estimate import UNSURE
from hls_ros.geometry.camera import Camera
from hls_ros.geometry.ground import Ground
from hls_ros.legibility import Legibility
from hls_ros.structure.cells import cell_camera, cell_points
from hls_ros.structure.extraction import Analysis
from hls_ros.structure.orientation import UP

_TRUSTED_HEIGHTS = (
    15.0  # camera heights; further out, a tilt of one degree is a quarter of the range
)
_NEAREST = 0.02  # metres
_STEEPEST = 1.08  # ratio of neighbouring depths on one surface
_PAST_GROUND = 1.2
_NEIGHBOURS = np.ones((3, 3), np.uint8)


@dataclass(frozen=True, eq=False)
class Sight:
    """On the grid of cells, in the optical frame."""

    camera: Camera  # of the grid
    ground: Ground
    measured: bool
    depth: np.ndarray  # NaN unknown, inf beyond range
    points: np.ndarray  # (rows, columns, 3); NaN unless the depth is finite
    standing: np.ndarray  # bool: known, and not the ground
    doubtful: np.ndarray  # bool: no proof of free space, whatever the depth

    @classmethod
    def of(cls, analysis: Analysis, legibility: Legibility | None) -> "Sight":
        estimate, cells = analysis.estimate, analysis.surfaces.cells.copy()
        (rows, columns), camera = cells.shape[:2], cell_camera(estimate.camera)
        inverse = cells[..., 2]
        if estimate.error is not None:
            inverse[(estimate.error > UNSURE) & (inverse > 0)] = np.nan
        doubtful = np.zeros((rows, columns), bool)
        if legibility:
            blank, doubtful = (
                cv2.resize(mask.view(np.uint8), (columns, rows), None, 0, 0, cv2.INTER_NEAREST) > 0
                for mask in (legibility.blank, legibility.clipped)
            )
            inverse[blank] = np.nan
        standing = _standing(analysis, cell_points(cells))
        if not estimate.measured:  # nothing stands under the ground, so it is nearer than that
            floor = -(camera.rays() @ analysis.ground.up) / analysis.ground.height
            np.maximum(inverse, floor, out=inverse, where=standing, casting="unsafe")
        with np.errstate(divide="ignore"):
            depth = 1 / np.abs(inverse)
        doubtful |= np.isnan(depth)
        points = cell_points(cells)
        return cls(camera, analysis.ground, estimate.measured, depth, points, standing, doubtful)

    @property
    def trusted_range(self) -> float:
        """How far the depth proves free space. A picture's range comes from the ground's slope."""
        return np.inf if self.measured else _TRUSTED_HEIGHTS * self.ground.height

    def deviation(self, depth: np.ndarray) -> np.ndarray:
        """The usual error of such a depth, with that of the camera's pose, in metres."""
        if self.measured:
            return 0.015 + 0.015 * depth
        heights = np.abs(depth) / self.ground.height
        return 0.03 + depth * np.minimum(0.06 + 0.003 * heights, 0.3)

    def solid_cells(self) -> np.ndarray:
        """Flat indices of standing cells, less a picture's trails of points behind every edge."""
        if self.measured:
            return np.flatnonzero(self.standing)
        nearest = cv2.erode(np.where(self.standing, self.depth, np.float32(1e9)), _NEIGHBOURS)
        return np.flatnonzero(self.standing & (self.depth < _STEEPEST * nearest))

    def cells_of(self, points: np.ndarray) -> np.ndarray:
        """The flat index of the cell in which each of (n, 3) points appears; -1 out of view."""
        camera, depth = self.camera, np.maximum(points[:, 2], _NEAREST)
        column = np.rint(points[:, 0] / depth * camera.fx + camera.cx)
        row = np.rint(points[:, 1] / depth * camera.fy + camera.cy)
        in_view = (column >= 0) & (column < camera.width) & (row >= 0) & (row < camera.height)
        in_view &= points[:, 2] > _NEAREST
        return np.where(in_view, row * camera.width + column, -1).astype(np.intp)

    def sees_past(self, points: np.ndarray, cells: np.ndarray) -> np.ndarray:
        """Which points lie in space that is seen to be free."""
        depth = points[:, 2]
        return (cells >= 0) & (self._free_depth[cells] > depth + 2.2 * self.deviation(depth))

    @cached_property
    def _free_depth(self) -> np.ndarray:
        # What lies on the ground must go too, so the ground counts as further than it is.
        beyond = _PAST_GROUND * self.depth if self.measured else np.float32(1e9)
        free = np.where(self.standing, self.depth, beyond)
        # A sensor's "beyond range" may begin anywhere: it proves only what it reached elsewhere.
        if self.measured:
            free[np.isinf(self.depth)] = self.depth.max(where=np.isfinite(self.depth), initial=0)
        free[self.doubtful] = 0
        return cv2.erode(free, _NEIGHBOURS).ravel()


def _standing(analysis: Analysis, points: np.ndarray) -> np.ndarray:
    depth, elevation = points[..., 2], analysis.ground.elevation(points)
    faces_up, estimate = analysis.labels == UP, analysis.estimate
    # Real ground has slopes, so what faces up may be further from the plane.
    is_ground = faces_up & (elevation < 0.03 + 0.02 * depth)
    if estimate.is_ground is not None:
        is_ground |= estimate.is_ground
    else:
        is_ground |= elevation < 0.03 + (0.01 if estimate.measured else 0.03) * depth
    return np.isfinite(depth) & ~is_ground
