"""The cells of an occupancy grid, and how they lie on the plan."""

from dataclasses import dataclass

import cv2
import numpy as np

from hls_ros.compiled import compiled
from hls_ros.errors import HlsError
from hls_ros.walls.masks import clearance, painted
from hls_ros.walls.strips import LONGEST_SIDE, Strips

FREE, OCCUPIED, UNKNOWN = 0, 100, -1  # as in nav_msgs/OccupancyGrid
MAX_CELLS = 50_000_000
_MARGIN = 1.5  # metres of unknown around the building
_LEAK = 1.5  # metres; the outside does not flow in through a narrower gap


@dataclass(frozen=True)
class Grid:
    """Cells in image order, top row first. The map frame's origin is the plan's bottom left."""

    left: int  # cells from the map frame's origin to the grid's bottom left corner
    bottom: int
    shape: tuple[int, int]
    resolution: float
    metres_per_pixel: float
    plan_height: int  # pixels

    @classmethod
    def around(
        cls, strips: Strips, resolution: float, metres_per_pixel: float, plan_height: int
    ) -> "Grid":
        unplaced = cls(0, 0, (0, 0), resolution, metres_per_pixel, plan_height)
        points = unplaced.metres(strips.corners().reshape(-1, 2))
        low = np.floor((points.min(axis=0) - _MARGIN) / resolution).astype(int)
        width, height = (
            np.ceil((points.max(axis=0) + _MARGIN) / resolution).astype(int) - low
        ).tolist()
        if width * height > MAX_CELLS or max(width, height) > LONGEST_SIDE:
            raise HlsError(
                f"at this scale the map would be {width * resolution:.0f} × "
                f"{height * resolution:.0f} m, past the limit of {MAX_CELLS:,} cells and "
                f"{LONGEST_SIDE:,} a side; check the scale, or choose a coarser resolution"
            )
        return cls(
            int(low[0]), int(low[1]), (height, width), resolution, metres_per_pixel, plan_height
        )

    @property
    def origin(self) -> tuple[float, float]:
        return round(self.left * self.resolution, 9), round(self.bottom * self.resolution, 9)

    def metres(self, pixels: np.ndarray) -> np.ndarray:
        """(n, 2) points of the plan in the map frame."""
        return ((pixels + 0.5) * (1, -1) + (0, self.plan_height)) * self.metres_per_pixel

    def cells(self, strips: Strips) -> Strips:
        """Strips of the plan, in columns and rows."""
        scale = self.metres_per_pixel / self.resolution
        top = self.bottom + self.shape[0] - self.plan_height * scale
        return strips.scaled(scale).shifted(-self.left, top)

    def paint(self, strips: Strips) -> np.ndarray:
        return painted(self.cells(strips), self.shape)

    def resampled(self, image: np.ndarray, factor: int, x: int, y: int) -> np.ndarray:
        """The mean in each cell of an image of the plan from (x, y), shrunk by `factor`."""
        scale = factor * self.metres_per_pixel / self.resolution
        pixel = Strips.upright(x, y, factor, factor)
        offset = self.cells(pixel).point(0.5, 0.5)[0]
        side = 2 * int(0.5 / scale) + 1
        matrix = np.column_stack([scale * np.eye(2), offset])
        return cv2.warpAffine(cv2.blur(image, (side, side)), matrix, self.shape[::-1])


def unbroken(mask: np.ndarray) -> np.ndarray:
    """With cells added where two touch only at a corner, so that no diagonal step slips through."""
    mask = mask.copy()
    a, b, c, d = mask[:-1, :-1], mask[:-1, 1:], mask[1:, :-1], mask[1:, 1:]
    b |= a & d & ~c
    a |= b & c & ~d
    return mask


def outside(sealed: np.ndarray, resolution: float) -> np.ndarray:
    """The cells that the open air reaches, given the walls with their doorways shut."""
    owner = np.uint8(2) * (clearance(~sealed) > _LEAK / 2 / resolution)
    owner[sealed > 0] = 1
    owner[0, 0] = 2
    cv2.floodFill(owner, None, (0, 0), 3)
    _spread(owner)
    return owner == 3


@compiled
def _spread(owner: np.ndarray) -> None:
    """Give each 0 the nearest value above 1, as one walks around the 1s."""
    height, width = owner.shape
    flat = owner.ravel()
    queue, end = np.empty(flat.size, np.int32), 0
    for cell in range(flat.size):
        if flat[cell] > 1:
            queue[end], end = cell, end + 1
    done = 0
    while done < end:
        cell, done = queue[done], done + 1
        row, column = divmod(cell, width)
        for y, x in ((row - 1, column), (row + 1, column), (row, column - 1), (row, column + 1)):
            if 0 <= y < height and 0 <= x < width and not owner[y, x]:
                owner[y, x] = flat[cell]
                queue[end], end = y * width + x, end + 1
